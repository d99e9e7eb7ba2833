//! The parts of a value that can be owned one by one.

use std::collections::BTreeMap;

use rk_schemas::{ListType, Node, Shape};
use serde_json::{Map, Value};

use super::step::{Step, canonical_json};

/// The fields of a struct or map that is not atomic.
pub(super) fn fields<'v>(node: Node<'_>, value: &'v Value) -> Option<&'v Map<String, Value>> {
    if has_owned_fields(node) { value.as_object() } else { None }
}

/// The items of a list that is not atomic.
pub(super) fn items<'v>(node: Node<'_>, value: &'v Value) -> Option<&'v Vec<Value>> {
    if has_owned_items(node) { value.as_array() } else { None }
}

pub(super) fn has_owned_fields(node: Node<'_>) -> bool {
    matches!(node.shape(), Shape::Struct | Shape::Map | Shape::Unknown) && !node.is_atomic()
}

pub(super) fn has_owned_items(node: Node<'_>) -> bool {
    node.shape() == Shape::List && !node.is_atomic()
}

/// Whether the value has at least one part.
pub(super) fn has_parts(node: Node<'_>, value: &Value) -> bool {
    fields(node, value).is_some_and(|fields| !fields.is_empty())
        || items(node, value).is_some_and(|items| !items.is_empty())
}

/// What identifies an item: its key fields or their defaults, or else its whole value.
pub(super) fn item_step(list: Node<'_>, item: &Value) -> Step {
    if list.list_type() != ListType::Map {
        return Step::Value(canonical_json(item.clone()));
    }
    let key = list.list_keys().iter().filter_map(|name| {
        let value = item.get(name).or_else(|| list.item().declared_field(name)?.default_value())?;
        Some((name.clone(), value.clone()))
    });
    Step::Key(canonical_json(Value::Object(key.collect())))
}

/// The positions of each identity. Writes other than an apply can leave several items with one.
pub(super) fn positions(list: Node<'_>, items: &[Value]) -> BTreeMap<Step, Vec<usize>> {
    let mut positions = BTreeMap::<_, Vec<_>>::new();
    for (position, item) in items.iter().enumerate() {
        positions.entry(item_step(list, item)).or_default().push(position);
    }
    positions
}
