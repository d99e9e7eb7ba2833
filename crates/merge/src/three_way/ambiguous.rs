//! Lists whose merge key does not tell the items apart: one port number with two protocols, or two variables of one
//! name. A patch cannot address such items, so the list is merged here and sent whole.

use std::collections::HashMap;

use rk_schemas::Node;
use serde_json::{Value, json};

use super::index::Index;
use super::maps::Fields;
use super::{Diff, Sides};
use crate::MergeError;
use crate::order::{Placed, weave};
use crate::path::Trail;
use crate::stored::{self, child};
use crate::strategic::{self, PATCH};

/// Whether a newly desired item shares its merge key, but not its full identity, with another writer's item.
pub(super) fn meets_foreign_twin(node: Node<'_>, previous: &Index<'_>, desired: &Index<'_>, live: &Index<'_>) -> bool {
    desired.iter().filter(|(id, _)| !previous.contains_key(*id)).any(|(id, (_, wanted))| {
        live.get(id).is_some_and(|(_, stored)| identity(node, Some(wanted)) != identity(node, Some(stored)))
    })
}

impl Diff {
    pub(super) fn ambiguous_list(
        &mut self,
        node: Node<'_>,
        name: &str,
        sides: Sides<'_, [Value]>,
        trail: &Trail<'_>,
        patch: &mut Fields,
    ) -> Result<(), MergeError> {
        let Sides { previous, desired, live } = sides;
        let previous = previous.unwrap_or_default();
        let mut applied_as: Vec<Option<&Value>> = vec![None; live.len()];
        let mut deleted_by_others = HashMap::new();
        for (item, position) in previous.iter().zip(pair(node, previous, live, |_| true)) {
            match position {
                Some(position) => applied_as[position] = Some(item),
                None => drop(deleted_by_others.insert(identity(node, item.as_object()), item)),
            }
        }
        let counterparts = pair(node, desired, live, |position| applied_as[position].is_some());

        let mut is_desired = vec![false; live.len()];
        let mut ours = Vec::with_capacity(desired.len());
        for (position, (wanted, live_position)) in desired.iter().zip(counterparts).enumerate() {
            let here = Trail::Index(trail, position);
            let item = match (wanted, live_position.map(|at| (at, &live[at]))) {
                (Value::Object(desired), Some((at, Value::Object(live)))) => {
                    is_desired[at] = true;
                    let sides = Sides { previous: applied_as[at].and_then(Value::as_object), desired, live };
                    let changes = self.retaining_map(node.item(), node.retains_keys(), sides, &here)?;
                    let mut merged = live.clone();
                    strategic::merge_map(node.item(), &mut merged, &changes)?;
                    merged.into()
                }
                _ => {
                    let applied = deleted_by_others.get(&identity(node, wanted.as_object()));
                    self.check_drift(node.item(), applied.copied(), None, &here);
                    self.fresh(wanted)
                }
            };
            ours.push(Placed { item, live_position });
        }
        let mut theirs = Vec::new();
        for (position, item) in live.iter().enumerate().filter(|(position, _)| !is_desired[*position]) {
            match applied_as[position] {
                Some(dropped) => self.check_drift(node.item(), Some(dropped), Some(item), trail),
                None => theirs.push(Placed { item: item.clone(), live_position: Some(position) }),
            }
        }

        let mut merged = weave(ours, theirs);
        if merged != live {
            self.replaced_a_list = true;
            merged.push(json!({PATCH: "replace"}));
            patch.insert(name.into(), merged.into());
        }
        Ok(())
    }
}

/// An item's values for all the keys that identify it, defaults filled in.
fn identity<'v>(list: Node<'v>, item: Option<&'v Fields>) -> Vec<Option<&'v Value>> {
    let value_of = |key: &str| {
        let is_set = |value: &&Value| !value.is_null() && value.as_str() != Some("");
        let written = item.and_then(|item| item.get(key)).filter(is_set);
        written.or_else(|| child(list.item(), key).default_value().filter(is_set))
    };
    let mut values: Vec<_> = list.patch_merge_key().map(value_of).into_iter().collect();
    values.extend(list.list_keys().iter().map(|key| value_of(key)));
    values
}

/// Whether an item may be paired with the live one at a position.
type Fits<'f> = &'f dyn Fn(&Value, usize) -> bool;

/// For each of `items`, the position of its counterpart in `live`. Among items of one identity the closest go
/// together first, and preferred ones before the others.
fn pair(list: Node<'_>, items: &[Value], live: &[Value], is_preferred: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let mut free: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, item) in live.iter().enumerate() {
        free.entry(identity(list, item.as_object())).or_default().push(position);
    }
    let is_equal = |item: &Value, at: usize| stored::same(list.item(), item, &live[at]);
    let is_alike = |item: &Value, at: usize| stored::same_but_for_defaults(list.item(), item, &live[at]);
    let rounds: [Fits<'_>; 5] = [
        &|item, at| is_preferred(at) && is_equal(item, at),
        &|item, at| is_preferred(at) && is_alike(item, at),
        &is_equal,
        &|_, at| is_preferred(at),
        &|_, _| true,
    ];

    let mut counterparts = vec![None; items.len()];
    for fits in rounds {
        for (item, counterpart) in items.iter().zip(&mut counterparts).filter(|(_, found)| found.is_none()) {
            if let Some(candidates) = free.get_mut(&identity(list, item.as_object())) {
                *counterpart = candidates.iter().position(|at| fits(item, *at)).map(|found| candidates.remove(found));
            }
        }
    }
    counterparts
}
