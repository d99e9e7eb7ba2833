//! One rendered document, with the values of its Secrets taken out.

use rk_apply::redact;
use serde_json::Value;

use crate::manifest;

/// A document that may be shown, once the values that it repeats are masked.
pub(super) enum Cleared {
    /// What the text holds, which may be nothing.
    Parsed(Vec<Value>),
    /// It is not valid YAML, and no Secret.
    Broken,
    /// It is not valid YAML, and may be a Secret or a piece of one.
    Withheld,
}

/// A Secret's value can have a `---` in it, so the text that follows one may be a piece of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    Secret,
    Other,
}

impl Cleared {
    /// `taken` are the values that were taken out of it.
    pub(super) fn holds(&self, taken: &[Value]) -> Holds {
        if !taken.is_empty() || matches!(self, Self::Withheld) { Holds::Secret } else { Holds::Other }
    }
}

/// Gives the values too. `previous` is what the text before it in the same file holds.
pub(super) fn clear(text: &str, previous: Holds) -> (Cleared, Vec<Value>) {
    let follows_secret = previous == Holds::Secret;
    let parsed = rk_yaml::read(text.as_bytes()).map(rk_yaml::Stream::into_documents);
    let parsed = parsed.map(|documents| Vec::from_iter(documents.into_iter().map(|it| it.into_parts().0)));
    match parsed {
        Ok(mut objects) if !follows_secret || objects.iter().all(|object| object["kind"].is_string()) => {
            let mut taken = Vec::new();
            objects.iter_mut().for_each(|object| take_values(object, Some(""), &mut taken));
            (Cleared::Parsed(objects), taken)
        }
        _ if follows_secret && !text.contains("kind") || mentions_secret(text) => {
            (Cleared::Withheld, guessed_values(text))
        }
        _ => (Cleared::Broken, Vec::new()),
    }
}

/// `listed` is the kind that a List gives its items, if `value` stands where an object does. Deeper down, as in a
/// template of objects, only its data tells a Secret from a reference to one.
fn take_values(value: &mut Value, listed: Option<&str>, taken: &mut Vec<Value>) {
    let kind = value["kind"].as_str().or(listed).unwrap_or_default().to_owned();
    let has_data = ["data", "stringData"].iter().any(|field| value.get(field).is_some());
    let is_core = manifest::group(value["apiVersion"].as_str().unwrap_or_default()).is_empty();
    if kind == "Secret" && is_core && (listed.is_some() || has_data) {
        return taken.extend(redact::take_values(value));
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| take_values(item, listed, taken)),
        Value::Object(fields) => {
            for (key, inner) in fields {
                take_values(inner, if key == "items" { kind.strip_suffix("List") } else { None }, taken);
            }
        }
        _ => {}
    }
}

fn mentions_secret(text: &str) -> bool {
    let names_it = |rest: &str| rest.trim_start_matches(|it: char| !it.is_alphanumeric()).starts_with("Secret");
    text.contains("stringData") || text.split("kind").skip(1).any(names_it)
}

/// What follows a colon below `data` or `stringData`.
fn guessed_values(text: &str) -> Vec<Value> {
    let below_data =
        text.lines().skip_while(|line| !line.contains("stringData") && !line.trim_start().starts_with("data"));
    let values = below_data.filter_map(|line| line.split_once(": "));
    values.map(|(_, value)| value.trim().trim_matches(['"', '\'']).into()).collect()
}
