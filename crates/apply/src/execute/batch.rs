//! Runs steps side by side, and reports them in order.

use std::sync::Arc;

use tokio::task::JoinSet;

use super::{Sink, attempt, order, outcome};
use crate::plan::{Intent, State, Step};
use crate::run::Run;
use crate::strategy::Verb;
use crate::{Entry, ErrorKind, Event, tasks};

/// Carries out `steps`, and gives an entry for each.
pub(crate) async fn carry_out(run: &Run, steps: &[Step], sink: Sink<'_>) -> Vec<Entry> {
    let deletes = run.options.strategy.verb == Verb::Delete;
    let waves = if deletes { order::waves_for_deletion(steps) } else { order::waves(steps) };
    let run = &with_pretended_deletes(run, steps);
    let mut batch = Batch::new(run, steps);
    for wave in waves {
        let mut waiting = wave.into_iter();
        loop {
            batch.report_in_order(sink);
            while batch.running.len() < run.options.concurrency
                && !batch.is_halted()
                && let Some(position) = waiting.next()
            {
                batch.start(position, false);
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

/// A dry run leaves objects in their Namespaces, so the gate has to be told which of them would be gone.
fn with_pretended_deletes(run: &Run, steps: &[Step]) -> Run {
    run.with(|options| {
        if let Some(gate) = options.gate.as_mut().filter(|_| run.is_dry()) {
            let deleted = steps.iter().filter(|step| step.intent() == Intent::Delete && !step.id.is_container());
            Arc::make_mut(gate).going.extend(deleted.map(Step::id));
        }
    })
}

struct Batch<'a> {
    run: &'a Run,
    steps: &'a [Step],
    slots: Vec<Slot>,
    running: JoinSet<(usize, Entry)>,
    /// The entries that have been reported: always the first so many.
    reported: Vec<Entry>,
    done: usize,
    /// The number of writes so far, which serves as a clock.
    writes: usize,
    /// When the last of the reported entries was written.
    reported_writes_ended: usize,
    is_unreachable: bool,
    has_failure: bool,
}

#[derive(Default)]
struct Slot {
    entry: Option<Entry>,
    started: usize,
    wrote: usize,
}

impl<'a> Batch<'a> {
    fn new(run: &'a Run, steps: &'a [Step]) -> Self {
        let kept = |step: &Step| {
            let entry = || step.decision().map_or_else(|| step.unattempted(), |it| outcome::kept(run, it));
            (step.intent() == Intent::Keep).then(entry)
        };
        let slots: Vec<_> = steps.iter().map(|step| Slot { entry: kept(step), ..Slot::default() }).collect();
        Self {
            run,
            steps,
            done: slots.iter().filter(|slot| slot.entry.is_some()).count(),
            slots,
            running: JoinSet::new(),
            reported: Vec::with_capacity(steps.len()),
            writes: 0,
            reported_writes_ended: 0,
            is_unreachable: false,
            has_failure: false,
        }
    }

    /// An atomic run stops at its first failure, since every further write would have to be undone.
    fn is_halted(&self) -> bool {
        let options = &self.run.options;
        self.is_unreachable
            || options.interrupt.is_triggered()
            || (self.has_failure && options.atomic && !self.run.is_dry())
    }

    fn start(&mut self, position: usize, is_retry: bool) {
        let mut step = self.steps[position].clone();
        let may_have_been_cured = self.writes > 0 && !self.run.is_dry();
        // A delete stays one of the object that the plan found.
        if (is_retry && step.intent() != Intent::Delete) || (may_have_been_cured && step.intent() == Intent::Fail) {
            step.state = State::Later;
        }
        self.slots[position] = Slot { started: self.writes, ..Slot::default() };
        let run = self.run.for_one_step();
        self.running.spawn(async move { (position, attempt::step(&run, step).await) });
    }

    fn record(&mut self, position: usize, entry: Entry) {
        let slot = &mut self.slots[position];
        if entry.wrote() {
            self.writes += 1;
            slot.wrote = self.writes;
            self.run.incoming.note_written(&entry);
            if entry.id.is_crd() || entry.id.kind() == "APIService" {
                self.run.discovery.forget();
            }
        }
        self.is_unreachable |= entry.error.as_ref().is_some_and(|error| error.is_fatal());
        self.done += 1;
        slot.entry = Some(entry);
    }

    /// Reports what is done up to the first step that is not. A step that was rejected while an earlier one was still
    /// unwritten is tried again here, where all earlier ones are done.
    fn report_in_order(&mut self, sink: Sink<'_>) {
        let position = |batch: &Self| batch.reported.len();
        while let Some(entry) = self.slots.get_mut(self.reported.len()).and_then(|slot| slot.entry.take()) {
            let Slot { started, wrote, .. } = self.slots[position(self)];
            let was_rejected = entry.error.as_ref().is_some_and(|error| error.kind() != ErrorKind::Timeout);
            let overtook = self.reported_writes_ended > started && !self.run.is_dry();
            if was_rejected && overtook && !entry.is_in_doubt && !self.is_halted() {
                self.done -= 1;
                return self.start(position(self), true);
            }
            self.reported_writes_ended = self.reported_writes_ended.max(wrote);
            self.has_failure |= entry.error.is_some();
            sink(Event::Finished(&entry));
            self.reported.push(entry);
        }
    }

    fn finish(mut self, sink: Sink<'_>) -> Vec<Entry> {
        for (step, slot) in self.steps.iter().zip(self.slots).skip(self.reported.len()) {
            let entry = slot.entry.unwrap_or_else(|| step.unattempted());
            sink(Event::Finished(&entry));
            self.reported.push(entry);
        }
        self.reported
    }
}
