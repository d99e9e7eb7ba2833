//! Small reads and edits of objects, safe on any shape of input.

use serde_json::{Map, Value};

pub(crate) const MANAGED_FIELDS: &[&str] = &["metadata", "managedFields"];

/// The text at `path`, or the empty string.
pub(crate) fn text<'v>(object: &'v Value, path: &[&str]) -> &'v str {
    at(object, path).as_str().unwrap_or_default()
}

/// The items at `path`, or none.
pub(crate) fn items<'v>(object: &'v Value, path: &[&str]) -> &'v [Value] {
    at(object, path).as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The entries of the map at `path`, or none.
pub(crate) fn entries<'v>(object: &'v Value, path: &[&str]) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    at(object, path).as_object().into_iter().flatten()
}

/// The value at `path`, or null.
pub(crate) fn at<'v>(object: &'v Value, path: &[&str]) -> &'v Value {
    path.iter().fold(object, |value, key| &value[key])
}

/// The map at `path`, put there in place of anything else that is in the way.
pub(crate) fn map_at<'v>(object: &'v mut Value, path: &[&str]) -> &'v mut Map<String, Value> {
    match object {
        Value::Object(fields) => match path.split_first() {
            Some((key, rest)) => map_at(fields.entry(*key).or_insert(Value::Null), rest),
            None => fields,
        },
        other => {
            *other = Map::new().into();
            map_at(other, path)
        }
    }
}

pub(crate) fn remove(object: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    parents.iter().try_fold(object, |value, key| value.get_mut(key))?.as_object_mut()?.remove(*last)
}

pub(crate) fn set_managed_fields(object: &mut Value, entries: Value) {
    map_at(object, &["metadata"]).insert("managedFields".into(), entries);
}

pub(crate) fn set_resource_version(object: &mut Value, version: &str) {
    map_at(object, &["metadata"]).insert("resourceVersion".into(), version.into());
}

/// The object without the bookkeeping that changes with every write.
pub(crate) fn content(mut object: Value) -> Value {
    for field in ["resourceVersion", "generation", "managedFields"] {
        remove(&mut object, &["metadata", field]);
    }
    object
}

/// A value's type, as schemas name it.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

pub(crate) fn without_status(mut object: Value) -> Value {
    remove(&mut object, &["status"]);
    object
}
