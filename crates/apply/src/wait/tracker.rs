//! Keeps track of objects until each is ready or has failed. More can be added as a run goes on.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rk_client::api::{Api, Fault, Live};
use rk_client::discovery::Resource;
use rk_core::{Remedy, hint};
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::awaited::Awaited;
use super::follow::Seen;
use super::watches::Watches;
use super::{TICK, causes, counted, facts};
use crate::readiness::Promise;
use crate::redact::Masker;
use crate::report::Sink;
use crate::{Entry, Error, ErrorKind, Event, Interrupt, Pending, Readiness, Until, Waiting, crd, tasks};

const BETWEEN_LOOKS: Duration = Duration::from_secs(2);
/// This bounds the load of a wait for many workloads. Helm 3's rules need every look.
const LOOKS_PER_TICK: usize = 10;
const OBJECTS_WITH_LOGS: usize = 3;

pub(crate) enum Turn {
    /// These objects are ready, or have failed.
    Settled(Vec<(usize, Readiness)>),
    /// The caller's alarm has come.
    Alarm,
    Over(ErrorKind),
}

enum Look {
    BindsLate(bool),
    Dependents(Vec<Value>),
    TroubledPods(Vec<Value>),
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
        let mut unknown = Vec::new();
        for kind in HashSet::<_>::from_iter(kinds).into_iter().filter(|_| !self.waiting.until.is_helm3()) {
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
            // Most rollouts are well, so their Pods are left alone at first.
            let is_urgent = until.is_helm3() || awaited.is("", "PersistentVolumeClaim");
            let delay = if is_urgent { Duration::ZERO } else { BETWEEN_LOOKS };
            awaited.next_look = awaited.needs_looks(&self.waiting).then(|| Instant::now() + delay);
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
            self.looks.spawn(async move { (key, look(&api, &live, until).await) });
        }
    }

    fn consider(&mut self, key: usize, look: Result<Look, Fault>, sink: Sink<'_>) {
        let makes_settings =
            |(other, it): (&usize, &Awaited)| *other != key && (it.is_custom() || it.is("batch", "Job"));
        let expects_settings = self.pending.iter().any(makes_settings);
        let Some(awaited) = self.pending.get_mut(&key) else { return };
        awaited.next_look =
            Some(Instant::now() + if awaited.until.is_helm3() { Duration::ZERO } else { BETWEEN_LOOKS });
        match look {
            Ok(Look::BindsLate(binds_late)) => {
                awaited.facts.binds_late = binds_late;
                awaited.next_look.take_if(|_| binds_late);
                awaited.judge_latest(&self.waiting);
            }
            Ok(Look::Dependents(dependents)) => {
                awaited.facts.dependents = Some(dependents);
                awaited.judge_latest(&self.waiting);
            }
            Ok(Look::TroubledPods(pods)) => {
                let now = self.started.elapsed();
                let Some(why) = awaited.suspects.judge(&pods, &self.waiting, now, expects_settings) else { return };
                awaited.verdict = Readiness::Failed(why);
                awaited.hint =
                    Some(hint!["if it only needs more time, raise ", Remedy::StuckAfter, " or ", Remedy::MaxRestarts]);
            }
            Err(fault) if fault.code() != Some(403) => return,
            Err(fault) if awaited.until.is_helm3() => awaited.verdict = Readiness::Failed(fault.to_string()),
            Err(_) => return awaited.next_look = None,
        }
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
        let pending = self.pending.values().filter(|_| end.is_some());
        let named: Vec<_> = self.failed.values().chain(pending).collect();
        let (objects, timeout) = (counted(named.len()), self.waiting.timeout);
        let (to_be, to_become) =
            if self.waiting.until == Until::Finished { ("finish", "finish") } else { ("be ready", "become ready") };
        let message = match (end, named.len()) {
            (_, 0) => return None,
            (Some(ErrorKind::Interrupted), _) => format!("interrupted while waiting for {objects}"),
            (Some(_), _) => format!("timed out after {timeout:?} waiting for {objects} to {to_be}"),
            (None, 1) => format!("an object failed, and will not {to_become}"),
            (None, _) => format!("{objects} failed, and will not {to_become}"),
        };
        let mut details = Vec::new();
        for (position, it) in named.iter().enumerate() {
            let (reason, with_log) = (it.verdict.reason().unwrap_or_default(), position < OBJECTS_WITH_LOGS);
            details.push(causes::account(&self.api, &it.live, reason, with_log, &self.masker));
        }
        let details = join_all(details).await.into_iter().zip(&named).map(|(said, it)| said.at(it.place.clone()));
        let is_unfamiliar = end == Some(ErrorKind::Timeout) && named.iter().any(|it| it.is_custom());
        let rule =
            is_unfamiliar.then(|| hint!["if a kind shows readiness in another way, say how with ", Remedy::ReadyWhen]);
        let hints = named.iter().filter_map(|it| it.hint.clone()).chain(rule);
        Some(Error::new(end.unwrap_or(ErrorKind::NotReady), message).with_details(details).with_hints(hints))
    }
}

async fn look(api: &Api, live: &Live, until: Until) -> Result<Look, Fault> {
    let object = live.without_managed_fields()?;
    if until.is_helm3() {
        facts::dependents(api, &object).await.map(Look::Dependents)
    } else if object["kind"] == "PersistentVolumeClaim" {
        Ok(Look::BindsLate(facts::binds_late(api, live).await))
    } else {
        facts::troubled_pods(api, object).await.map(Look::TroubledPods)
    }
}
