//! Sums up a run's writes into what an undo has to take back.

use std::collections::HashMap;

use rk_client::api::Live;

use crate::{Entry, ObjectId};

/// What a run did to one object. Each entry has the state before a row of writes, and the one after it.
pub(super) struct Change {
    pub(super) first: Entry,
    /// Updates under other API versions. States of two versions cannot be compared, so each is taken back by itself.
    pub(super) later: Vec<Entry>,
}

impl Change {
    pub(super) fn id(&self) -> &ObjectId {
        &self.first.id
    }

    pub(super) fn is_creation(&self) -> bool {
        self.first.before.is_none()
    }
}

/// One for each object that was changed, or may have been.
pub(super) fn of(written: &[Entry]) -> Vec<Change> {
    let mut by_object: Vec<Vec<&Entry>> = Vec::new();
    let mut positions = HashMap::new();
    for entry in written.iter().filter(|entry| is_change(entry)) {
        let position = *positions.entry(entry.id.without_version()).or_insert(by_object.len());
        match by_object.get_mut(position) {
            Some(writes) => writes.push(entry),
            None => by_object.push(vec![entry]),
        }
    }
    by_object.iter().filter_map(|writes| of_object(writes)).collect()
}

/// A write that left the content as it was may still have changed who owns it.
fn is_change(entry: &Entry) -> bool {
    let version = |live: &Option<Live>| live.as_ref().map(|live| live.meta.resource_version.clone());
    entry.is_in_doubt || (entry.after.is_some() && version(&entry.before) != version(&entry.after))
}

fn of_object(writes: &[&Entry]) -> Option<Change> {
    let is_update =
        |it: &&Entry| it.before.as_ref().zip(it.after.as_ref()).is_some_and(|(a, b)| a.meta.uid == b.meta.uid);
    let are_updates = writes.iter().all(is_update);
    let mut rows = writes.chunk_by(|a, b| !are_updates || a.id.api_version() == b.id.api_version()).filter_map(sum);
    Some(Change { first: rows.next()?, later: rows.collect() })
}

fn sum(writes: &[&Entry]) -> Option<Entry> {
    let displaced = writes.iter().flat_map(|entry| entry.displaced.clone()).collect();
    Some(Entry { before: writes.first()?.before.clone(), displaced, ..Entry::clone(writes.last()?) })
}
