//! The fields in which two states of an object differ.

use std::collections::{BTreeSet, HashMap, HashSet};

use rk_merge::FieldSet;
use rk_schemas::{ListType, Node, Shape};
use serde_json::{Map, Value, json};

use super::model::Change;
use crate::changed_lines;

pub(super) fn changes(root: Node<'_>, before: &Value, after: &Value) -> Vec<Change> {
    let mut found = Vec::new();
    compare(root, "", before, after, &mut found);
    found
}

fn compare(node: Node<'_>, path: &str, before: &Value, after: &Value, found: &mut Vec<Change>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(_), Value::Object(_)) => compare_fields(node, path, before, after, found),
        // A first label is the same change as any other label.
        (Value::Object(_), Value::Null) | (Value::Null, Value::Object(_)) if node.shape() == Shape::Map => {
            compare_fields(node, path, before, after, found);
        }
        (Value::Array(old), Value::Array(new)) => match keyed(node, old).zip(keyed(node, new)) {
            Some((old, new)) => compare_by_key(node.item(), path, &old, &new, found),
            None => compare_by_position(node.item(), path, old, new, found),
        },
        _ => found.push(Change { path: path.into(), before: before.clone(), after: after.clone() }),
    }
}

fn compare_fields(node: Node<'_>, path: &str, before: &Value, after: &Value, found: &mut Vec<Change>) {
    let keys: BTreeSet<_> = [before, after].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    for key in keys {
        let field = node.field(key).unwrap_or_else(|| Node::unknown());
        compare(field, &format!("{path}.{key}"), &before[key], &after[key], found);
    }
}

/// An item, and its step in a path.
type Keyed<'v> = (String, &'v Value);

/// `None` unless every item has an identity of its own. Without a schema, that is its name.
pub(super) fn keyed<'v>(list: Node<'_>, items: &'v [Value]) -> Option<Vec<Keyed<'v>>> {
    let step = |item: &Value| {
        let key = match list.list_type() {
            ListType::Set => format!("v:{item}"),
            ListType::Map => {
                let fields = list.list_keys().iter().filter_map(|name| {
                    let value = item.get(name).or_else(|| list.item().declared_field(name)?.default_value())?;
                    Some((name.clone(), value.clone()))
                });
                format!("k:{}", Value::Object(fields.collect()))
            }
            _ => format!("k:{}", json!({"name": item["name"].as_str()?})),
        };
        let set = FieldSet::from_fields_v1(&json!({key: {}})).ok()?;
        set.iter().next().map(|step| step.to_string())
    };
    let keyed: Vec<_> = items.iter().map(|item| Some((step(item)?, item))).collect::<Option<_>>()?;
    let distinct = keyed.iter().map(|(step, _)| step).collect::<HashSet<_>>().len();
    (distinct == items.len()).then_some(keyed)
}

fn compare_by_key(item: Node<'_>, path: &str, old: &[Keyed<'_>], new: &[Keyed<'_>], found: &mut Vec<Change>) {
    let [in_old, in_new] =
        [old, new].map(|items| items.iter().map(|(step, it)| (step, *it)).collect::<HashMap<_, _>>());
    for (step, before) in old {
        compare(item, &format!("{path}{step}"), before, in_new.get(step).copied().unwrap_or(&Value::Null), found);
    }
    for (step, after) in new.iter().filter(|(step, _)| !in_old.contains_key(step)) {
        compare(item, &format!("{path}{step}"), &Value::Null, after, found);
    }
    found.extend(reordered(path, old, new));
}

/// The order counts, as that of init containers does, and a new one restarts Pods.
pub(super) fn reordered(path: &str, old: &[Keyed<'_>], new: &[Keyed<'_>]) -> Option<Change> {
    let [in_old, in_new] = [old, new].map(|items| items.iter().map(|(step, _)| step).collect::<HashSet<_>>());
    let [before, after] = [old, new].map(|items| {
        let steps = items.iter().map(|(step, _)| step);
        steps.filter(|step| in_old.contains(step) && in_new.contains(step)).cloned().collect::<Value>()
    });
    (before != after).then(|| Change { path: path.into(), before, after })
}

/// Equal items are paired first, so that one new argument does not change all those after it.
fn compare_by_position(item: Node<'_>, path: &str, old: &[Value], new: &[Value], found: &mut Vec<Change>) {
    let texts = [old, new].map(|items| items.iter().map(Value::to_string).collect::<Vec<_>>());
    let [old_texts, new_texts] = texts.each_ref().map(|texts| texts.iter().map(String::as_str).collect::<Vec<_>>());
    for (gone, come) in changed_lines(&old_texts, &new_texts) {
        for offset in 0..gone.len().max(come.len()) {
            let before = old[gone.clone()].get(offset).unwrap_or(&Value::Null);
            let after = new[come.clone()].get(offset).unwrap_or(&Value::Null);
            let position = offset + if offset < come.len() { come.start } else { gone.start };
            compare(item, &format!("{path}[{position}]"), before, after, found);
        }
    }
}
