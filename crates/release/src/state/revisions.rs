//! Which revisions are in effect, superseded or trimmed.

use crate::record::Status;

/// What the state machine knows of one revision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Revision {
    pub(crate) number: u32,
    pub(crate) status: Status,
    /// Whether the run that left it unfinished held the release's Lease.
    pub(crate) was_leased: bool,
    /// The status in which a dead run left it, if a later run has marked it as failed for that.
    pub(crate) abandoned: Option<Status>,
    /// It is known not to have been deployed when its uninstall began, which overwrote its status.
    pub(crate) failed_before_uninstall: bool,
    pub(crate) past: Past,
}

impl Revision {
    pub(crate) fn is_half_uninstalled(self) -> bool {
        self.status.is_half_uninstalled(self.abandoned)
    }

    /// In doubt it has, since the revisions before a success name what it has dropped and kept, such as PVCs.
    fn may_have_worked_before_uninstall(self) -> bool {
        self.is_half_uninstalled() && !self.failed_before_uninstall
    }
}

/// What a superseded revision was before, which only its record tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Past {
    Unread,
    Deployed,
    Failed,
    Uninstalled,
}

#[derive(Debug, PartialEq)]
pub(crate) enum LastThatWorked {
    Is(u32),
    Unknown,
    /// The answer depends on the [`Past`] of this revision.
    Read(u32),
}

/// The revisions of one release, the oldest first.
pub(crate) struct Revisions(Vec<Revision>);

impl FromIterator<Revision> for Revisions {
    fn from_iter<I: IntoIterator<Item = Revision>>(revisions: I) -> Self {
        Self(revisions.into_iter().collect())
    }
}

impl Revisions {
    pub(crate) fn latest(&self) -> Option<Revision> {
        self.0.last().copied()
    }

    pub(crate) fn next_number(&self) -> u32 {
        self.latest().map_or(1, |latest| latest.number.saturating_add(1))
    }

    pub(crate) fn numbers(&self) -> Vec<u32> {
        self.0.iter().map(|revision| revision.number).collect()
    }

    pub(crate) fn with(&self, status: Status) -> Vec<u32> {
        self.0.iter().filter(|revision| revision.status == status).map(|revision| revision.number).collect()
    }

    /// The last deployed revision. A Helm that was killed can leave several.
    pub(crate) fn deployed(&self) -> Option<u32> {
        self.with(Status::Deployed).pop()
    }

    /// The revisions that may have objects in the cluster: the last that succeeded, and all since.
    pub(crate) fn in_effect(&self) -> Vec<u32> {
        let last = |status| self.0.iter().rposition(|revision| revision.status == status);
        let half_uninstalled = self.0.iter().rposition(|revision| revision.may_have_worked_before_uninstall());
        let once_deployed = last(Status::Superseded).max(half_uninstalled);
        let since_success = last(Status::Deployed).or(once_deployed).unwrap_or(0);
        let since_uninstall = last(Status::Uninstalled).map_or(0, |at| at + 1);
        self.0[since_success.max(since_uninstall)..].iter().map(|revision| revision.number).collect()
    }

    /// The oldest revisions, but never the deployed one, that leave no room for one more within `limit`. 0 is no limit.
    pub(crate) fn surplus(&self, limit: usize) -> Vec<u32> {
        if limit == 0 {
            return Vec::new();
        }
        let (count, deployed) = ((self.0.len() + 1).saturating_sub(limit), self.deployed());
        self.numbers().into_iter().filter(|number| Some(*number) != deployed).take(count).collect()
    }

    /// The revisions that a successful change supersedes. As in Helm, an upgrade's `base` is among them if it failed.
    pub(crate) fn superseded_by_success(&self, base: Option<u32>) -> Vec<u32> {
        let mut superseded = self.with(Status::Deployed);
        superseded.extend(self.with(Status::Failed).into_iter().filter(|failed| Some(*failed) == base));
        superseded
    }

    /// Helm's rollback supersedes the deployed revision just before it even if it cannot write an object.
    pub(crate) fn superseded_by_failed_rollback(&self, rollback: u32) -> Vec<u32> {
        self.with(Status::Deployed).into_iter().filter(|number| number.checked_add(1) == Some(rollback)).collect()
    }

    /// The uninstalled revision whose history an install would carry on.
    pub(crate) fn uninstalled(&self) -> Option<u32> {
        let latest = self.latest()?;
        (latest.status == Status::Uninstalled).then_some(latest.number)
    }

    /// The last revision before the latest that was deployed. A finished uninstall wipes out whether its revision was,
    /// so the search ends there.
    pub(crate) fn last_that_worked(&self) -> LastThatWorked {
        for revision in self.0.iter().rev().skip(1) {
            // Only a deployed revision before it proves that one which Helm began to uninstall had failed.
            let had_failed = self.deployed().is_some_and(|it| it < revision.number);
            if revision.may_have_worked_before_uninstall() && !had_failed {
                return LastThatWorked::Is(revision.number);
            }
            match (revision.status, revision.past) {
                (Status::Uninstalled, _) | (Status::Superseded, Past::Uninstalled) => break,
                (Status::Deployed, _) | (Status::Superseded, Past::Deployed) => {
                    return LastThatWorked::Is(revision.number);
                }
                (Status::Superseded, Past::Unread) => return LastThatWorked::Read(revision.number),
                _ => {}
            }
        }
        LastThatWorked::Unknown
    }
}
