//! Random changes of an object, anywhere in it.

use rk_schemas::{Node, Shape};
use serde_json::{Map, Value, json};

use crate::lists::{key_fields, merges};
use crate::values::is_open;
use crate::{Generator, Style, Subject};

/// A struct, map or list of an object.
#[derive(Clone)]
struct Place<'s> {
    pointer: String,
    parent: Node<'s>,
    name: String,
    node: Node<'s>,
    /// The fields that identify it, if it is an item of a list.
    keys: Vec<&'s str>,
}

impl Generator {
    /// A copy of `object` with `count` random edits. Each sets, changes or removes a field, or adds, removes or moves
    /// an item. The object's type and name stay, and so do the keys of its items.
    pub fn edited(&mut self, subject: &Subject, object: &Value, style: Style, count: usize) -> Value {
        let mut object = object.clone();
        for _ in 0..count {
            (self.style, self.room) = (style, 5);
            let place = self.place(subject, &object);
            match object.pointer_mut(&place.pointer).unwrap() {
                Value::Object(fields) => self.edit_fields(&place, fields),
                Value::Array(items) => self.edit_items(&place, items),
                _ => unreachable!("a place is never a scalar"),
            }
        }
        object
    }

    /// A copy of `object` in which one field or item, or a directive of a patch, has a value of any type.
    pub fn corrupted(&mut self, subject: &Subject, object: &Value) -> Value {
        let junk = json!([null, 0, 1.5, "", "delete", "replace", true, [], {}, [null], [[]], [{}], {"name": {}}]);
        let junk = self.rng.choice(junk.as_array().unwrap()).unwrap().clone();
        let mut object = object.clone();
        let pointer = self.place(subject, &object).pointer;
        match object.pointer_mut(&pointer).unwrap() {
            Value::Object(fields) => {
                let name = self.rng.choice(fields.keys()).cloned().unwrap_or_default();
                let odd = ["$patch".into(), "$retainKeys".into(), format!("$setElementOrder/{name}")];
                fields.insert(if self.one_in(3) { self.rng.choice(odd).unwrap() } else { name }, junk);
            }
            Value::Array(items) => items.insert(self.rng.usize(..=items.len()), junk),
            _ => unreachable!("a place is never a scalar"),
        }
        object
    }

    fn place<'s>(&mut self, subject: &'s Subject, object: &Value) -> Place<'s> {
        let node = subject.schema.root();
        let mut places = Vec::new();
        let root = Place { pointer: String::new(), parent: node, name: String::new(), node, keys: Vec::new() };
        collect(root, object, &mut places);
        self.rng.choice(places).unwrap()
    }

    fn edit_fields(&mut self, place: &Place<'_>, fields: &mut Map<String, Value>) {
        let Place { node, keys, .. } = place;
        let open = fields.keys().filter(|name| is_open(*node, name) && !keys.contains(&name.as_str()));
        let chosen = self.rng.choice(Vec::from_iter(open.cloned()));
        let chosen = chosen.and_then(|name| Some((node.field(&name)?, name)));
        match (chosen, self.rng.u8(..4)) {
            (Some((field, name)), 0) if !field.is_required() => drop(fields.remove(&name)),
            (Some((_, name)), 1) if !fields[&name].is_object() => {
                let value = self.field_value(*node, &name);
                fields.retain(|other, _| !crate::rules_out(*node, &name, &value, other));
                fields.insert(name, value);
            }
            _ => self.set_field(*node, keys, fields),
        }
    }

    fn edit_items(&mut self, place: &Place<'_>, items: &mut Vec<Value>) {
        match self.rng.u8(..5) {
            0 | 1 if !items.is_empty() => drop(items.remove(self.rng.usize(..items.len()))),
            2 if items.len() > 1 => self.rng.shuffle(items),
            _ => self.add_item(place.parent, &place.name, place.node, items),
        }
    }
}

/// Lists that merge are collected twice, so that they are chosen more often.
fn collect<'s>(place: Place<'s>, value: &Value, places: &mut Vec<Place<'s>>) {
    let Place { pointer, node, .. } = &place;
    match (node.shape(), value) {
        (Shape::Struct | Shape::Map | Shape::Unknown, Value::Object(fields)) => {
            for (name, value) in fields.iter().filter(|(name, _)| *name != "managedFields") {
                let pointer = format!("{pointer}/{}", name.replace('/', "~1"));
                if let Some(field) = node.field(name) {
                    let inner = Place { pointer, parent: *node, name: name.clone(), node: field, keys: Vec::new() };
                    collect(inner, value, places);
                }
            }
        }
        (Shape::List, Value::Array(items)) => {
            for (index, item) in items.iter().enumerate() {
                let pointer = format!("{pointer}/{index}");
                collect(Place { pointer, node: node.item(), keys: key_fields(*node), ..place.clone() }, item, places);
            }
            if merges(*node) {
                places.push(place.clone());
            }
        }
        _ => return,
    }
    places.push(place);
}
