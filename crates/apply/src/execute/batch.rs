//! Runs steps side by side, and reports them in order.

use rk_client::api::Live;
use tokio::task::JoinSet;

use super::attempt::Freshness;
use super::executor::Executor;
use super::log::Ahead;
use super::order::Turn;
use super::{departure, order};
use crate::report::Sink;
use crate::{Entry, ErrorKind, Event, Intent, Outcome, Step, tasks};

/// Carries out `steps`, and gives an entry for each.
pub(super) async fn carry_out(executor: &Executor, steps: &[Step], ahead: Ahead, sink: Sink<'_>) -> Vec<Entry> {
    let mut batch = Batch::new(executor, steps);
    let is_prune = executor.planner.policy.membership.is_some();
    let turns = if batch.deletes { order::turns_for_deletion(steps, is_prune) } else { order::turns(steps) };
    let done_ahead = ahead.as_ref().map(|(position, _)| *position);
    if let Some((position, entry)) = ahead {
        batch.record(position, entry);
    }
    for turn in turns {
        if !batch.lingering.is_empty() && !batch.is_halted() {
            Box::pin(batch.let_dependents_go(&turn, sink)).await;
        }
        batch.depth = turn.depth;
        let mut waiting = turn.positions.into_iter().filter(|position| Some(*position) != done_ahead);
        loop {
            batch.report_in_order(sink);
            while batch.running.len() < executor.settings.concurrency.get()
                && !batch.is_halted()
                && let Some(position) = waiting.next()
            {
                let may_be_cured = steps[position].intent() == Intent::Fail && batch.writes > 0;
                batch.start(position, if may_be_cured { Freshness::ReadAgain } else { Freshness::AsPlanned });
            }
            let Some(joined) = batch.running.join_next().await else { break };
            if let Some((position, entry)) = tasks::finished(joined) {
                batch.record(position, entry);
                sink(Event::Progress { done: batch.done, total: steps.len() });
            }
        }
    }
    batch.finish(sink)
}

struct Batch<'a> {
    executor: &'a Executor,
    steps: &'a [Step],
    deletes: bool,
    slots: Vec<Slot>,
    running: JoinSet<(usize, Entry)>,
    /// The entries that have been reported: always the first so many.
    reported: Vec<Entry>,
    done: usize,
    /// The number of stored writes so far, which serves as a clock.
    writes: usize,
    /// When the last of the reported entries was written.
    reported_writes_ended: usize,
    /// The deleted objects that are not gone yet, each with the depth of its turn.
    lingering: Vec<(usize, Live)>,
    depth: usize,
    /// No further step can work.
    is_blocked: bool,
    has_failure: bool,
}

#[derive(Default)]
struct Slot {
    entry: Option<Entry>,
    started: usize,
    wrote: usize,
}

impl<'a> Batch<'a> {
    fn new(executor: &'a Executor, steps: &'a [Step]) -> Self {
        let slot = |step| Slot { entry: executor.without_requests(step), ..Slot::default() };
        let slots: Vec<_> = steps.iter().map(slot).collect();
        Self {
            executor,
            steps,
            deletes: executor.deletes(),
            done: slots.iter().filter(|slot| slot.entry.is_some()).count(),
            slots,
            running: JoinSet::new(),
            reported: Vec::with_capacity(steps.len()),
            writes: 0,
            reported_writes_ended: 0,
            lingering: Vec::new(),
            depth: 0,
            is_blocked: false,
            has_failure: false,
        }
    }

    /// An atomic run starts no step once a failure has been reported, since every further write would have to be undone.
    /// A failure is reported only when all earlier steps are done, so later ones may start until then.
    fn is_halted(&self) -> bool {
        let Executor { interrupt, settings, writer, .. } = self.executor;
        self.is_blocked || interrupt.is_triggered() || (self.has_failure && settings.atomic && writer.stores())
    }

    /// If they do not go in time, the first step of `turn` fails, and no other is tried.
    async fn let_dependents_go(&mut self, turn: &Turn, sink: Sink<'_>) {
        let waited = departure::before(turn, self.executor, self.steps, &mut self.lingering, sink).await;
        if let Some((error, &position)) = waited.err().zip(turn.positions.first())
            && error.kind() != ErrorKind::Interrupted
        {
            let step = &self.steps[position];
            let said = error.diagnostic().clone().during(format!("{} is not deleted", step.id()));
            let error = crate::Error::new(error.kind(), said).about(step.id());
            let hint = "those objects may need it in order to go; run this again once they are gone";
            self.record(position, Entry::failed(step.id(), step.manifest(), error.with_hint(hint)));
            self.is_blocked = true;
        }
    }

    fn start(&mut self, position: usize, freshness: Freshness) {
        // A delete stays one of the object that the plan showed.
        let freshness = if self.deletes { Freshness::AsPlanned } else { freshness };
        self.slots[position] = Slot { started: self.writes, ..Slot::default() };
        let (executor, step) = (self.executor.clone(), self.steps[position].clone());
        self.running.spawn(async move { (position, executor.step(step, freshness).await) });
    }

    fn record(&mut self, position: usize, entry: Entry) {
        let slot = &mut self.slots[position];
        if entry.wrote() {
            self.executor.arrivals.note_written(&entry);
        }
        if entry.wrote() && self.executor.writer.stores() {
            self.writes += 1;
            slot.wrote = self.writes;
            if self.deletes && entry.is_being_deleted() {
                self.lingering.extend(entry.after.clone().map(|live| (self.depth, live)));
            }
            if entry.id.is_crd() || entry.id.kind() == "APIService" {
                self.executor.planner.observer.forget_kinds();
            }
        }
        self.is_blocked |= entry.error.as_ref().is_some_and(|error| error.ends_the_run());
        self.done += 1;
        slot.entry = Some(entry);
    }

    /// Reports what is done up to the first step that is not. A step that was rejected while an earlier one was still
    /// unwritten is tried again here, where all earlier ones are done, unless it has left a trace.
    fn report_in_order(&mut self, sink: Sink<'_>) {
        while let Some(entry) = self.slots.get_mut(self.reported.len()).and_then(|slot| slot.entry.take()) {
            let Slot { started, wrote, .. } = self.slots[self.reported.len()];
            let was_rejected = entry.error.as_ref().is_some_and(|error| error.kind() != ErrorKind::Timeout);
            let overtook = self.reported_writes_ended > started;
            if was_rejected && overtook && !entry.is_in_doubt && !entry.has_deleted && !self.is_halted() {
                self.done -= 1;
                return self.start(self.reported.len(), Freshness::ReadAgain);
            }
            self.reported_writes_ended = self.reported_writes_ended.max(wrote);
            self.has_failure |= entry.error.is_some() && !entry.is_deferred;
            sink(Event::Finished(&entry));
            self.reported.push(entry);
        }
    }

    fn finish(mut self, sink: Sink<'_>) -> Vec<Entry> {
        for (step, slot) in self.steps.iter().zip(self.slots).skip(self.reported.len()) {
            let entry = slot.entry.unwrap_or_else(|| Entry::new(step.id(), step.manifest(), Outcome::Skipped));
            sink(Event::Finished(&entry));
            self.reported.push(entry);
        }
        self.reported
    }
}
