//! The three-way difference of lists that merge, by key or as sets of scalars.

use std::collections::{HashMap, HashSet};

use rk_schemas::Node;
use serde_json::{Value, json};

use super::index::index;
use super::maps::Fields;
use super::{Diff, Sides, ambiguous};
use crate::MergeError;
use crate::path::Trail;
use crate::strategic::{DELETE_SCALARS, ELEMENT_ORDER, PATCH};

impl Diff {
    /// Adds to `patch` what the list `name` needs.
    pub(super) fn merged_list(
        &mut self,
        node: Node<'_>,
        name: &str,
        sides: Sides<'_, [Value]>,
        trail: &Trail<'_>,
        patch: &mut Fields,
    ) -> Result<(), MergeError> {
        let Some(key) = node.patch_merge_key() else {
            scalar_set(name, &sides, patch);
            return Ok(());
        };
        let previous = sides.previous.unwrap_or_default();
        let indexes = index(previous, key).zip(index(sides.desired, key)).zip(index(sides.live, key));
        let Some(((before, wanted), stored)) = indexes.filter(|((before, wanted), stored)| {
            !(self.has_previous && ambiguous::meets_foreign_twin(node, before, wanted, stored))
        }) else {
            return self.ambiguous_list(node, name, sides, trail, patch);
        };

        let mut items = Vec::new();
        for (position, item) in sides.desired.iter().enumerate() {
            let (id, here) = (&item[key], Trail::Index(trail, position));
            let earlier = before.get(id);
            let (Some((_, desired)), Some((_, live))) = (wanted.get(id), stored.get(id)) else {
                self.check_drift(node.item(), earlier.and_then(|(at, _)| previous.get(*at)), None, &here);
                items.push(self.fresh(item));
                continue;
            };
            let sides = Sides { previous: earlier.map(|(_, fields)| *fields), desired: *desired, live: *live };
            let mut changes = self.retaining_map(node.item(), node.retains_keys(), sides, &here)?;
            if !changes.is_empty() {
                changes.insert(key.into(), id.clone());
                items.push(changes.into());
            }
        }
        for item in previous.iter().filter(|item| !wanted.contains_key(&item[key])) {
            if let Some((position, _)) = stored.get(&item[key]) {
                self.check_drift(node.item(), Some(item), sides.live.get(*position), trail);
                items.push(json!({key: item[key], PATCH: "delete"}));
            }
        }

        let is_in_order =
            sides.desired.iter().filter_map(|item| stored.get(&item[key])).is_sorted_by_key(|(at, _)| *at);
        if !(sides.desired.is_empty() || items.is_empty() && is_in_order) {
            let order = sides.desired.iter().map(|item| json!({key: item[key]})).collect();
            patch.insert(format!("{ELEMENT_ORDER}{name}"), order);
        }
        if !items.is_empty() {
            patch.insert(name.into(), items.into());
        }
        Ok(())
    }
}

fn scalar_set(name: &str, sides: &Sides<'_, [Value]>, patch: &mut Fields) {
    let stored: HashMap<&Value, usize> = sides.live.iter().zip(0..).collect();
    let mut wanted = HashSet::new();
    let order: Vec<&Value> = sides.desired.iter().filter(|item| wanted.insert(*item)).collect();
    let added: Vec<&Value> = order.iter().copied().filter(|item| !stored.contains_key(item)).collect();
    let dropped = |item: &&Value| !wanted.contains(item) && stored.contains_key(item);
    let removed: Vec<&Value> = sides.previous.unwrap_or_default().iter().filter(dropped).collect();
    if added.is_empty() && removed.is_empty() && order.iter().filter_map(|item| stored.get(item)).is_sorted() {
        return;
    }
    for (prefix, items) in [("", added), (DELETE_SCALARS, removed), (ELEMENT_ORDER, order)] {
        if !items.is_empty() {
            patch.insert(format!("{prefix}{name}"), items.into_iter().cloned().collect());
        }
    }
}
