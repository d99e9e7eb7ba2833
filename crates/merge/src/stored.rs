//! What becomes of a value when the server decodes and stores it, as far as that is certain without asking.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_schemas::{Node, Schema, Shape};
use serde_json::{Map, Value};

use crate::quantity;

/// `object` as the server would store it, apart from defaults and admission: quantities respelled, nulls and
/// empty values that it omits left out, and a Secret's `stringData` moved to `data`.
///
/// ```
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("v1", "ResourceQuota").expect("a built-in kind").schema();
/// let stored = rk_merge::as_stored(&schema, &json!({"spec": {"hard": {"cpu": 0.5}, "scopes": []}}));
/// assert_eq!(stored, json!({"spec": {"hard": {"cpu": "500m"}}}));
/// ```
pub fn as_stored(schema: &Schema, object: &Value) -> Value {
    let mut stored = with_string_data_folded(schema, object).into_owned();
    if schema.takes_strategic_patch() {
        respell(schema.root(), &mut stored);
    } else if let Some(metadata) = stored.get_mut("metadata") {
        // A custom resource is stored as written, but for its metadata.
        respell(child(schema.root(), "metadata"), metadata);
    }
    stored
}

/// Removes every key whose value is null, at any depth. A null asks for removal, so a new value has none.
///
/// ```
/// let mut object = serde_json::json!({"data": {"kept": "1", "gone": null}});
/// rk_merge::remove_nulls(&mut object);
/// assert_eq!(object, serde_json::json!({"data": {"kept": "1"}}));
/// ```
pub fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

/// Gives each null entry of a built-in map the zero of its type, as Go's decoder does: a null label is an empty one.
pub(crate) fn zero_null_entries(node: Node<'_>, value: &mut Value) {
    match value {
        _ if node.shape() == Shape::Unknown => {}
        Value::Object(fields) => {
            for (key, value) in fields.iter_mut().filter(|(_, it)| it.is_null() || it.is_object() || it.is_array()) {
                let field = child(node, key);
                match (node.shape(), field.shape(), &value) {
                    (Shape::Map, Shape::String | Shape::Bytes, Value::Null) => *value = "".into(),
                    (Shape::Map, Shape::Quantity, Value::Null) => *value = "0".into(),
                    _ => zero_null_entries(field, value),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| zero_null_entries(node.item(), item)),
        _ => {}
    }
}

/// The node of a field, or the unknown node if the schema does not declare it.
pub(crate) fn child<'s>(node: Node<'s>, key: &str) -> Node<'s> {
    node.field(key).unwrap_or_else(|| Node::unknown())
}

/// Whether the server leaves this value out of a built-in type.
pub(crate) fn is_omitted(node: Node<'_>, value: &Value) -> bool {
    match value {
        Value::Null => node.shape() != Shape::Unknown,
        Value::Array(items) => items.is_empty() && node.shape() == Shape::List,
        Value::Object(entries) => entries.is_empty() && node.shape() == Shape::Map,
        Value::Bool(set) => !set && node.shape() == Shape::Boolean && node.omits_zero(),
        Value::Number(number) => number.as_i64() == Some(0) && node.shape() == Shape::Integer && node.omits_zero(),
        Value::String(text) => {
            text.is_empty() && matches!(node.shape(), Shape::String | Shape::Bytes) && node.omits_zero()
        }
    }
}

/// Whether writing `wanted` over `live`, whole, certainly stores `live` again.
pub(crate) fn same(node: Node<'_>, wanted: &Value, live: &Value) -> bool {
    compare(node, wanted, live, Extras::Differ)
}

/// Like [`same`], but structs in `live` may have further fields, as the server's defaults would give them.
pub(crate) fn same_but_for_defaults(node: Node<'_>, wanted: &Value, live: &Value) -> bool {
    compare(node, wanted, live, Extras::AreDefaults)
}

#[derive(Clone, Copy, PartialEq)]
enum Extras {
    Differ,
    AreDefaults,
}

fn compare(node: Node<'_>, wanted: &Value, live: &Value, extras: Extras) -> bool {
    match (wanted, live) {
        (Value::Object(wanted), Value::Object(live)) => {
            let is_struct = node.shape() == Shape::Struct;
            let may_default = extras == Extras::AreDefaults && node.shape() != Shape::Map;
            let omitted = |key: &str, value| is_struct && is_omitted(child(node, key), value);
            wanted.iter().all(|(key, value)| match live.get(key) {
                _ if may_default && value.is_null() => true,
                Some(stored) => compare(child(node, key), value, stored, extras),
                None => omitted(key, value),
            }) && (may_default || live.iter().all(|(key, value)| wanted.contains_key(key) || omitted(key, value)))
        }
        (Value::Array(wanted), Value::Array(live)) => {
            wanted.len() == live.len() && wanted.iter().zip(live).all(|(a, b)| compare(node.item(), a, b, extras))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (_, Value::Null) => wanted.is_null() || is_omitted(node, wanted),
        _ => wanted == live || spelling(node, wanted).is_some_and(|text| live.as_str() == Some(&text)),
    }
}

/// The server's spelling of a scalar, where it has one of its own.
fn spelling(node: Node<'_>, value: &Value) -> Option<String> {
    match (node.shape(), value) {
        (Shape::Quantity, Value::String(text)) => quantity::canonical(text),
        (Shape::Quantity, Value::Number(number)) => quantity::canonical(&number.to_string()),
        (Shape::Bytes, Value::String(text)) => Some(text.replace(['\r', '\n'], "")),
        _ => None,
    }
}

/// Rewrites a value of a built-in type as the server stores it.
pub(crate) fn respell(node: Node<'_>, value: &mut Value) {
    match value {
        _ if node.shape() == Shape::Unknown => {}
        Value::Object(fields) => fields.retain(|key, value| {
            let field = child(node, key);
            respell(field, value);
            if node.shape() == Shape::Struct { !is_omitted(field, value) } else { !value.is_null() }
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| respell(node.item(), item)),
        _ => {
            if let Some(text) = spelling(node, value) {
                *value = text.into();
            }
        }
    }
}

pub(crate) fn is_secret(schema: &Schema) -> bool {
    schema.root().type_name() == Some("io.k8s.api.core.v1.Secret")
}

/// A Secret with its write-only `stringData` moved to `data`. What the server will reject stays for it to see.
pub(crate) fn with_string_data_folded<'v>(schema: &Schema, object: &'v Value) -> Cow<'v, Value> {
    let (Some(fields), Some(Value::Object(texts))) = (object.as_object(), object.get("stringData")) else {
        return Cow::Borrowed(object);
    };
    let mut data = match fields.get("data") {
        _ if !is_secret(schema) || !texts.values().all(|text| text.is_string() || text.is_null()) => {
            return Cow::Borrowed(object);
        }
        Some(Value::Object(data)) => data.clone(),
        None | Some(Value::Null) => Map::new(),
        Some(_) => return Cow::Borrowed(object),
    };
    data.extend(texts.iter().filter_map(|(key, text)| Some((key.clone(), STANDARD.encode(text.as_str()?).into()))));
    let mut folded = fields.clone();
    folded.remove("stringData");
    folded.insert("data".into(), data.into());
    Cow::Owned(folded.into())
}
