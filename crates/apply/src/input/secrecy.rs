//! Which source text may hold a Secret's values. When in doubt, it does.
//!
//! The unit is a whole document, so whatever shares an anchor with a Secret is covered too.

use std::ops::Range;

use serde_json::Value;

/// The ranges of the documents that are, contain or might be a Secret. Each is given by where it starts, and by whether
/// its value [`may_be_secret`].
pub(super) fn confidential_documents(text: &str, documents: &[(usize, bool)]) -> Vec<Range<usize>> {
    // Up to the next document, to take in a comment at the end of the last line.
    let ends = documents.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let confidential = documents.iter().zip(ends).filter_map(|(&(start, by_value), end)| {
        (by_value || text.get(start..end).is_none_or(mentions_secret)).then_some(start..end)
    });
    confidential.collect()
}

/// Whether the text around a syntax error at `offset` may be a Secret's. The error leaves the limits of documents in
/// doubt, so the whole file must be free of Secrets, and the part at fault must say that it is something else.
pub(super) fn is_confidential_at(text: &str, offset: usize) -> bool {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let part = &text[before.rfind("\n---").unwrap_or(0)..before.len() + after.find("\n---").unwrap_or(after.len())];
    let names_a_kind = |rest: &str| {
        let value = rest.trim_start_matches(['"', '\'', ':', ' ']);
        value.starts_with(|c: char| c.is_ascii_uppercase())
    };
    mentions_secret(text) || !after_each_kind(part).any(names_a_kind)
}

pub(super) fn may_be_secret(value: &Value, inherited_kind: Option<&str>) -> bool {
    if let Value::Array(items) = value {
        return items.iter().any(|item| may_be_secret(item, None));
    }
    let Some(kind) = value["kind"].as_str().or(inherited_kind).filter(|kind| !kind.is_empty()) else { return true };
    // Among the core kinds only these two have `data`, so this catches a misspelt kind.
    let has_secret_shape = value["apiVersion"] == "v1" && value.get("data").is_some() && kind != "ConfigMap";
    let items = kind.strip_suffix("List").zip(value["items"].as_array());
    names_secret(kind)
        || has_secret_shape
        || items.is_some_and(|(item_kind, items)| items.iter().any(|item| may_be_secret(item, Some(item_kind))))
}

/// Finds what the value does not show: a Secret nested in another object or in a string, or lost to a repeated key.
fn mentions_secret(text: &str) -> bool {
    text.contains("stringData")
        || after_each_kind(text).any(|rest| {
            let value = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
            value.split([',', '\n']).next().is_some_and(names_secret)
        })
}

fn after_each_kind(text: &str) -> impl Iterator<Item = &str> {
    const ROOM_FOR_A_KIND: usize = 100;
    text.match_indices("kind")
        .map(|(at, key)| &text[at + key.len()..text.floor_char_boundary(at + ROOM_FOR_A_KIND)])
        .filter(|rest| rest.starts_with([':', '"', '\'', '\\', ' ', '\t']))
}

fn names_secret(kind: &str) -> bool {
    kind.as_bytes().windows("secret".len()).any(|word| word.eq_ignore_ascii_case(b"secret"))
}
