//! Leaves the fields of a conflict to their owners.

use std::collections::{BTreeSet, HashSet};

use rk_client::api::Fault;
use rk_merge::{Locator, ManagedFields, Path, Segment};
use rk_schemas::Schema;
use serde_json::Value;

/// Takes the fields that `refusal` names out of `desired`, and says of each what became of it.
pub(super) fn leave_out(desired: &mut Value, schema: &Schema, live: &Value, refusal: &Fault) -> Vec<String> {
    let managed = ManagedFields::of(live).ok();
    let contested: HashSet<_> = refusal.field_conflicts().map(|conflict| conflict.field.as_str()).collect();
    let mut locator = Locator::new(desired, schema);
    let (mut places, mut yielded) = (BTreeSet::<Path>::new(), Vec::new());
    for entry in managed.iter().flat_map(ManagedFields::entries) {
        for field in entry.fields().iter() {
            let name = field.to_string();
            if contested.contains(name.as_str())
                && let Some(place) = locator.locate(&field)
                && !is_within(&place, &places)
            {
                places.insert(place);
                yielded.push(format!("{name} keeps the value that {:?} gave it", entry.manager()));
            }
        }
    }
    // From the end, so that no removal moves an item that is still to go.
    for place in places.iter().rev() {
        remove(desired, place);
    }
    yielded
}

/// Whether `place`, or a field around it, is among `places`.
fn is_within(place: &Path, places: &BTreeSet<Path>) -> bool {
    let segments = place.segments();
    (1..=segments.len()).any(|length| places.contains(&segments[..length].iter().cloned().collect()))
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

#[cfg(test)]
mod tests {
    use rk_client::api::FieldConflict;
    use rk_merge::ServerSide;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_contested_field_goes_once_wherever_it_is_in_a_list() {
        let schema = rk_schemas::builtin("v1", "Service").unwrap().schema();
        let service = |ports: Value| json!({"apiVersion": "v1", "kind": "Service", "spec": {"ports": ports}});
        let mut desired = service((1..=4).map(|port| json!({"port": port, "name": "web"})).collect());
        let live = ServerSide::new(&schema, &desired, "other").merge(&json!({})).unwrap();
        let conflicts = [(1, ""), (1, ".name"), (2, ""), (4, ".name")].map(|(port, rest)| FieldConflict {
            field: format!(".spec.ports[port={port},protocol=\"TCP\"]{rest}"),
            ..FieldConflict::default()
        });
        let refusal = Fault::conflicting(conflicts.into());
        assert_eq!(leave_out(&mut desired, &schema, &live, &refusal).len(), 3);
        assert_eq!(desired, service(json!([{"port": 3, "name": "web"}, {"port": 4}])));
    }
}
