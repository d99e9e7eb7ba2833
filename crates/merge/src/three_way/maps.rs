//! The three-way difference of structs and maps.

use rk_schemas::{Node, Shape};
use serde_json::{Map, Value};

use super::{Diff, Sides};
use crate::path::Trail;
use crate::stored::{self, child};
use crate::strategic::RETAIN_KEYS;
use crate::{MergeError, PatchFormat, exclusive};

pub(super) type Fields = Map<String, Value>;

impl Diff {
    pub(super) fn map(
        &mut self,
        node: Node<'_>,
        sides: Sides<'_, Fields>,
        trail: &Trail<'_>,
    ) -> Result<Fields, MergeError> {
        let Sides { previous, desired, live } = sides;
        let mut patch = Map::new();
        for (key, wanted) in desired {
            let before = previous.and_then(|previous| previous.get(key));
            let stored = live.get(key).filter(|stored| !stored.is_null());
            let here = Trail::Key(trail, key);
            let field = child(node, key);
            match stored {
                Some(stored) if stored == wanted => {}
                Some(stored) => {
                    self.met_undeclared_field |= node.field(key).is_none() && (wanted.is_array() || wanted.is_object());
                    self.field(
                        field,
                        key,
                        Sides { previous: before, desired: wanted, live: stored },
                        &here,
                        &mut patch,
                    )?;
                }
                None if wanted.is_null() || self.is_omitted(node, field, wanted, trail) => {}
                None => {
                    self.check_drift(field, before, None, &here);
                    patch.insert(key.clone(), self.fresh(wanted));
                }
            }
        }
        for (key, before) in previous.into_iter().flatten().filter(|(key, _)| !desired.contains_key(*key)) {
            if let Some(stored) = live.get(key) {
                self.check_drift(child(node, key), Some(before), Some(stored), &Trail::Key(trail, key));
                patch.insert(key.clone(), Value::Null);
            }
        }
        for key in exclusive::displaced(node, desired, live) {
            if patch.insert(key.into(), Value::Null).is_none() {
                self.check_drift(child(node, key), None, live.get(key), &Trail::Key(trail, key));
            }
        }
        Ok(patch)
    }

    /// Like [`Self::map`], for a struct that keeps only the desired keys if `retains_keys`.
    pub(super) fn retaining_map(
        &mut self,
        node: Node<'_>,
        retains_keys: bool,
        sides: Sides<'_, Fields>,
        trail: &Trail<'_>,
    ) -> Result<Fields, MergeError> {
        let Sides { previous, desired, live } = sides;
        let mut patch = self.map(node, sides, trail)?;
        let extras_are_defaults = self.assume_defaults && patch.is_empty() && previous == Some(desired);
        if retains_keys && !extras_are_defaults && live.keys().any(|key| !desired.contains_key(key)) {
            let retained: Vec<Value> =
                desired.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key.as_str().into()).collect();
            if !retained.is_empty() {
                patch.insert(RETAIN_KEYS.into(), retained.into());
            }
        }
        Ok(patch)
    }

    /// Adds to `patch` what one field needs, which is live with another value than the desired one.
    fn field(
        &mut self,
        node: Node<'_>,
        key: &str,
        sides: Sides<'_, Value>,
        trail: &Trail<'_>,
        patch: &mut Fields,
    ) -> Result<(), MergeError> {
        let strategic = self.format == PatchFormat::Strategic;
        // A custom resource is stored as it is written.
        let typed = if strategic { node } else { Node::unknown() };
        match (sides.desired, sides.live) {
            (Value::Object(desired), Value::Object(live)) if !(strategic && node.replaces_on_patch()) => {
                let sides = Sides { previous: sides.previous.and_then(Value::as_object), desired, live };
                let changes = self.retaining_map(node, strategic && node.retains_keys(), sides, trail)?;
                if !changes.is_empty() {
                    patch.insert(key.into(), changes.into());
                }
            }
            (Value::Array(desired), Value::Array(live)) if strategic && node.merges_on_patch() => {
                let previous = sides.previous.and_then(Value::as_array).map(Vec::as_slice);
                self.merged_list(node, key, Sides { previous, desired, live }, trail, patch)?;
            }
            // In a custom resource, kubectl acts on a null only when it is new.
            (Value::Null, _) if !strategic && sides.previous.is_some_and(Value::is_null) => {}
            (wanted, stored) if self.is_settled(node, &sides) || stored::same(typed, wanted, stored) => {}
            (wanted, stored) => {
                self.check_drift(node, sides.previous, Some(stored), trail);
                patch.insert(key.into(), wanted.clone());
            }
        }
        Ok(())
    }

    fn is_settled(&self, node: Node<'_>, sides: &Sides<'_, Value>) -> bool {
        self.assume_defaults
            && sides.previous == Some(sides.desired)
            && (sides.desired.is_null() || stored::same_but_for_defaults(node, sides.desired, sides.live))
    }

    /// Whether writing `value` leaves the field absent. A custom resource is typed in its metadata only.
    fn is_omitted(&self, parent: Node<'_>, field: Node<'_>, value: &Value, trail: &Trail<'_>) -> bool {
        let is_typed = self.format == PatchFormat::Strategic || matches!(trail, Trail::Key(Trail::Root, "metadata"));
        if !is_typed || parent.shape() != Shape::Struct {
            return false;
        }
        let only_nulls = value.as_object().is_some_and(|entries| entries.values().all(Value::is_null));
        stored::is_omitted(field, value) || (only_nulls && field.shape() == Shape::Map)
    }

    /// A value for a place where the live object has none.
    pub(super) fn fresh(&self, wanted: &Value) -> Value {
        let mut value = wanted.clone();
        if self.format == PatchFormat::Strategic {
            stored::remove_nulls(&mut value);
        }
        value
    }

    /// Notes a place that is about to change although it no longer holds what the previous apply left there.
    pub(super) fn check_drift(
        &mut self,
        node: Node<'_>,
        previous: Option<&Value>,
        live: Option<&Value>,
        trail: &Trail<'_>,
    ) {
        let Some(drifted) = &mut self.drifted else { return };
        let is_as_left = |previous: Option<&Value>| match (previous, live) {
            (None, None) => true,
            (None, Some(_)) => false,
            (Some(previous), None) => previous.is_null() || stored::is_omitted(node, previous),
            (Some(previous), Some(live)) => stored::same_but_for_defaults(node, previous, live),
        };
        // A null asks for removal, so the previous apply may have stored the value without its nulls.
        let without_nulls = |value: &Value| {
            let mut value = value.clone();
            stored::remove_nulls(&mut value);
            value
        };
        if !is_as_left(previous) && !is_as_left(previous.map(without_nulls).as_ref()) {
            drifted.push(trail.to_path());
        }
    }
}
