//! The objects that a release may have in the cluster.

use std::collections::HashSet;

use rk_apply::{Manifests, ObjectSet, Server};
use rk_core::ObjectId;

use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::event::Events;
use crate::manifest;
use crate::record::{Record, Status};
use crate::served::Served;
use crate::store::History;
use crate::task::blocking;

/// What becomes of a revision in effect whose record cannot be read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unreadable {
    /// It is left out, with a warning.
    Skip,
    /// It is an error, unless the revision failed.
    Fail,
}

/// The records of the revisions in effect, the oldest first: the last that succeeded, and every failed one since.
pub(crate) async fn in_effect(history: &mut History, unreadable: Unreadable, events: &Events) -> Result<Vec<Record>> {
    let (revisions, mut records) = (history.revisions(), Vec::new());
    for revision in revisions.in_effect() {
        let may_skip = unreadable == Unreadable::Skip || revisions.with(Status::Failed).contains(&revision);
        match history.record(revision).await {
            Ok(record) if record.was_uninstalled() => {}
            Ok(record) => records.push(record),
            Err(error) if error.kind() == ErrorKind::Corrupt && may_skip => {
                events.warn_of(&error.during("objects that only this revision has are left in the cluster"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(records)
}

/// What the revisions in effect name.
#[derive(Default)]
pub(crate) struct Inventory {
    /// The oldest first.
    pub(crate) records: Vec<Record>,
    /// Each under an API version that the server has. Those of the oldest revision come first.
    pub(crate) objects: Manifests,
    /// Those that the release is known to have written.
    proven: ObjectSet,
}

impl Inventory {
    pub(crate) async fn of(engine: &Engine, records: Vec<Record>) -> Result<Self> {
        if records.is_empty() {
            return Ok(Self::default());
        }
        let (server, events) = (engine.server().await?.clone(), engine.events().clone());
        blocking(move || Ok(Self::parse(records, &server, &events))).await
    }

    fn parse(records: Vec<Record>, server: &Server, events: &Events) -> Self {
        let (served, mut seen) = (Served::of(server), HashSet::new());
        let (mut objects, mut proven) = (Vec::new(), ObjectSet::default());
        for record in &records {
            let is_certain = match record.status() {
                Status::Uninstalling => !record.failed_before_uninstall,
                status => status == Status::Deployed,
            };
            // Of the same document twice, the first counts.
            for piece in manifest::pieces(record.manifest()).filter(|piece| seen.insert(piece.text)) {
                let parsed = piece.parse_with_policy().unwrap_or_else(|error| {
                    events.warn(format!(
                        "an object of {} in revision {} cannot be read, and is left as it is: {error}",
                        piece.path, record.revision
                    ));
                    Manifests::default()
                });
                // Helm may have written this revision, and so nothing that follows a line of `...`.
                let head = piece.before_end_marker().map(|head| head.parse().unwrap_or_default());
                let head = head.map(|objects| ObjectSet::of(objects.iter(), record.namespace()));
                for object in parsed.into_iter().filter(|it| it.name().is_some()).filter_map(|it| served.current(it)) {
                    if is_certain && head.as_ref().is_none_or(|head| head.has_manifest(&object, record.namespace())) {
                        proven.add_manifest(&object, record.namespace());
                    }
                    objects.push(object);
                }
            }
        }
        Self { objects: objects.into_iter().collect(), proven, records }
    }

    /// Whether the deployed revision has this object.
    pub(crate) fn has(&self, id: &ObjectId) -> bool {
        self.proven.has(id)
    }

    /// The objects that only failed revisions name.
    pub(crate) fn unproven(&self, namespace: &str) -> ObjectSet {
        ObjectSet::of(self.objects.iter().filter(|object| !self.proven.has_manifest(object, namespace)), namespace)
    }
}

/// Those of the `surplus` revisions whose records may go before `next` has succeeded. One in effect that alone names an
/// object must stay, or nothing would ever delete that object.
pub(crate) fn dispensable(mut surplus: Vec<u32>, in_effect: &[Record], next: &Record) -> Vec<u32> {
    let (going, staying): (Vec<_>, Vec<_>) = in_effect.iter().partition(|it| surplus.contains(&it.revision));
    if going.is_empty() {
        return surplus;
    }
    let mut named: HashSet<_> = staying.into_iter().chain([next]).flat_map(named_by).collect();
    for record in going.into_iter().rev() {
        let known = named.len();
        named.extend(named_by(record));
        if named.len() > known {
            surplus.retain(|revision| *revision != record.revision);
        }
    }
    surplus
}

fn named_by(record: &Record) -> impl Iterator<Item = ObjectId> {
    manifest::readable_objects(record.manifest()).map(|it| {
        let namespace = it.namespace().unwrap_or(record.namespace());
        ObjectId::new(it.api_version(), it.kind(), Some(namespace), it.name().unwrap_or_default()).without_version()
    })
}

#[cfg(test)]
mod tests {
    use base64::Engine as _;
    use base64::engine::general_purpose::STANDARD;
    use serde_json::json;

    use super::*;

    fn record(revision: u32, names: &[&str]) -> Record {
        let document = |name| format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n");
        let manifest: String = names.iter().map(document).collect();
        let stored = json!({"name": "web", "namespace": "shop", "version": revision, "manifest": manifest});
        Record::decode(STANDARD.encode(stored.to_string()).as_bytes()).unwrap()
    }

    #[test]
    fn trimming_keeps_the_last_revision_that_names_an_object() {
        let in_effect = [record(2, &["a"]), record(3, &["a", "stray"]), record(4, &["a", "stray"]), record(5, &["b"])];
        assert_eq!(dispensable(vec![1, 3, 4, 5], &in_effect, &record(6, &["b"])), [1, 3, 5]);
        assert_eq!(dispensable(vec![1, 3, 4, 5], &in_effect, &record(6, &["stray"])), [1, 3, 4]);
    }
}
