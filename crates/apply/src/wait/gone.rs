//! Waits until deleted objects are gone.

use std::collections::BTreeMap;
use std::time::Duration;

use rk_client::api::{Api, Live};

use super::follow::Seen;
use super::watches::Watches;
use super::{TICK, counted};
use crate::report::Sink;
use crate::{Diagnostic, Error, ErrorKind, Event, Interrupt, Pending, json};

pub(crate) async fn until_gone(
    api: &Api,
    interrupt: &Interrupt,
    objects: Vec<Live>,
    timeout: Option<Duration>,
    sink: Sink<'_>,
) -> Result<(), Error> {
    if objects.is_empty() {
        return Ok(());
    }
    let mut watches = Watches::new(api);
    watches.add(objects.iter().enumerate());
    let pending = |live: &Live| Pending { id: live.id(), reason: what_holds(live) };
    let mut lingering: BTreeMap<_, _> = objects.iter().map(pending).enumerate().collect();
    let deadline = tokio::time::sleep(timeout.unwrap_or(Duration::MAX));
    tokio::pin!(deadline);

    let failure = loop {
        if lingering.is_empty() {
            break None;
        }
        if !watches.has_news() {
            sink(Event::Waiting(&Vec::from_iter(lingering.values().cloned())));
        }
        let (key, seen) = tokio::select! {
            biased;
            () = interrupt.triggered() => break Some((ErrorKind::Interrupted, "interrupted while")),
            () = &mut deadline => break Some((ErrorKind::Timeout, "timed out")),
            next = watches.next() => next,
            () = tokio::time::sleep(TICK) => continue,
        };
        match (still_there(&objects[key], seen), lingering.get_mut(&key)) {
            (Some(reason), Some(pending)) => pending.reason = reason,
            _ => {
                lingering.remove(&key);
                watches.remove(key);
            }
        }
    };
    sink(Event::Waiting(&[]));
    let Some((kind, what)) = failure else { return Ok(()) };
    let message = format!("{what} waiting for {} to be gone", counted(lingering.len()));
    let details = lingering.into_values().map(|it| Diagnostic::new(format!("{}: {}", it.id, it.reason)));
    Err(Error::new(kind, message).with_details(details))
}

/// Why the object is not known to be gone.
fn still_there(deleted: &Live, seen: Seen) -> Option<String> {
    match seen {
        Seen::Present(now) if now.meta.uid == deleted.meta.uid => Some(what_holds(&now)),
        // As with kubectl, a user who may delete but not look does not wait.
        Seen::Unreadable(fault) if fault.status().is_none_or(|status| status.code != 403 || status.is_page) => {
            Some(format!("it cannot be read: {fault}"))
        }
        _ => None,
    }
}

pub(super) fn what_holds(live: &Live) -> String {
    let object = live.without_managed_fields().unwrap_or_default();
    let finalizers =
        [["metadata", "finalizers"], ["spec", "finalizers"]].into_iter().flat_map(|path| json::items(&object, &path));
    match finalizers.filter_map(|it| it.as_str()).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => "it is shutting down".into(),
        names => format!("it is held by the finalizers {names}"),
    }
}
