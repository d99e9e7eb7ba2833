//! Corrects two manifests by what a dry run found, so that their comparison tells what the run would do.
//!
//! An object keeps its template's text where that tells the whole change. One that has drifted from its manifest is
//! shown as the server has it, before and after.

use std::collections::HashMap;

use rk_apply::{Entry, ObjectSet, Outcome};
use rk_core::ObjectId;
use serde_json::Value;

use super::difference::{Alteration, Difference, Version};
use super::document::Document;
use super::pairing;
use super::settings::Comparison;
use crate::change::Draft;
use crate::marks::{RELEASE_NAME, RELEASE_NAMESPACE};

/// What the server and the installer keep in an object for themselves.
const BOOKKEEPING: [&str; 5] = ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];
const ANNOTATIONS: [&str; 4] = [
    RELEASE_NAME,
    RELEASE_NAMESPACE,
    "deployment.kubernetes.io/revision",
    "kubectl.kubernetes.io/last-applied-configuration",
];

#[derive(Default)]
pub(super) struct Sides {
    pub(super) old: Vec<Document>,
    pub(super) new: Vec<Document>,
    pub(super) old_crds: Vec<Document>,
    pub(super) new_crds: Vec<Document>,
    pub(super) adoptions: Vec<Difference>,
}

/// All that is known of one object.
#[derive(Default)]
struct Known<'a> {
    old: Option<Document>,
    new: Option<Document>,
    entry: Option<&'a Entry>,
}

impl Sides {
    pub(super) fn of(
        old: Vec<Document>,
        new: Vec<Document>,
        draft: &Draft,
        entries: &[Entry],
        how: &Comparison,
    ) -> Self {
        let mut objects = HashMap::<ObjectId, Known<'_>>::new();
        for entry in entries {
            objects.entry(entry.id().without_version()).or_default().entry = Some(entry);
        }
        // Only its entry tells that an object is in no namespace.
        let identity = |objects: &HashMap<_, _>, id: &ObjectId| {
            let global = ObjectId::new(&id.api_version(), id.kind(), None, id.name()).without_version();
            if objects.contains_key(&global) { global } else { id.without_version() }
        };
        for document in old {
            let id = identity(&objects, &document.id);
            objects.entry(id).or_default().old = Some(document);
        }
        for document in new {
            let id = identity(&objects, &document.id);
            objects.entry(id).or_default().new = Some(document);
        }

        let mut objects: Vec<_> = objects.into_iter().collect();
        objects.sort_by(|one, other| one.0.cmp(&other.0));
        let (mut sides, namespace) = (Self::default(), draft.record.namespace());
        let crds = ObjectSet::of(draft.crds.to_write().iter(), namespace);
        for (id, known) in objects {
            let is_unlisted = known.old.is_none() && known.new.is_none();
            if is_unlisted && id.is_namespace() && id.name() == namespace {
                continue;
            }
            sides.adoptions.extend(known.adoption(draft));
            let (old, new) = known.corrected(namespace, how);
            let (olds, news) = match is_unlisted && crds.has(&id) {
                true => (&mut sides.old_crds, &mut sides.new_crds),
                false => (&mut sides.old, &mut sides.new),
            };
            olds.extend(old);
            news.extend(new);
        }
        sides
    }
}

impl Known<'_> {
    fn corrected(self, namespace: &str, how: &Comparison) -> (Option<Document>, Option<Document>) {
        let Self { old, new, entry } = self;
        let entry = match entry {
            Some(entry) if entry.error().is_none() => entry,
            // The delete rules keep it, or it is gone already.
            None if new.is_none() => return (None, None),
            _ => return (old, new),
        };
        let (before, after) = entry.states();
        let [before, after] = [before, after].map(|state| state.map(|object| Document::of(tidied(object), namespace)));
        let Some(before) = before else {
            return (None, if entry.outcome() == Outcome::Created { new.or(after) } else { new });
        };
        let Some(after) = after else { return (if how.live { Some(before) } else { old.or(Some(before)) }, None) };
        let texts_tell_all = match (&old, &new) {
            _ if before.object == after.object => true,
            (Some(old), Some(new)) => old.object != new.object && holds(&as_stored(old), &before.object, &after.object),
            _ => false,
        };
        if texts_tell_all && !how.live { (old, new) } else { (Some(before), Some(after)) }
    }

    fn adoption(&self, draft: &Draft) -> Option<Difference> {
        let (new, before) = (self.new.as_ref()?, self.entry?.states().0?);
        let annotations = &before["metadata"]["annotations"];
        let owner = Vec::from_iter([RELEASE_NAMESPACE, RELEASE_NAME].iter().filter_map(|it| annotations[it].as_str()));
        let (owner, release) = (owner.join("/"), format!("{}/{}", draft.record.namespace(), draft.record.name()));
        let version = |text: String| (!text.is_empty()).then_some(Version { text, object: Value::Null });
        (owner != release).then(|| Difference {
            id: new.shown_id(),
            title: pairing::title(new),
            alteration: Alteration::Adopted,
            before: version(owner),
            after: version(release),
        })
    }
}

fn tidied(mut object: Value) -> Value {
    let Some(fields) = object.as_object_mut() else { return object };
    fields.remove("status");
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.retain(|key, _| !ANNOTATIONS.contains(&key.as_str()));
        }
        let is_empty = |value: &Value| value.as_object().is_some_and(serde_json::Map::is_empty);
        metadata.retain(|key, value| !BOOKKEEPING.contains(&key.as_str()) && !is_empty(value));
    }
    object
}

fn as_stored(Document { id, object, .. }: &Document) -> Value {
    let kind = rk_schemas::builtin(&id.api_version(), id.kind());
    kind.map_or_else(|| object.clone(), |kind| rk_merge::as_stored(&kind.schema(), object))
}

/// Whether `live` still has what its `manifest` says, wherever the run changes it.
fn holds(manifest: &Value, live: &Value, after: &Value) -> bool {
    match manifest {
        _ if live == after => true,
        Value::Null => true,
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(value, &live[key], &after[key])),
        Value::Array(items) => {
            items.len() == live.as_array().map_or(0, Vec::len)
                && items.iter().enumerate().all(|(at, item)| holds(item, &live[at], &after[at]))
        }
        scalar => scalar == live,
    }
}
