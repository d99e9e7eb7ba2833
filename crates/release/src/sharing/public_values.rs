//! A provider's values without its secrets, for its consumers to read.
//!
//! The revision cannot be rendered again to see where a value goes, so this goes by names and by what its Secrets hold.
//! In doubt a value is left out, and a template that needs it fails.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::credentials::{is_credential_variable, names_a_credential, scalars, spells_out_a_credential, text_of};
use crate::manifest;
use crate::record::{Hook, Record};

/// A shorter text turns up within others by chance.
const SHORTEST_PART: usize = 4;

/// `values` are those that `record` was computed with.
pub(super) fn of(record: &Record, values: &Value) -> Value {
    known_from(&objects_of(record)).cleared(values).unwrap_or_default()
}

/// The texts that are left out whatever their keys are called.
pub(super) fn secrets_among(record: &Record, values: &Value) -> Vec<String> {
    let (known, mut texts) = (known_from(&objects_of(record)), Vec::new());
    add_texts(values, &mut texts);
    texts.retain(|text| known.is_secret(text));
    texts
}

fn objects_of(record: &Record) -> Vec<Value> {
    let texts = [record.manifest()].into_iter().chain(record.hooks().iter().map(Hook::manifest));
    texts.flat_map(manifest::readable_objects).map(|it| it.value().clone()).collect()
}

fn known_from(objects: &[Value]) -> Known {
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
    known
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
            Value::String(_) | Value::Number(_) if self.is_secret(text_of(value).trim()) => None,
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

fn add_texts(value: &Value, texts: &mut Vec<String>) {
    texts.extend(scalars(value).into_iter().map(|(_, scalar)| text_of(scalar).trim().to_owned()));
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
        assert_eq!(known_from(&objects).cleared(&values), Some(open));
    }
}
