//! From the server's way of naming a field to a place in the manifest.

use rk_merge::{Path, Segment};
use rk_schemas::Node;
use serde_json::Value;

/// Reads `spec.ports[0].port` or `data[a.b]`. Keys may hold dots themselves, so `object` says where each one ends.
pub(super) fn parse(text: &str, object: &Value) -> Path {
    let (mut path, mut value, mut rest) = (Path::default(), object, text);
    loop {
        rest = rest.strip_prefix('.').unwrap_or(rest);
        let (name, after) = match rest.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
            Some(bracketed) => bracketed,
            None => {
                let ends_here = |key: &&String| {
                    rest.strip_prefix(*key).is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']))
                };
                let known = value
                    .as_object()
                    .into_iter()
                    .flat_map(|fields| fields.keys())
                    .filter(ends_here)
                    .map(String::len)
                    .max();
                rest.split_at(known.or_else(|| rest.find(['.', '['])).unwrap_or(rest.len()))
            }
        };
        if name.is_empty() {
            return path;
        }
        (path, value) = match name.parse() {
            Ok(index) if !value.is_object() => (path.index(index), &value[index]),
            _ => (path.key(name), &value[name]),
        };
        rest = after;
    }
}

/// The place in `manifest` of what is at `path` in `merged`, where other writers' items may have shifted the lists.
pub(super) fn relocate(mut node: Node<'_>, path: &Path, mut merged: &Value, mut manifest: &Value) -> Path {
    let mut found = Path::default();
    for segment in path.segments() {
        match segment {
            Segment::Key(key) => {
                // The server speaks of a Secret's `data` whichever field the manifest used.
                let is_text = key == "data" && found.segments().is_empty() && is_in_string_data(path, manifest);
                let written = if is_text { "stringData" } else { key };
                (merged, manifest, found) = (&merged[key], &manifest[written], found.key(written));
                node = node.field(key).unwrap_or_else(|| Node::unknown());
            }
            Segment::Index(index) => {
                merged = &merged[index];
                let is_it = |item: &Value| {
                    node.patch_merge_key().is_none_or(|key| merged.is_null() || item[key] == merged[key])
                };
                let searched = || manifest.as_array()?.iter().position(is_it);
                let Some(index) = manifest.get(index).filter(|item| is_it(item)).map(|_| *index).or_else(searched)
                else {
                    break;
                };
                (manifest, found, node) = (&manifest[index], found.index(index), node.item());
            }
        }
    }
    found
}

fn is_in_string_data(path: &Path, manifest: &Value) -> bool {
    match path.segments().get(1) {
        Some(Segment::Key(key)) => manifest["stringData"].get(key).is_some(),
        _ => manifest.get("data").is_none() && manifest.get("stringData").is_some(),
    }
}

/// The server blames a bad label on the whole map, and quotes the key or the value.
pub(super) fn narrow(path: Path, message: &str, manifest: &Value) -> Path {
    let is_quoted = |text: &str| message.contains(&format!("Invalid value: {text:?}"));
    let mut entries = path.find(manifest).and_then(Value::as_object).into_iter().flatten();
    match entries.find(|(key, value)| is_quoted(key) || value.as_str().is_some_and(is_quoted)) {
        Some((key, _)) => path.key(key),
        None => path,
    }
}
