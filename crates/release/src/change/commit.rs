//! The writes of a change, from its pending revision to its last status.

use rk_apply::{Entry, Manifests, Plan, Report, Step, Until};

use super::{Change, Verb};
use crate::definitions::await_listed;
use crate::dropping::{self, Dropped};
use crate::hooks::Hooks;
use crate::ownership::{self, Foreign};
use crate::run::{Run, limit, succeeded};
use crate::store::History;
use crate::{Error, ErrorKind, Result, Rollout, Status, Wait, sharing};

impl Change {
    /// Stores the pending revision.
    pub(crate) async fn begin(&mut self, run: &Run, history: &mut History) -> Result<()> {
        run.check().await?;
        if self.verb != Verb::Install {
            let surplus = history.surplus(self.rollout.history_max);
            history.delete(&self.inventory.dispensable(surplus, &self.record)).await?;
        }
        match run.create(history, &mut self.record).await {
            // Its parts could not be stored, so nothing else was written.
            Err(error) if !self.record.object["uid"].is_null() => {
                history.refresh_parts().await?;
                history.delete(&[self.record.revision]).await.and(Err(error))
            }
            result => result,
        }
    }

    /// Carries the pending revision out, and stores what became of it. `plan` is used unless hooks run first.
    pub(crate) async fn finish(&mut self, run: &Run, history: &mut History, plan: Option<Plan>) -> Result<()> {
        let mut report = Report::default();
        let Err(error) = self.advance(run, history, plan, &mut report).await else { return Ok(()) };
        let run = &run.uninterrupted();
        // Without its Lease the run may write nothing, and the next one marks the revision as failed.
        if let Err(lost) = run.check_locks().await {
            let is_the_effect = matches!(error.kind(), ErrorKind::Connection | ErrorKind::Busy);
            return Err(if is_the_effect { lost } else { lost.and(error) });
        }
        let what = match self.verb {
            Verb::Install => "Release",
            Verb::Upgrade => "Upgrade",
            Verb::Rollback => "Rollback",
        };
        self.record.conclude(Status::Failed, &format!("{what} {:?} failed: {error}", self.record.name));
        let mut errors = vec![error];
        errors.extend(run.update(history, &mut self.record).await.err());
        if self.rollout.cleanup_on_fail && self.verb != Verb::Install && errors.len() == 1 && !self.is_past_return {
            errors.extend(dropping::delete_created(run, &report).await.err());
        }
        // Helm's rollback leaves no revision deployed if it cannot write an object.
        if self.verb == Verb::Rollback && !report.is_success() && !self.is_provider && errors.len() == 1 {
            let before = history.with(Status::Deployed).into_iter().filter(|it| it + 1 == self.record.revision);
            errors.extend(supersede(run, history, before.collect()).await.err());
        }
        Error::unless_none(errors)
    }

    async fn advance(
        &mut self,
        run: &Run,
        history: &mut History,
        mut plan: Option<Plan>,
        report: &mut Report,
    ) -> Result<()> {
        let Rollout { hooks: has_hooks, timeout, wait, .. } = self.rollout;
        let is_server_side = self.record.is_server_side();
        let [before, after] = self.verb.events().map(|event| Hooks {
            run,
            event,
            is_server_side,
            timeout,
            awaits_deletion: wait != Wait::Hooks,
        });

        if has_hooks && before.fire(history, &mut self.record).await? {
            plan = None;
        }
        let plan = match plan {
            Some(plan) => plan,
            None => self.plan_again(run).await?,
        };
        let set_members = if self.foreign == Foreign::Adopt { ownership::set_members(&plan) } else { Vec::new() };
        run.check().await?;
        let written = self.write(run, plan, report).await?;
        ownership::leave_sets(run, &set_members).await?;

        run.check().await?;
        let (in_the_way, others) = self.dropped(run).await?.split(dropping::is_in_the_way);
        succeeded(in_the_way.delete(run, |request| request).await?).map(drop)?;
        self.wait(run, &written).await?;
        if has_hooks {
            let due = Vec::from_iter(self.record.hooks.iter().filter(|hook| hook.runs_at(after.event)));
            if !due.is_empty() {
                await_listed(run, &written, |kind| due.iter().any(|hook| hook.kind() == kind)).await?;
            }
            after.fire(history, &mut self.record).await?;
        }

        // These go last, so that a rollback after any failure before finds them with their data.
        run.check().await?;
        let deleted = others.delete(run, |request| request).await?;
        self.is_past_return = deleted.entries().iter().any(Entry::may_have_deleted);
        succeeded(deleted).map(drop)?;

        // The old revision is superseded first, so that a kill in between never leaves two revisions deployed.
        let failed_base = self.base.filter(|base| history.with(Status::Failed).contains(base));
        supersede(run, history, history.with(Status::Deployed).into_iter().chain(failed_base).collect()).await?;
        let mut deployed = self.record.clone();
        deployed.conclude(Status::Deployed, &self.description);
        run.update(history, &mut deployed).await?;
        self.record = deployed;
        Ok(())
    }

    /// A write to an object that is being deleted would be lost with it, so such an object is created anew once it is
    /// gone. The others go first, since its finalizer may wait for one of them.
    async fn write(&mut self, run: &Run, mut plan: Plan, report: &mut Report) -> Result<Vec<Entry>> {
        plan.spare(Step::is_being_deleted);
        let first = self.execute(run, plan, report).await;
        if !first.entries().iter().any(Entry::is_being_deleted) {
            return Ok(succeeded(first)?.entries().to_vec());
        }
        for entry in first.entries().iter().filter(|entry| entry.is_being_deleted()) {
            run.warn(format!("{} is being deleted; waiting until it can be created anew", entry.id()));
        }
        let timeout = limit(self.rollout.timeout);
        run.cluster.wait_until_gone(first.entries(), timeout, &run.interrupt, |event| run.forward(event)).await?;

        // What failed may have been refused by a Namespace or CRD that was being deleted.
        let is_done = |entry: &Entry| entry.object().is_some() && entry.error().is_none() && !entry.is_being_deleted();
        let (mut plan, mut earlier) = (self.plan_again(run).await?, first.entries().iter());
        plan.spare(|_| earlier.next().is_some_and(is_done));
        let second = succeeded(self.execute(run, plan, report).await)?;
        if let Some(entry) = second.entries().iter().find(|entry| entry.is_being_deleted()) {
            let message = format!("{} is being deleted", entry.id());
            return Err(Error::new(ErrorKind::Cluster, message).hint("run again, which creates it anew"));
        }
        let entries = first.entries().iter().zip(second.entries());
        Ok(entries.map(|(first, second)| if is_done(first) { first } else { second }.clone()).collect())
    }

    async fn execute(&mut self, run: &Run, plan: Plan, all: &mut Report) -> Report {
        let report = run.execute(plan).await;
        self.created.extend(report.entries().iter().filter(|entry| entry.may_have_created()).map(Entry::id));
        all.append(report.clone());
        report
    }

    /// After what had to be written first.
    async fn plan_again(&self, run: &Run) -> Result<Plan> {
        let mut plan = self.plan(run, Manifests::default()).await?;
        self.ownership(run).check_again(&mut plan)?;
        if self.undoes.is_none() && self.may_delete_in_a_hook() {
            Error::unless_none(run.cluster.immutable_changes(&plan).await)?;
        }
        Ok(plan)
    }

    pub(super) async fn dropped(&self, run: &Run) -> Result<Dropped> {
        let keeps_data = sharing::gives_up_private_copy(&self.record, &self.inventory.records)?;
        let dropped = Dropped::by(run, &self.inventory, &self.record, &self.staying).await?;
        Ok(dropped.keep_data(keeps_data).only(self.undoes.as_ref()))
    }

    async fn wait(&self, run: &Run, written: &[Entry]) -> Result<()> {
        let Rollout { wait, wait_for_jobs, timeout, .. } = self.rollout;
        let is_awaited = |entry: &&Entry| match (wait, entry.id().group(), entry.id().kind()) {
            (Wait::Hooks, ..) => false,
            (_, "apps", "Deployment") => entry.object().is_some_and(|object| object["spec"]["paused"] != true),
            (Wait::Builtin, "batch", "Job") => wait_for_jobs,
            (Wait::Builtin, group, _) => matches!(group, "" | "apps" | "apiextensions.k8s.io"),
            (Wait::Ready, ..) => true,
        };
        let awaited: Vec<_> = written.iter().filter(is_awaited).cloned().collect();
        run.wait(&awaited, if wait_for_jobs { Until::Ready } else { Until::Running }, timeout).await
    }
}

pub(crate) async fn supersede(run: &Run, history: &mut History, revisions: Vec<u32>) -> Result<()> {
    for revision in revisions {
        match history.record(revision).await {
            Ok(mut record) => {
                record.set_status(Status::Superseded);
                run.update(history, &mut record).await?;
            }
            Err(error) if error.kind() == ErrorKind::Corrupt => history.relabel_as_superseded(revision).await?,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
