//! Goes through the motions of a plan. Nothing is stored, waited for, locked or undone.

mod client;
mod conformance;
mod fallback;
mod server;
mod server_side;

use std::sync::Arc;

use rk_client::api::Write;

use self::client::ClientDryRun;
use self::server::ServerDryRun;
use super::arrivals::Arrivals;
use super::attempt::Freshness;
use super::batch;
use super::executor::Executor;
use super::log::Log;
use super::parent::ParentWriter;
use super::prune::Deletes;
use super::writer::Writer;
use crate::plan::Contents;
use crate::planner::Planner;
use crate::policy::Policy;
use crate::report::Sink;
use crate::request::Settings;
use crate::{DryRun, Entry, Error, ErrorKind, Event, Fallback, Intent, Interrupt, Outcome, Plan, Report, Step};

pub(super) async fn run(plan: &Plan, planner: &Planner, log: &mut Log<'_>) {
    let mut parent = parent_writer(plan, planner);
    if let Some(parent) = &mut parent
        && !plan.interrupt.is_triggered()
        && let Err(error) = parent.widen(&planner.policy, plan.steps()).await
    {
        log.skip_all(plan.steps(), None);
        return log.fail(error);
    }
    let is_complete = write_and_prune(plan, planner, parent, log).await;
    log.pass_on_warnings(&planner.observer.api);
    if !is_complete && plan.interrupt.is_triggered() {
        log.fail_as_interrupted();
    }
}

/// Has the server dry-run every write and delete of `plan`. Only the progress is told.
pub(super) async fn check(plan: &Plan, planner: &Planner, sink: Sink<'_>) -> Report {
    let mut progress_only = |event: Event<'_>| {
        if matches!(event, Event::Progress { .. }) {
            sink(event);
        }
    };
    let mut log = Log::new(&mut progress_only);
    write_and_prune(plan, planner, parent_writer(plan, planner), &mut log).await;
    log.report
}

pub(super) async fn immutable_changes(plan: &Plan, planner: &Planner) -> Vec<Error> {
    let is_update = |step: &&Step| step.intent() == Intent::Update && !step.is_being_deleted();
    let updates: Vec<_> = plan.steps().iter().filter(is_update).cloned().collect();
    let executor = executor(plan, planner, Policy { is_offline: false, ..Policy::clone(&planner.policy) }, &updates);
    let entries = batch::carry_out(&executor, &updates, None, &mut |_| ()).await;
    entries.into_iter().filter_map(|entry| entry.error).filter(|error| error.kind() == ErrorKind::Immutable).collect()
}

/// One step by itself, as `policy` has it.
pub(super) async fn alone(planner: &Planner, settings: &Arc<Settings>, policy: Policy, step: Step) -> Entry {
    executor_with(planner, settings, &Interrupt::new(), policy).step(step, Freshness::AsPlanned).await
}

async fn write(plan: &Plan, planner: &Planner, sink: Sink<'_>) -> Vec<Entry> {
    let Contents { steps, settings, .. } = &plan.contents;
    let writes = executor(plan, planner, Policy::clone(&planner.policy), steps);
    if settings.fallback == Fallback::Never || settings.dry_run != DryRun::Server {
        return batch::carry_out(&writes, steps, None, sink).await;
    }
    // A refused step is not finished until it has had its second try.
    let mut unless_finished = |event: Event<'_>| {
        if !matches!(event, Event::Finished(_)) {
            sink(event);
        }
    };
    let mut entries = batch::carry_out(&writes, steps, None, &mut unless_finished).await;
    let mut local = Policy { is_offline: true, ..Policy::clone(&planner.policy) };
    local.strategy.force_conflicts |= settings.fallback == Fallback::IfRefused;
    fallback::make_good(&executor(plan, planner, local, steps), steps, &mut entries).await;
    entries.iter().for_each(|entry| sink(Event::Finished(entry)));
    entries
}

/// Tells whether it got through all of the plan.
async fn write_and_prune(plan: &Plan, planner: &Planner, parent: Option<ParentWriter<'_>>, log: &mut Log<'_>) -> bool {
    let Contents { steps, pruning, settings, .. } = &plan.contents;
    let entries = write(plan, planner, log.sink).await;
    log.add(entries);
    let Some(pruning) = pruning else { return log.report.is_success() };
    // A diff also shows what will be pruned once its rejected objects are mended.
    let is_mendable = |entry: &Entry| entry.outcome != Outcome::Skipped && !entry.error().is_some_and(Error::is_fatal);
    let goes_on = log.report.is_success() || (planner.policy.for_diff && log.report.entries.iter().all(is_mendable));
    if !goes_on || plan.interrupt.is_triggered() {
        return false;
    }

    let deletes = Deletes::after(&log.report.entries, pruning, planner).await;
    if deletes.may_begin(settings) {
        deletes.carry_out(&executor(plan, planner, deletes.policy.clone(), &deletes.steps), log).await;
    }
    deletes.failures.iter().for_each(|error| log.fail(error.clone()));
    if let Some(mut parent) = parent
        && log.report.is_success()
        && !steps.is_empty()
        && let Err(error) = parent.record(deletes.remaining(&log.report.kept)).await
    {
        log.fail(error);
    }
    log.report.is_success()
}

/// A diff does not show an ApplySet's parent, and a client's dry run sends nothing.
fn parent_writer<'p>(plan: &'p Plan, planner: &'p Planner) -> Option<ParentWriter<'p>> {
    let Contents { policy, settings, pruning, .. } = &plan.contents;
    if policy.for_diff || policy.is_offline {
        return None;
    }
    let write = Write { dry_run: true, ..settings.write(&policy.strategy) };
    Some(ParentWriter::new(pruning.as_ref()?.set.parent()?, &planner.observer, planner.observer.api.clone(), write))
}

fn executor(plan: &Plan, planner: &Planner, mut policy: Policy, steps: &[Step]) -> Executor {
    // A dry run leaves objects in their Namespaces, so the gate has to be told which of them would be gone.
    if let Some(gate) = &mut policy.gate {
        let deleted = steps.iter().filter(|step| step.intent() == Intent::Delete && !step.id().is_container());
        Arc::make_mut(gate).going.extend(deleted.map(Step::id));
    }
    executor_with(planner, &plan.contents.settings, &plan.interrupt, policy)
}

fn executor_with(planner: &Planner, settings: &Arc<Settings>, interrupt: &Interrupt, policy: Policy) -> Executor {
    let (observer, arrivals) = (planner.observer.clone(), Arc::<Arrivals>::default());
    let client = ClientDryRun { incoming: Arc::clone(&observer.incoming), validation: settings.validation };
    let writer: Arc<dyn Writer> = match policy.is_offline {
        true => Arc::new(client),
        false => Arc::new(ServerDryRun { client, settings: Arc::clone(settings), arrivals: Arc::clone(&arrivals) }),
    };
    let planner = Planner { observer, policy: Arc::new(policy) };
    Executor {
        api: planner.observer.api.clone(),
        planner,
        writer,
        arrivals,
        settings: Arc::clone(settings),
        interrupt: interrupt.clone(),
    }
}
