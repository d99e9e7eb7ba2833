//! Waits that a caller asks for by themselves.

use std::time::Duration;

use futures::FutureExt;
use rk_client::api::Api;

use super::Until;
use crate::{Cluster, Entry, Error, ErrorKind, Event, Interrupt, Manifest, Manifests, ObjectId, Outcome};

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
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        refuse_stored(entries)?;
        let api = Api::new(self.connection.clone());
        super::until(&api, interrupt, entries, until, timeout, &mut on_event).boxed().await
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
