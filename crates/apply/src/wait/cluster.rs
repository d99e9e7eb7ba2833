//! Waits that a caller asks for by themselves.

use std::time::Duration;

use futures::FutureExt;
use rk_client::api::{Api, Live};
use serde_json::Value;

use super::follow::Seen;
use super::watches::Watches;
use super::{Tracker, causes, gone};
use crate::redact::Masker;
use crate::{
    Cluster, Diagnostic, Entry, Error, ErrorKind, Event, Interrupt, LiveObject, Manifest, Manifests, ObjectId, Outcome,
    Readiness, Until, Waiting, explain,
};

impl Cluster {
    /// Waits at most `timeout` for objects that exist, and fails with what holds each of them back.
    pub async fn wait_for(
        &self,
        objects: &[ObjectId],
        until: Until,
        timeout: Duration,
        interrupt: &Interrupt,
        on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        let manifests: Manifests = objects.iter().map(|id| Manifest::naming(id, None)).collect();
        let mut entries = Vec::new();
        for found in self.read(&manifests).await {
            let (target, live) = found?;
            entries.push(Entry { after: Some(live), ..Entry::new(&target.id, &target.manifest, Outcome::Unchanged) });
        }
        self.wait(&entries, until, timeout, interrupt, on_event).await
    }

    /// The same for the objects that a run left. A failure that their status showed before the run changed them does
    /// not count, which makes this the better wait after a write. Failed and skipped entries are not waited for.
    pub async fn wait(
        &self,
        entries: &[Entry],
        until: Until,
        timeout: Duration,
        interrupt: &Interrupt,
        on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        self.wait_and_mark(&mut entries.to_vec(), &Waiting::new(timeout).until(until), interrupt, on_event).await
    }

    /// The same by the rules of `waiting`. It gives each entry its [`readiness`](Entry::readiness), and does not wait for
    /// one that is marked as ready already.
    pub async fn wait_and_mark(
        &self,
        entries: &mut [Entry],
        waiting: &Waiting,
        interrupt: &Interrupt,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        refuse_stored(entries)?;
        let mut tracker = Tracker::new(&Api::new(self.connection.clone()), interrupt, waiting);
        super::until_ready(&mut tracker, entries, &mut on_event).boxed().await
    }

    /// Follows objects, for a caller with an idea of its own of what to wait for.
    pub fn watch(&self, objects: &[LiveObject]) -> Watch {
        let (api, latest) =
            (Api::new(self.connection.clone()), Vec::from_iter(objects.iter().map(|it| it.live.clone())));
        let mut watches = Watches::new(&api);
        watches.add(latest.iter().enumerate());
        Watch { api, watches, is_gone: vec![false; latest.len()], latest }
    }

    /// Waits at most `timeout` until those objects of a run are gone that it found being deleted.
    pub async fn wait_until_gone(
        &self,
        entries: &[Entry],
        timeout: Duration,
        interrupt: &Interrupt,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        refuse_stored(entries)?;
        let api = Api::new(self.connection.clone());
        let leaving = entries.iter().filter(|entry| entry.is_being_deleted()).filter_map(|entry| entry.after.clone());
        super::until_gone(&api, interrupt, leaving.collect(), Some(timeout), &mut on_event).boxed().await
    }
}

fn refuse_stored(entries: &[Entry]) -> Result<(), Error> {
    if entries.iter().any(|entry| entry.had_before.is_some()) {
        let error = Error::new(ErrorKind::Input, "a report that was read back holds no objects to wait for");
        return Err(error.with_hint("wait for the ids of its entries"));
    }
    Ok(())
}

/// The changes of some objects, from one watch for each kind and namespace. It recovers from lost connections, and
/// reads an object once a second if the user may not watch it.
pub struct Watch {
    api: Api,
    watches: Watches,
    latest: Vec<Live>,
    is_gone: Vec<bool>,
}

impl Watch {
    /// The position of an object and its state, or `None` if it is gone. Each object comes at least once, and a state may
    /// come again. Nothing is lost if the future is dropped.
    ///
    /// # Errors
    ///
    /// If the user may not read an object.
    pub async fn next(&mut self) -> Result<(usize, Option<Value>), Error> {
        loop {
            match self.watches.next().await {
                (position, Seen::Present(live)) => {
                    let object = live.value().map_err(|fault| explain::fault(&fault, &live.id()))?;
                    (self.latest[position], self.is_gone[position]) = (live, false);
                    return Ok((position, Some(object)));
                }
                (position, Seen::Gone(_)) => {
                    self.is_gone[position] = true;
                    return Ok((position, None));
                }
                (position, Seen::Unreadable(fault)) if matches!(fault.code(), Some(401 | 403)) => {
                    return Err(explain::fault(&fault, &self.latest[position].id()));
                }
                (_, Seen::Unreadable(_)) => {}
            }
        }
    }

    /// What holds back the object at `position`, by its status, its Pods, their events and their logs. The values of the
    /// Secrets that those Pods use are masked. `None` if it is ready.
    pub async fn cause(&self, position: usize) -> Option<Diagnostic> {
        let live = self.latest.get(position)?;
        if self.is_gone[position] {
            return Some(Diagnostic::new(format!("{}: it has been deleted", live.id())));
        }
        let reason = match live.meta.deletion_timestamp {
            Some(_) => gone::what_holds(live),
            None => Readiness::of(&live.value().ok()?).reason()?.to_owned(),
        };
        Some(causes::account(&self.api, live, &reason, true, &Masker::default()).boxed().await)
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch").field("objects", &self.latest).finish_non_exhaustive()
    }
}
