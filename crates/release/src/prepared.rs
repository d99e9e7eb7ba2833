//! The one prepare and the one commit of installs, upgrades and rollbacks.

use std::fmt;

use futures::FutureExt;
use rk_apply::summary::{self, Summary};
use rk_apply::{Diff, Entry, Manifests, Plan};

use crate::change::{Change, Draft};
use crate::compare::{self, Comparison, Difference};
use crate::deployment::Deployment;
use crate::engine::{Engine, Preview};
use crate::error::{ErrorKind, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::marks::MANAGER;
use crate::options::Rollout;
use crate::record::{Hook, Record};
use crate::report::Report;
use crate::reviewed::Reviewed;
use crate::rollback;
use crate::staged::{Staged, undo};
use crate::state::{Action, Intent};

/// What [`Releases::prepare`](crate::Releases::prepare) is to prepare.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operation<'a> {
    /// The first revision of a release.
    Install(&'a Deployment),
    /// The next revision of a release; with [`Deployment::install`], the first if there is none.
    Upgrade(&'a Deployment),
    /// A new revision with the content of an earlier one.
    Rollback {
        /// The release.
        name: &'a str,
        /// The revision to go back to; by default the last before the latest that worked.
        revision: Option<u32>,
        /// How it is carried out.
        rollout: &'a Rollout,
    },
}

impl<'a> Operation<'a> {
    pub(crate) fn release_name(self) -> &'a str {
        match self {
            Self::Install(deployment) | Self::Upgrade(deployment) => &deployment.name,
            Self::Rollback { name, .. } => name,
        }
    }

    fn rollout(self) -> &'a Rollout {
        match self {
            Self::Install(deployment) | Self::Upgrade(deployment) => &deployment.spec.rollout,
            Self::Rollback { rollout, .. } => rollout,
        }
    }

    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Install(_) => "install",
            Self::Upgrade(_) => "upgrade",
            Self::Rollback { .. } => "rollback",
        }
    }
}

/// A new revision that has passed every check that needs no write.
///
/// Unless it is a dry run, it holds the release's Lease, so that what it shows stays true. [`commit`](Self::commit) and
/// [`cancel`](Self::cancel) give that up. After a drop, the next run has to wait for the Lease to run out.
///
/// ```no_run
/// # use rk_release::{Deployment, Error, Operation, Releases};
/// # async fn upgrade(releases: &Releases, deployment: &Deployment) -> Result<(), Error> {
/// let prepared = releases.prepare(Operation::Upgrade(deployment)).await?;
/// if prepared.dropped().iter().any(|object| object.kind() == "StatefulSet") {
///     prepared.cancel().await;
///     return Ok(());
/// }
/// for entry in prepared.commit().await?.report().objects() {
///     println!("{} {}", entry.id(), entry.outcome());
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "it holds the release's Lease until it is committed or cancelled"]
pub struct Prepared {
    engine: Engine,
    locks: Locks,
    staged: Staged,
    rolls_back_on_failure: bool,
    /// If the providers were chosen without a lock, for want of a namespace: what to prepare again once there is one.
    tentative: Option<Deployment>,
}

/// What a commit did.
#[derive(Clone, Debug)]
pub struct Committed {
    pub(crate) record: Record,
    pub(crate) report: Report,
}

impl Committed {
    /// The new revision. That of a dry run is not stored, and masks the values of its Secrets.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// What happened to each object.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl Prepared {
    pub(crate) async fn new(engine: Engine, release: &ReleaseId, operation: Operation<'_>) -> Result<Self> {
        let locks = Locks::new(operation.rollout().is_dry_run());
        let (staged, tentative) = match prepare(&engine, &locks, release, operation).boxed().await {
            Ok(prepared) => prepared,
            Err(error) => {
                locks.unlock_all(release, engine.events()).await;
                return Err(error);
            }
        };
        let rolls_back_on_failure = match operation {
            Operation::Install(deployment) | Operation::Upgrade(deployment) => deployment.spec.rollback_on_failure,
            Operation::Rollback { .. } => false,
        };
        Ok(Self { engine, locks, staged, rolls_back_on_failure, tentative })
    }

    /// With the number of objects that are still to change.
    pub(crate) async fn reviewed(engine: Engine, reviewed: &Reviewed) -> Result<(Self, usize)> {
        let locks = Locks::new(reviewed.rollout.is_dry_run());
        match Staged::of_reviewed(&engine, &locks, reviewed).await {
            Ok((staged, due)) => {
                let rolls_back_on_failure = reviewed.rollback_on_failure;
                Ok((Self { engine, locks, staged, rolls_back_on_failure, tentative: None }, due))
            }
            Err(error) => {
                locks.unlock_all(&reviewed.release, engine.events()).await;
                Err(error)
            }
        }
    }

    pub(crate) fn change(&self) -> &Change {
        &self.staged.change
    }

    pub(crate) fn writes_beyond_release(&self) -> bool {
        self.staged.membership.writes_beyond_release()
    }

    /// What it has turned out to be: an upgrade that finds no release may be an install.
    pub fn action(&self) -> Action {
        self.draft().action
    }

    /// The pending revision, with the values of its Secrets.
    pub fn record(&self) -> &Record {
        &self.draft().record
    }

    /// What would be written for each of the revision's objects, given what is live now.
    ///
    /// The commit plans again if a hook, a CRD or the namespace has to be written first.
    pub fn plan(&self) -> &Plan {
        self.staged.change.plan()
    }

    /// The chart's CRDs that are to be created or updated before all else.
    pub fn crds(&self) -> Manifests {
        self.draft().crds.to_write()
    }

    /// The hooks that will run before the objects are written, in their order.
    pub fn pre_hooks(&self) -> Vec<&Hook> {
        self.draft().hooks_at(self.action().before())
    }

    /// The hooks that will run after the wait, in their order.
    pub fn post_hooks(&self) -> Vec<&Hook> {
        self.draft().hooks_at(self.action().after())
    }

    /// The objects that the release has and the new revision has not. Each is deleted unless the
    /// [`Gate`](rk_apply::Gate) keeps it.
    pub fn dropped(&self) -> &Manifests {
        self.staged.change.dropped()
    }

    /// The revision and the plan of each shared dependency that is to be installed as a release of its own.
    pub fn new_providers(&self) -> impl Iterator<Item = (&Record, &Plan)> {
        self.staged.membership.new_providers().map(|install| (&install.draft().record, install.plan()))
    }

    /// Has the server dry-run every write and delete, and gives the entries for [`rk_apply::Diff`]. Hooks are left out.
    pub async fn diff(&mut self) -> Result<Vec<Entry>> {
        Ok(self.diff_report().await?.objects().to_vec())
    }

    /// The same, with what the gate keeps. If objects are rejected, [`Error::report`](crate::Error::report) still has the others.
    pub async fn diff_report(&mut self) -> Result<Report> {
        self.previewed_as(Preview::Diff).await
    }

    pub(crate) async fn previewed_as(&mut self, preview: Preview) -> Result<Report> {
        let mut report = Report::default();
        match self.staged.preview(&self.engine, preview, &mut report).boxed().await {
            Ok(()) => Ok(report),
            Err(error) => Err(error.with_report(report)),
        }
    }

    /// Sums up the `report` of [`diff_report`](Self::diff_report) for a review, with the hooks.
    pub fn summary(&self, report: &Report) -> Summary {
        let hooks = [self.action().before(), self.action().after()].into_iter().flat_map(|event| {
            let told =
                move |it: &Hook| summary::Hook { event: event.into(), kind: it.kind().into(), name: it.name().into() };
            self.draft().hooks_at(event).into_iter().map(told)
        });
        Summary::of(report.objects(), report.kept(), MANAGER).with_hooks(hooks.collect(), &self.changed_hooks())
    }

    /// How the hooks differ from those of the revision before. Their manifests are compared, and tests are left out.
    pub fn changed_hooks(&self) -> Vec<Diff> {
        compare::changed_hooks(self.draft())
    }

    pub(crate) async fn compare(&mut self, comparison: &Comparison) -> Result<Vec<Difference>> {
        let report = self.previewed_as(Preview::Comparison).await?;
        comparison.preview(self.draft(), report.objects())
    }

    /// Makes the revision, or for a dry run previews it. After a failure, [`Error::report`](crate::Error::report)
    /// tells how far it came.
    pub async fn commit(self) -> Result<Committed> {
        let Self { engine, locks, staged, rolls_back_on_failure, tentative } = self;
        let (release, tracing) = (staged.change.draft().release().clone(), staged.change.engine().clone());
        let mut report = Report::default();
        let committed = async {
            let staged = match staged.previewed(&engine, &mut report).await? {
                staged if staged.is_dry_run() => return staged.change.into_shown_record().await,
                staged => staged.with_namespace(&engine, &locks, tentative, &mut report).await?,
            };
            let finished = staged.write(&engine, &locks, &mut report).await?;
            match finished.result.clone() {
                Ok(()) => Ok(finished.draft.record),
                // A run that has lost the release must not touch it.
                Err(error) if rolls_back_on_failure && error.kind() != ErrorKind::Busy => {
                    Err(error.and(undo(&engine.uninterrupted(), &locks, finished, &mut report).await))
                }
                Err(error) => Err(error),
            }
        };
        let result = committed.boxed().await;
        locks.unlock_all(&release, engine.events()).await;
        match tracing.traced(result).await {
            Ok(record) => Ok(Committed { record, report }),
            Err(error) => Err(error.with_report(report)),
        }
    }

    /// Gives up the Leases, and writes nothing else.
    pub async fn cancel(self) {
        self.locks.unlock_all(self.staged.change.draft().release(), self.engine.events()).await;
    }

    fn draft(&self) -> &Draft {
        self.staged.change.draft()
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Prepared");
        fields.field("action", &self.action()).field("record", self.record()).finish_non_exhaustive()
    }
}

/// Gives the deployment too, if it has to be prepared again.
async fn prepare(
    engine: &Engine,
    locks: &Locks,
    release: &ReleaseId,
    operation: Operation<'_>,
) -> Result<(Staged, Option<Deployment>)> {
    let (deployment, intent) = match operation {
        Operation::Install(it) => (it, if it.spec.replace { Intent::Replace } else { Intent::Install }),
        Operation::Upgrade(it) => (it, if it.spec.install { Intent::UpgradeOrInstall } else { Intent::Upgrade }),
        Operation::Rollback { revision, rollout, .. } => {
            let draft = rollback::requested(engine, locks, release, revision, rollout).await?;
            return Ok((Staged::of_draft(engine, locks, draft).await?, None));
        }
    };
    // These faults need no cluster, so they are found before anything is locked.
    deployment.check_hiding()?;
    let shares_dependencies = deployment.shares_dependencies()?;
    let staged = Staged::of_chart(engine, locks, release, deployment, intent).await?;
    let is_tentative = staged.change.lacks_namespace() && shares_dependencies;
    Ok((staged, is_tentative.then(|| deployment.clone())))
}
