//! From the dry run of one write to what a later run expects of its object.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rk_client::api::Live;
use serde_json::Value;

use crate::approval::{Expected, Fate, Field};
use crate::decide::{Action, Decision};
use crate::summary::{Change, leaves};
use crate::{Entry, Outcome, crd, json, predict};

/// What a write asks for, as far as that is known without the server.
pub(super) struct Foresight {
    pub(super) changes: Vec<Change>,
    /// A digest of those, and of the object without its status.
    pub(super) basis: String,
}

impl Foresight {
    pub(super) fn of(decision: &Decision) -> Option<Self> {
        let (target, live) = (&decision.target, decision.found.live()?);
        let before = leaves::comparable(&target.id, live.without_managed_fields().ok()?);
        let changes = match predict::merged(decision).ok()? {
            None => Vec::new(),
            Some(prediction) if prediction.caveat.is_some() => return None,
            Some(prediction) => {
                // Only so do the keys of `stringData` meet those of `data`.
                let schema = if target.id.is_secret() { target.builtin_schema() } else { None };
                let folded = schema.map(|schema| rk_merge::as_stored(&schema, &prediction.object));
                let after = leaves::comparable(&target.id, folded.unwrap_or(prediction.object));
                leaves::changes(&target.id, &before, &after)
            }
        };
        let text = serde_json::to_vec(&(json::without_status(before), &changes)).ok()?;
        Some(Self { changes, basis: STANDARD_NO_PAD.encode(digest(&SHA256, &text)) })
    }

    /// The change of this field, or of one that holds it.
    fn covering<'c>(by_path: &BTreeMap<&str, &'c Change>, path: &str) -> Option<&'c Change> {
        let ends = path.match_indices(['.', '[']).map(|(end, _)| end).chain([path.len()]);
        ends.rev().find_map(|end| by_path.get(&path[..end]).copied())
    }
}

/// For an entry that sent nothing.
pub(crate) fn unchanged(entry: &Entry) -> Expected {
    let meta = entry.before.as_ref().map(|live| &live.meta);
    Expected {
        id: entry.id.clone(),
        uid: meta.map(|meta| meta.uid.clone()),
        fate: Fate::Stay,
        may_be_new: meta.is_some_and(|meta| meta.deletion_timestamp.is_some()),
        generation: entry.before.as_ref().and_then(generation),
        is_predicted: entry.is_predicted,
        basis: None,
        fields: Vec::new(),
    }
}

/// The server raises that of a custom resource for every write beyond its metadata and its status.
pub(super) fn generation(live: &Live) -> Option<i64> {
    let resource = live.resource();
    crd::is_custom(&resource.api_version(), &resource.kind).then(|| live.metadata().ok()?["generation"].as_i64())?
}

/// `entry` is the dry run of `decision`.
pub(crate) fn expected(decision: &Decision, entry: &Entry) -> Expected {
    let found = unchanged(entry);
    let Some(before) = &entry.before else {
        let fate = if entry.wrote() { Fate::Create } else { Fate::Stay };
        return Expected { fate, may_be_new: false, ..found };
    };
    if matches!(decision.action, Action::Delete) {
        return if entry.is_deletion() { deleted(found, before) } else { found };
    }
    let foresight = Foresight::of(decision);
    let fields = if entry.wrote() { written(decision, entry, foresight.as_ref()) } else { Vec::new() };
    let fate = match entry.outcome {
        Outcome::Recreated => Fate::Recreate,
        _ if fields.is_empty() => Fate::Stay,
        _ => Fate::Update,
    };
    let may_be_new = found.may_be_new || fate == Fate::Recreate || decision.growth.is_some();
    Expected { fate, may_be_new, basis: foresight.map(|it| it.basis), fields, ..found }
}

/// A Secret's values are left out, so that deleting one does not put them into the plan.
fn deleted(found: Expected, live: &Live) -> Expected {
    let field = |(path, before)| Field { path, before, after: Value::Null, is_stated: false, place: None };
    let fields = if found.id.is_secret() { Vec::new() } else { content(live).into_iter().map(field).collect() };
    Expected { fate: Fate::Delete, basis: Some(live.meta.resource_version.clone()), fields, ..found }
}

/// The fields that the server changed, apart from the values that it chose itself, such as a node port or a webhook's
/// timestamp. Those differ from one write to the next.
fn written(decision: &Decision, entry: &Entry, foresight: Option<&Foresight>) -> Vec<Field> {
    let (id, manifest) = (&decision.target.id, &decision.target.manifest);
    let [before, after] = [&entry.before, &entry.after].map(|live| {
        leaves::comparable(id, live.as_ref().and_then(|it| it.without_managed_fields().ok()).unwrap_or_default())
    });
    let asked = foresight.map(|it| it.changes.iter().map(|change| (change.path.as_str(), change)).collect());
    let mut ways = leaves::ways(id, &manifest.object());
    let field = |Change { path, before, after }| {
        let is_stated = match asked.as_ref().map(|asked| Foresight::covering(asked, &path)) {
            Some(Some(asked)) => !after.is_null() && !asked.after.is_null(),
            Some(None) if leaves::is_status(&path) || !(after.is_null() || after.is_array()) => return None,
            _ => !after.is_null(),
        };
        let place = ways.remove(&path).and_then(|way| manifest.place(&way));
        Some(Field { path, before, after, is_stated, place })
    };
    leaves::changes(id, &before, &after).into_iter().filter_map(field).collect()
}

/// Every field of the object, by its path.
pub(super) fn all_fields(live: &Live) -> BTreeMap<String, Value> {
    let id = live.id();
    let object = leaves::comparable(&id, live.without_managed_fields().unwrap_or_default());
    leaves::changes(&id, &object, &Value::Null).into_iter().map(|change| (change.path, change.before)).collect()
}

/// The same without the metadata and the status.
pub(super) fn content(live: &Live) -> BTreeMap<String, Value> {
    let mut fields = all_fields(live);
    fields.retain(|path, _| !leaves::is_status(path) && !path.starts_with(".metadata.") && path != ".apiVersion");
    fields
}
