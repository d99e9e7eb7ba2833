//! Carries a plan out: check, write, wait, prune, and undo if need be.

mod check;
mod net_changes;
mod old_settings;
mod prune_lock;
mod pvc_users;
mod rounds;
mod server_side;
mod store;
mod undo;

use std::sync::Arc;

use rk_client::api::{Address, persistently};

use self::prune_lock::PruneLock;
use super::attempt::Freshness;
use super::executor::Executor;
use super::log::{Ahead, Log};
use super::parent::ParentWriter;
use super::prune::Deletes;
use crate::plan::{Contents, Pruning};
use crate::planner::Planner;
use crate::prune::{Extent, Parent};
use crate::wait::{self, Tracker};
use crate::{Entry, Error, ErrorKind, Intent, Outcome, Plan, Step};

pub(super) async fn run(plan: &Plan, planner: &Planner, log: &mut Log<'_>) {
    let Contents { policy, settings, pruning, .. } = &plan.contents;
    let parent = pruning.as_ref().and_then(|pruning| pruning.set.parent());
    let api = &planner.observer.api;
    let mut commit = Commit {
        plan,
        executor: store::executor(plan, planner.clone(), api.clone()),
        parent: parent
            .map(|parent| ParentWriter::new(parent, &planner.observer, api.clone(), settings.write(&policy.strategy))),
        progress: Progress::Unwritten,
    };
    let result = commit.go_forward(log).await;
    log.pass_on_warnings(api);
    commit.conclude(result, log).await;
}

struct Commit<'p> {
    plan: &'p Plan,
    executor: Executor,
    parent: Option<ParentWriter<'p>>,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unwritten,
    /// From the ApplySet's parent on.
    Writing,
    Pruned,
    /// Another run may be at work on the set, so this one writes nothing more.
    LostItsLock,
}

impl<'p> Commit<'p> {
    /// Goes through the phases until one fails, which the report or the result then says.
    async fn go_forward(&mut self, log: &mut Log<'_>) -> Result<(), Error> {
        let Plan { contents: Contents { settings, pruning, .. }, interrupt } = self.plan;
        check::before_writes(self.plan, &self.executor.planner, log).await?;
        let (api, mut tracker) = (self.executor.api.clone(), self.tracker().await);
        let ahead = if interrupt.is_triggered() { None } else { self.widen_set(log).await? };
        let written = self.write(ahead, tracker.as_mut(), log).await;
        log.report.waited = tracker.as_ref().map(|tracker| tracker.waiting().spent).unwrap_or_default();
        old_settings::warning(&log.report.entries).iter().for_each(|warning| log.warn(warning));
        // Nothing is waited for or pruned after a failure.
        if written.is_err() || !log.report.is_success() {
            return written;
        }
        if let Some(mut tracker) = tracker
            && !settings.skips_last_wait
        {
            tracker.start_over();
            let waited = wait::until_ready(&mut tracker, &mut log.report.entries, log.sink).await;
            log.report.waited = tracker.waiting().spent;
            waited?;
        }
        if let Some(pruning) = pruning
            && !interrupt.is_triggered()
        {
            self.prune(pruning, log).await;
        }
        if settings.deletion.wait && log.report.is_success() {
            let deleted = log.report.entries.iter().filter(|entry| entry.is_deletion());
            let lingering = deleted.filter_map(|entry| entry.after.clone()).collect();
            wait::until_gone(&api, interrupt, lingering, settings.deletion.timeout, log.sink).await?;
        }
        Ok(())
    }

    async fn write(&self, ahead: Ahead, tracker: Option<&mut Tracker>, log: &mut Log<'_>) -> Result<(), Error> {
        let (executor, plan) = (&self.executor, &self.plan.contents);
        let freed = if self.plan.interrupt.is_triggered() { Ok(()) } else { pvc_users::delete(executor, plan).await };
        let written = match freed {
            Ok(()) => rounds::write(executor, plan, ahead, tracker, log).await,
            Err(error) => {
                log.skip_all(&plan.steps, ahead);
                Err(error)
            }
        };
        pvc_users::bring_back(executor, plan, &log.report.entries).await.iter().for_each(|warning| log.warn(warning));
        written
    }

    /// For a run that waits. It reads the CRDs now, since a new object may be ready at once.
    async fn tracker(&self) -> Option<Tracker> {
        let Contents { steps, settings, incoming, .. } = &self.plan.contents;
        let mut tracker = Tracker::new(&self.executor.api, &self.plan.interrupt, settings.waiting.as_ref()?);
        if !settings.skips_last_wait {
            let kinds = steps.iter().filter_map(|step| Some(Arc::clone(&step.decision()?.target.resource)));
            tracker.learn(kinds.collect(), |kind| incoming.crd(kind)).await;
        }
        Some(tracker)
    }

    /// The ApplySet's parent, if the plan did not find one.
    fn new_parent(&self) -> Option<&'p Parent> {
        self.parent.as_ref().map(|writer| writer.parent).filter(|parent| parent.found.is_none())
    }

    async fn widen_set(&mut self, log: &mut Log<'_>) -> Result<Ahead, Error> {
        let Contents { steps, policy, .. } = &self.plan.contents;
        if !steps.is_empty() {
            self.progress = Progress::Writing;
        }
        // The parent may live in a namespace that this very run creates.
        let home = self.new_parent().and_then(|parent| parent.id.namespace());
        let is_home =
            |step: &Step| step.id().is_namespace() && Some(step.id().name()) == home && step.intent() != Intent::Keep;
        let ahead = match steps.iter().position(is_home) {
            Some(position) => Some((position, self.executor.step(steps[position].clone(), Freshness::AsPlanned).await)),
            None => None,
        };
        if let Some(parent) = &mut self.parent
            && let Err(error) = parent.widen(policy, steps).await
        {
            log.skip_all(steps, ahead);
            return Err(error);
        }
        Ok(ahead)
    }

    async fn prune(&mut self, pruning: &Pruning, log: &mut Log<'_>) {
        let deletes = Deletes::after(&log.report.entries, pruning, &self.executor.planner).await;
        let mut errors = deletes.failures.clone();
        if deletes.may_begin(&self.plan.contents.settings) {
            errors.extend(self.delete(pruning, &deletes, log).await.err());
        }
        errors.into_iter().for_each(|error| log.fail(error));
    }

    async fn delete(&mut self, pruning: &Pruning, deletes: &Deletes, log: &mut Log<'_>) -> Result<(), Error> {
        let lock = match deletes.steps.iter().any(|step| step.intent() == Intent::Delete) {
            true => PruneLock::take(&self.executor, self.parent.as_ref(), log).await?,
            false => PruneLock::unlocked(&self.executor.api),
        };
        let planner = Planner { policy: Arc::new(deletes.policy.clone()), ..self.executor.planner.clone() };
        deletes.carry_out(&store::executor(self.plan, planner, lock.api.clone()), log).await;
        if let Err(error) = lock.end().await {
            self.progress = Progress::LostItsLock;
            return Err(error);
        }
        if !log.report.is_success() || !deletes.failures.is_empty() {
            return Ok(());
        }
        self.progress = Progress::Pruned;
        self.narrow_set(pruning, deletes, deletes.remaining(&log.report.kept)).await
    }

    /// Drops the kinds and namespaces that have no member left from the parent.
    async fn narrow_set(&mut self, pruning: &Pruning, deletes: &Deletes, mut extent: Extent) -> Result<(), Error> {
        let Some(writer) = &mut self.parent else { return Ok(()) };
        // Another run may have applied such members since they were listed, and nothing would ever prune those.
        if writer.parent.covers_more_than(&extent) {
            let Planner { observer, policy } = &self.executor.planner;
            let members = observer.members(&pruning.set, &deletes.applied, &policy.namespace).await;
            if let Some(error) = members.failures.into_iter().next() {
                return Err(error);
            }
            let staying = members.live.iter().filter(|live| live.meta.deletion_timestamp.is_none());
            staying.map(|live| live.id()).filter(|id| !pruning.exempt.has(id)).for_each(|id| extent.add(&id));
        }
        let dissolves = self.plan.steps().is_empty() && extent == Extent::default();
        if dissolves { writer.delete().await } else { writer.record(extent).await }
    }

    async fn conclude(&mut self, result: Result<(), Error>, log: &mut Log<'_>) {
        let Plan { contents: Contents { settings, pruning, .. }, interrupt } = self.plan;
        // The entries of the prune follow those of the steps.
        let written = self.plan.steps().len().min(log.report.entries.len());
        let is_cut_short = !log.report.is_success() || (pruning.is_some() && self.progress != Progress::Pruned);
        // An interrupt during the last writes of an atomic run still asks for them to be taken back.
        let can_turn_back = settings.atomic && !self.has_pruned(&log.report.entries[written..]).await;
        match result {
            Err(error) => log.fail(error),
            Ok(()) if (is_cut_short || can_turn_back) && interrupt.is_triggered() => log.fail_as_interrupted(),
            Ok(()) => {}
        }
        if log.report.is_success() || self.progress == Progress::LostItsLock {
            return;
        }

        let mut is_as_found = false;
        if can_turn_back {
            let parent = self.new_parent().map(|parent| &parent.id);
            let writes = &log.report.entries[..written];
            log.report.undone = undo::entries(&self.executor.planner, settings, writes, parent, log.sink).await;
            is_as_found = log.report.undone.iter().all(|entry| entry.outcome != Outcome::Failed);
        } else if settings.atomic {
            let message = "the writes stand: pruning had begun, and a deleted object cannot be brought back";
            log.fail(Error::new(ErrorKind::Conflict, message).with_hint("apply again to finish"));
        }
        if let Err(error) = self.repair_set(&log.report.entries, is_as_found).await {
            log.fail(error);
        }
    }

    /// Whether one of a prune's `deletes` has taken effect. One that failed may have, which only its object can tell.
    async fn has_pruned(&self, deletes: &[Entry]) -> bool {
        if deletes.iter().any(Entry::is_deletion) {
            return true;
        }
        for old in deletes.iter().filter(|entry| entry.is_in_doubt).flat_map(|entry| &entry.before).collect::<Vec<_>>()
        {
            match persistently(|| self.executor.api.get(Address::of(old))).await {
                Ok(Some(now)) if now.meta.uid == old.meta.uid && now.meta.deletion_timestamp.is_none() => {}
                _ => return true,
            }
        }
        false
    }

    /// After a failure, leaves the parent covering all that may exist. After an undo, that is what it covered before.
    async fn repair_set(&mut self, entries: &[Entry], is_as_found: bool) -> Result<(), Error> {
        let Some(writer) = &mut self.parent else { return Ok(()) };
        if self.progress == Progress::Unwritten || self.plan.steps().is_empty() {
            return Ok(());
        }
        if is_as_found {
            return writer.put_back().await;
        }
        // kubectl refuses a parent that names a kind which the server does not know.
        if !entries.iter().filter_map(Entry::error).any(|error| error.kind() == ErrorKind::UnknownKind) {
            return Ok(());
        }
        let mut extent = writer.parent.found.clone().unwrap_or_default();
        for entry in entries.iter().filter(|entry| entry.after.is_some() || entry.before.is_some() || entry.is_in_doubt)
        {
            extent.add(&entry.id);
        }
        writer.record(extent).await
    }
}
