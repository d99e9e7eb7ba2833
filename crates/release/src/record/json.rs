//! JSON whose fields keep their order, and whose large parts are never parsed.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// A JSON object of fields that are JSON already, in their order.
pub(super) fn object<'k>(fields: impl IntoIterator<Item = (&'k str, String)>) -> String {
    let mut text = String::from("{");
    for (key, value) in fields {
        text.extend([if text.len() > 1 { "," } else { "" }, &to_text(&key), ":", &value]);
    }
    text + "}"
}

pub(crate) fn raw(json: String) -> Box<RawValue> {
    RawValue::from_string(json).unwrap_or_else(|_| RawValue::NULL.to_owned())
}

/// What is wrong, without serde's own message about data, which would quote it.
pub(super) fn fault(cause: &serde_json::Error) -> String {
    if cause.is_data() { "a field has the wrong type".into() } else { format!("it is not JSON ({cause})") }
}

pub(super) fn take<T: Default + DeserializeOwned>(fields: &mut Fields<'_>, key: &str) -> serde_json::Result<T> {
    Ok(serde_json::from_str::<Option<T>>(fields.remove(key).unwrap_or(RawValue::NULL).get())?.unwrap_or_default())
}

pub(super) fn to_text(value: &impl serde::Serialize) -> String {
    // Only a map whose keys are not text fails.
    serde_json::to_string(value).unwrap_or_default()
}
