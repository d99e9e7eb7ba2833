//! Deals with the objects that already have a hook's name.

use std::time::Duration;

use rk_apply::{Gate, Manifest, Manifests, ObjectId, ObjectSet, Occasion, Readiness, Reason, Step};
use serde_json::Value;

use super::{all_objects, deletion, names, objects_of};
use crate::record::Phase;
use crate::run::{Run, succeeded};
use crate::store::History;
use crate::{Diagnostic, Error, ErrorKind, Hook, Record, Result, Status};

/// The objects of a hook that are to be written.
#[derive(Default)]
pub(super) struct Room {
    pub(super) new: Manifests,
    /// The gate kept their predecessors, which are the release's own.
    pub(super) in_place: Manifests,
}

fn gate(run: &Run) -> Gate {
    Gate::new(Occasion::BeforeHook, run.owner())
}

/// Fails if a hook of these events has the name of an object that another release or set has.
pub(crate) async fn refuse_taken(run: &Run, record: &Record, events: [&str; 2]) -> Result<()> {
    let due = record.hooks.iter().filter(|hook| events.iter().any(|event| hook.runs_at(event)));
    let request = deletion(all_objects(due), gate(run), None);
    Error::unless_none(run.plan(request).await?.steps().iter().filter_map(refusal))
}

fn refusal(step: &Step) -> Option<Error> {
    let Reason::Taken(rival) = step.kept()?.reason() else { return None };
    // These are there to be shared, and a hook deletes neither if it holds anything.
    if is_common(step.id()) {
        return None;
    }
    let said = Diagnostic::from(format!("a hook would overwrite {}, which belongs to {rival}", step.id()));
    Some(Error::new(ErrorKind::Refused, said.at(step.place().as_ref()).hint("rename the hook, or pass --no-hooks")))
}

/// Deletes the objects of the hook's last run, if its policy says so or that run failed.
pub(super) async fn make(run: &Run, history: &mut History, hook: &Hook, timeout: Duration) -> Result<Room> {
    let (named, unnamed): (Vec<_>, Vec<_>) = objects_of(hook)?.into_iter().partition(|it| it.name().is_some());
    let mut plan = run.plan(deletion(named.iter().cloned().collect(), gate(run), Some(timeout))).await?;
    Error::unless_none(plan.steps().iter().filter_map(refusal))?;

    let mut own = ObjectSet::default();
    let mut theirs = ObjectSet::default();
    for step in plan.steps().iter().filter(|step| step.live_uid().is_some()) {
        if is_own(run, history, step.id()).await {
            own.extend([step.id()]);
        } else if let Some(release) = other_release_with(run, history, step.id()).await? {
            let warning = format!("{} is kept as it is: it is also a hook of the release {release:?}", step.id());
            run.warn(
                Diagnostic::from(warning).hint(format!("to delete it all the same: {}", step.id().delete_command())),
            );
            theirs.extend([step.id()]);
        }
    }
    let ids: Vec<_> = plan.steps().iter().map(|step| step.id().clone()).collect();
    plan.spare(|step| theirs.has(step.id()) || !(is_replaced(hook, step) || is_a_strangers(step)));
    let report = succeeded(run.execute(plan).await)?;

    let mut room = Room { new: unnamed.into_iter().collect(), ..Room::default() };
    for (object, id) in named.into_iter().zip(&ids).filter(|(_, id)| !theirs.has(id)) {
        let Some(kept) = report.kept().iter().find(|kept| kept.id() == id) else {
            room.new.extend([object]);
            continue;
        };
        let is_writable = match kept.reason() {
            Reason::Taken(_) => false,
            Reason::NoHook => is_common(id),
            Reason::BecameHook => true,
            _ => own.has(id) || is_common(id),
        };
        if hook.is_awaited() {
            run.warn(format!("the hook {} runs under a generated name, since {id} is kept", hook.path()));
            room.new.extend([with_generated_name(object)?]);
        } else if is_writable {
            room.in_place.extend([object]);
        } else {
            run.warn(format!("the hook {} is not written, since {id} is kept as it is", hook.path()));
        }
    }
    Ok(room)
}

fn is_replaced(hook: &Hook, step: &Step) -> bool {
    let has_failed = |live: Value| hook.is_awaited() && matches!(Readiness::of(&live), Readiness::Failed(_));
    // A hook that goes when it succeeds is there only because it did not.
    hook.is_deleted(Phase::BeforeCreation)
        || step.live().is_some_and(|live| hook.is_deleted(Phase::Succeeded) || has_failed(live))
}

fn is_a_strangers(step: &Step) -> bool {
    match step.kept().map(|kept| kept.reason()) {
        Some(Reason::Taken(_)) => true,
        Some(Reason::NoHook) => !is_common(step.id()),
        _ => false,
    }
}

/// Whether such an object is often there before a chart, which then only adds to it.
fn is_common(id: &ObjectId) -> bool {
    matches!((id.kind(), id.name()), ("Namespace" | "CustomResourceDefinition", _) | ("ServiceAccount", "default"))
}

/// Whether an earlier revision in effect has the hook, or this one has run it.
async fn is_own(run: &Run, history: &mut History, id: &ObjectId) -> bool {
    for revision in history.in_effect() {
        let Ok(record) = history.record(revision).await else { continue };
        let is_it =
            |hook: &&Hook| hook.name() == id.name() && !(record.status().is_pending() && hook.completed().is_none());
        if ObjectSet::of(all_objects(record.hooks.iter().filter(is_it)).iter(), run.namespace()).has(id) {
            return true;
        }
    }
    false
}

/// A hook carries no mark of its release, so for one that may hold data the namespace's other records are asked.
async fn other_release_with(run: &Run, history: &History, id: &ObjectId) -> Result<Option<String>> {
    if !matches!(id.kind(), "Secret" | "ConfigMap" | "PersistentVolumeClaim") {
        return Ok(None);
    }
    let selector = format!("name!={},status notin ({},{})", run.name, Status::Superseded, Status::Uninstalled);
    let mut records = history.store.read(&selector).await?.into_iter().filter_map(|(_, record)| record.ok());
    Ok(records.find(|record| names([record], run.namespace()).has(id)).map(|record| record.name))
}

fn with_generated_name(object: Manifest) -> Result<Manifest> {
    Ok(object.edited(|value| {
        let name = value["metadata"].as_object_mut().and_then(|metadata| metadata.remove("name"));
        value["metadata"]["generateName"] =
            format!("{}-", name.as_ref().and_then(Value::as_str).unwrap_or_default()).into();
    })?)
}
