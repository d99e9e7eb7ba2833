//! JSON as Helm's structs read and write it.

use serde_json::Value as Json;

/// The fields of Helm's structs in the order in which it writes them, which digests depend on.
pub(crate) const DEPENDENCY: &[&str] =
    &["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];
const MAINTAINER: &[&str] = &["name", "email", "url"];
pub(crate) const METADATA: &[&str] = &[
    "name",
    "home",
    "sources",
    "version",
    "description",
    "keywords",
    "maintainers",
    "icon",
    "apiVersion",
    "condition",
    "tags",
    "appVersion",
    "deprecated",
    "annotations",
    "kubeVersion",
    "dependencies",
    "type",
];

/// A struct, or a list of them, in Go's bytes. A field that the value lacks is left out.
pub(crate) fn as_struct(value: &Json, fields: &[&str]) -> String {
    let member = |name: &&str| {
        let member = value.get(name)?;
        let text = match *name {
            "maintainers" => as_struct(member, MAINTAINER),
            "dependencies" => as_struct(member, DEPENDENCY),
            _ => rk_yaml::to_json(member),
        };
        Some(format!("\"{name}\":{text}"))
    };
    match value {
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|it| as_struct(it, fields))).join(",")),
        Json::Object(_) => format!("{{{}}}", Vec::from_iter(fields.iter().filter_map(member)).join(",")),
        other => rk_yaml::to_json(other),
    }
}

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
