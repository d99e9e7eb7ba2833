//! A release's own [`Change`] with the steps of sharing around it, and the undoing of one that has failed.

use futures::FutureExt;
use rk_apply::DryRun;

use crate::change::{Change, Draft, Finished};
use crate::deploy::Start;
use crate::deployment::Deployment;
use crate::engine::{Engine, Preview};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::options::Removal;
use crate::report::Report;
use crate::reviewed::Reviewed;
use crate::sharing::{self, Arrangement, Cause, Membership, Offers};
use crate::state::{Action, Intent, Unleased};
use crate::{recovery, rollback};

pub(crate) struct Staged {
    pub(crate) change: Change,
    pub(crate) membership: Membership,
}

impl Staged {
    pub(crate) async fn of_chart(
        engine: &Engine,
        locks: &Locks,
        release: &ReleaseId,
        deployment: &Deployment,
        intent: Intent,
    ) -> Result<Self> {
        let start = Start::open(engine, locks, release, &deployment.spec, intent).await?;
        let arrangement = Arrangement::decide(engine, locks, &start, &deployment.sharing).boxed().await?;
        let overrides = arrangement.overrides(&start.inputs)?;
        let (draft, offers) = futures::try_join!(start.draft(engine, overrides), Offers::here(engine.cluster()))?;
        let (membership, dependents) = Membership::arranged(engine, &draft, offers, arrangement).await?;
        Ok(Self { change: Change::prepare(engine, draft, dependents).await?, membership })
    }

    /// For a revision whose providers are named in its record: a rollback, or one that was reviewed earlier.
    pub(crate) async fn of_draft(engine: &Engine, locks: &Locks, draft: Draft) -> Result<Self> {
        let (membership, dependents) = Membership::restored(engine, locks, &draft).await?;
        Ok(Self { change: Change::prepare(engine, draft, dependents).await?, membership })
    }

    /// Fails if what was reviewed is stale, and otherwise also tells how many objects are still to change.
    pub(crate) async fn of_reviewed(engine: &Engine, locks: &Locks, reviewed: &Reviewed) -> Result<(Self, usize)> {
        let Reviewed { release, rollout, .. } = reviewed;
        let unleased = if rollout.take_over { Unleased::TakeOver } else { Unleased::Refuse };
        let mut history = recovery::open(engine, locks, release, unleased, rollout.timeout).await?;
        if reviewed.applied_in(&mut history).await?.is_some() && !locks.only_reads() {
            return Err(Error::new(ErrorKind::Busy, "another run has just applied the same plan"));
        }
        let staged = Self::of_draft(engine, locks, reviewed.draft(engine, history).await?).await?;
        if staged.membership.writes_beyond_release() {
            let message = "the plan is stale: the release's account now has to be set up again";
            return Err(Error::new(ErrorKind::Stale, message).hint("upgrade it without a plan"));
        }
        let due = staged.change.check_approved().await?;
        Ok((staged, due))
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.change.draft().rollout.is_dry_run()
    }

    /// Makes the preview that the rollout asks for, if any.
    pub(crate) async fn previewed(mut self, engine: &Engine, report: &mut Report) -> Result<Self> {
        let Draft { action, rollout, .. } = self.change.draft();
        match (rollout.dry_run, rollout.check_first) {
            (DryRun::None, false) => {}
            (DryRun::None, true) => {
                let checked = self.preview(engine, Preview::Check, report).await;
                // Nothing has been written, so only the objects that the server rejects have anything to report.
                report.keep_only_failures();
                checked?;
            }
            (DryRun::Client, false) => self.change.preview(Preview::Client, report).await?,
            // A chart's client dry run has made no lookups, so the server would judge objects that are never sent.
            (DryRun::Client, true) if *action != Action::Rollback => {
                self.change.preview(Preview::Client, report).await?
            }
            _ => self.preview(engine, Preview::Server, report).await?,
        }
        Ok(self)
    }

    /// Has the server dry-run every write, those of providers too.
    pub(crate) async fn preview(&mut self, engine: &Engine, preview: Preview, report: &mut Report) -> Result<()> {
        self.membership.preview_joining(engine, preview, self.change.lacks_namespace(), report).await?;
        self.change.preview(preview, report).await?;
        self.membership.preview_leaving(engine, preview, report).await
    }

    /// Creates the namespace if it is missing, and takes the Lease in it.
    pub(crate) async fn with_namespace(
        mut self,
        engine: &Engine,
        locks: &Locks,
        tentative: Option<Deployment>,
        report: &mut Report,
    ) -> Result<Self> {
        if !self.change.lacks_namespace() {
            return Ok(self);
        }
        self.change.create_namespace(report).await?;
        // Until now nothing could be locked, so others may have chosen providers meanwhile.
        if let Some(deployment) = tentative {
            let release = self.change.draft().release().clone();
            let intent = if deployment.spec.replace { Intent::Replace } else { Intent::Install };
            self = Self::of_chart(engine, locks, &release, &deployment, intent).boxed().await?;
        }
        self.change.lock(locks).await?;
        Ok(self)
    }

    /// The outer error is one that no rollback can mend: the revision was never stored, or it is deployed.
    pub(crate) async fn write(self, engine: &Engine, locks: &Locks, report: &mut Report) -> Result<Finished> {
        let Self { mut change, mut membership } = self;
        change.write_crds(report).await?;
        let begun = async {
            membership.join(engine, report).await?;
            change.begin().await
        };
        if let Err(error) = begun.await {
            return Err(error.and_unless(membership.withdraw(&engine.uninterrupted(), locks, report).await));
        }
        let finished = match membership.provide(engine, locks, report).boxed().await {
            Ok(()) => change.finish(report).await,
            Err(error) => change.give_up(error, report).await,
        };
        if finished.result.is_ok() {
            membership.leave_unused(engine, locks, &finished.draft, report).await?;
        }
        Ok(finished)
    }
}

/// Takes a failed install or upgrade back, and says how that went.
pub(crate) async fn undo(engine: &Engine, locks: &Locks, failed: Finished, report: &mut Report) -> Error {
    if failed.is_past_return {
        let message = "the release is not rolled back: objects that it dropped are deleted, and cannot be brought back";
        return Error::new(ErrorKind::Refused, message).hint("run the same command again to finish");
    }
    let (Draft { action, mut history, record, rollout, .. }, mut undo) = (failed.draft, Report::default());
    let (done, result) = if action == Action::Install {
        let removal = Removal::default().hooks(rollout.hooks).timeout(rollout.timeout).wait(true);
        let cause = Cause::FailedInstall(failed.created);
        ("uninstalled", sharing::uninstall(engine, locks, history, &removal, cause, &mut undo).await.map(drop))
    } else {
        let Some(target) = history.last_that_worked().await else {
            return Error::new(ErrorKind::NotFound, "unable to find a previously successful release to roll back to");
        };
        let rollout = rollout.history_max(0).cleanup_on_fail(false).move_dependencies(true);
        let rolled_back = async {
            let draft = rollback::draft(engine, history, target, rollout, Some(failed.created)).await?;
            Staged::of_draft(engine, locks, draft).await?.write(engine, locks, &mut undo).await?.result
        };
        ("rolled back", rolled_back.boxed().await)
    };
    report.add_undo(undo);
    match result {
        Ok(()) => {
            let name = record.name();
            let message = format!("release {name} failed, and has been {done} due to rollback-on-failure being set");
            Error::new(ErrorKind::Cluster, message)
        }
        Err(error) => error.during(format!("an error occurred while the release was being {done}")),
    }
}
