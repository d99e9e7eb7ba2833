//! Deals with the objects that already have a hook's name.

use std::time::Duration;

use rk_apply::{Kept, Manifest, Manifests, ObjectSet, Reason, Step};
use rk_core::{Diagnostic, ObjectId, Remedy, hint};
use serde_json::Value;

use super::objects::{around, deletion, named_objects, objects_of};
use super::provenance::{Claim, other_release, own_claim};
use super::verdict::{Fate, Namesake, Write, is_common};
use crate::delete_rules;
use crate::engine::{Engine, succeeded};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::marks;
use crate::record::{Hook, Record};
use crate::state::Action;
use crate::store::History;

/// The objects of a hook that are to be written.
pub(super) struct Room {
    pub(super) new: Manifests,
    /// The gate kept their predecessors, which are the release's own.
    pub(super) in_place: Manifests,
    /// An object is left out, since it is someone else's.
    pub(super) is_foreign: bool,
}

/// Those of a List's items that an earlier run of the hook has made.
async fn made_items(history: &mut History, named: &[Manifest]) -> ObjectSet {
    let (mut made, home) = (ObjectSet::default(), history.release().namespace.clone());
    for item in named.iter().filter(|object| !delete_rules::is_hook(object.value())) {
        let namespace = item.namespace().unwrap_or(&home);
        let id = ObjectId::new(item.api_version(), item.kind(), Some(namespace), item.name().unwrap_or_default());
        if own_claim(history, &id).await == Claim::Ran {
            made.add_manifest(item, &home);
        }
    }
    made
}

/// Fails if a hook of this action has the name of an object that another release or set has.
pub(crate) async fn refuse_taken(engine: &Engine, release: &ReleaseId, record: &Record, action: Action) -> Result<()> {
    let gate = delete_rules::before_hook(release.owner(), ObjectSet::default());
    let request = deletion(named_objects(around(record, action)), gate, None);
    Error::unless_none(engine.plan(request).await?.steps().iter().filter_map(refusal))
}

fn refusal(step: &Step) -> Option<Error> {
    let Reason::Taken(rival) = step.kept()?.reason() else { return None };
    // Namespaces and CRDs are there for all releases, and a hook deletes neither if it holds anything.
    if is_common(step.id()) {
        return None;
    }
    let said = Diagnostic::new(format!("a hook would overwrite {}, which belongs to {rival}", step.id()));
    Some(
        Error::new(ErrorKind::Refused, said.at(step.place())).hint(hint!["rename the hook, or pass ", Remedy::NoHooks]),
    )
}

/// Deletes the objects of the hook's last run, if its policy says so or that run failed.
pub(super) async fn make(engine: &Engine, history: &mut History, hook: &Hook, timeout: Duration) -> Result<Room> {
    let (named, unnamed): (Vec<_>, Vec<_>) = objects_of(hook)?.into_iter().partition(|it| it.name().is_some());
    let made = made_items(history, &named).await;
    let gate = delete_rules::before_hook(history.release().owner(), made);
    let mut plan = engine.plan(deletion(named.iter().cloned().collect(), gate, Some(timeout))).await?;
    Error::unless_none(plan.steps().iter().filter_map(refusal))?;

    let (mut own, mut theirs, mut untouched) = (ObjectSet::default(), ObjectSet::default(), ObjectSet::default());
    for step in plan.steps() {
        let (id, claim) = (step.id(), own_claim(history, step.id()).await);
        let is_leftover = |live: Value| marks::is_left_by_a_hook(&live["metadata"], history.release());
        let may_be_leftover = claim == Claim::None && step.kept().is_some() && step.live().is_some_and(is_leftover);
        // A release of the same name in another namespace labels a cluster-scoped hook alike.
        if claim != Claim::None || (may_be_leftover && other_release(history, id).await?.is_none()) {
            own.extend([id]);
        }
        let namesake = Namesake::of(hook, step, claim);
        let other = if namesake.may_be_anothers() { other_release(history, id).await? } else { None };
        match namesake.fate(other) {
            Fate::AskTheGate => continue,
            Fate::Stay => {}
            Fate::StayWith(release) => {
                let warning = format!("{id} is kept as it is: it is also a hook of the release {release:?}");
                engine.events().warn(Diagnostic::new(warning).with_hint(id.how_to_delete()));
                theirs.extend([id]);
            }
        }
        untouched.extend([id]);
    }
    let ids: Vec<_> = plan.steps().iter().map(|step| step.id().clone()).collect();
    plan.spare(|step| untouched.has(step.id()));
    let report = engine.execute(plan).await;
    succeeded(&report)?;

    let is_foreign = ids.iter().any(|id| theirs.has(id));
    let mut room = Room { new: unnamed.into_iter().collect(), in_place: Manifests::default(), is_foreign };
    for (object, id) in named.into_iter().zip(&ids).filter(|(_, id)| !theirs.has(id)) {
        let kept = report.kept().iter().find(|kept| kept.id() == id).map(Kept::reason);
        match Write::of(hook, id, kept, own.has(id)) {
            Write::Create => room.new.extend([object]),
            Write::CreateUnderAnotherName => {
                engine
                    .events()
                    .warn(format!("the hook {} runs under a generated name, since {id} is kept", hook.path()));
                room.new.extend([with_generated_name(object)?]);
            }
            Write::Update => room.in_place.extend([object]),
            Write::UpdateWithMarks => room.in_place.extend([object.edited(|it| marks::mark(it, history.release()))?]),
            Write::LeaveToItsOwner => room.is_foreign = true,
            Write::Skip => {
                engine.events().warn(format!("the hook {} is not written, since {id} is kept as it is", hook.path()));
                room.is_foreign = true;
            }
        }
    }
    Ok(room)
}

fn with_generated_name(object: Manifest) -> Result<Manifest> {
    Ok(object.edited(|value| {
        let name = value["metadata"].as_object_mut().and_then(|metadata| metadata.remove("name"));
        value["metadata"]["generateName"] =
            format!("{}-", name.as_ref().and_then(Value::as_str).unwrap_or_default()).into();
    })?)
}
