//! Takes one write back out of an object that others may have written to since.

use std::collections::{BTreeSet, HashMap};

use rk_schemas::{Node, Schema};
use serde_json::{Map, Value};

use crate::Path;
use crate::path::Trail;
use crate::stored::child;

/// The result of [`revert`].
#[derive(Clone)]
pub struct Reverted {
    object: Value,
    kept: Vec<Path>,
}

impl Reverted {
    /// The object without the write.
    pub fn object(&self) -> &Value {
        &self.object
    }

    /// The places that the write changed and someone else changed again. They keep the later value.
    pub fn kept(&self) -> &[Path] {
        &self.kept
    }
}

/// The object `now`, without the write that turned `before` into `after`. What others have written since stays.
///
/// Pass the objects without `status` and the metadata that the server keeps. [`give_back`](crate::give_back) does the
/// same for the managed fields.
///
/// ```
/// use serde_json::json;
///
/// let before = json!({"data": {"a": "old", "b": "old"}});
/// let after = json!({"data": {"a": "ours", "b": "ours"}});
/// let now = json!({"data": {"a": "ours", "b": "theirs", "c": "theirs"}});
/// let reverted = rk_merge::revert(&rk_schemas::Schema::unknown(), &before, &after, &now);
/// assert_eq!(reverted.object(), &json!({"data": {"a": "old", "b": "theirs", "c": "theirs"}}));
/// assert_eq!(reverted.kept()[0].to_string(), "data.b");
/// ```
pub fn revert(schema: &Schema, before: &Value, after: &Value, now: &Value) -> Reverted {
    let mut kept = Vec::new();
    let object = value(schema.root(), [before, after, now].map(Some), &Trail::Root, &mut kept);
    Reverted { object: object.unwrap_or_default(), kept }
}

fn value(node: Node<'_>, states: [Option<&Value>; 3], trail: &Trail<'_>, kept: &mut Vec<Path>) -> Option<Value> {
    let [before, after, now] = states;
    if before == after || before == now {
        return now.cloned();
    }
    if after == now {
        return before.cloned();
    }
    let all = |is: fn(&Value) -> bool| now.is_some() && states.into_iter().flatten().all(is);
    if all(Value::is_object) && !node.is_atomic() {
        let keys: BTreeSet<_> = states.into_iter().flatten().filter_map(Value::as_object).flat_map(Map::keys).collect();
        let fields = keys.into_iter().filter_map(|key| {
            let field = value(child(node, key), states.map(|state| state?.get(key)), &Trail::Key(trail, key), kept)?;
            Some((key.clone(), field))
        });
        return Some(Value::Object(fields.collect()));
    }
    if all(Value::is_array)
        && !node.is_atomic()
        && let Some(items) =
            list(node, states.map(|state| state.and_then(Value::as_array).map_or(&[][..], Vec::as_slice)), trail, kept)
    {
        return Some(items);
    }
    kept.push(trail.to_path());
    now.cloned()
}

/// Reverts a list item by item. `None` if the items cannot be told apart.
fn list(node: Node<'_>, states: [&[Value]; 3], trail: &Trail<'_>, kept: &mut Vec<Path>) -> Option<Value> {
    fn identity<'v>(node: Node<'_>, item: &'v Value) -> Vec<&'v Value> {
        if node.list_keys().is_empty() { vec![item] } else { node.list_keys().iter().map(|key| &item[key]).collect() }
    }
    let indexes = states.map(|items| items.iter().map(|item| (identity(node, item), item)).collect::<HashMap<_, _>>());
    if indexes.iter().zip(states).any(|(index, items)| index.len() != items.len()) {
        return None;
    }
    let [before, _, now] = states;
    let added = now.iter().filter(|item| !indexes[0].contains_key(&identity(node, item)));
    let items = before.iter().chain(added).enumerate().filter_map(|(position, item)| {
        let id = identity(node, item);
        value(
            node.item(),
            indexes.each_ref().map(|index| index.get(&id).copied()),
            &Trail::Index(trail, position),
            kept,
        )
    });
    Some(items.collect())
}
