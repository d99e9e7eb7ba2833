//! What the server does for the one manager named `kubectl`, to ease the way from client-side apply and back.

use rk_schemas::{Node, Schema};
use serde_json::Value;

use super::changes::Changes;
use super::parts;
use super::step::canonical_json;
use super::{FieldSet, claim};
use crate::stored::child;

pub(super) const MANAGER: &str = "kubectl";
const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The fields that `kubectl` may take without force: those that still have the value of the last client-side apply.
pub(super) fn exempt_fields(schema: &Schema, live: &Value) -> Option<FieldSet> {
    let applied: Value = serde_json::from_str(annotation(live)?).ok()?;
    if applied["apiVersion"] != live["apiVersion"]
        || !applied["kind"].is_string()
        || has_duplicates(schema.root(), live)
    {
        return None;
    }
    let fields = claim::all_fields(schema, &applied).ok()?;
    let drift = Changes::between(schema.root(), &applied, live);
    Some(fields.difference(&drift.written).difference(&drift.removed))
}

/// Keeps an existing annotation in step with the manifest, or drops it when it no longer fits.
pub(super) fn rewrite(merged: &mut Value, manifest: &Value) {
    if annotation(merged).is_none() {
        return;
    }
    let Some(Value::Object(annotations)) = merged.pointer_mut("/metadata/annotations") else { return };
    annotations.insert(ANNOTATION.to_owned(), encode(manifest).into());
    let bytes: usize = annotations.iter().map(|(name, text)| name.len() + text.as_str().map_or(0, str::len)).sum();
    if bytes > MAX_ANNOTATION_BYTES {
        annotations.remove(ANNOTATION);
    }
}

fn annotation(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"][ANNOTATION].as_str().filter(|text| !text.is_empty())
}

/// The manifest as Go encodes it.
fn encode(manifest: &Value) -> String {
    let mut manifest = manifest.clone();
    if let Some(Value::Object(metadata)) = manifest.get_mut("metadata") {
        match metadata.get_mut("annotations") {
            Some(Value::Object(annotations)) => annotations.remove(ANNOTATION),
            _ => metadata.remove("annotations"),
        };
    }
    let escape = |json: String, letter: char| json.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(canonical_json(manifest), escape) + "\n"
}

/// Whether any list holds two items with one key.
fn has_duplicates(node: Node<'_>, value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.iter().any(|(name, value)| has_duplicates(child(node, name), value)),
        Value::Array(items) => {
            (parts::has_owned_items(node) && parts::positions(node, items).len() < items.len())
                || items.iter().any(|item| has_duplicates(node.item(), item))
        }
        _ => false,
    }
}
