//! The fields in which two objects differ.

use rk_schemas::Node;
use serde_json::Value;

use super::FieldSet;
use super::parts;
use super::step::Step;
use crate::stored::{self, child};

/// The order of a list's items is no field, and does not show here.
#[derive(Default)]
pub(super) struct Changes {
    /// Added or given another value. Only these can conflict.
    pub(super) written: FieldSet,
    pub(super) removed: FieldSet,
}

impl Changes {
    pub(super) fn between(node: Node<'_>, old: &Value, new: &Value) -> Self {
        let mut changes = compare(node, Some(old), Some(new));
        changes.written.member = false;
        changes
    }

    fn whole(written: bool, removed: bool) -> Self {
        Self { written: FieldSet::new(written, Vec::new()), removed: FieldSet::new(removed, Vec::new()) }
    }

    fn is_empty(&self) -> bool {
        self.written.is_empty() && self.removed.is_empty()
    }
}

fn compare(node: Node<'_>, old: Option<&Value>, new: Option<&Value>) -> Changes {
    if old == new {
        return Changes::default();
    }
    let (mut written, mut removed) = (Vec::new(), Vec::new());
    for (step, changes) in compare_fields(node, old, new).into_iter().chain(compare_items(node, old, new)) {
        written.push((step.clone(), changes.written));
        removed.push((step, changes.removed));
    }
    let is_written = new.is_some_and(|new| old.is_none_or(|old| is_replaced(node, old, new)));
    Changes { written: FieldSet::new(is_written, written), removed: FieldSet::new(new.is_none(), removed) }
}

/// A map or list changes in its parts, not in itself, unless it has none on either side or becomes something else.
fn is_replaced(node: Node<'_>, old: &Value, new: &Value) -> bool {
    let divisible =
        |value: &Value| value.is_null() || parts::fields(node, value).is_some() || parts::items(node, value).is_some();
    let in_parts = divisible(old) && divisible(new) && (parts::has_parts(node, old) || parts::has_parts(node, new));
    !in_parts && !equal(old, new)
}

fn compare_fields(node: Node<'_>, old: Option<&Value>, new: Option<&Value>) -> Vec<(Step, Changes)> {
    let [old, new] = [old, new].map(|side| parts::fields(node, side?));
    let added = new.into_iter().flatten().filter(|(name, _)| old.is_none_or(|old| !old.contains_key(*name)));
    let changed = old.into_iter().flatten().chain(added).filter_map(|(name, _)| {
        let [old, new] = [old, new].map(|side| side?.get(name));
        let changes = if old == new { return None } else { compare(child(node, name), old, new) };
        (!changes.is_empty()).then(|| (Step::Field(name.clone()), changes))
    });
    changed.collect()
}

fn compare_items(list: Node<'_>, old: Option<&Value>, new: Option<&Value>) -> Vec<(Step, Changes)> {
    let mut pairs = std::collections::BTreeMap::<Step, [Vec<&Value>; 2]>::new();
    for (side, value) in [old, new].into_iter().enumerate() {
        for item in value.and_then(|value| parts::items(list, value)).into_iter().flatten() {
            pairs.entry(parts::item_step(list, item)).or_default()[side].push(item);
        }
    }
    pairs.into_iter().map(|(step, [old, new])| (step, compare_duplicates(list.item(), &old, &new))).collect()
}

/// Several items with one key count as a single field with nothing inside it.
fn compare_duplicates(node: Node<'_>, old: &[&Value], new: &[&Value]) -> Changes {
    let (old_single, new_single) = (old.first().copied(), new.first().copied());
    match (old.len() > 1, new.len() > 1) {
        (false, false) => compare(node, old_single, new_single),
        (true, true) => Changes::whole(old.len() != new.len() || !old.iter().zip(new).all(|(a, b)| equal(a, b)), false),
        (true, false) => Changes { written: compare(node, None, new_single).written, ..Changes::whole(false, true) },
        (false, true) => Changes { removed: compare(node, old_single, None).removed, ..Changes::whole(true, false) },
    }
}

/// Equal as written, except that `1.0` is `1`.
pub(super) fn equal(a: &Value, b: &Value) -> bool {
    stored::same(Node::unknown(), a, b)
}
