//! Applies a strategic merge patch.

use std::collections::{HashMap, HashSet};

use rk_schemas::Node;
use serde_json::{Map, Value};

use crate::MergeError;
use crate::order::{Placed, weave};
use crate::stored::{self, child};

pub(crate) const PATCH: &str = "$patch";
pub(crate) const RETAIN_KEYS: &str = "$retainKeys";
pub(crate) const ELEMENT_ORDER: &str = "$setElementOrder/";
pub(crate) const DELETE_SCALARS: &str = "$deleteFromPrimitiveList/";

type Fields = Map<String, Value>;

pub(crate) fn merge_map(node: Node<'_>, target: &mut Fields, patch: &Fields) -> Result<(), MergeError> {
    if let Some(directive) = patch.get(PATCH) {
        *target = match directive.as_str() {
            Some("replace") => plain_fields(patch),
            Some("delete") => Map::new(),
            _ => return Err(MergeError::BadDirective(PATCH)),
        };
        return Ok(());
    }
    if let Some(retained) = patch.get(RETAIN_KEYS) {
        let retained = listed(retained, RETAIN_KEYS)?;
        target.retain(|key, _| retained.iter().any(|name| name.as_str() == Some(key)));
    }
    for (key, value) in patch {
        if let Some(name) = key.strip_prefix(ELEMENT_ORDER) {
            // An order that comes with items is applied by `merge_field`, as those items are merged.
            if let (Some(Value::Array(live)), None) = (target.get_mut(name), patch.get(name)) {
                merge_list(child(node, name), live, &[], Some(listed(value, ELEMENT_ORDER)?))?;
            }
        } else if !is_directive(key) {
            let order = patch.get(&format!("{ELEMENT_ORDER}{key}")).map(|order| listed(order, ELEMENT_ORDER));
            merge_field(child(node, key), target, key, value, order.transpose()?)?;
        }
    }
    // Scalars are deleted last, because the server still counts them when it puts the others in order.
    for (key, value) in patch {
        if let Some(Value::Array(live)) = key.strip_prefix(DELETE_SCALARS).and_then(|name| target.get_mut(name)) {
            let unwanted: HashSet<_> = listed(value, DELETE_SCALARS)?.iter().collect();
            live.retain(|item| !unwanted.contains(item));
        }
    }
    Ok(())
}

fn merge_field(
    node: Node<'_>,
    target: &mut Fields,
    key: &str,
    value: &Value,
    order: Option<&[Value]>,
) -> Result<(), MergeError> {
    match (target.get_mut(key), value) {
        (Some(Value::Object(live)), Value::Object(patch)) if !node.replaces_on_patch() => merge_map(node, live, patch)?,
        (Some(Value::Array(live)), Value::Array(patch)) if node.merges_on_patch() => {
            merge_list(node, live, patch, order)?;
        }
        (Some(live), Value::Array(_) | Value::Object(_)) if value.get(PATCH).is_none() && !live.is_null() => {
            *live = verbatim(node, value).unwrap_or_default();
        }
        _ => {
            match plain(value).filter(|value| !value.is_null()) {
                Some(value) => target.insert(key.into(), value),
                None => target.remove(key),
            };
        }
    }
    Ok(())
}

fn merge_list(
    node: Node<'_>,
    live: &mut Vec<Value>,
    patch: &[Value],
    order: Option<&[Value]>,
) -> Result<(), MergeError> {
    let merge_key = node.patch_merge_key();
    let (directives, changes): (Vec<&Value>, Vec<&Value>) = patch.iter().partition(|item| item.get(PATCH).is_some());
    let mut unwanted = HashSet::new();
    for directive in directives {
        match directive[PATCH].as_str() {
            Some("delete") => unwanted.insert(identity(directive, merge_key)?),
            Some("replace") => {
                *live = changes.into_iter().filter_map(|item| verbatim(node.item(), item)).collect();
                return Ok(());
            }
            _ => return Err(MergeError::BadDirective(PATCH)),
        };
    }
    let length_before = live.len();
    live.retain(|item| !identity(item, merge_key).is_ok_and(|id| unwanted.contains(id)));
    // The server deletes in place, so under an explicit order a new item counts as having stood in a freed slot.
    let known_slots = if order.is_some() && merge_key.is_some() { length_before } else { live.len() };

    let mut positions = first_positions(live.iter(), merge_key)?;
    for change in &changes {
        let position = *positions.entry(identity(change, merge_key)?.clone()).or_insert(live.len());
        match (live.get_mut(position), change) {
            (Some(Value::Object(item)), Value::Object(change)) => merge_map(node.item(), item, change)?,
            (Some(_), _) => {}
            (None, _) => live.extend(verbatim(node.item(), change)),
        }
    }

    let ranks = match order {
        Some(order) => first_positions(order.iter(), merge_key)?,
        None => first_positions(changes.into_iter(), merge_key)?,
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for item in live.drain(..) {
        // The server orders by key, so duplicates gather where the first of them stood.
        let id = identity(&item, merge_key)?;
        let (rank, position) = (ranks.get(id).copied(), positions.get(id).copied());
        let placed = Placed { item, live_position: position.filter(|position| *position < known_slots) };
        match rank {
            Some(rank) => ours.push((rank, placed)),
            None => theirs.push(placed),
        }
    }
    ours.sort_by_key(|(rank, _)| *rank);
    theirs.sort_by_key(|placed| placed.live_position.unwrap_or(usize::MAX));
    *live = weave(ours.into_iter().map(|(_, placed)| placed).collect(), theirs);
    Ok(())
}

fn identity<'v>(item: &'v Value, merge_key: Option<&str>) -> Result<&'v Value, MergeError> {
    merge_key.map_or(Ok(item), |key| item.get(key).ok_or_else(|| MergeError::MissingMergeKey(key.into())))
}

fn first_positions<'v>(
    items: impl Iterator<Item = &'v Value>,
    merge_key: Option<&str>,
) -> Result<HashMap<Value, usize>, MergeError> {
    let mut positions = HashMap::new();
    for (position, item) in items.enumerate() {
        positions.entry(identity(item, merge_key)?.clone()).or_insert(position);
    }
    Ok(positions)
}

fn listed<'v>(value: &'v Value, directive: &'static str) -> Result<&'v [Value], MergeError> {
    value.as_array().map(Vec::as_slice).ok_or(MergeError::BadDirective(directive.trim_end_matches('/')))
}

fn is_directive(key: &str) -> bool {
    key == PATCH || key == RETAIN_KEYS || key.starts_with(ELEMENT_ORDER) || key.starts_with(DELETE_SCALARS)
}

/// A value that replaces another or is a new item. The server leaves its nulls in, so a null label becomes an empty one.
fn verbatim(node: Node<'_>, value: &Value) -> Option<Value> {
    let mut value = value.clone();
    stored::zero_null_entries(node, &mut value);
    plain(&value)
}

/// A patch's value where there is nothing to merge it with: its nulls and directives have nothing to act on.
fn plain(value: &Value) -> Option<Value> {
    match value {
        Value::Object(fields) if fields.contains_key(PATCH) => None,
        Value::Object(fields) => Some(plain_fields(fields).into()),
        Value::Array(items) => Some(items.iter().filter_map(plain).collect()),
        _ => Some(value.clone()),
    }
}

fn plain_fields(fields: &Fields) -> Fields {
    let kept = fields.iter().filter(|(key, value)| !is_directive(key) && !value.is_null());
    kept.filter_map(|(key, value)| Some((key.clone(), plain(value)?))).collect()
}
