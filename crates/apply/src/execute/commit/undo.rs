//! Takes back the writes of an atomic run, and nobody else's.

use std::collections::BTreeMap;
use std::sync::Arc;

use rk_client::api::{Address, Api, DeleteOptions, Fault, Live, persistently};
use rk_merge::{ManagedFields, ManagerEntry, Patch};
use serde_json::{Value, json};

use super::net_changes::{self, Change};
use crate::decide::Action;
use crate::execute::departure::FOR_ANY_OPERATOR;
use crate::execute::endpoints;
use crate::execute::order::{DeletionTurn, deletion_turn, may_be_an_operators};
use crate::execute::recreate::{self, patch_back, set_owners};
use crate::execute::retry::{Failure, until_final};
use crate::observe;
use crate::planner::Planner;
use crate::policy::Policy;
use crate::report::Sink;
use crate::request::Settings;
use crate::strategy::{CONTROL_PLANE, ROLLBACK_MANAGER};
use crate::target::Target;
use crate::{
    Diagnostic, Entry, Error, ErrorKind, Event, Gate, Interrupt, Kept, ObjectId, Occasion, Outcome, explain, json,
    tasks, wait,
};

/// Undoes `written`, and gives an entry for each object that had been or may have been changed.
/// `parent` is that of an ApplySet, if the run created it.
pub(super) async fn entries(
    planner: &Planner,
    settings: &Arc<Settings>,
    written: &[Entry],
    parent: Option<&ObjectId>,
    sink: Sink<'_>,
) -> Vec<Entry> {
    let created = written.iter().filter(|entry| entry.before.is_none()).map(|entry| &entry.id).collect();
    let gate = Gate::new(Occasion::Undo, planner.policy.deleter()).going(parent.into_iter().collect());
    let gate = Arc::new(gate.only_created(created));
    let mut turns: BTreeMap<DeletionTurn, Vec<Change>> = BTreeMap::new();
    for change in
        net_changes::of(written).into_iter().filter(|it| !it.is_creation() || !planner.policy.exempt.has(it.id()))
    {
        turns.entry(deletion_turn(change.id())).or_default().push(change);
    }
    let mut undone: Vec<Entry> = Vec::new();
    let mut finalizing = Vec::new();
    for (turn, changes) in turns {
        if changes.iter().any(|change| change.is_creation() && may_be_an_operators(change.id())) {
            // An undo has to end, so it goes on even if the operator that the run brought does not do its work.
            let (api, never, objects) = (&planner.observer.api, Interrupt::new(), std::mem::take(&mut finalizing));
            let _ = wait::until_gone(api, &never, objects, Some(FOR_ANY_OPERATOR), sink).await;
        }
        let jobs =
            changes.into_iter().map(|change| one(planner.clone(), Arc::clone(settings), Arc::clone(&gate), change));
        let entries = tasks::all(jobs.collect::<Vec<_>>()).await;
        for entry in entries.into_iter().filter(|entry| entry.outcome != Outcome::Unchanged) {
            sink(Event::Undone(&entry));
            if turn == DeletionTurn::CustomResources && entry.outcome == Outcome::Deleted {
                finalizing.extend(entry.before.clone());
            }
            undone.push(entry);
        }
    }
    undone
}

/// Goes from the last write to the first. The entry is that of the first failure, if there is one.
async fn one(planner: Planner, settings: Arc<Settings>, gate: Arc<Gate>, change: Change) -> Entry {
    let mut failure = None;
    for later in change.later.into_iter().rev() {
        let undone = step_back(&planner, &settings, &gate, later).await;
        failure = failure.or(Some(undone).filter(|it| it.error.is_some()));
    }
    let undone = step_back(&planner, &settings, &gate, change.first).await;
    failure.unwrap_or(undone)
}

async fn step_back(planner: &Planner, settings: &Settings, gate: &Gate, change: Entry) -> Entry {
    let (id, api) = (&change.id, planner.observer.api.apart());
    let result = match planner.observer.locate(&change.manifest, &planner.policy.namespace).await {
        Err(error) => Err(Left::from(error)),
        Ok(target) => {
            let undo = Undo { api: &api, planner, settings, gate, target, change: &change };
            match undo.take_back().await {
                Ok(outcome) => undo.restore_displaced(outcome).await.map(|()| outcome),
                left => left,
            }
        }
    };
    let mut entry = match result {
        Ok(outcome) => Entry::new(id, &change.manifest, outcome),
        Err(Left { kind, why, fields, hint }) => {
            let error = Error::new(kind, format!("{id} could not be rolled back: {why}")).with_hints(hint);
            Entry::failed(id, &change.manifest, error.about(id).at(change.place()).with_details(fields))
        }
    };
    (entry.before, entry.after) = (change.after, change.before);
    entry.redacted()
}

/// Why an object is not as it was found.
struct Left {
    kind: ErrorKind,
    why: String,
    fields: Vec<Diagnostic>,
    hint: Option<String>,
}

impl Left {
    fn because(why: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Conflict, why: why.into(), fields: Vec::new(), hint: None }
    }
}

impl From<Error> for Left {
    fn from(error: Error) -> Self {
        Self { kind: error.kind(), why: error.to_string(), fields: error.details().to_vec(), hint: None }
    }
}

impl From<Kept> for Left {
    fn from(kept: Kept) -> Self {
        Self { hint: Some(kept.hint()), ..Self::because(kept.reason().to_string()) }
    }
}

impl From<Fault> for Left {
    fn from(fault: Fault) -> Self {
        let error = explain::about(&fault, "");
        Self { kind: error.kind(), why: error.to_string(), fields: Vec::new(), hint: None }
    }
}

impl From<Failure<Self>> for Left {
    fn from(failure: Failure<Self>) -> Self {
        match failure {
            Failure::Request(fault) => fault.into(),
            Failure::Final(left) => left,
        }
    }
}

struct Undo<'a> {
    api: &'a Api,
    planner: &'a Planner,
    settings: &'a Settings,
    gate: &'a Gate,
    target: Target,
    change: &'a Entry,
}

impl Undo<'_> {
    async fn take_back(&self) -> Result<Outcome, Left> {
        let Entry { before, after, is_in_doubt, .. } = self.change;
        let write = self.settings.write(&self.planner.policy.strategy);
        let after = match after {
            Some(after) => after.clone(),
            // The write failed, and only the live object can tell whether it took effect.
            None => match (persistently(|| self.read()).await?, before) {
                (None, None) => return Ok(Outcome::Unchanged),
                (None, Some(before)) => {
                    recreate::restore(self.api, write, before).await?;
                    return Ok(Outcome::Recreated);
                }
                (Some(now), Some(before)) if is_same_content(before, &now) => return Ok(Outcome::Unchanged),
                (Some(now), _) if *is_in_doubt && self.holds_the_manifest().await => now,
                _ => return Err(Left::because("it changed, and it is unknown whether this run's write took effect")),
            },
        };
        match before {
            None => Ok(until_final(|| self.delete(&after)).await?),
            Some(before) if before.meta.uid == after.meta.uid => self.revert(before, &after).await,
            Some(before) => {
                let now = same_object(persistently(|| self.read()).await?, &after)?;
                refuse_if_changed(&after, &now)?;
                let (deleter, deletion) = (self.planner.policy.deleter(), &self.settings.deletion);
                if let Some(kept) = observe::objection_to_recreating(self.api, deleter, deletion.cascade, &now).await {
                    return Err(kept.into());
                }
                let saved = endpoints::save(self.api, Some(&now)).await?;
                recreate::remove(self.api, deletion, &now).await?;
                recreate::restore(self.api, write, before).await?;
                if let Err(loss) = endpoints::put_back(self.api, write, &saved).await {
                    self.restore_displaced(Outcome::Recreated).await?;
                    return Err(loss.into());
                }
                Ok(Outcome::Recreated)
            }
        }
    }

    /// Brings back the Services that gave their ports to this one. Trouble with one must not cost the others.
    async fn restore_displaced(&self, outcome: Outcome) -> Result<(), Left> {
        let Entry { displaced, after, .. } = self.change;
        if let (Outcome::Deleted, Some(created), false) = (outcome, after, displaced.is_empty()) {
            recreate::remove(self.api, &self.settings.deletion, created).await?;
        }
        let (write, mut losses) = (self.settings.write(&self.planner.policy.strategy), Vec::new());
        for old in displaced {
            losses.extend(endpoints::bring_back(self.api, write, old).await.err());
        }
        let why = Vec::from_iter(losses.iter().map(Error::to_string)).join("; ");
        losses.into_iter().next().map_or(Ok(()), |first| Err(Left { why, ..first.into() }))
    }

    async fn read(&self) -> Result<Option<Live>, Fault> {
        match self.api.get(self.change.before.as_ref().map_or(self.target.address(), Address::of)).await {
            Err(fault) if fault.is_unserved() => Ok(None),
            other => other,
        }
    }

    /// Whether the live object is what the write would have made it, apart from defaults.
    async fn holds_the_manifest(&self) -> bool {
        let policy = Arc::new(Policy { is_offline: true, ..Policy::clone(&self.planner.policy) });
        let decided = Planner { policy, ..self.planner.clone() }.replan(&self.change.manifest).await;
        decided.is_ok_and(|decision| matches!(decision.action, Action::Keep))
    }

    async fn delete(&self, created: &Live) -> Result<Outcome, Failure<Left>> {
        let Some(now) = self.read().await? else { return Ok(Outcome::Deleted) };
        let now = same_object(Some(now), created).map_err(Failure::Final)?;
        refuse_if_changed(created, &now).map_err(Failure::Final)?;
        if let Some(kept) = observe::verdict(self.api, self.gate, &now).await {
            return Err(Failure::Final(kept.into()));
        }
        let preconditions = json!({"uid": now.meta.uid, "resourceVersion": now.meta.resource_version});
        // Whatever the run's own deletes leave, the gate has found no dependent that was there before.
        match self.api.delete(Address::of(&now), preconditions, DeleteOptions::default(), false).await {
            Err(fault) if fault.code() != Some(404) => Err(fault.into()),
            _ => Ok(Outcome::Deleted),
        }
    }

    async fn revert(&self, before: &Live, after: &Live) -> Result<Outcome, Left> {
        let schema = self.planner.observer.schema(&self.target).await;
        let (mut old, written) = (before.value()?, after.value()?);
        let endangered = observe::lost_by_scaling_back(self.api, &old, after).await?;
        if endangered.is_some() {
            old["spec"]["replicas"] = written["spec"]["replicas"].clone();
        }
        let attempt = || async {
            let mut now = same_object(self.read().await?, after).map_err(Failure::Final)?;
            let [from, to, current] = [old.clone(), written.clone(), now.value()?].map(content);
            let reverted = rk_merge::revert(&schema, &from, &to, &current);
            if reverted.object() != &current {
                now = patch_back(self.api, &now, Patch::between(&current, reverted.object()).body().clone()).await?;
            }
            // No one request can change a field and leave it to its former owner.
            if let Ok(Some(owners)) = rk_merge::give_back(&old, &written, &now.value()?, ROLLBACK_MANAGER) {
                set_owners(self.api, &now, owners).await?;
            }
            Ok(reverted)
        };
        let reverted = until_final(attempt).await?;
        if let Some(pvc) = endangered {
            let why = format!("scaling it back would delete {pvc}, which was there before; the rest is undone");
            return Err(Left::because(why));
        }
        if reverted.kept().is_empty() {
            return Ok(Outcome::Configured);
        }
        let stays = |path| Diagnostic::new(format!("{path} stays as someone else set it")).at(self.target.place(path));
        Err(Left {
            fields: reverted.kept().iter().map(stays).collect(),
            ..Left::because("someone else changed some of the same fields meanwhile; the rest is undone")
        })
    }
}

fn content(object: Value) -> Value {
    json::content(json::without_status(object))
}

fn is_same_content(a: &Live, b: &Live) -> bool {
    let of = |live: &Live| live.value().ok().map(content);
    a.meta.resource_version == b.meta.resource_version || of(a).is_some_and(|it| Some(it) == of(b))
}

fn same_object(now: Option<Live>, written: &Live) -> Result<Live, Left> {
    match now {
        None => Err(Left::because("someone else deleted it meanwhile")),
        // This run may have created them again, along with their Service.
        Some(now) if now.id().group_kind() == ("", "Endpoints") => Ok(now),
        Some(now) if now.meta.uid != written.meta.uid => Err(Left::because("someone else replaced it meanwhile")),
        Some(now) => Ok(now),
    }
}

/// Fails if someone wrote to the object since, other than to hold it, report on it or scale it.
fn refuse_if_changed(written: &Live, now: &Live) -> Result<(), Left> {
    let (Ok(then), Ok(now)) = (ManagedFields::of(&written.value()?), ManagedFields::of(&now.value()?)) else {
        return Ok(());
    };
    let is_news = |entry: &ManagerEntry| {
        !then.entries().iter().any(|old| {
            (old.manager(), old.time()) == (entry.manager(), entry.time())
                && entry.fields().difference(old.fields()).is_empty()
        })
    };
    let is_more_than_a_hold = |entry: &ManagerEntry| {
        let fields = entry.fields().to_fields_v1();
        let is_hold = |key: &String| matches!(key.as_str(), "f:finalizers" | "f:ownerReferences");
        json::entries(&fields, &[]).any(|(key, _)| key != "f:metadata" && key != "f:status")
            || json::entries(&fields, &["f:metadata"]).any(|(key, _)| !is_hold(key))
    };
    let mut foreign = now.entries().iter().filter(|entry| !CONTROL_PLANE.contains(&entry.manager()));
    match foreign.find(|entry| entry.subresource().is_none() && is_news(entry) && is_more_than_a_hold(entry)) {
        Some(entry) => Err(Left::because(format!("{} changed it meanwhile, so it is not deleted", entry.manager()))),
        None => Ok(()),
    }
}
