//! The wait for all objects of a run.

use std::collections::HashMap;

use super::tracker::{Tracker, Turn};
use crate::report::Sink;
use crate::{Diagnostic, Entry, Error, Event, Readiness, Until};

/// Waits until the objects that `entries` left are ready, or one has failed, and marks each entry with its verdict.
pub(crate) async fn until_ready(tracker: &mut Tracker, entries: &mut [Entry], sink: Sink<'_>) -> Result<(), Error> {
    entries.iter().for_each(|entry| tracker.note(entry));
    // A wait for hooks has only some of the objects that the rules are for.
    let rules = if tracker.waiting().until == Until::Finished { &[] } else { &tracker.waiting().rules[..] };
    for rule in rules {
        if !entries.iter().flat_map(|entry| &entry.after).any(|live| rule.covers(live.resource(), &live.meta.name)) {
            sink(Event::Warning(&Diagnostic::new(format!("the rule {rule} is for no object of this run"))));
        }
    }
    let last: HashMap<_, _> = entries.iter().zip(0..).map(|(entry, at)| (entry.id.without_version(), at)).collect();
    let is_open = |(at, entry): &(usize, &Entry)| {
        let is_left =
            entry.after.is_some() && !entry.is_deletion() && last.get(&entry.id.without_version()) == Some(at);
        is_left && entry.readiness != Some(Readiness::Ready)
    };
    let (open, until) = (entries.iter().enumerate().filter(is_open).collect(), tracker.waiting().until);
    tracker.add(open, until).await;

    let (mut verdicts, mut end, mut has_failure) = (Vec::new(), None, false);
    while !tracker.is_idle() && end.is_none() && !has_failure {
        match tracker.next(None, sink).await {
            Turn::Settled(settled) => {
                has_failure = settled.iter().any(|(_, verdict)| *verdict != Readiness::Ready);
                verdicts.extend(settled);
            }
            Turn::Over(kind) => end = Some(kind),
            Turn::Alarm => {}
        }
    }
    for (at, verdict) in verdicts.into_iter().chain(tracker.pause(sink)) {
        entries[at].readiness = Some(verdict);
    }
    tracker.error(end).await.map_or(Ok(()), Err)
}
