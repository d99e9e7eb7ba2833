//! Objects with a history of several field managers.

use rk_generator::Style;
use rk_merge::{FieldSet, ServerSide};
use serde_json::{Value, json};

use crate::case::Case;
use crate::fields::{Field, Fields, content, items};
use crate::storage::stored;

/// The manager under test.
pub(crate) const US: &str = "deployer";
/// A manager that writes by Update.
pub(crate) const EDITOR: &str = "editor";

/// Whether a server-side apply to the case's kind can be predicted at all.
pub(crate) fn is_predictable(case: &Case<'_>) -> bool {
    case.subject.kind != "CertificateSigningRequest"
}

/// A manifest, and a live object to which we applied it before others applied and edited variants of it.
pub(crate) fn history(case: &mut Case<'_>, style: Style) -> (Value, Value) {
    let ours = without_string_data(case.object(style));
    // No edit removes this field. In an object without any owner, an apply would first make up one for everything.
    let created = update(case, "creator", &json!({}), &json!({"metadata": {"generateName": "shop-"}}));
    let mut live = force(case, US, &ours, &created);
    for _ in 0..case.generator.rng.u8(..3) {
        live = foreign_write(case, &ours, &live);
    }
    case.show("applied", &ours);
    case.show("live", &live);
    (ours, live)
}

/// A variant of a manifest.
pub(crate) fn next_manifest(case: &mut Case<'_>, manifest: &Value, style: Style) -> Value {
    without_string_data(case.edited(manifest, style, 5))
}

/// A key of `stringData` is owned under one name and stored under another, which the stories cover.
fn without_string_data(mut manifest: Value) -> Value {
    manifest.as_object_mut().unwrap().remove("stringData");
    manifest
}

fn foreign_write(case: &mut Case<'_>, manifest: &Value, live: &Value) -> Value {
    if case.generator.one_in(2) {
        let theirs = next_manifest(case, manifest, Style::PLAIN);
        return force(case, "rival", &theirs, live);
    }
    edit(case, EDITOR, live)
}

/// A few random edits, by Update.
pub(crate) fn edit(case: &mut Case<'_>, manager: &str, live: &Value) -> Value {
    let mut edited = case.edited(&content(live), Style::PLAIN, 4);
    if case.subject.schema.has_status_subresource() == Some(true) {
        edited.as_object_mut().unwrap().remove("status");
    }
    update(case, manager, live, &stored(case.subject, &edited))
}

pub(crate) fn force(case: &Case<'_>, manager: &str, manifest: &Value, live: &Value) -> Value {
    ServerSide::new(&case.subject.schema, manifest, manager).force(true).merge(live).unwrap()
}

/// Replaces the object's content. The writer becomes the only owner of what it adds or changes, and nobody owns what
/// it removes.
pub(crate) fn update(case: &Case<'_>, manager: &str, live: &Value, new_content: &Value) -> Value {
    let [old, new] = [live, new_content].map(|object| Fields::of(case.subject, object));
    let written = new.0.iter().filter(|(name, field)| old.0.get(*name).is_none_or(|old| old.leaf != field.leaf));
    let written = field_set(written.map(|(_, field)| field));
    let removed = field_set(old.0.iter().filter(|(name, _)| !new.has(name)).map(|(_, field)| field));

    let mut entries = items(live.pointer("/metadata/managedFields")).to_vec();
    let is_writer = |entry: &Value| entry["manager"] == manager && entry["operation"] == "Update";
    if !entries.iter().any(is_writer) {
        entries.push(json!({
            "manager": manager, "operation": "Update", "apiVersion": case.subject.api_version,
            "fieldsType": "FieldsV1", "fieldsV1": {},
        }));
    }
    entries.retain_mut(|entry| {
        let left = FieldSet::from_fields_v1(&entry["fieldsV1"]).unwrap().difference(&removed);
        let owned = if is_writer(entry) { left.union(&written) } else { left.difference(&written) };
        entry["fieldsV1"] = owned.to_fields_v1();
        !owned.is_empty()
    });
    with_managed_fields(new_content, Some(entries.into()))
}

fn field_set<'f>(fields: impl Iterator<Item = &'f Field>) -> FieldSet {
    let mut tree = json!({});
    for field in fields {
        field.steps.iter().fold(&mut tree, |tree, step| &mut tree[step])["."] = json!({});
    }
    FieldSet::from_fields_v1(&tree).unwrap()
}

/// The object with other managed fields, if there are any.
pub(crate) fn with_managed_fields(object: &Value, managed_fields: Option<Value>) -> Value {
    let mut object = object.clone();
    if let Some(entries) = managed_fields {
        object["metadata"]["managedFields"] = entries;
    }
    object
}
