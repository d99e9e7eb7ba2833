//! What the server stores for a generated object, apart from defaults.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_generator::{QUANTITIES, Subject};
use rk_schemas::{Node, Shape};
use serde_json::{Value, json};

/// A place in a schema.
#[derive(Clone, Copy)]
pub(crate) struct Place<'s> {
    pub(crate) node: Node<'s>,
    /// Whether the server decodes it into a Go type. In a custom resource only `metadata` has one.
    is_typed: bool,
}

impl<'s> Place<'s> {
    pub(crate) fn root(subject: &'s Subject) -> Self {
        Self { node: subject.schema.root(), is_typed: subject.schema.takes_strategic_patch() }
    }

    pub(crate) fn field(self, name: &str) -> Self {
        let node = self.node.field(name).unwrap();
        let is_metadata = node.type_name().is_some_and(|name| name.ends_with(".ObjectMeta"));
        Self { node, is_typed: node.shape() != Shape::Unknown && (self.is_typed || is_metadata) }
    }

    pub(crate) fn item(self) -> Self {
        Self { node: self.node.item(), ..self }
    }

    /// The value after Go has decoded it, which makes a zero of each null in a map of scalars.
    pub(crate) fn decoded(self, value: &Value) -> Value {
        match value {
            Value::Object(fields) => {
                let decode = |(name, value): (&String, &Value)| {
                    let field = self.field(name);
                    let is_null_entry = value.is_null() && self.is_typed && self.node.shape() == Shape::Map;
                    let value = match field.node.shape() {
                        Shape::String | Shape::Bytes if is_null_entry => "".into(),
                        Shape::Quantity if is_null_entry => "0".into(),
                        _ => field.decoded(value),
                    };
                    (name.clone(), value)
                };
                fields.iter().map(decode).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.item().decoded(item)).collect(),
            _ => value.clone(),
        }
    }

    pub(crate) fn stored(self, value: &Value) -> Value {
        match value {
            Value::Object(fields) => {
                fields.iter().filter_map(|(name, value)| Some((name, self.stored_field(name, value)?))).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.item().stored(item)).collect(),
            _ if self.is_typed && self.node.shape() == Shape::Quantity => {
                let spelling = QUANTITIES.iter().find(|(written, _)| value.to_string().as_str() == *written);
                spelling.map_or(value.clone(), |(_, stored)| (*stored).into())
            }
            _ => value.clone(),
        }
    }

    /// `None` if the server leaves the field out.
    pub(crate) fn stored_field(self, name: &str, value: &Value) -> Option<Value> {
        let field = self.field(name);
        let stored = field.stored(value);
        let is_empty = match field.node.shape() {
            Shape::List => stored == json!([]),
            Shape::Map => stored == json!({}),
            _ => field.node.omits_zero() && (stored == "" || stored == 0 || stored == false),
        };
        let is_omitted = field.is_typed && (stored.is_null() || (is_empty && self.node.shape() == Shape::Struct));
        (!is_omitted).then_some(stored)
    }
}

pub(crate) fn stored(subject: &Subject, object: &Value) -> Value {
    Place::root(subject).stored(&without_string_data(object))
}

/// A Secret with the texts of its `stringData` in `data`.
pub(crate) fn without_string_data(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(texts)) = object.get("stringData").cloned() {
        object.as_object_mut().unwrap().remove("stringData");
        if object["data"].is_null() {
            object["data"] = json!({});
        }
        for (key, text) in texts.iter().filter_map(|(key, text)| Some((key, text.as_str()?))) {
            object["data"][key] = STANDARD.encode(text).into();
        }
    }
    object
}
