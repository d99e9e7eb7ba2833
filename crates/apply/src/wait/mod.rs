//! Waits for objects to be ready, or to be gone.

mod causes;
mod cluster;
mod follow;
mod leftovers;
mod readiness;
mod until;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

pub use readiness::Readiness;
use rk_client::api::{Api, Fault, Live};
use rk_core::Place;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
pub use until::Until;

use self::follow::{Follower, Sighting};
use self::leftovers::Leftovers;
use crate::report::Sink;
use crate::{Diagnostic, Entry, Error, ErrorKind, Event, Interrupt, Outcome, Pending, json};

const TIME_TO_FIND_CAUSES: Duration = Duration::from_secs(3);

/// Judges the state of an object, given what was known of it.
type Judge<'a> = &'a (dyn Fn(&mut Awaited, Result<Option<&Live>, &Fault>) -> Readiness + Sync);

struct Awaited {
    /// Its latest known state.
    live: Live,
    place: Option<Place>,
    reason: String,
    leftovers: Leftovers,
}

impl Awaited {
    fn new(live: Live) -> Self {
        Self { live, place: None, reason: String::new(), leftovers: Leftovers::default() }
    }

    fn left_by(entry: &Entry) -> Option<Self> {
        let live = entry.after.clone()?;
        // The status of a new object cannot be an older one's.
        let is_changed = entry.outcome == Outcome::Configured;
        let leftovers = Leftovers::of(&live.without_managed_fields().unwrap_or_default(), is_changed);
        Some(Self { place: entry.place(), leftovers, ..Self::new(live) })
    }
}

enum End {
    Settled,
    Failed(usize),
    TimedOut,
    Interrupted,
}

pub(crate) async fn until(
    api: &Api,
    interrupt: &Interrupt,
    entries: &[Entry],
    goal: Until,
    timeout: Duration,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let last_entries: HashMap<_, _> =
        entries.iter().zip(0..).map(|(entry, at)| (entry.id.without_version(), at)).collect();
    let is_last = |(entry, at): &(&Entry, usize)| last_entries.get(&entry.id.without_version()) == Some(at);
    let left = entries.iter().zip(0..).filter(is_last).filter(|(entry, _)| !entry.is_deletion());
    let objects = left.filter_map(|(entry, _)| Awaited::left_by(entry));
    let (end, mut awaited) =
        wait(api, interrupt, objects.collect(), &|known, now| readiness_of(goal, known, now), Some(timeout), sink)
            .await;
    let (to_be, to_become) = if goal == Until::Finished { ("finish", "finish") } else { ("be ready", "become ready") };

    let (kind, message) = match end {
        End::Settled => return Ok(()),
        End::Interrupted => {
            (ErrorKind::Interrupted, format!("interrupted while waiting for {}", counted(awaited.len())))
        }
        End::TimedOut => (
            ErrorKind::Timeout,
            format!("timed out after {timeout:?} waiting for {} to {to_be}", counted(awaited.len())),
        ),
        End::Failed(position) => {
            awaited.retain(|at, _| *at == position);
            (ErrorKind::NotReady, format!("an object failed, and will not {to_become}"))
        }
    };
    let details = awaited.into_values().map(async |Awaited { live, place, reason, .. }| {
        let causes = tokio::time::timeout(TIME_TO_FIND_CAUSES, causes::behind(api, &live)).await.unwrap_or_default();
        let news = causes.into_iter().filter(|cause| !reason.contains(cause));
        Diagnostic::new(news.fold(format!("{}: {reason}", live.id()), |text, cause| format!("{text}; {cause}")))
            .at(place)
    });
    Err(Error::new(kind, message).with_details(futures::future::join_all(details).await))
}

pub(crate) async fn until_gone(
    api: &Api,
    interrupt: &Interrupt,
    objects: Vec<Live>,
    timeout: Option<Duration>,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let (end, awaited) =
        wait(api, interrupt, objects.into_iter().map(Awaited::new).collect(), &absence_of, timeout, sink).await;
    let (kind, what) = match end {
        End::Settled => return Ok(()),
        End::Interrupted => (ErrorKind::Interrupted, "interrupted while"),
        End::TimedOut | End::Failed(_) => (ErrorKind::Timeout, "timed out"),
    };
    let message = format!("{what} waiting for {} to be gone", counted(awaited.len()));
    let details = awaited.into_values().map(|it| Diagnostic::new(format!("{}: {}", it.live.id(), it.reason)));
    Err(Error::new(kind, message).with_details(details))
}

fn counted(objects: usize) -> String {
    format!("{objects} object{}", if objects == 1 { "" } else { "s" })
}

fn readiness_of(goal: Until, known: &mut Awaited, now: Result<Option<&Live>, &Fault>) -> Readiness {
    let removes_itself = || known.live.value().is_ok_and(|it| it["spec"]["ttlSecondsAfterFinished"].is_number());
    match now.map_err(Fault::clone).and_then(|now| now.map(Live::value).transpose()) {
        Ok(Some(object)) => known.leftovers.judge(goal, object),
        Ok(None) if removes_itself() => {
            Readiness::Failed("it finished and was removed before its result could be read".into())
        }
        Ok(None) => Readiness::Failed("it was deleted".into()),
        Err(fault) if fault.code() == Some(403) => Readiness::Failed(fault.to_string()),
        Err(fault) => Readiness::Progressing(format!("it cannot be read: {fault}")),
    }
}

fn absence_of(deleted: &mut Awaited, now: Result<Option<&Live>, &Fault>) -> Readiness {
    let now = match now {
        Ok(Some(now)) if now.meta.uid == deleted.live.meta.uid => now,
        // As with kubectl, a user who may delete but not look does not wait.
        Err(fault) if fault.status().is_none_or(|status| status.code != 403 || status.is_page) => {
            return Readiness::Progressing(format!("it cannot be read: {fault}"));
        }
        _ => return Readiness::Ready,
    };
    let object = now.value().unwrap_or_default();
    let finalizers =
        [["metadata", "finalizers"], ["spec", "finalizers"]].into_iter().flat_map(|path| json::items(&object, &path));
    Readiness::Progressing(match finalizers.filter_map(|it| it.as_str()).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "it is shutting down".into(),
        names => format!("it is held by the finalizers {names}"),
    })
}

/// Waits until `judge` finds every object ready. Gives those that are not, by their position.
async fn wait(
    api: &Api,
    interrupt: &Interrupt,
    objects: Vec<Awaited>,
    judge: Judge<'_>,
    timeout: Option<Duration>,
    sink: Sink<'_>,
) -> (End, BTreeMap<usize, Awaited>) {
    let mut awaited = BTreeMap::new();
    let mut groups: HashMap<_, HashMap<String, usize>> = HashMap::new();
    for (position, mut object) in objects.into_iter().enumerate() {
        let live = object.live.clone();
        let (Readiness::Progressing(reason) | Readiness::Failed(reason)) = judge(&mut object, Ok(Some(&live))) else {
            continue;
        };
        // Watching all Secrets would fetch credentials that nobody asked for.
        let alone = live.id().is_secret().then_some(position);
        let key = (Arc::clone(live.resource()), live.meta.namespace.clone(), alone);
        groups.entry(key).or_default().insert(live.meta.name.clone(), position);
        awaited.insert(position, Awaited { reason, ..object });
    }

    let (sender, mut sightings) = mpsc::unbounded_channel();
    let mut followers = JoinSet::new();
    let follow = |(((resource, namespace, _), positions), group): ((_, HashMap<String, usize>), usize)| {
        let names = positions.keys().cloned().collect();
        let follower = Follower { api: api.apart(), resource, namespace, names, group, sightings: sender.clone() };
        (positions, followers.spawn(follower.follow()))
    };
    let mut groups: Vec<_> = groups.into_iter().zip(0..).map(follow).collect();
    let deadline = tokio::time::sleep(timeout.unwrap_or(Duration::MAX));
    tokio::pin!(deadline);

    let started = Instant::now();
    let expiry = |(position, it): (&usize, &Awaited)| Some((started.checked_add(it.leftovers.deadline?)?, *position));
    let mut expiries: BTreeSet<_> = awaited.iter().filter_map(expiry).collect();

    let mut shown = Vec::new();
    let end = loop {
        if sightings.is_empty() || awaited.is_empty() {
            let pending: Vec<_> =
                awaited.values().map(|it| Pending { id: it.live.id(), reason: it.reason.clone() }).collect();
            if pending != shown {
                sink(Event::Waiting(&pending));
                shown = pending;
            }
        }
        if awaited.is_empty() {
            break End::Settled;
        }
        let Sighting { group, name, now } = tokio::select! {
            biased;
            () = interrupt.triggered() => break End::Interrupted,
            () = &mut deadline => break End::TimedOut,
            Some(next) = sightings.recv() => next,
            position = next_expired(&mut expiries) => {
                // The latest state is judged once more, with its old failure now counting.
                let Some(object) = awaited.get_mut(&position) else { continue };
                let live = object.live.clone();
                object.leftovers = Leftovers::default();
                let Readiness::Failed(reason) = judge(object, Ok(Some(&live))) else { continue };
                object.reason = reason;
                break End::Failed(position);
            }
        };
        let (positions, follower) = &mut groups[group];
        let Some((position, object)) = positions.get(&name).and_then(|at| Some((*at, awaited.get_mut(at)?))) else {
            continue;
        };
        let verdict = judge(object, now.as_ref().map(Option::as_ref));
        if let Ok(Some(now)) = now {
            object.live = now;
        }
        match verdict {
            Readiness::Progressing(reason) => object.reason = reason,
            Readiness::Failed(reason) => {
                object.reason = reason;
                break End::Failed(position);
            }
            Readiness::Ready => {
                awaited.remove(&position);
                positions.remove(&name);
                if positions.is_empty() {
                    follower.abort();
                }
            }
        }
    };
    if !shown.is_empty() {
        sink(Event::Waiting(&[]));
    }
    (end, awaited)
}

/// Waits for the earliest of these times, and gives the position that goes with it.
async fn next_expired(expiries: &mut BTreeSet<(Instant, usize)>) -> usize {
    let Some(&(time, position)) = expiries.first() else { return std::future::pending().await };
    tokio::time::sleep_until(time).await;
    expiries.pop_first();
    position
}
