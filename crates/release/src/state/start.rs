//! Where an operation starts from, and which operations a release's state refuses.

use rk_core::{Remedy, hint};

use super::revisions::Revisions;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::options::Removal;
use crate::record::Status;

/// How a new revision comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// From a chart, for a release that has nothing deployed.
    Install,
    /// From a chart, in place of an earlier revision.
    Upgrade,
    /// From the content of an earlier revision.
    Rollback,
}

impl Action {
    /// The hook event before the objects are written.
    pub(crate) fn before(self) -> &'static str {
        match self {
            Self::Install => "pre-install",
            Self::Upgrade => "pre-upgrade",
            Self::Rollback => "pre-rollback",
        }
    }

    /// The hook event after the wait.
    pub(crate) fn after(self) -> &'static str {
        match self {
            Self::Install => "post-install",
            Self::Upgrade => "post-upgrade",
            Self::Rollback => "post-rollback",
        }
    }

    /// The status of its revision while it is under way.
    pub(crate) fn pending(self) -> Status {
        match self {
            Self::Install => Status::PendingInstall,
            Self::Upgrade => Status::PendingUpgrade,
            Self::Rollback => Status::PendingRollback,
        }
    }
}

/// What the caller wants done with a chart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Intent {
    Install,
    /// An install that may take the name of a release that failed, or was uninstalled with its history kept.
    Replace,
    Upgrade,
    UpgradeOrInstall,
}

impl Intent {
    pub(crate) fn is_install(self) -> bool {
        matches!(self, Self::Install | Self::Replace)
    }
}

/// What an uninstall finds.
#[derive(Debug, PartialEq)]
pub(crate) enum Removable {
    /// A release whose latest revision is this.
    Release(u32),
    /// The history that an earlier uninstall kept.
    History,
}

impl Revisions {
    /// The revision that an upgrade starts from; `None` if the chart is to be installed.
    pub(crate) fn base(&self, release: &ReleaseId, intent: Intent) -> Result<Option<u32>> {
        let (name, latest) = (&release.name, self.latest());
        let status = latest.map(|latest| latest.status);
        let is_free = match status {
            None => true,
            Some(Status::Uninstalled) => intent != Intent::Install,
            // An install whose run died can be run again as it is.
            Some(Status::Failed) => {
                intent == Intent::Replace || latest.is_some_and(|it| it.abandoned == Some(Status::PendingInstall))
            }
            Some(_) => false,
        };
        if is_free && intent != Intent::Upgrade {
            return Ok(None);
        }
        if intent.is_install() {
            let hint = match status {
                Some(Status::Uninstalled | Status::Failed) => {
                    hint!["pass ", Remedy::Replace, " to go on from its history"]
                }
                _ => hint!["upgrade it, or choose another name"],
            };
            let message = format!("cannot reuse a name that is still in use: {name:?}");
            return Err(Error::new(ErrorKind::Refused, message).hint(hint));
        }
        match (self.deployed(), latest) {
            (Some(deployed), _) => Ok(Some(deployed)),
            (None, Some(latest)) if matches!(latest.status, Status::Failed | Status::Superseded) => {
                Ok(Some(latest.number))
            }
            _ => Err(Error::new(ErrorKind::NotFound, format!("{name:?} has no deployed releases")).hint(hint![
                "pass ",
                Remedy::Install,
                " to install it"
            ])),
        }
    }

    /// Where a rollback goes that names no revision, given the last that `worked`.
    pub(crate) fn default_rollback_target(&self, release: &ReleaseId, worked: Option<u32>) -> Result<u32> {
        let latest = self.latest().ok_or_else(|| release.not_found())?;
        match worked {
            Some(revision) => Ok(revision),
            // As in Helm, this is then refused as a revision that does not exist.
            None if self.numbers().len() == 1 => Ok(latest.number.saturating_sub(1)),
            None => Err(Error::new(ErrorKind::NotFound, "no earlier revision of the release is known to have worked")
                .hint("to go back to one all the same, name it")),
        }
    }

    pub(crate) fn check_rollback_target(&self, release: &ReleaseId, target: u32) -> Result<()> {
        let numbers = self.numbers();
        if numbers.is_empty() {
            return Err(release.not_found());
        }
        if !numbers.contains(&target) {
            let known: Vec<_> = numbers.iter().map(u32::to_string).collect();
            return Err(Error::new(ErrorKind::NotFound, format!("release has no {target} version"))
                .hint(format!("its revisions are {}", known.join(", "))));
        }
        Ok(())
    }

    /// Whether a rollback leaves the fields that other managers own to them. The latest revision may have failed for a
    /// conflict, which would stand in the way back as well.
    pub(crate) fn rollback_yields_conflicts(&self) -> bool {
        self.latest().is_some_and(|latest| !matches!(latest.status, Status::Deployed | Status::Uninstalled))
    }

    pub(crate) fn removable(&self, release: &ReleaseId, removal: &Removal) -> Result<Removable> {
        let latest = self.latest().ok_or_else(|| release.not_found())?;
        match latest.status {
            Status::Uninstalled if removal.keep_history => {
                Err(Error::new(ErrorKind::Refused, format!("the release named {:?} is already deleted", release.name)))
            }
            Status::Uninstalled => Ok(Removable::History),
            _ => Ok(Removable::Release(latest.number)),
        }
    }
}
