//! A provider's values without its secrets, for its consumers to read.
//!
//! The revision cannot be rendered again to see where a value goes, so this goes by names and by what its Secrets hold.
//! In doubt a value is left out, and a template that needs it fails.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::manifest;
use crate::record::{Hook, Record};

const NAME_PARTS: [&str; 6] = ["password", "passwd", "passphrase", "secret", "token", "credential"];
const NAME_ENDINGS: [&str; 6] = ["pass", "pwd", "pw", "key", "keys", "cookie"];
/// A shorter text turns up within others by chance.
const SHORTEST_PART: usize = 4;

/// `values` are those that `record` was computed with.
pub(super) fn of(record: &Record, values: &Value) -> Value {
    let texts = [record.manifest()].into_iter().chain(record.hooks().iter().map(Hook::manifest));
    let objects: Vec<_> = texts.flat_map(manifest::readable_objects).map(|it| it.value().clone()).collect();
    without_secrets(values, &objects)
}

fn without_secrets(values: &Value, objects: &[Value]) -> Value {
    let mut known = Known::default();
    for object in objects {
        if object["kind"] == "Secret" {
            let encoded = object["data"].as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
            for text in encoded {
                let decoded = STANDARD.decode(text.replace(['\r', '\n'], "")).unwrap_or_default();
                known.secrets.extend([text.to_owned(), String::from_utf8_lossy(&decoded).trim().to_owned()]);
            }
            add_texts(&object["stringData"], &mut known.secrets);
        } else {
            add_texts(object, &mut known.public);
            known.add_credentials(object);
        }
    }
    known.cleared(values).unwrap_or_default()
}

#[derive(Default)]
struct Known {
    /// The values of Secrets, and of variables that are named like credentials.
    secrets: Vec<String>,
    /// What other objects show.
    public: Vec<String>,
}

impl Known {
    fn add_credentials(&mut self, value: &Value) {
        match value {
            Value::Object(_) if is_credential_variable(value) => add_texts(&value["value"], &mut self.secrets),
            Value::Object(fields) => fields.values().for_each(|inner| self.add_credentials(inner)),
            Value::Array(items) => items.iter().for_each(|item| self.add_credentials(item)),
            _ => {}
        }
    }

    /// A list goes whole, since its other items would move up.
    fn cleared(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Object(_) if is_credential_variable(value) => None,
            Value::Object(fields) => {
                let open = fields.iter().filter(|(key, inner)| inner.is_boolean() || !names_a_credential(key));
                Some(open.filter_map(|(key, inner)| Some((key.clone(), self.cleared(inner)?))).collect())
            }
            Value::Array(items) => items.iter().map(|item| self.cleared(item)).collect(),
            Value::String(_) | Value::Number(_) if self.is_secret(&text_of(value)) => None,
            _ => Some(value.clone()),
        }
    }

    fn is_secret(&self, text: &str) -> bool {
        let has = |whole: &str, part: &str| whole == part || (part.len() >= SHORTEST_PART && whole.contains(part));
        // A part of a Secret that other objects show as well is a host or a port.
        let is_hidden_part =
            || self.secrets.iter().any(|secret| has(secret, text)) && !self.public.iter().any(|shown| has(shown, text));
        !text.is_empty()
            && (self.secrets.iter().any(|secret| has(text, secret))
                || spells_out_a_credential(text)
                || is_hidden_part())
    }
}

fn names_a_credential(name: &str) -> bool {
    let name = name.to_lowercase();
    NAME_PARTS.iter().any(|part| name.contains(part)) || NAME_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn is_credential_variable(value: &Value) -> bool {
    value.get("value").is_some() && value["name"].as_str().is_some_and(names_a_credential)
}

/// A URL with a password, a private key, or a script or a file of settings that sets a password.
fn spells_out_a_credential(text: &str) -> bool {
    let has_login =
        |rest: &str| rest.split('/').next().and_then(|it| it.rsplit_once('@')).is_some_and(|it| it.0.contains(':'));
    let lower = text.to_lowercase();
    text.split("://").skip(1).any(has_login)
        || ["private key", "identified by", "requirepass"].iter().any(|words| lower.contains(words))
        || (NAME_PARTS.iter().any(|part| lower.contains(part)) && text.contains([' ', '=', ':']))
}

fn text_of(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| rk_yaml::to_json(scalar), |text| text.trim().to_owned())
}

fn add_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.values().for_each(|inner| add_texts(inner, texts)),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::String(_) | Value::Number(_) => texts.push(text_of(value)),
        Value::Null | Value::Bool(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_are_left_out_whatever_they_are_called() {
        let open = json!({"port": 5432, "auth": {"database": "main", "usePasswordFiles": true}, "hosts": ["a", "b"]});
        let mut values = json!({
            "auth": {"rootPassword": "unused", "seed": "in-data", "salt": "in-a-url", "pin": 7, "plain": "in-env"},
            "extraEnv": [{"name": "A", "value": "a"}, {"name": "API_TOKEN", "value": "t"}],
            "upstream": "postgres://me:word@host/db",
            "init": "CREATE USER me PASSWORD 'word'",
            "flags": "--seed in-data",
        });
        rk_chart::merge_values(&mut values, &open);
        let text = json!({"url": "db://in-a-url@host:5432/main", "pin": "7"});
        let objects = [
            json!({"kind": "Secret", "data": {"a": STANDARD.encode("in-data")}, "stringData": text}),
            json!({"kind": "Pod", "port": 5432, "args": ["main"], "env": [{"name": "PASSWORD", "value": "in-env"}]}),
        ];
        assert_eq!(without_secrets(&values, &objects), open);
    }
}
