//! Proving that a merged object, once decoded, defaulted and stored, is the live one again.
//!
//! Owning an atomic value proves nothing about the further fields that it has in the live object: they may be defaults,
//! or may come from an earlier manifest. So each must be a known default.

use rk_schemas::{Node, Schema, Shape};
use serde_json::{Map, Value};

use super::changes::equal;
use super::defaults::default_of;
use super::parts;
use crate::stored::{self, child};

/// A position in a schema, and how the server keeps what is there.
#[derive(Clone, Copy)]
pub(super) struct Storage<'s> {
    node: Node<'s>,
    /// In a Go type, which respells values and omits empty ones. A custom resource has one only for metadata.
    typed: bool,
}

impl<'s> Storage<'s> {
    pub(super) fn of(schema: &'s Schema) -> Self {
        Self { node: schema.root(), typed: schema.takes_strategic_patch() }
    }

    fn field(self, name: &str) -> Self {
        let node = child(self.node, name);
        Self { node, typed: self.typed || is_metadata(node) }
    }

    fn item(self) -> Self {
        Self { node: self.node.item(), ..self }
    }

    fn stand_in_for_null(self) -> Option<&'s Value> {
        if self.typed || self.node.is_nullable() { None } else { self.node.default_value() }
    }

    /// Unlike in a patch, a null in a built-in map of an applied object removes nothing, and is stored as a zero.
    pub(super) fn zero_null_entries(self, object: &mut Value) {
        if self.typed {
            stored::zero_null_entries(self.node, object);
        } else if let Some(metadata) = object.get_mut("metadata") {
            stored::zero_null_entries(child(self.node, "metadata"), metadata);
        }
    }

    /// Rewrites a value as it is stored, apart from the defaults of absent fields.
    pub(super) fn respell(self, value: &mut Value) {
        match value {
            Value::Null if is_metadata(self.node) => *value = Map::new().into(),
            _ if self.typed => stored::respell(self.node, value),
            Value::Null => *value = self.stand_in_for_null().cloned().unwrap_or_default(),
            _ if self.node.shape() == Shape::Unknown => {}
            Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| self.field(name).respell(value)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.item().respell(item)),
            _ => {}
        }
    }

    /// Whether storing `written` certainly gives `live`.
    pub(super) fn settles(self, written: &Value, live: &Value) -> bool {
        match (written, live) {
            _ if written == live => true,
            (Value::Null, _) if !self.typed => self.stand_in_for_null().is_some_and(|default| equal(default, live)),
            _ if self.node.shape() == Shape::Unknown => equal(written, live),
            (Value::Object(written), Value::Object(live)) => {
                let mut names = written.keys().chain(live.keys().filter(|name| !written.contains_key(*name)));
                names.all(|name| self.field_settles(name, written, live.get(name)))
            }
            (Value::Array(written), Value::Array(live)) => {
                written.len() == live.len() && written.iter().zip(live).all(|(a, b)| self.item().settles(a, b))
            }
            _ if self.typed => stored::same(self.node, written, live),
            _ => equal(written, live),
        }
    }

    fn field_settles(self, name: &str, written: &Map<String, Value>, live: Option<&Value>) -> bool {
        if written.get(name) == live {
            return true;
        }
        let field = self.field(name);
        let omits = self.typed && self.node.shape() == Shape::Struct;
        match (written.get(name).filter(|value| !(omits && stored::is_omitted(field.node, value))), live) {
            (Some(written), Some(live)) => field.settles(written, live),
            (Some(_), None) => false,
            (None, None) => true,
            (None, Some(live)) => {
                (omits && live.is_null())
                    || default_of(self.node, name, written).is_some_and(|default| field.settles(&default, live))
            }
        }
    }

    /// Puts the live value in place of each part of `written` that settles to it, so that no default seems to go.
    pub(super) fn restore(self, written: &mut Value, live: &Value) {
        if self.settles(written, live) {
            return written.clone_from(live);
        }
        match (written, live) {
            (Value::Object(written), Value::Object(live)) => {
                for (name, live) in live {
                    if self.field_settles(name, written, Some(live)) {
                        written.insert(name.clone(), live.clone());
                    } else if let Some(written) = written.get_mut(name) {
                        self.field(name).restore(written, live);
                    }
                }
            }
            (Value::Array(written), Value::Array(live)) if parts::has_owned_items(self.node) => {
                let positions = parts::positions(self.node, live);
                for item in written {
                    if let Some([position]) = positions.get(&parts::item_step(self.node, item)).map(Vec::as_slice) {
                        self.item().restore(item, &live[*position]);
                    }
                }
            }
            (Value::Array(written), Value::Array(live)) => {
                written.iter_mut().zip(live).for_each(|(written, live)| self.item().restore(written, live));
            }
            _ => {}
        }
    }
}

fn is_metadata(node: Node<'_>) -> bool {
    node.type_name() == Some("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta")
}
