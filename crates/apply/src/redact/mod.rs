//! The one place that keeps a Secret's values out of errors, warnings and diffs.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::{Entry, Error, json, last_applied};

pub(crate) const MASK: &str = "***";
/// A shorter value turns up in ordinary words, so it is masked only where it is quoted as a value.
const SHORTEST_TELLING_VALUE: usize = 4;

/// Masks the Secret's values, old and new, wherever the server or a webhook quoted them.
pub(crate) fn entry(entry: &mut Entry) {
    if !entry.id.is_secret() || (entry.error.is_none() && entry.warnings.is_empty()) {
        return;
    }
    let states: Vec<_> = [&entry.before, &entry.after].into_iter().flatten().flat_map(|live| live.value()).collect();
    let spellings = Spellings::of(states.iter().chain([entry.manifest.value()]));
    let errors = entry.error.iter_mut().flat_map(|error| error.texts_mut());
    for text in errors.chain(entry.warnings.iter_mut().map(|note| &mut note.message)) {
        *text = spellings.masked(text);
    }
}

/// The same for the refusal of an `object` that no manifest stands behind.
pub(crate) fn error(mut error: Error, object: &Value) -> Error {
    if object["kind"].as_str().is_none_or(|kind| kind == "Secret") {
        let spellings = Spellings::of([object].into_iter());
        error.texts_mut().for_each(|text| *text = spellings.masked(text));
    }
    error
}

/// Masks the values in two states of a Secret, so that a diff still shows which of them change. An annotation that
/// holds a copy of one is masked whole.
pub(crate) fn states(mut before: Option<&mut Value>, mut after: Option<&mut Value>) {
    let secrets = || before.as_deref().into_iter().chain(after.as_deref());
    let spellings = Spellings::of(secrets());
    let mut places = BTreeSet::new();
    for secret in secrets() {
        places.extend(values(secret).into_iter().map(|(place, _)| place));
        let copies = json::entries(secret, &["metadata", "annotations"]).filter(|(key, text)| {
            *key == last_applied::ANNOTATION || text.as_str().is_none_or(|text| spellings.is_copy(text))
        });
        places.extend(copies.map(|(key, _)| vec!["metadata".into(), "annotations".into(), key.clone()]));
    }

    fn value_at<'v>(secret: &'v mut Option<&mut Value>, place: &[String]) -> Option<&'v mut Value> {
        place.iter().try_fold(secret.as_deref_mut()?, |value, key| value.get_mut(key))
    }
    for place in places {
        match (value_at(&mut before, &place), value_at(&mut after, &place)) {
            (Some(old), Some(new)) if old != new => {
                (*old, *new) = (format!("{MASK} (before)").into(), format!("{MASK} (after)").into());
            }
            (old, new) => old.into_iter().chain(new).for_each(|value| *value = MASK.into()),
        }
    }
}

/// A Secret's values, each with its place. Whatever is under a misspelt or misplaced key counts as one.
fn values(secret: &Value) -> Vec<(Vec<String>, &Value)> {
    let schema = rk_schemas::builtin("v1", "Secret").map(rk_schemas::Kind::schema);
    let metadata = schema.as_ref().and_then(|schema| schema.root().declared_field("metadata"));
    let mut found = Vec::new();
    for (field, value) in json::entries(secret, &[]) {
        match value {
            _ if ["apiVersion", "kind", "type", "immutable"].contains(&field.as_str()) => {}
            Value::Object(entries) => {
                let is_public =
                    |key: &str| field == "metadata" && metadata.is_some_and(|it| it.declared_field(key).is_some());
                let hidden = entries.iter().filter(|(key, _)| !is_public(key));
                found.extend(hidden.map(|(key, value)| (vec![field.clone(), key.clone()], value)));
            }
            _ => found.push((vec![field.clone()], value)),
        }
    }
    found
}

/// The ways in which a Secret's values may turn up in a text, longest first.
struct Spellings(Vec<String>);

impl Spellings {
    fn of<'v>(secrets: impl Iterator<Item = &'v Value>) -> Self {
        let mut spellings = Self(Vec::new());
        for secret in secrets {
            let record = last_applied::manifest(secret).ok().flatten().unwrap_or_default();
            values(secret).into_iter().chain(values(&record)).for_each(|(_, value)| spellings.add(value));
        }
        spellings.0.retain(|spelling| !spelling.is_empty());
        spellings.0.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        spellings.0.dedup();
        spellings
    }

    /// As text and as base64, line by line, and escaped as messages that quote JSON escape it.
    fn add(&mut self, value: &Value) {
        let written = match value {
            Value::Null => return,
            Value::Object(fields) => return fields.values().for_each(|value| self.add(value)),
            Value::Array(items) => return items.iter().for_each(|value| self.add(value)),
            Value::String(text) => text.clone(),
            _ => value.to_string(),
        };
        let decoded = STANDARD.decode(&written).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        self.0.push(STANDARD.encode(&written));
        for text in [written].into_iter().chain(decoded) {
            let once = escaped(&text);
            self.0.extend(text.lines().map(|line| line.trim().to_owned()));
            self.0.extend([escaped(&once), once, text]);
        }
    }

    fn masked(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, spelling| {
            if spelling.len() < SHORTEST_TELLING_VALUE {
                text.replace(&format!("\"{spelling}\""), MASK)
            } else {
                text.replace(spelling, MASK)
            }
        })
    }

    /// Whether an annotation quotes a value, or is some tool's record of the Secret, whose values may be older ones.
    /// A packed record is not opened.
    fn is_copy(&self, annotation: &str) -> bool {
        const GZIP_AND_ZIP: [&str; 2] = ["H4sI", "UEsDB"];
        let decoded = STANDARD.decode(annotation).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let tells = |text: &str| {
            ["\"data\"", "stringData"].iter().any(|field| text.contains(field))
                || text.lines().any(|line| line.starts_with("data:"))
                || self.masked(text) != text
        };
        GZIP_AND_ZIP.iter().any(|start| annotation.starts_with(start))
            || tells(annotation)
            || decoded.is_some_and(|text| tells(&text))
    }
}

fn escaped(text: &str) -> String {
    let quoted = rk_yaml::to_json(&text.into());
    quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
}
