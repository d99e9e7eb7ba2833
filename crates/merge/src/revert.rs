//! Takes one write back out of an object that others may have written to since.

use std::collections::{BTreeSet, HashMap, HashSet};

use rk_schemas::{Node, Schema, Shape};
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
    ///
    /// Positions are those in [`object`](Self::object). A list stands for an item that was deleted, and for its order.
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
    // A free-form list is atomic, since nothing says what identifies its items.
    if all(Value::is_array)
        && node.shape() == Shape::List
        && !node.is_atomic()
        && let Some(items) =
            list(node, states.map(|state| state.and_then(Value::as_array).map_or(&[][..], Vec::as_slice)), trail, kept)
    {
        return Some(items);
    }
    kept.push(trail.to_path());
    now.cloned()
}

/// The values of an item's keys, or the item itself in a set.
type Identity<'v> = Vec<&'v Value>;

/// Reverts a list item by item. `None` if the items cannot be told apart.
fn list<'v>(node: Node<'v>, states: [&'v [Value]; 3], trail: &Trail<'_>, kept: &mut Vec<Path>) -> Option<Value> {
    let ids = states.map(|items| items.iter().map(|item| identity(node, item)).collect::<Vec<_>>());
    let indexes = [0, 1, 2].map(|state| ids[state].iter().zip(states[state]).collect::<HashMap<_, _>>());
    if indexes.iter().zip(states).any(|(index, items)| index.len() != items.len()) {
        return None;
    }
    let (order, mut is_contested) = order(&ids);
    let mut items = Vec::new();
    for id in order {
        let here = Trail::Index(trail, items.len());
        match indexes.each_ref().map(|index| index.get(id).copied()) {
            // Undoing half of an item that the write added or removed would leave one without its key or its image.
            [before, after, Some(now)]
                if before.is_some() != after.is_some() && ![before, after].contains(&Some(now)) =>
            {
                kept.push(here.to_path());
                items.push(now.clone());
            }
            // The item has no position any more, so the list stands for it.
            [Some(before), Some(after), None] => is_contested |= before != after,
            states => items.extend(value(node.item(), states, &here, kept)),
        }
    }
    if is_contested {
        kept.push(trail.to_path());
    }
    Some(items.into())
}

fn identity<'v>(list: Node<'v>, item: &'v Value) -> Identity<'v> {
    let value_of = |key: &String| item.get(key).or_else(|| child(list.item(), key).default_value());
    match list.list_keys() {
        [] => vec![item],
        keys => keys.iter().map(|key| value_of(key).unwrap_or(&Value::Null)).collect(),
    }
}

/// The order of all items of `before` and `now`, and whether both the write and someone later have moved items.
///
/// Order has a meaning for init containers and variables, so later items and later moves keep their places. The
/// survivors, which all three states have, get their old order back unless someone has moved them since.
fn order<'i, 'v>(states: &'i [Vec<Identity<'v>>; 3]) -> (Vec<&'i Identity<'v>>, bool) {
    let [before, _, now] = states;
    let [in_before, in_after, in_now] = states.each_ref().map(HashSet::<_>::from_iter);
    let is_survivor = |id: &&Identity<'v>| [&in_before, &in_after, &in_now].iter().all(|ids| ids.contains(id));
    let [old, ours, later] = states.each_ref().map(|ids| ids.iter().filter(is_survivor).collect::<Vec<_>>());

    // An item that is no longer there goes back behind the survivor that it followed.
    let mut followers: HashMap<_, Vec<_>> = HashMap::new();
    let mut leader = None;
    for id in before {
        if is_survivor(&id) {
            leader = Some(id);
        } else if !in_now.contains(id) {
            followers.entry(leader).or_default().push(id);
        }
    }
    let mut order = followers.remove(&None).unwrap_or_default();
    let mut survivors = if ours == later { old.iter() } else { later.iter() };
    for mut id in now {
        if is_survivor(&id) {
            id = survivors.next().unwrap_or(&id);
        }
        order.push(id);
        order.extend(followers.remove(&Some(id)).unwrap_or_default());
    }
    (order, old != ours && ours != later && later != old)
}
