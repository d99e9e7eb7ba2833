//! Takes back the writes of an atomic run, and nobody else's.

use std::collections::{BTreeMap, HashMap};

use rk_merge::{Patch, PatchFormat};
use serde_json::{Value, json};

use super::attempt::persistently;
use super::order::deletion_turn;
use super::{Sink, recreate};
use crate::api::{self, Address, Fault, Write};
use crate::object::Live;
use crate::plan::{self, Intent, State, Step, defined_kind};
use crate::run::{Run, Target};
use crate::{Entry, Error, ErrorKind, Event, Note, ObjectId, Outcome, Validation, explain, json, redact, tasks};

/// Managers that react to a write. What they add to a new object goes with it.
const CONTROL_PLANE: [&str; 4] = ["kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"];

/// Undoes `written`, and gives an entry for each object that had been or may have been changed.
pub(super) async fn entries(run: &Run, written: &[Entry], sink: Sink<'_>) -> Vec<Entry> {
    let mut turns: BTreeMap<u8, Vec<Entry>> = BTreeMap::new();
    for change in net_changes(written) {
        turns.entry(deletion_turn(&change.id)).or_default().push(change);
    }
    let mut undone: Vec<Entry> = Vec::new();
    for changes in turns.into_values() {
        let jobs = changes.into_iter().map(|change| {
            let left = undone.iter().find(|entry| entry.error.is_some() && is_needed_by(&change, &entry.id));
            one(run.for_one_step(), left.map(|entry| entry.id.clone()), change)
        });
        let entries = tasks::all(jobs.collect::<Vec<_>>()).await;
        for entry in entries.into_iter().filter(|entry| entry.outcome != Outcome::Unchanged) {
            sink(Event::Undone(&entry));
            undone.push(entry);
        }
    }
    undone
}

/// For each object, the state before its first write and after its last.
fn net_changes(written: &[Entry]) -> Vec<Entry> {
    let mut changes: Vec<Entry> = Vec::new();
    let mut positions = HashMap::new();
    let is_change = |entry: &&Entry| {
        let version = |live: &Option<Live>| live.as_ref().map(|live| live.meta.resource_version.clone());
        // A write that left the content as it was may still have changed who owns it.
        entry.is_in_doubt || (entry.after.is_some() && version(&entry.before) != version(&entry.after))
    };
    for entry in written.iter().filter(is_change) {
        let position = *positions.entry(entry.id.without_version()).or_insert(changes.len());
        match changes.get_mut(position) {
            Some(first) => *first = Entry { before: first.before.take(), ..entry.clone() },
            None => changes.push(entry.clone()),
        }
    }
    changes
}

/// Whether undoing `change` would delete the namespace or definition of `other`.
fn is_needed_by(change: &Entry, other: &ObjectId) -> bool {
    let is_home = change.id.is_namespace() && other.namespace() == Some(change.id.name());
    change.before.is_none()
        && (is_home || (change.id.is_definition() && defined_kind(change.manifest.value()) == other.group_kind()))
}

async fn one(run: Run, needed_by: Option<ObjectId>, change: Entry) -> Entry {
    let id = &change.id;
    let result = match (needed_by, plan::locate(&run, &change.manifest).await) {
        (Some(other), _) => Err(left(id, format!("{other} is still there and needs it"))),
        (None, Err(error)) => Err(error),
        (None, Ok(target)) => {
            let attempt = || take_back(&run, &target, &change);
            persistently(attempt).await.unwrap_or_else(|fault| Err(left(id, fault.to_string())))
        }
    };
    let mut entry = match result {
        Ok(outcome) => Entry::new(id, &change.manifest, outcome),
        Err(error) => Entry::failed(id, &change.manifest, error.at(change.place())),
    };
    (entry.before, entry.after) = (change.after, change.before);
    redact::entry(&mut entry);
    entry
}

fn left(id: &ObjectId, why: String) -> Error {
    Error::new(ErrorKind::Conflict, format!("{id} could not be rolled back: {why}")).about(id)
}

/// The outer error is a request's, and worth another try. The inner one is final.
async fn take_back(run: &Run, target: &Target, change: &Entry) -> Result<Result<Outcome, Error>, Fault> {
    let id = &change.id;
    let at = change.before.as_ref().map_or(target.address(), Address::of);
    let now = match run.api.get(at).await {
        Err(fault) if fault.is_unserved() => None,
        other => other?,
    };
    let Some(now) = now else {
        return match &change.before {
            None => Ok(Ok(if change.is_in_doubt { Outcome::Unchanged } else { Outcome::Deleted })),
            Some(before) if change.is_in_doubt => recreate::restore(run, before).await.map(|_| Ok(Outcome::Recreated)),
            Some(_) => Ok(Err(left(id, "someone else deleted it meanwhile".into()))),
        };
    };
    let after = match &change.after {
        Some(after) => after.clone(),
        None if change.before.as_ref().is_some_and(|before| is_same_content(before, &now)) => {
            return Ok(Ok(Outcome::Unchanged));
        }
        None if holds_the_manifest(run, change).await => now.clone(),
        None => return Ok(Err(left(id, "it changed, and it is unknown whether this run's write took effect".into()))),
    };
    if now.meta.uid != after.meta.uid {
        return Ok(Err(left(id, "someone else replaced it meanwhile".into())));
    }

    match &change.before {
        Some(before) if before.meta.uid == after.meta.uid => revert(run, target, before, &after, &now).await,
        before => {
            if let Some(manager) = foreign_writer(&after.value()?, &now.value()?) {
                return Ok(Err(left(id, format!("{manager} changed it meanwhile, so it is not deleted"))));
            }
            let Some(before) = before else {
                let preconditions = json!({"uid": now.meta.uid, "resourceVersion": now.meta.resource_version});
                return run
                    .api
                    .delete(at, preconditions, &run.options.deletion, false)
                    .await
                    .map(|_| Ok(Outcome::Deleted));
            };
            if let Err(error) = recreate::remove(run, &now).await {
                return Ok(Err(error));
            }
            let restored = recreate::restore(run, before).await;
            Ok(restored.map(|_| Outcome::Recreated).map_err(|fault| explain::fault(&fault, id)))
        }
    }
}

fn is_same_content(a: &Live, b: &Live) -> bool {
    let content = |live: &Live| live.value().ok().map(json::without_status).map(json::content);
    a.meta.resource_version == b.meta.resource_version || content(a).is_some_and(|it| Some(it) == content(b))
}

/// Whether the live object is what the write would have made it, apart from defaults.
async fn holds_the_manifest(run: &Run, change: &Entry) -> bool {
    let run = run.with(|options| options.dry_run = crate::DryRun::Client);
    let step = |decision| Step::new(&change.id, &change.manifest, State::Decided(decision));
    plan::prepare(&run, &change.manifest).await.map(step).is_ok_and(|step| step.intent() == Intent::Keep)
}

/// Someone who wrote to the object since `after`, other than to hold it, report on it or scale it.
fn foreign_writer(after: &Value, now: &Value) -> Option<String> {
    let entries = |object| json::items(object, &["metadata", "managedFields"]);
    let is_more_than_a_hold = |entry: &Value| {
        let is_hold = |key: &String| matches!(key.as_str(), "f:finalizers" | "f:ownerReferences");
        json::entries(entry, &["fieldsV1"]).any(|(key, _)| key != "f:metadata" && key != "f:status")
            || json::entries(entry, &["fieldsV1", "f:metadata"]).any(|(key, _)| !is_hold(key))
    };
    let mut foreign = entries(now).iter().filter(|entry| {
        let is_new =
            !entries(after).iter().any(|old| old["manager"] == entry["manager"] && old["time"] == entry["time"]);
        is_new && entry["subresource"].is_null() && is_more_than_a_hold(entry)
    });
    foreign.find_map(|entry| entry["manager"].as_str().filter(|it| !CONTROL_PLANE.contains(it))).map(str::to_owned)
}

async fn revert(
    run: &Run,
    target: &Target,
    before: &Live,
    after: &Live,
    now: &Live,
) -> Result<Result<Outcome, Error>, Fault> {
    let states = [before.value()?, after.value()?, now.value()?];
    let [old, written, current] = states.clone().map(json::without_status).map(json::content);
    let reverted = rk_merge::revert(&run.schema(target).await, &old, &written, &current);

    let (at, write) = (Address::of(now), Write { validation: Validation::Ignore, ..run.write() });
    let mut patch = Patch::between(&current, reverted.object()).body().clone();
    let mut live = now.clone();
    if patch.as_object().is_some_and(|fields| !fields.is_empty()) {
        json::map_at(&mut patch, &["metadata"])
            .insert("resourceVersion".into(), now.meta.resource_version.as_str().into());
        live = run.api.patch(at, PatchFormat::Merge.content_type(), api::body(&patch), write).await?;
    }
    // The patch made this run the owner of what it put back, which would make the next apply conflict.
    let owners = owners_as_found(&states);
    if !owners.is_empty() && json::items(&live.value()?, &["metadata", "managedFields"]) != owners {
        let body = json!({"metadata": {"managedFields": owners, "resourceVersion": live.meta.resource_version}});
        run.api.patch(at, PatchFormat::Merge.content_type(), api::body(&body), write).await?;
    }

    if reverted.kept().is_empty() {
        return Ok(Ok(Outcome::Configured));
    }
    let details = reverted
        .kept()
        .iter()
        .map(|path| Note::new(format!("{path} stays as someone else set it"), target.place(path)));
    Ok(Err(left(&target.id, "someone else changed some of the same fields meanwhile; the rest is undone".into())
        .with_details(details)))
}

/// The managed fields from before the write, with the entries that others have written since.
fn owners_as_found([before, after, now]: &[Value; 3]) -> Vec<Value> {
    let entries = |object| json::items(object, &["metadata", "managedFields"]).iter();
    let is_same_writer =
        |a: &Value, b: &Value| ["manager", "operation", "subresource"].iter().all(|key| a[key] == b[key]);
    let is_ours = |entry: &Value| {
        let as_written = entries(after).find(|it| is_same_writer(it, entry));
        let managers_write =
            |other: &Value| other["manager"] == entry["manager"] && !entries(before).any(|old| old == other);
        // Losing fields to a later writer does not touch an entry's time.
        as_written.is_some_and(|it| it["time"] == entry["time"] && (it == entry || managers_write(it)))
            || (as_written.is_none() && entry["subresource"].is_null() && entries(after).any(managers_write))
    };
    let later: Vec<&Value> = entries(now).filter(|entry| !is_ours(entry)).collect();
    let earlier = entries(before).filter(|old| !later.iter().any(|entry| is_same_writer(entry, old)));
    earlier.chain(later.iter().copied()).cloned().collect()
}
