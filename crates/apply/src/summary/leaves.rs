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

/// The way to the field at `path` in a manifest, as far as the manifest has it.
pub(crate) fn segments(id: &ObjectId, manifest: &Value, path: &str) -> Vec<Segment> {
    let schema = schema_of(id);
    let (mut node, mut value, mut rest, mut way) = (schema.root(), manifest, path, Vec::new());
    while !rest.is_empty() {
        let next = match value {
            Value::Object(fields) => {
                // A key may have dots of its own, so the longest that fits is the one.
                let ends = rest.match_indices(['.', '[']).map(|(end, _)| end).chain([rest.len()]);
                let entry = ends.rev().find_map(|end| fields.get_key_value(rest.get(1..end)?));
                entry.map(|(key, inner)| (key.len() + 1, Segment::from(key.as_str()), field(node, key), inner))
            }
            Value::Array(items) => {
                let mut items = keyed(node, items).unwrap_or_default().into_iter().enumerate();
                let item = items.find(|(_, (step, _))| is_within(rest, step));
                item.map(|(position, (step, inner))| (step.len(), Segment::from(position), node.item(), inner))
            }
            _ => None,
        };
        let Some((length, segment, inner_node, inner)) = next else { break };
        way.push(segment);
        (node, value, rest) = (inner_node, inner, &rest[length..]);
    }
    way
}
