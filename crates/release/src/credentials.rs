//! Tells a credential by its name or its spelling, where nothing shows whether it goes into a Secret.

use rk_core::Segment;
use serde_json::Value;

const NAME_PARTS: [&str; 6] = ["password", "passwd", "passphrase", "secret", "token", "credential"];
/// Elsewhere in a name these mean other things, as in `keycloak`.
const NAME_ENDINGS: [&str; 5] = ["pass", "pwd", "pw", "key", "cookie"];

pub(crate) fn names_a_credential(name: &str) -> bool {
    let lower = name.to_lowercase();
    NAME_PARTS.iter().any(|part| lower.contains(part)) || ends_in_a_credential(name)
}

/// Of a map, only such a name tells what its values are: `passwords` holds some, and `passwordJob` does not.
pub(crate) fn ends_in_a_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    let singular = name.strip_suffix('s').unwrap_or(&name);
    NAME_PARTS.iter().chain(&NAME_ENDINGS).any(|word| name.ends_with(word) || singular.ends_with(word))
}

/// Whether it is an environment variable that is named like a credential.
pub(crate) fn is_credential_variable(value: &Value) -> bool {
    value.get("value").is_some() && value["name"].as_str().is_some_and(names_a_credential)
}

/// A URL with a password, a private key, or a script or a file of settings that sets a password.
pub(crate) fn spells_out_a_credential(text: &str) -> bool {
    let has_login =
        |rest: &str| rest.split('/').next().and_then(|it| it.rsplit_once('@')).is_some_and(|it| it.0.contains(':'));
    let lower = text.to_lowercase();
    text.split("://").skip(1).any(has_login)
        || ["private key", "identified by", "requirepass"].iter().any(|words| lower.contains(words))
        || (NAME_PARTS.iter().any(|part| lower.contains(part)) && text.contains([' ', '=', ':']))
}

pub(crate) fn text_of(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| rk_yaml::to_json(scalar), str::to_owned)
}

/// The strings and numbers in `value`, each with its path.
pub(crate) fn scalars(value: &Value) -> Vec<(Vec<Segment>, &Value)> {
    fn add<'v>(value: &'v Value, path: &mut Vec<Segment>, found: &mut Vec<(Vec<Segment>, &'v Value)>) {
        let children: Vec<(Segment, _)> = match value {
            Value::String(_) | Value::Number(_) => return found.push((path.clone(), value)),
            Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str().into(), value)).collect(),
            Value::Null | Value::Bool(_) => return,
        };
        for (step, child) in children {
            path.push(step);
            add(child, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    add(value, &mut Vec::new(), &mut found);
    found
}
