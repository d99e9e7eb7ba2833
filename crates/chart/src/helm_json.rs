//! JSON with the fields in the order in which Helm's structs declare them, which digests depend on.
//!
//! ```
//! use rk_chart::helm_json;
//!
//! let metadata = serde_json::json!({"apiVersion": "v2", "name": "shop", "icon": null});
//! assert_eq!(helm_json::encode(&metadata, helm_json::METADATA), r#"{"name":"shop","apiVersion":"v2"}"#);
//! ```

use serde_json::Value as Json;

/// The fields of an entry of `dependencies`.
pub const DEPENDENCY: &[&str] =
    &["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];
const MAINTAINER: &[&str] = &["name", "email", "url"];
/// The fields of `Chart.yaml`.
pub const METADATA: &[&str] = &[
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

/// Encodes a map, or a list of maps, as Go encodes a struct with these `fields`.
///
/// A field that the map lacks, or has as null, is left out. `maintainers` and `dependencies` keep their own order.
pub fn encode(value: &Json, fields: &[&str]) -> String {
    let member = |name: &&str| {
        let member = value.get(name).filter(|member| !member.is_null())?;
        let text = match *name {
            "maintainers" => encode(member, MAINTAINER),
            "dependencies" => encode(member, DEPENDENCY),
            _ => rk_yaml::to_json(member),
        };
        Some(format!("\"{name}\":{text}"))
    };
    match value {
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|it| encode(it, fields))).join(",")),
        Json::Object(_) => format!("{{{}}}", Vec::from_iter(fields.iter().filter_map(member)).join(",")),
        other => rk_yaml::to_json(other),
    }
}
