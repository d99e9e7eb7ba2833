//! Reading and trimming plain JSON objects.

use rk_core::Path;
use serde_json::Value;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The value of a quantity such as `500m` or `8Gi`.
pub(crate) fn amount(quantity: &Value) -> Option<f64> {
    quantity.as_str().map_or_else(|| quantity.as_f64(), rk_merge::amount_of)
}

pub(crate) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn path(keys: &[&str]) -> Path {
    keys.iter().fold(Path::default(), |path, key| path.key(*key))
}

/// Leaves out those of `keys` that are null or empty.
pub(crate) fn drop_empty(object: &mut Value, keys: &[&str]) {
    let is_empty = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null() || other == "",
    };
    if let Value::Object(fields) = object {
        fields.retain(|key, value| !keys.contains(&key.as_str()) || !is_empty(value));
    }
}
