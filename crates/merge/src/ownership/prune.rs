//! Removing what a manager applied before and applies no more.

use rk_schemas::Node;
use serde_json::Value;

use super::FieldSet;
use super::field_set::EMPTY;
use super::parts::{self, item_step};
use crate::stored::child;

/// Removes from `object` the fields of `previous` that are not in `owned`, which is everybody's from now on.
pub(super) fn prune(root: Node<'_>, object: &mut Value, previous: &FieldSet, owned: &FieldSet) {
    Place { node: root, previous, owned, within_previous: false }.prune_parts(object);
}

#[derive(Clone, Copy)]
struct Place<'a> {
    node: Node<'a>,
    previous: &'a FieldSet,
    owned: &'a FieldSet,
    /// Whether the manager held something that encloses this place.
    within_previous: bool,
}

/// What pruning does to one field or item.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stays,
    Goes,
    /// A declared field goes because pruning has left nothing but empty lists in it, even if someone owns those.
    GoesAsHollow,
}

impl Place<'_> {
    /// A map or list that this empties becomes null, as on the server. Tells whether a hollow field was removed.
    fn prune_parts(self, value: &mut Value) -> bool {
        if !self.previous.has_children() || !parts::has_parts(self.node, value) {
            return false;
        }
        let mut had_hollow_field = false;
        match value {
            Value::Object(fields) => fields.retain(|name, value| {
                let (previous, owned) = (self.previous.field(name), self.owned.field(name));
                let place = Place { node: child(self.node, name), previous, owned, ..self };
                let fate = place.prune(value, self.node.declared_field(name).is_some());
                had_hollow_field |= fate == Fate::GoesAsHollow;
                fate == Fate::Stays
            }),
            Value::Array(items) => {
                let positions = parts::positions(self.node, items);
                items.retain_mut(|item| {
                    let step = item_step(self.node, item);
                    let (mut previous, owned) = (self.previous.at(&step), self.owned.at(&step));
                    // Several items with one key are a single field to the server, with nothing inside it to prune.
                    let whole = FieldSet::new(previous.member, Vec::new());
                    if positions.get(&step).is_some_and(|positions| positions.len() > 1) {
                        previous = &whole;
                    }
                    Place { node: self.node.item(), previous, owned, ..self }.prune(item, false) == Fate::Stays
                });
            }
            _ => {}
        }
        if !parts::has_parts(self.node, value) {
            *value = Value::Null;
        }
        had_hollow_field
    }

    /// To own anything in a declared field is to hold the field. A list's item or a map's entry must be owned itself,
    /// and goes with its last owner even if others own something in it.
    fn prune(mut self, value: &mut Value, declared: bool) -> Fate {
        let holds = |set: &FieldSet| set.member || (declared && set.has_children());
        let (was_held, is_held) = (holds(self.previous), holds(self.owned));
        let is_removable = was_held && !(declared && is_unownable(self.node, value));
        if was_held && !is_held {
            return if is_removable { Fate::Goes } else { Fate::Stays };
        }
        if self.within_previous && !is_held {
            // Inside something that nobody holds, the others' ownership protects nothing.
            self.owned = &EMPTY;
        }
        self.within_previous |= was_held;
        let had_hollow_field = self.prune_parts(value);
        let is_hollow = is_unownable(self.node, value) || (had_hollow_field && value.is_null());
        if declared && is_removable && is_hollow { Fate::GoesAsHollow } else { Fate::Stays }
    }
}

/// An empty list of ownable items is no field to the server, and so it is never removed.
fn is_unownable(node: Node<'_>, value: &Value) -> bool {
    if let Some(fields) = parts::fields(node, value) {
        let unownable =
            |(name, value): (&String, _)| node.declared_field(name).is_some_and(|field| is_unownable(field, value));
        return !fields.is_empty() && fields.iter().all(unownable);
    }
    parts::items(node, value).is_some_and(Vec::is_empty)
}
