//! Laying a manifest over the live object.

use std::mem;

use rk_schemas::Node;
use serde_json::Value;

use super::parts::{self, item_step};
use crate::stored::child;

/// Writes `wanted` into `target`. It only adds and replaces: a null, unlike in a patch, empties no map or list.
pub(super) fn overlay(node: Node<'_>, target: &mut Value, wanted: &Value) {
    match (target, wanted) {
        (Value::Object(target), Value::Object(wanted)) if parts::has_owned_fields(node) => {
            for (name, wanted) in wanted {
                match target.get_mut(name) {
                    Some(target) => overlay(child(node, name), target, wanted),
                    None => drop(target.insert(name.clone(), wanted.clone())),
                }
            }
        }
        (Value::Array(target), Value::Array(wanted)) if parts::has_owned_items(node) => {
            if target != wanted {
                *target = overlay_items(node, mem::take(target), wanted);
            }
        }
        (target, Value::Null) if parts::has_parts(node, target) => {}
        (target, _) if *target == *wanted => {}
        (target, _) => *target = wanted.clone(),
    }
}

/// The manifest's items come in its order, and so do the others in theirs.
///
/// Before each of the manifest's items go the others that stood before its anchor: the item itself if it is live, or
/// else the next one that is. Once an anchor lies behind, or there is none, all the others have their turn.
fn overlay_items(list: Node<'_>, live: Vec<Value>, wanted: &[Value]) -> Vec<Value> {
    let positions = parts::positions(list, &live);
    let matches: Vec<&[usize]> =
        wanted.iter().map(|item| positions.get(&item_step(list, item)).map_or(&[][..], Vec::as_slice)).collect();

    let mut others: Vec<_> = live.into_iter().map(Some).collect();
    let merge = |(item, found): (&Value, &&[usize])| {
        let mut taken: Vec<_> = found.iter().filter_map(|position| others[*position].take()).collect();
        // Of several live items with one key, none is the manifest's, and it replaces them all.
        let mut merged = if taken.len() == 1 { taken.remove(0) } else { Value::Null };
        overlay(list.item(), &mut merged, item);
        merged
    };
    let ours: Vec<_> = wanted.iter().zip(&matches).map(merge).collect();

    let mut anchors = matches.iter().enumerate().filter(|(_, found)| !found.is_empty()).peekable();
    let (mut merged, mut passed) = (Vec::with_capacity(others.len() + ours.len()), 0);
    for (index, item) in ours.into_iter().enumerate() {
        while anchors.next_if(|(anchor, _)| *anchor < index).is_some() {}
        let ahead = anchors.peek().and_then(|(_, found)| found.iter().find(|position| **position >= passed));
        let stop = ahead.copied().unwrap_or(others.len());
        merged.extend(others[passed..stop].iter_mut().filter_map(Option::take));
        merged.push(item);
        passed = stop;
    }
    merged.extend(others.into_iter().flatten());
    merged
}
