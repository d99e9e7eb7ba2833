//! From two states of an object to its part of a summary.

use std::collections::HashSet;

use rk_schemas::{Kind, Schema};
use serde_json::Value;

use super::model::{Action, Change, Object};
use super::overwrites::Owners;
use super::{fields, restarts, rights};
use crate::{ObjectId, json, last_applied, redact};

const SERVERS_METADATA: [&str; 5] = ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"];
const BOOKKEEPING_ANNOTATIONS: [&str; 4] = [
    last_applied::ANNOTATION,
    last_applied::OVERSIZE,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
];

/// `None` if nothing but bookkeeping changes.
pub(super) fn between(
    id: &ObjectId,
    mut before: Option<Value>,
    mut after: Option<Value>,
    is_recreated: bool,
    owners: &Owners<'_>,
) -> Option<Object> {
    if id.is_secret() {
        redact::states(before.as_mut(), after.as_mut());
    }
    let mut object = of_masked(id, before.clone(), after.clone(), is_recreated)?;
    let Some(after) = after else { return Some(object) };
    let before = before.unwrap_or_default();
    if is_recreated && !id.is_secret() {
        leave_out_defaults(&mut object, &before, &after, owners);
    }
    object.effects.extend(restarts::of(id, &after, &object.changes));
    object.effects.extend(owners.overwritten_by(&object.changes));
    object.effects.extend(rights::gained(id, &before, &after));
    Some(object)
}

/// The same without effects, for states that hold no value of a Secret.
pub(super) fn of_masked(
    id: &ObjectId,
    before: Option<Value>,
    after: Option<Value>,
    is_recreated: bool,
) -> Option<Object> {
    let (action, changes) = match (before, after) {
        (None, None) => return None,
        (None, Some(_)) => (Action::Create, Vec::new()),
        (Some(_), None) => (Action::Delete, Vec::new()),
        (Some(before), Some(after)) => {
            let schema = schema_of(id);
            // The status of a custom resource may be a field like any other.
            let hides_status = is_recreated || id.is_crd() || !schema.is_unknown();
            let [before, after] = [before, after].map(|state| without_bookkeeping(state, hides_status));
            let action = if is_recreated { Action::Recreate } else { Action::Update };
            (action, fields::changes(schema.root(), &before, &after))
        }
    };
    let changes_anything = action != Action::Update || !changes.is_empty();
    changes_anything.then(|| Object { id: id.clone(), action, changes, effects: Vec::new() })
}

pub(super) fn schema_of(id: &ObjectId) -> Schema {
    rk_schemas::builtin(&id.api_version(), id.kind()).map_or_else(Schema::unknown, Kind::schema)
}

pub(super) fn without_bookkeeping(mut object: Value, hides_status: bool) -> Value {
    for field in SERVERS_METADATA {
        json::remove(&mut object, &["metadata", field]);
    }
    // Both states get both maps, so that their entries are told one by one in kinds without a schema too.
    json::map_at(&mut object, &["metadata", "labels"]);
    json::map_at(&mut object, &["metadata", "annotations"])
        .retain(|key, _| !BOOKKEEPING_ANNOTATIONS.contains(&key.as_str()));
    if hides_status { json::without_status(object) } else { object }
}

/// The server cannot dry-run an object whose name is taken, so a recreated one lacks its defaults. A field is really
/// lost only if the last manifest had it, or someone else wrote it.
fn leave_out_defaults(object: &mut Object, before: &Value, after: &Value, owners: &Owners<'_>) {
    let applied = last_applied::manifest(before).ok().flatten();
    let dropped: Option<HashSet<_>> = applied.map(|applied| {
        fields::changes(schema_of(&object.id).root(), &applied, after).into_iter().map(|change| change.path).collect()
    });
    let managers = owners.managers();
    let is_lost = |change: &Change| {
        let mut writers = managers.iter().filter(|manager| manager.wrote(&change.path));
        match &dropped {
            Some(dropped) => dropped.contains(&change.path) || writers.any(|manager| manager.is_other),
            None => writers.next().is_some(),
        }
    };
    object.changes.retain(|change| !change.after.is_null() || is_lost(change));
}
