//! New values for a place in a schema.

use std::cell::RefCell;
use std::collections::HashMap;

use fastrand::Rng;
use rk_schemas::{Node, Shape};
use serde_json::{Map, Value, json};

use crate::lists::{identity, key_fields, merges};
use crate::unions::{rules_out, short_name};
use crate::{Subject, scalars};

/// The fields of `metadata` that users write, apart from the name.
const METADATA: [&str; 4] = ["annotations", "finalizers", "labels", "ownerReferences"];
/// Two fields that the server copies into each other, which have a test of their own.
const LEFT_OUT: [(&str, &str); 2] = [("PodSpec", "serviceAccount"), ("PodSpec", "serviceAccountName")];

/// What a generated object may have.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Nulls in place of optional fields and of the values of maps.
    pub nulls: bool,
    /// Several items with the same keys in one list, such as two variables of one name.
    pub duplicates: bool,
}

impl Style {
    /// Neither nulls nor duplicates. A list may still have one port number with two protocols.
    pub const PLAIN: Self = Self { nulls: false, duplicates: false };
}

/// A source of random objects and edits.
pub struct Generator {
    /// Free for a test's own choices too.
    pub rng: Rng,
    pub(crate) style: Style,
    /// How many more optional parts the present value may get.
    pub(crate) room: usize,
}

impl Generator {
    /// A generator whose output depends on nothing but the seed and the calls.
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), style: Style::PLAIN, room: 0 }
    }

    /// True once in so many times.
    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    /// An object named `shop`.
    pub fn object(&mut self, subject: &Subject, style: Style) -> Value {
        self.style = style;
        let root = subject.schema.root();
        let mut object = json!({"apiVersion": subject.api_version, "kind": subject.kind, "metadata": {}});
        for (name, _) in root.fields().filter(|(name, _)| !["apiVersion", "kind"].contains(name)) {
            self.room = if name == "metadata" { 5 } else { 24 };
            if name == "spec" || self.one_in(if name == "status" { 6 } else { 2 }) {
                object[name] = self.value(root, name, root.declared_field(name).unwrap());
            }
        }
        object["metadata"]["name"] = "shop".into();
        object
    }

    /// A value for the field `name` of `parent`, or for an item of that field.
    pub(crate) fn value(&mut self, parent: Node<'_>, name: &str, node: Node<'_>) -> Value {
        match node.shape() {
            Shape::Struct | Shape::Map | Shape::Unknown => self.fields(node, &[]).into(),
            Shape::List => {
                let mut items = Vec::new();
                for _ in 0..self.how_many(if merges(node) { 4 } else { 2 }) {
                    self.add_item(parent, name, node, &mut items);
                }
                items.into()
            }
            _ => scalars::scalar(&mut self.rng, parent, name, node),
        }
    }

    /// Adds an item to the list in the field `name` of `parent`, unless that would be an unwanted duplicate.
    pub(crate) fn add_item(&mut self, parent: Node<'_>, name: &str, list: Node<'_>, items: &mut Vec<Value>) {
        let keys = key_fields(list);
        let item = if keys.is_empty() {
            self.value(parent, name, list.item())
        } else {
            self.fields(list.item(), &keys).into()
        };
        let is_duplicate = merges(list) && items.iter().any(|other| identity(list, other) == identity(list, &item));
        if !is_duplicate || (self.style.duplicates && !keys.is_empty() && self.one_in(2)) {
            items.insert(self.rng.usize(..=items.len()), item);
        }
    }

    fn fields(&mut self, node: Node<'_>, keys: &[&str]) -> Map<String, Value> {
        let mut fields = Map::new();
        let choice = self.rng.choice(node.alternatives());
        for (name, field) in node.fields() {
            let has_default = field.default_value().is_some_and(|default| default == "TCP");
            let is_needed_key = keys.contains(&name) && (!has_default || self.rng.bool());
            if field.is_required() || is_needed_key || choice.is_some_and(|choice| choice == name) {
                fields.insert(name.into(), self.value(node, name, field));
            }
        }
        for _ in 0..self.how_many(3) {
            self.set_field(node, keys, &mut fields);
        }
        fields
    }

    /// Gives a random field, other than a list's key, a new value, and removes the fields that this rules out.
    pub(crate) fn set_field(&mut self, node: Node<'_>, keys: &[&str], fields: &mut Map<String, Value>) {
        let name = if node.shape() == Shape::Struct {
            let candidates = node.fields().filter(|(name, _)| is_open(node, name) && !keys.contains(name));
            let lots = candidates.flat_map(|(name, field)| std::iter::repeat_n(name, weight(field)));
            let Some(name) = self.rng.choice(Vec::from_iter(lots)) else { return };
            name
        } else {
            scalars::map_key(&mut self.rng, node.field("").unwrap().shape())
        };
        let value = self.field_value(node, name);
        fields.retain(|other, kept| !rules_out(node, name, &value, other) && !rules_out(node, other, kept, name));
        fields.insert(name.into(), value);
    }

    pub(crate) fn field_value(&mut self, parent: Node<'_>, name: &str) -> Value {
        let node = parent.field(name).unwrap();
        if self.style.nulls && !node.is_required() && self.one_in(8) {
            return Value::Null;
        }
        match (node.shape(), scalars::zero(node.shape())) {
            (_, Some(zero)) if !node.is_required() && self.one_in(8) => zero,
            (Shape::Unknown, _) if parent.shape() == Shape::Unknown && !self.one_in(3) => {
                self.rng.choice([json!("a"), json!("b"), json!(1), json!(["a"]), json!(["b", "a"])]).unwrap()
            }
            _ => self.value(parent, name, node),
        }
    }

    /// A number of optional parts, up to `most`, and seldom none while there is room.
    fn how_many(&mut self, most: usize) -> usize {
        let count = if self.one_in(12) { 0 } else { self.rng.usize(1..=most).min(self.room) };
        self.room -= count;
        count
    }
}

/// Whether edits may set and remove this field.
pub(crate) fn is_open(parent: Node<'_>, name: &str) -> bool {
    let is_whole_object = parent.declared_field("metadata").is_some();
    match short_name(parent) {
        "ObjectMeta" => METADATA.contains(&name),
        _ if is_whole_object => !["apiVersion", "kind", "metadata"].contains(&name),
        type_name => !LEFT_OUT.contains(&(type_name, name)),
    }
}

/// How often a field is chosen. Without this, most objects of a large kind would have only scalars.
fn weight(field: Node<'_>) -> usize {
    match field.shape() {
        _ if leads_to_merging(field) => 10,
        Shape::Map | Shape::List | Shape::Struct => 2,
        _ => 1,
    }
}

fn leads_to_merging(node: Node<'_>) -> bool {
    thread_local!(static KNOWN: RefCell<HashMap<String, bool>> = RefCell::default());
    let search = || node.fields().any(|(name, field)| name != "metadata" && leads_to_merging(field));
    match (node.shape(), node.type_name()) {
        _ if node.retains_keys() || node.replaces_on_patch() || node.merges_on_patch() => true,
        (Shape::List, _) => merges(node),
        (Shape::Struct, Some(name)) => KNOWN.with_borrow(|known| known.get(name).copied()).unwrap_or_else(|| {
            // A type may contain itself.
            KNOWN.with_borrow_mut(|known| known.insert(name.into(), false));
            let leads = ["Probe", "ResourceRequirements"].contains(&short_name(node)) || search();
            KNOWN.with_borrow_mut(|known| known.insert(name.into(), leads));
            leads
        }),
        _ => search(),
    }
}
