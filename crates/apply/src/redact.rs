//! The one place that keeps a Secret's values out of errors, warnings and diffs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::{Entry, json, last_applied};

pub(crate) const MASK: &str = "***";
/// A shorter value turns up in ordinary words, so it is masked only where it is quoted as a value.
const SHORTEST_TELLING_VALUE: usize = 4;

/// Masks the Secret's values, old and new, wherever the server or a webhook quoted them.
pub(crate) fn entry(entry: &mut Entry) {
    if !entry.id.is_secret() || (entry.error.is_none() && entry.warnings.is_empty()) {
        return;
    }
    let mut spellings = Vec::new();
    collect(entry.manifest.value(), &mut spellings);
    for live in [&entry.before, &entry.after].into_iter().flatten().filter_map(|live| live.value().ok()) {
        collect(&live, &mut spellings);
        if let Ok(Some(previous)) = last_applied::manifest(&live) {
            collect(&previous, &mut spellings);
        }
    }
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));

    let errors = entry.error.iter_mut().flat_map(|error| error.texts_mut());
    for text in errors.chain(entry.warnings.iter_mut().map(|note| &mut note.message)) {
        for spelling in &spellings {
            *text = match spelling.len() {
                0 => continue,
                1..SHORTEST_TELLING_VALUE => text.replace(&format!("\"{spelling}\""), MASK),
                _ => text.replace(spelling, MASK),
            };
        }
    }
}

/// Each value as text and as base64, line by line, and escaped as messages that quote JSON escape it.
fn collect(secret: &Value, spellings: &mut Vec<String>) {
    let mut values = vec![&secret["data"], &secret["stringData"]];
    while let Some(value) = values.pop() {
        // A malformed Secret has its values at any depth.
        if value.is_object() || value.is_array() || value.is_null() {
            values.extend(json::entries(value, &[]).map(|(_, inner)| inner).chain(json::items(value, &[])));
            continue;
        }
        let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let decoded = STANDARD.decode(&written).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        spellings.push(STANDARD.encode(&written));
        for text in [written].into_iter().chain(decoded) {
            let once = escaped(&text);
            spellings.extend(text.lines().map(|line| line.trim().to_owned()));
            spellings.extend([escaped(&once), once, text]);
        }
    }
}

fn escaped(text: &str) -> String {
    let quoted = rk_yaml::to_json(&text.into());
    quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
}

/// Masks the values in two states of a Secret, so that a diff still shows which of them change.
pub(crate) fn states(mut before: Option<&mut Value>, mut after: Option<&mut Value>) {
    let mut places = Vec::new();
    for secret in before.iter().chain(&after) {
        for field in ["data", "stringData"] {
            match &secret[field] {
                Value::Object(values) => places.extend(values.keys().map(|key| vec![field.to_owned(), key.clone()])),
                _ => places.push(vec![field.to_owned()]),
            }
        }
    }
    places.push(last_applied::PATH.map(str::to_owned).into());
    places.sort();
    places.dedup();

    for place in places {
        fn value_at<'v>(secret: &'v mut Option<&mut Value>, place: &[String]) -> Option<&'v mut Value> {
            let found = place.iter().try_fold(secret.as_deref_mut()?, |value, key| value.get_mut(key));
            found.filter(|value| place.len() > 1 || !value.is_object())
        }
        match (value_at(&mut before, &place), value_at(&mut after, &place)) {
            (Some(old), Some(new)) if old != new => {
                (*old, *new) = (format!("{MASK} (before)").into(), format!("{MASK} (after)").into());
            }
            (old, new) => old.into_iter().chain(new).for_each(|value| *value = MASK.into()),
        }
    }
}
