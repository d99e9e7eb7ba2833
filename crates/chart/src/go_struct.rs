//! JSON with the fields in the order in which Helm's structs declare them, which digests depend on.

use serde_json::Value as Json;

/// An entry of `dependencies`.
pub const DEPENDENCY: &[&str] =
    &["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];
const MAINTAINER: &[&str] = &["name", "email", "url"];
/// `Chart.yaml`.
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

/// A struct, or a list of them, in Go's bytes. A field that the value lacks, or has as null, is left out.
pub fn as_struct(value: &Json, fields: &[&str]) -> String {
    let member = |name: &&str| {
        let member = value.get(name).filter(|member| !member.is_null())?;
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
