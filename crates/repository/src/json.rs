//! JSON as Helm's structs read and write it.

use serde_json::Value as Json;

/// A number or a boolean will do for a string. Anything else is empty.
pub(crate) fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        // Helm rounds a float to 32 bits on the way.
        Json::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        Json::Number(_) | Json::Bool(_) => value.to_string(),
        Json::Null | Json::Array(_) | Json::Object(_) => String::new(),
    }
}

pub(crate) fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The present time, as an index or a lock file has it.
pub(crate) fn now() -> Json {
    jiff::Timestamp::now().to_string().into()
}
