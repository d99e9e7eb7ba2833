//! Keeps a Secret's values out of errors, warnings and diffs.

mod spellings;

use std::collections::BTreeSet;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_client::api::Live;
use rk_client::transport::lock;
pub use rk_core::MASK;
use serde_json::Value;

pub use self::spellings::Spellings;
use crate::{Error, json, last_applied};

/// Masks a Secret's values wherever the server or a webhook quoted them in its refusal of `object`.
pub(crate) fn error(mut error: Error, object: &Value) -> Error {
    if object["kind"].as_str().is_none_or(|kind| kind == "Secret") {
        mask_all(error.texts_mut(), [object].into_iter());
    }
    error
}

/// Masks the values of all `secrets` in `texts`.
pub(crate) fn mask_all<'v>(texts: Vec<&mut String>, secrets: impl Iterator<Item = &'v Value>) {
    let spellings = spellings(secrets, texts.iter().map(|text| text.len()).max().unwrap_or(0));
    for text in texts {
        *text = spellings.masked(text);
    }
}

/// Masks the values of a run's Secrets in text after text. It decodes them only when the first text comes.
#[derive(Default)]
pub(crate) struct Masker {
    secrets: Vec<Live>,
    /// With the length of the longest text that they serve.
    spellings: Mutex<Option<(usize, Spellings)>>,
}

impl Masker {
    pub(crate) fn add(&mut self, secret: &Live) {
        self.secrets.push(secret.clone());
        self.spellings = Mutex::default();
    }

    pub(crate) fn masked(&self, text: &str) -> String {
        let mut known = lock(&self.spellings);
        known.take_if(|(longest, _)| *longest < text.len());
        let (_, spellings) = known.get_or_insert_with(|| {
            let longest = text.len().max(1024) * 2;
            let secrets: Vec<_> = self.secrets.iter().flat_map(Live::without_managed_fields).collect();
            (longest, spellings(secrets.iter(), longest))
        });
        spellings.masked(text)
    }
}

/// Masks the values of a Secret that is shown on its own, and gives them.
pub fn take_values(secret: &mut Value) -> Vec<Value> {
    let taken = values(secret).into_iter().map(|(_, value)| value.clone()).collect();
    states(None, Some(secret));
    taken
}

/// Masks the values in two states of a Secret, so that a diff still shows which of them change. An annotation that
/// holds a copy of one is masked whole.
pub fn states(mut before: Option<&mut Value>, mut after: Option<&mut Value>) {
    let secrets = || before.as_deref().into_iter().chain(after.as_deref());
    let annotations = |secret| json::entries(secret, &["metadata", "annotations"]);
    let searched = secrets().flat_map(annotations).filter(|(key, _)| *key != last_applied::ANNOTATION);
    let longest = searched.filter_map(|(_, text)| text.as_str()).map(str::len).max();
    let spellings = longest.map(|longest| spellings(secrets(), longest));
    let mut places = BTreeSet::new();
    for secret in secrets() {
        places.extend(values(secret).into_iter().map(|(place, _)| place));
        let copies = annotations(secret).filter(|(key, text)| {
            *key == last_applied::ANNOTATION
                || text.as_str().zip(spellings.as_ref()).is_none_or(|(text, it)| is_copy(text, it))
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

fn spellings<'v>(secrets: impl Iterator<Item = &'v Value>, longest_text: usize) -> Spellings {
    let mut spellings = Spellings::for_messages_up_to(longest_text);
    for secret in secrets {
        let record = last_applied::manifest(secret).ok().flatten().unwrap_or_default();
        values(secret).into_iter().chain(values(&record)).for_each(|(_, value)| spellings.add(value));
    }
    spellings
}

/// Whether an annotation quotes a value, or is some tool's record of the Secret, whose values may be older ones.
/// A packed record is not opened.
fn is_copy(annotation: &str, spellings: &Spellings) -> bool {
    const GZIP_AND_ZIP: [&str; 2] = ["H4sI", "UEsDB"];
    let decoded = STANDARD.decode(annotation).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let tells = |text: &str| {
        ["\"data\"", "stringData"].iter().any(|field| text.contains(field))
            || text.lines().any(|line| line.starts_with("data:"))
            || spellings.masked(text) != text
    };
    GZIP_AND_ZIP.iter().any(|start| annotation.starts_with(start))
        || tells(annotation)
        || decoded.is_some_and(|text| tells(&text))
}
