//! The writes of a change, from its namespace to its revision's last status.

use std::time::Duration;

use rk_apply::{Deletion, Entry, Manifests, ObjectSet, Plan, Step};

use super::draft::{Dependents, Draft};
use super::namespace::{self, Namespace};
use super::ownership::{self, Foreign};
use super::prepare::Change;
use super::writes::Writes;
use crate::crds::await_listed;
use crate::dropping::{self, Dropped};
use crate::engine::{Engine, succeeded};
use crate::error::{Error, ErrorKind, Result};
use crate::hooks::Hooks;
use crate::inventory;
use crate::locks::Locks;
use crate::options::Wait;
use crate::record::{Record, Status};
use crate::report::Report;
use crate::state::Action;

/// A change whose revision has been stored, whatever became of it.
pub(crate) struct Finished {
    /// Its record is as it was last written.
    pub(crate) draft: Draft,
    pub(crate) result: Result<()>,
    /// What it has created, or may have.
    pub(crate) created: ObjectSet,
    /// It has deleted objects that a rollback could only create anew, without their data.
    pub(crate) is_past_return: bool,
}

/// How far the writes have come.
#[derive(Default)]
struct Progress {
    /// The latest entry of each of the revision's objects.
    written: Vec<Entry>,
    has_failed_write: bool,
    /// For what other objects depend on.
    waited: Duration,
    created: ObjectSet,
    is_past_return: bool,
    never_began: bool,
}

impl Change {
    pub(crate) fn lacks_namespace(&self) -> bool {
        self.draft.namespace != Namespace::Present
    }

    pub(crate) async fn create_namespace(&self, report: &mut Report) -> Result<()> {
        let name = &self.draft.release().namespace;
        if self.draft.namespace == Namespace::Missing {
            return Err(namespace::missing(name));
        }
        let objects = [namespace::manifest(name)?].into_iter().collect();
        self.engine.create_missing(objects, self.draft.record.method(), report).await.map(drop)
    }

    /// Takes the Lease that had no namespace to be in.
    pub(crate) async fn lock(&mut self, locks: &Locks) -> Result<()> {
        let lock = locks.lock(&self.engine, self.draft.release(), Duration::ZERO).await?;
        self.draft.history.write_under(lock, self.engine.holder());
        Ok(())
    }

    pub(crate) async fn write_crds(&self, report: &mut Report) -> Result<()> {
        self.engine.check().await?;
        self.draft.crds.write(&self.engine, self.draft.record.method(), self.draft.approval(), report).await
    }

    /// Trims the history, and stores the pending revision.
    pub(crate) async fn begin(&mut self) -> Result<()> {
        self.engine.check().await?;
        let Draft { action, history, record, inventory, rollout, .. } = &mut self.draft;
        if *action != Action::Install {
            let surplus = history.revisions().surplus(rollout.history_max);
            history.delete(&inventory::dispensable(surplus, &inventory.records, record)).await?;
        }
        let uninstalled = history.revisions().uninstalled();
        history.create(record).await?;
        if *action != Action::Rollback
            && let Some(revision) = uninstalled
            && let Ok(mut replaced) = history.record(revision).await
        {
            replaced.set_status(Status::Superseded, "superseded by new release");
            history.update(&mut replaced).await.unwrap_or_else(|error| self.engine.events().warn_of(&error));
        }
        Ok(())
    }

    /// Carries the pending revision out, and stores what became of it.
    pub(crate) async fn finish(self, report: &mut Report) -> Finished {
        let plan_stands = self.plan_stands();
        let Self { engine, mut draft, dependents, writes, plan, dropped } = self;
        let (plan, mut progress) = (plan_stands.then_some(plan), Progress::default());
        let mut result = advance(&engine, &mut draft, &writes, plan, &dropped, &mut progress, report).await;
        if let Err(error) = result {
            result = Err(fail(&engine.uninterrupted(), &mut draft, dependents, &progress, error, report).await);
        }
        draft.crds.await_warnings().await;
        Finished { draft, result, created: progress.created, is_past_return: progress.is_past_return }
    }

    /// Fails the pending revision in place of carrying it out, for want of something that it needs.
    pub(crate) async fn give_up(self, error: Error, report: &mut Report) -> Finished {
        let (Self { engine, mut draft, dependents, .. }, progress) =
            (self, Progress { never_began: true, ..Progress::default() });
        let error = fail(&engine.uninterrupted(), &mut draft, dependents, &progress, error, report).await;
        Finished { draft, result: Err(error), created: progress.created, is_past_return: false }
    }

    /// Whether the plan is still good after what is written before it. CRDs take seconds and can change how live
    /// objects read, but a create rests on no live object.
    fn plan_stands(&self) -> bool {
        let only_creates = self.plan.steps().iter().all(|step| step.intent() == rk_apply::Intent::Create);
        let has_hooks = !self.draft.hooks_at(self.draft.action.before()).is_empty();
        !self.lacks_namespace() && !has_hooks && (only_creates || self.draft.crds.to_write().is_empty())
    }
}

async fn advance(
    engine: &Engine,
    draft: &mut Draft,
    writes: &Writes,
    plan: Option<Plan>,
    dropped: &Dropped,
    progress: &mut Progress,
    report: &mut Report,
) -> Result<()> {
    fire_hooks(engine, draft, draft.action.before(), report).await?;
    let hook_kinds: Vec<_> = draft.hooks_at(draft.action.after()).iter().map(|hook| hook.kind().to_owned()).collect();
    // Unless hooks are still to note their results in it, the record's last state is known already.
    if hook_kinds.is_empty() {
        draft.history.encode_ahead(as_deployed(draft));
    }

    let mut plan = match plan {
        Some(plan) => plan,
        None => plan_again(engine, draft, writes).await?,
    };
    dropped.let_services_go(engine, &mut plan).await?;
    let set_members = if draft.foreign == Foreign::Adopt { ownership::set_members(&plan) } else { Vec::new() };
    engine.check().await?;
    let written = write(engine, draft, writes, plan, progress).await;
    report.add_writes(&progress.written);
    written?;
    ownership::leave_sets(engine.cluster(), &set_members).await?;

    engine.check().await?;
    let (in_the_way, others) = dropped.split_off_those_in_the_way(engine).await?;
    let deleted = in_the_way.delete(engine, Deletion::default()).await?;
    report.add_deletes(&deleted);
    succeeded(&deleted)?;
    if let Some(waiting) = draft.rollout.waiting() {
        let waited = engine.wait(&mut progress.written, &waiting.having_waited(progress.waited)).await;
        report.mark(&progress.written);
        waited?;
    }
    if !hook_kinds.is_empty() {
        await_listed(engine.cluster(), &progress.written, |kind| hook_kinds.iter().any(|it| it == kind)).await?;
        fire_hooks(engine, draft, draft.action.after(), report).await?;
        draft.history.encode_ahead(as_deployed(draft));
    }

    // The other dropped objects go last, so that a rollback after any failure before finds them with their data.
    engine.check().await?;
    let deleted = others.delete(engine, Deletion::default()).await?;
    progress.is_past_return = deleted.entries().iter().any(Entry::may_have_deleted);
    report.add_deletes(&deleted);
    succeeded(&deleted)?;

    // The old revision is superseded first, so that a kill in between never leaves two revisions deployed.
    draft.history.supersede(draft.history.revisions().superseded_by_success(draft.base)).await?;
    let mut deployed = as_deployed(draft);
    draft.history.update(&mut deployed).await?;
    draft.record = deployed;
    Ok(())
}

fn as_deployed(draft: &Draft) -> Record {
    let mut record = draft.record.clone();
    record.set_status(Status::Deployed, &draft.description);
    record
}

/// Marks the revision as failed, and gives all that went wrong.
async fn fail(
    engine: &Engine,
    draft: &mut Draft,
    dependents: Dependents,
    progress: &Progress,
    error: Error,
    report: &mut Report,
) -> Error {
    // Without its Lease the run may write nothing, and the next one marks the revision as failed.
    if let Err(lost) = engine.check_leases().await {
        let is_the_effect = matches!(error.kind(), ErrorKind::Connection | ErrorKind::Busy);
        return if is_the_effect { lost } else { lost.and(error) };
    }
    let Draft { action, history, record, rollout, .. } = draft;
    record.fail(&error);
    // Like one whose run died, such an install can be run again as it is. Many charts fail to upgrade from nothing.
    if progress.never_began && *action == Action::Install {
        record.abandoned = Some(Status::PendingInstall);
    }
    let tidied = async {
        history.update(record).await?;
        if rollout.cleanup_on_fail && *action != Action::Install && !progress.is_past_return {
            let mut undo = Report::default();
            let deleted = dropping::delete_created(engine, history.release(), &progress.written, &mut undo).await;
            report.add_undo(undo);
            deleted?;
        }
        if *action == Action::Rollback && progress.has_failed_write && !dependents.need_a_deployed_revision {
            history.supersede(history.revisions().superseded_by_failed_rollback(record.revision)).await?;
        }
        Ok(())
    };
    error.and_unless(tidied.await)
}

async fn fire_hooks(engine: &Engine, draft: &mut Draft, event: &'static str, report: &mut Report) -> Result<()> {
    let Draft { history, record, rollout, .. } = draft;
    if !rollout.hooks {
        return Ok(());
    }
    let awaits_deletion = rollout.wait != Wait::Hooks;
    let hooks = Hooks {
        event,
        method: record.method(),
        timeout: rollout.timeout,
        rules: Some(rollout.rules()),
        awaits_deletion,
    };
    hooks.fire(engine, history, record, report).await
}

/// After what had to be written first.
async fn plan_again(engine: &Engine, draft: &Draft, writes: &Writes) -> Result<Plan> {
    let ownership = draft.ownership();
    let approval =
        draft.approval().map(|it| if draft.may_delete_in_a_hook() { it.expecting_deletions() } else { it.clone() });
    let mut plan = writes.plan(engine, &ownership, Manifests::default(), approval.as_ref()).await?;
    ownership.check_again(&mut plan, engine.events())?;
    if draft.undoes.is_none() && draft.may_delete_in_a_hook() {
        Error::unless_none(engine.cluster().immutable_changes(&plan).await)?;
    }
    Ok(plan)
}

/// A write to an object that is being deleted would be lost with it, so such an object is created anew once it is gone.
/// The others go first, since its finalizer may wait for one of them.
async fn write(engine: &Engine, draft: &Draft, writes: &Writes, mut plan: Plan, progress: &mut Progress) -> Result<()> {
    plan.spare(Step::is_being_deleted);
    let first = engine.execute(plan).await;
    progress.note(&first);
    if !first.entries().iter().any(Entry::is_being_deleted) {
        return succeeded(&first);
    }
    for entry in first.entries().iter().filter(|entry| entry.is_being_deleted()) {
        engine.events().warn(format!("{} is being deleted; waiting until it can be created anew", entry.id()));
    }
    engine.wait_until_gone(first.entries(), draft.rollout.timeout).await?;

    // What failed is tried again too, since a Namespace or CRD that was being deleted may have refused it.
    let (mut plan, mut earlier) = (plan_again(engine, draft, writes).await?, first.entries().iter());
    plan.spare(|_| earlier.next().is_some_and(is_done));
    let second = engine.execute(plan).await;
    progress.note(&second);
    succeeded(&second)?;
    match second.entries().iter().find(|entry| entry.is_being_deleted()) {
        Some(entry) => Err(Error::new(ErrorKind::Cluster, format!("{} is being deleted", entry.id()))
            .hint("run again, which creates it anew")),
        None => Ok(()),
    }
}

fn is_done(entry: &Entry) -> bool {
    entry.object().is_some() && entry.error().is_none() && !entry.is_being_deleted()
}

impl Progress {
    /// Takes in one pass over the revision's objects. An entry that an earlier pass has finished stays.
    fn note(&mut self, pass: &rk_apply::Report) {
        self.created.extend(pass.entries().iter().filter(|entry| entry.may_have_created()).map(Entry::id));
        self.waited += pass.waited();
        self.has_failed_write |= !pass.is_success();
        let mut earlier = std::mem::take(&mut self.written).into_iter();
        self.written = pass.entries().iter().map(|now| earlier.next().filter(is_done).unwrap_or(now.clone())).collect();
    }
}
