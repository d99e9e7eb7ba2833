//! Writes in rounds, each with the steps whose prerequisites are met. Most runs have only one.
//!
//! Under a wait, a step that a webhook or API of the same run could not answer for goes into a later round.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use rk_client::api::Live;
use tokio::time::Instant;

use crate::dependencies::{self, Graph, Stage};
use crate::execute::batch;
use crate::execute::executor::Executor;
use crate::execute::log::{Ahead, Log};
use crate::plan::{Contents, Open};
use crate::target::Target;
use crate::wait::{Tracker, Turn};
use crate::{Entry, Error, ErrorKind, Event, Intent, Outcome, Readiness, Step, backend};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Nothing tells when an endpoint is routed or a certificate injected, so a step is tried this often in any case.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// `tracker` is there if the run waits. It comes back with the time that it has spent.
pub(super) async fn write(
    executor: &Executor,
    plan: &Contents,
    ahead: Ahead,
    tracker: Option<&mut Tracker>,
    log: &mut Log<'_>,
) -> Result<(), Error> {
    let steps = &plan.steps;
    let graph = (!executor.deletes()).then(|| Graph::of(steps, dependencies::in_manifest)).flatten();
    if graph.is_none() && (tracker.is_none() || plan.incoming.backends.is_empty()) {
        let entries = batch::carry_out(executor, steps, ahead, log.sink).await;
        log.add(entries);
        return Ok(());
    }
    let graph = graph.unwrap_or_else(|| Graph::flat(steps.len()));
    let mut rounds = Rounds {
        executor,
        steps,
        stages: vec![Stage::Unwritten; graph.len()],
        is_awaited: graph.prerequisites(),
        graph,
        entries: vec![None; steps.len()],
        ahead,
        deferred: HashMap::new(),
        has_written: false,
        is_halted: false,
    };
    let result = match tracker {
        Some(tracker) => rounds.with_waits(tracker, &plan.prerequisites, log).await,
        None => {
            rounds.without_waits(log).await;
            Ok(())
        }
    };
    log.add(rounds.entries.into_iter().flatten().collect());
    result
}

struct Rounds<'a> {
    executor: &'a Executor,
    steps: &'a [Step],
    graph: Graph,
    stages: Vec<Stage>,
    /// The nodes that others wait for.
    is_awaited: Vec<bool>,
    entries: Vec<Option<Entry>>,
    ahead: Ahead,
    /// The steps that are to be sent again, each with the workloads behind the webhook or API that it needs.
    deferred: HashMap<usize, Vec<usize>>,
    has_written: bool,
    is_halted: bool,
}

impl Rounds<'_> {
    /// Nothing takes long here, so the lines can keep the order of the input, as kubectl's do.
    async fn without_waits(&mut self, log: &mut Log<'_>) {
        while !self.is_halted
            && let due = self.graph.advance(&mut self.stages)
            && !due.is_empty()
        {
            self.round(&due, |_| false, log).await;
            due.into_iter().for_each(|position| self.stages[position] = Stage::Ready);
        }
        for (entry, step) in self.entries.iter_mut().zip(self.steps) {
            let entry = entry.get_or_insert_with(|| Entry::new(step.id(), step.manifest(), Outcome::Skipped));
            (log.sink)(Event::Finished(entry));
        }
    }

    async fn round(&mut self, due: &[usize], is_told: fn(&Entry) -> bool, log: &mut Log<'_>) {
        let step = |position: &usize| match &self.steps[*position] {
            step if self.deferred.contains_key(position) || (self.has_written && step.intent() == Intent::Fail) => {
                Step::open(step.id(), step.manifest(), Open::Later { may_recreate: step.may_recreate() })
            }
            step => step.clone(),
        };
        let steps: Vec<_> = due.iter().map(step).collect();
        let ahead = self.ahead.take_if(|(position, _)| due.contains(position));
        let ahead = ahead.and_then(|(position, entry)| Some((due.binary_search(&position).ok()?, entry)));
        let mut tell = |event: Event<'_>| match event {
            Event::Finished(entry) if !is_told(entry) => {}
            _ => (log.sink)(event),
        };
        let entries = batch::carry_out(self.executor, &steps, ahead, &mut tell).await;
        for (position, entry) in due.iter().zip(entries) {
            self.has_written |= entry.wrote();
            self.is_halted |= entry.outcome == Outcome::Skipped
                || entry
                    .error
                    .as_ref()
                    .is_some_and(|it| it.ends_the_run() || (self.executor.settings.atomic && !entry.is_deferred));
            self.entries[*position] = Some(entry);
        }
    }

    async fn with_waits(&mut self, tracker: &mut Tracker, outside: &[Live], log: &mut Log<'_>) -> Result<(), Error> {
        self.await_outsiders(tracker, outside).await;
        let (mut pause, mut alarm, mut again, mut end) = (FIRST_PAUSE, None, Vec::new(), None);
        while !self.is_halted && end.is_none() {
            let due: BTreeSet<_> = self.graph.advance(&mut self.stages).into_iter().chain(again.drain(..)).collect();
            if !due.is_empty() {
                let due = Vec::from_iter(due);
                // A webhook that does not answer takes its time over each write that is sent again.
                let resent = due.iter().any(|position| self.deferred.contains_key(position)).then(Instant::now);
                self.round(&due, |entry| !entry.is_deferred, log).await;
                tracker.spend(resent.map(|since| since.elapsed()).unwrap_or_default());
                self.follow_up(&due, tracker).await;
                continue;
            }
            if self.deferred.is_empty() && !self.stages.contains(&Stage::Unwritten) {
                break;
            }
            alarm = (!self.deferred.is_empty()).then(|| alarm.unwrap_or_else(|| Instant::now() + pause));
            match tracker.next(alarm, log.sink).await {
                Turn::Settled(verdicts) => {
                    if self.settle(verdicts, log) {
                        (pause, alarm) = (FIRST_PAUSE, Some(Instant::now()));
                    }
                }
                Turn::Alarm => {
                    (pause, alarm) = (LONGEST_PAUSE.min(pause * 2), None);
                    self.executor.planner.observer.forget_kinds();
                    again.extend(self.deferred.keys());
                }
                Turn::Over(kind) => end = Some(kind),
            }
        }
        let pending = tracker.pause(log.sink);
        if end.is_some() {
            pending.into_iter().for_each(|(node, verdict)| self.mark(node, verdict));
        }
        self.tell_the_rest(end, log);
        tracker.error(end).await.map_or(Ok(()), Err)
    }

    async fn await_outsiders(&mut self, tracker: &mut Tracker, outside: &[Live]) {
        let by_id: HashMap<_, _> = outside.iter().map(|live| (live.id().without_version(), live)).collect();
        let mut entries = Vec::new();
        for outsider in &self.graph.outsiders {
            if let Some(&live) = by_id.get(&outsider.id) {
                let Target { id, manifest, .. } = Target::of(live);
                let entry = Entry { after: Some(live.clone()), ..Entry::new(&id, &manifest, Outcome::Unchanged) };
                entries.push((outsider.node, entry));
                self.stages[outsider.node] = Stage::Written;
            }
        }
        let until = tracker.waiting().until.for_prerequisite();
        tracker.add(entries.iter().map(|(node, entry)| (*node, entry)).collect(), until).await;
    }

    /// Has the tracker follow those objects of a round that others wait for.
    async fn follow_up(&mut self, round: &[usize], tracker: &mut Tracker) {
        let mut awaited = BTreeSet::new();
        for &position in round {
            let Some(entry) = &self.entries[position] else { continue };
            tracker.note(entry);
            if entry.is_deferred {
                if !self.deferred.contains_key(&position) {
                    let workloads = self.workloads_behind(entry);
                    awaited.extend(workloads.iter().filter(|it| !std::mem::replace(&mut self.is_awaited[**it], true)));
                    self.deferred.insert(position, workloads);
                }
                continue;
            }
            self.deferred.remove(&position);
            if matches!(entry.outcome, Outcome::Failed | Outcome::Skipped) {
                self.stages[position] = Stage::Failed;
            } else if self.is_awaited[position] {
                awaited.insert(position);
            }
        }
        let is_there = |entry: &&Entry| !matches!(entry.outcome, Outcome::Failed | Outcome::Skipped);
        let entries = awaited.into_iter().filter_map(|at| Some((at, self.entries[at].as_ref().filter(is_there)?)));
        let until = tracker.waiting().until.for_prerequisite();
        tracker.add(entries.collect(), until).await;
    }

    /// The positions of the workloads that serve the webhook or API which the entry failed on.
    fn workloads_behind(&self, entry: &Entry) -> Vec<usize> {
        let incoming = &self.executor.planner.observer.incoming;
        let backend = entry.error.as_ref().and_then(|error| incoming.backend_behind(&entry.id, error));
        let Some(service) = backend.and_then(|it| self.steps.iter().find(|step| it.is_service(step.id()))) else {
            return Vec::new();
        };
        let (object, namespace) = (service.manifest().object(), service.id().namespace());
        let serves = |step: &Step| {
            matches!(step.id().group_kind(), ("apps", _) | ("", "Pod"))
                && step.id().namespace() == namespace
                && backend::selects(&object, &step.manifest().object())
        };
        (0..self.steps.len()).filter(|position| serves(&self.steps[*position])).collect()
    }

    fn mark(&mut self, node: usize, verdict: Readiness) {
        if let Some(Some(entry)) = self.entries.get_mut(node) {
            entry.readiness = Some(verdict);
        }
    }

    /// Tells whether a workload has become ready that a deferred step needs.
    fn settle(&mut self, verdicts: Vec<(usize, Readiness)>, log: &mut Log<'_>) -> bool {
        let mut is_worth_a_try = false;
        for (node, verdict) in verdicts {
            let is_ready = verdict == Readiness::Ready;
            self.stages[node] = if is_ready { Stage::Ready } else { Stage::Failed };
            self.is_halted |= !is_ready && self.executor.settings.atomic;
            is_worth_a_try |= is_ready && self.deferred.values().any(|workloads| workloads.contains(&node));
            self.mark(node, verdict);
        }
        let is_lost = |_: &usize, workloads: &mut Vec<usize>| {
            !workloads.is_empty() && workloads.iter().all(|it| matches!(self.stages[*it], Stage::Failed | Stage::Held))
        };
        for position in BTreeSet::from_iter(self.deferred.extract_if(is_lost).map(|(position, _)| position)) {
            self.stages[position] = Stage::Failed;
            self.entries[position].iter().for_each(|entry| (log.sink)(Event::Finished(entry)));
        }
        is_worth_a_try
    }

    /// Reports the steps that were deferred to the last, and those that were never due.
    fn tell_the_rest(&mut self, end: Option<ErrorKind>, log: &mut Log<'_>) {
        for (position, (entry, step)) in self.entries.iter_mut().zip(self.steps).enumerate() {
            if entry.is_some() && !self.deferred.contains_key(&position) {
                continue;
            }
            let is_held = self.stages[position] == Stage::Held || end == Some(ErrorKind::Timeout);
            let why = "it was not written, since what it depends on is not ready";
            let done_ahead = self.ahead.take_if(|(at, _)| *at == position).map(|(_, entry)| entry);
            let entry = entry.get_or_insert(done_ahead.unwrap_or_else(|| Entry {
                readiness: is_held.then(|| Readiness::Progressing(why.into())),
                ..Entry::new(step.id(), step.manifest(), Outcome::Skipped)
            }));
            if end == Some(ErrorKind::Timeout) {
                let hint = "this same run installs what it failed on, and that did not come up before the timeout";
                entry.error = entry.error.take().map(|error| error.with_hint(hint));
            }
            (log.sink)(Event::Finished(entry));
        }
    }
}
