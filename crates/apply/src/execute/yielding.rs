//! Leaves the fields of a conflict to their owners.

use rk_merge::{ManagedFields, Path, Segment};
use rk_schemas::Schema;
use serde_json::Value;

use crate::api::Fault;

/// Takes the fields that `refusal` names out of `desired`, and says of each what became of it.
pub(super) fn leave_out(desired: &mut Value, schema: &Schema, live: &Value, refusal: &Fault) -> Vec<String> {
    let managed = ManagedFields::of(live).ok();
    let mut yielded = Vec::new();
    for entry in managed.iter().flat_map(ManagedFields::entries) {
        for field in entry.fields().iter() {
            let name = field.to_string();
            let is_contested = refusal.field_conflicts().any(|cause| cause.field == name);
            if is_contested && field.locate(desired, schema).and_then(|path| remove(desired, &path)).is_some() {
                yielded.push(format!("{name} keeps the value that {:?} gave it", entry.manager()));
            }
        }
    }
    yielded
}

fn remove(object: &mut Value, path: &Path) -> Option<Value> {
    let (last, parents) = path.segments().split_last()?;
    let parent = parents.iter().try_fold(object, |value, segment| match segment {
        Segment::Key(key) => value.get_mut(key),
        Segment::Index(index) => value.get_mut(index),
    })?;
    match (parent, last) {
        (Value::Object(fields), Segment::Key(key)) => fields.remove(key),
        (Value::Array(items), Segment::Index(index)) if *index < items.len() => Some(items.remove(*index)),
        _ => None,
    }
}
