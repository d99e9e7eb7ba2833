//! An object's changes at their finest: single scalars, and lists without keys as a whole.
//!
//! Unlike those of a summary, two such changes of one field have the same path whatever else has changed around it.

use std::collections::{BTreeSet, HashMap};

use rk_core::Segment;
use rk_schemas::Node;
use serde_json::{Map, Value};

use super::fields::{keyed, reordered};
use super::model::{Change, is_within};
use super::object::{schema_of, without_bookkeeping};
use crate::ObjectId;

/// The object without what changes with every write.
pub(crate) fn comparable(id: &ObjectId, object: Value) -> Value {
    without_bookkeeping(object, id.is_crd() || !schema_of(id).is_unknown())
}

pub(crate) fn is_status(path: &str) -> bool {
    is_within(path, ".status")
}

pub(crate) fn changes(id: &ObjectId, before: &Value, after: &Value) -> Vec<Change> {
    let mut found = Vec::new();
    compare(schema_of(id).root(), "", before, after, &mut found);
    found
}

fn compare(node: Node<'_>, path: &str, before: &Value, after: &Value, found: &mut Vec<Change>) {
    if before == after {
        return;
    }
    let (known, both) = (found.len(), [before, after]);
    let items = both.map(|side| side.as_array().map(Vec::as_slice).or(side.is_null().then_some(&[])));
    if both.iter().all(|side| side.is_object() || side.is_null()) {
        for key in both.into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect::<BTreeSet<_>>() {
            if before[key] != after[key] {
                compare(field(node, key), &format!("{path}.{key}"), &before[key], &after[key], found);
            }
        }
    } else if let [Some(old), Some(new)] = items.map(|items| keyed(node, items?)) {
        let [in_old, in_new] =
            [&old, &new].map(|items| items.iter().map(|(step, it)| (step, *it)).collect::<HashMap<_, _>>());
        for step in in_old.keys().chain(in_new.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [&in_old, &in_new].map(|items| items.get(step).copied().unwrap_or(&Value::Null));
            compare(node.item(), &format!("{path}{step}"), before, after, found);
        }
        found.extend(reordered(path, &old, &new));
    }
    if found.len() == known {
        found.push(Change { path: path.into(), before: before.clone(), after: after.clone() });
    }
}

fn field<'s>(node: Node<'s>, key: &str) -> Node<'s> {
    node.field(key).unwrap_or_else(|| Node::unknown())
}

/// For each path that a change may have, the way to that field in the manifest.
pub(crate) fn ways(id: &ObjectId, manifest: &Value) -> HashMap<String, Vec<Segment>> {
    let mut found = HashMap::new();
    walk(schema_of(id).root(), String::new(), manifest, &mut Vec::new(), &mut found);
    found
}

fn walk(
    node: Node<'_>,
    path: String,
    value: &Value,
    way: &mut Vec<Segment>,
    found: &mut HashMap<String, Vec<Segment>>,
) {
    let inner: Vec<_> = match value {
        Value::Object(fields) if !fields.is_empty() => fields
            .iter()
            .map(|(key, it)| (format!("{path}.{key}"), key.as_str().into(), field(node, key), it))
            .collect(),
        Value::Array(items) if let Some(items) = keyed(node, items) => {
            let items = items.into_iter().enumerate();
            items.map(|(position, (step, it))| (format!("{path}{step}"), position.into(), node.item(), it)).collect()
        }
        _ => return drop(found.insert(path, way.clone())),
    };
    for (path, segment, node, value) in inner {
        way.push(segment);
        walk(node, path, value, way, found);
        way.pop();
    }
}
