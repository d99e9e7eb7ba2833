//! Keeps track of objects until each is ready or has failed. More can be added as a run goes on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rk_client::api::{Api, Fault};
use rk_client::discovery::Resource;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::awaited::Awaited;
use super::follow::Seen;
use super::looks::{self, Look};
use super::watches::Watches;
use super::{TICK, facts, failure};
use crate::readiness::Promise;
use crate::redact::Masker;
use crate::report::Sink;
use crate::{Entry, Error, ErrorKind, Event, Interrupt, Pending, Readiness, Until, Waiting, crd, tasks};

/// This bounds the load of a wait for many workloads. Helm 3's rules need every look.
const LOOKS_PER_TICK: usize = 10;

pub(crate) enum Turn {
    /// These objects are ready, or have failed.
    Settled(Vec<(usize, Readiness)>),
    /// The caller's alarm has come.
    Alarm,
    Over(ErrorKind),
}

/// The caller knows each object by a key of its own choice.
pub(crate) struct Tracker {
    api: Api,
    interrupt: Interrupt,
    waiting: Waiting,
    promises: HashMap<Arc<Resource>, Arc<Promise>>,
    pending: BTreeMap<usize, Awaited>,
    failed: BTreeMap<usize, Awaited>,
    settled: Vec<(usize, Readiness)>,
    watches: Watches,
    looks: JoinSet<(usize, Result<Look, Fault>)>,
    masker: Masker,
    run_wrote: bool,
    started: Instant,
    next_tick: Instant,
    has_shown: bool,
}

impl Tracker {
    pub(crate) fn new(api: &Api, interrupt: &Interrupt, waiting: &Waiting) -> Self {
        Self {
            api: api.clone(),
            interrupt: interrupt.clone(),
            waiting: waiting.clone(),
            promises: HashMap::new(),
            pending: BTreeMap::new(),
            failed: BTreeMap::new(),
            settled: Vec::new(),
            watches: Watches::new(api),
            looks: JoinSet::new(),
            masker: Masker::default(),
            run_wrote: false,
            started: Instant::now(),
            next_tick: Instant::now(),
            has_shown: false,
        }
    }

    pub(crate) fn waiting(&self) -> &Waiting {
        &self.waiting
    }

    /// Learns what the CRDs of these kinds say. `incoming` gives a CRD that the run itself writes.
    pub(crate) async fn learn<'v>(
        &mut self,
        kinds: Vec<Arc<Resource>>,
        incoming: impl Fn(&Resource) -> Option<&'v Value>,
    ) {
        if self.waiting.until.is_helm3() {
            return;
        }
        let mut unknown = Vec::new();
        for kind in HashSet::<_>::from_iter(kinds) {
            match incoming(&kind) {
                _ if self.promises.contains_key(&kind) || !crd::is_custom(&kind.api_version(), &kind.kind) => {}
                Some(crd) => drop(self.promises.insert(Arc::clone(&kind), Promise::of_crd(crd, &kind.version).into())),
                None => unknown.push(kind),
            }
        }
        let promises = join_all(unknown.iter().map(|kind| facts::promise(&self.api, kind)).collect::<Vec<_>>()).await;
        self.promises.extend(unknown.into_iter().zip(promises.into_iter().map(Arc::new)));
    }

    /// Notes what the run has done, whether or not those objects are waited for.
    pub(crate) fn note(&mut self, entry: &Entry) {
        self.run_wrote |= entry.wrote();
        if entry.id.is_secret() {
            entry.before.iter().chain(&entry.after).for_each(|secret| self.masker.add(secret));
        }
    }

    pub(crate) async fn add(&mut self, entries: Vec<(usize, &Entry)>, until: Until) {
        let kinds = entries.iter().filter_map(|(_, entry)| Some(Arc::clone(entry.after.as_ref()?.resource())));
        if until != Until::Finished {
            self.learn(kinds.collect(), |_| None).await;
        }
        let mut added = Vec::new();
        for (key, entry) in entries {
            let Some((mut awaited, object)) = Awaited::left_by(entry, until, self.run_wrote) else {
                self.settled.push((key, Readiness::Ready));
                continue;
            };
            awaited.facts.promise = self.promises.get(awaited.live.resource()).cloned();
            awaited.judge(&self.waiting, object);
            if awaited.verdict == Readiness::Ready {
                self.settled.push((key, Readiness::Ready));
                continue;
            }
            awaited.next_look = looks::first(&awaited, &self.waiting);
            added.push((key, awaited));
        }
        self.watches.add(added.iter().map(|(key, awaited)| (*key, &awaited.live)));
        self.pending.extend(added);
        self.next_tick = Instant::now();
    }

    /// Forgets the objects, so that their keys can be used anew. The time that has been spent stays spent.
    pub(crate) fn start_over(&mut self) {
        let promises = std::mem::take(&mut self.promises);
        *self = Self { promises, ..Self::new(&self.api, &self.interrupt, &self.waiting) };
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.settled.is_empty()
    }

    pub(crate) fn spend(&mut self, time: Duration) {
        self.waiting.spent += time;
    }

    /// Waits until something settles. The time that is spent in here counts against the timeout.
    pub(crate) async fn next(&mut self, alarm: Option<Instant>, sink: Sink<'_>) -> Turn {
        let entered = Instant::now();
        let deadline = tokio::time::sleep(self.waiting.timeout.saturating_sub(self.waiting.spent));
        tokio::pin!(deadline);
        let turn = loop {
            if !self.settled.is_empty() && !self.watches.has_news() {
                break Turn::Settled(std::mem::take(&mut self.settled));
            }
            let mut is_news = true;
            tokio::select! {
                biased;
                () = self.interrupt.triggered() => break Turn::Over(ErrorKind::Interrupted),
                () = &mut deadline => match self.settled.is_empty() {
                    true => break Turn::Over(ErrorKind::Timeout),
                    false => break Turn::Settled(std::mem::take(&mut self.settled)),
                },
                () = tokio::time::sleep_until(alarm.unwrap_or(entered)), if alarm.is_some() => break Turn::Alarm,
                () = tokio::time::sleep_until(self.next_tick) => self.tick(sink),
                (key, seen) = self.watches.next() => is_news = self.see(key, seen, sink).await,
                Some(joined) = self.looks.join_next() => {
                    tasks::finished(joined).into_iter().for_each(|(key, look)| self.consider(key, look, sink));
                }
                // The queue held only sightings of objects that had settled.
                () = std::future::ready(()), if !self.settled.is_empty() => is_news = false,
            }
            if is_news && !self.watches.has_news() {
                self.show(sink);
            }
        };
        self.waiting.spent += entered.elapsed();
        turn
    }

    fn show(&mut self, sink: Sink<'_>) {
        if !self.pending.is_empty() || self.has_shown {
            let pending = |it: &Awaited| Pending { id: it.live.id(), reason: self.reason(it) };
            sink(Event::Waiting(&Vec::from_iter(self.pending.values().map(pending))));
        }
        self.has_shown = !self.pending.is_empty();
    }

    fn reason(&self, awaited: &Awaited) -> String {
        self.masker.masked(awaited.verdict.reason().unwrap_or_default())
    }

    /// Takes the object out if its verdict is final.
    fn settle(&mut self, key: usize, sink: Sink<'_>) {
        let is_final = self.pending.get(&key).is_some_and(|it| !matches!(it.verdict, Readiness::Progressing(_)));
        let Some(awaited) = is_final.then(|| self.pending.remove(&key)).flatten() else { return };
        self.watches.remove(key);
        if awaited.verdict == Readiness::Ready {
            sink(Event::Ready(&awaited.live.id()));
            self.settled.push((key, Readiness::Ready));
        } else {
            self.settled.push((key, Readiness::Failed(self.reason(&awaited))));
            self.failed.insert(key, awaited);
        }
    }

    /// Tells whether the verdict has changed.
    async fn see(&mut self, key: usize, seen: Seen, sink: Sink<'_>) -> bool {
        let Some(awaited) = self.pending.get_mut(&key) else { return false };
        let before = awaited.verdict.clone();
        match seen {
            Seen::Present(live) => {
                awaited.live = live;
                awaited.judge_latest(&self.waiting);
            }
            Seen::Gone(last) => awaited.judge_gone(&self.api, &self.waiting, last).await,
            Seen::Unreadable(fault) if fault.code() == Some(403) => {
                awaited.verdict = Readiness::Failed(fault.to_string())
            }
            Seen::Unreadable(fault) => awaited.verdict = Readiness::Progressing(format!("it cannot be read: {fault}")),
        }
        let has_changed = awaited.verdict != before;
        self.settle(key, sink);
        has_changed || self.pending.is_empty()
    }

    fn tick(&mut self, sink: Sink<'_>) {
        let now = Instant::now();
        self.next_tick = now + TICK;
        let (mut due, mut changed) = (Vec::new(), Vec::new());
        for (key, awaited) in &mut self.pending {
            let before = awaited.verdict.clone();
            awaited.let_time_pass(&self.waiting);
            changed.extend((awaited.verdict != before).then_some(*key));
            due.extend(awaited.next_look.filter(|time| *time <= now).map(|time| (time, *key)));
        }
        changed.into_iter().for_each(|key| self.settle(key, sink));
        due.sort_unstable();
        for (_, key) in due.into_iter().take(if self.waiting.until.is_helm3() { usize::MAX } else { LOOKS_PER_TICK }) {
            let Some(awaited) = self.pending.get_mut(&key) else { continue };
            awaited.next_look = None;
            let (api, live, until) = (self.api.clone(), awaited.live.clone(), awaited.until);
            self.looks.spawn(async move { (key, looks::look(&api, &live, until).await) });
        }
    }

    fn consider(&mut self, key: usize, look: Result<Look, Fault>, sink: Sink<'_>) {
        let makes_settings =
            |(other, it): (&usize, &Awaited)| *other != key && (it.is_custom() || it.is("batch", "Job"));
        let expects_settings = self.pending.iter().any(makes_settings);
        let Some(awaited) = self.pending.get_mut(&key) else { return };
        looks::take_in(awaited, look, &self.waiting, self.started.elapsed(), expects_settings);
        self.settle(key, sink);
    }

    /// Stops waiting, and gives what holds back each object that has not settled.
    pub(crate) fn pause(&mut self, sink: Sink<'_>) -> Vec<(usize, Readiness)> {
        if std::mem::take(&mut self.has_shown) {
            sink(Event::Waiting(&[]));
        }
        self.pending.iter().map(|(key, it)| (*key, Readiness::Progressing(self.reason(it)))).collect()
    }

    /// The error for the objects that have failed, and after a timeout or an interrupt also for those that are pending.
    pub(crate) async fn error(&self, end: Option<ErrorKind>) -> Option<Error> {
        let mut named: Vec<_> = self.failed.values().collect();
        if end.is_some() {
            named.extend(self.pending.values());
        }
        failure::error(&self.api, &self.waiting, &self.masker, &named, end).await
    }
}
