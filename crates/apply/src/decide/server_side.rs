//! Whether a server-side apply is needed, and which client-side past it takes over.

use std::collections::HashSet;

use rk_merge::{
    Conflict, FieldPath, FieldSet, Handover, Locator, ManagedFields, ManagerEntry, Operation, OwnershipError,
    PatchFormat, ServerSide, Verdict,
};
use rk_schemas::Schema;
use serde_json::{Value, json};

use super::{Action, Decision, handover};
use crate::api::{Cause, Write};
use crate::object::Live;
use crate::plan::Found;
use crate::run::Run;
use crate::strategy::{CLIENT_SIDE_MANAGER, KUBECTL_MANAGER, ROLLBACK_MANAGER};
use crate::target::Target;
use crate::{DryRun, Error, Validation, json, last_applied};

#[derive(Clone)]
pub(crate) struct ServerSideWrite {
    pub(crate) manager: String,
    pub(crate) force: bool,
    pub(crate) schema: Schema,
    /// The managed fields that the object must have before the apply.
    pub(crate) handover: Option<Value>,
    /// It stands in for a client-side apply whose record would not fit.
    pub(super) is_oversize: bool,
    /// The managers of earlier client-side applies, as far as a read has shown them.
    pub(super) predecessors: Vec<String>,
    /// Conflicts with them that are none: their record has the same value, which the server then stored differently.
    /// Each is given by its field and its message.
    excused: HashSet<(String, String)>,
    /// An autoscaler controls the replicas, so they must not be this manager's to remove.
    pub(super) spares_replicas: bool,
}

impl ServerSideWrite {
    pub(crate) fn foresee<'a>(&'a self, run: &'a Run, desired: &'a Value) -> ServerSide<'a> {
        let subresource = run.options.strategy.subresource.as_deref().unwrap_or_default();
        ServerSide::new(&self.schema, desired, &self.manager).force(self.force).subresource(subresource)
    }

    /// Whether the conflict is only with an earlier client-side apply by the same user.
    pub(crate) fn is_with_own_past(&self, conflict: &Cause) -> bool {
        let is_with = |manager: &str| conflict.message.starts_with(&format!("conflict with {manager:?} using "));
        (self.manager == KUBECTL_MANAGER && is_with(CLIENT_SIDE_MANAGER))
            || (self.predecessors.contains(&self.manager) && is_with(&self.manager))
            || self.excused.contains(&(conflict.field.clone(), conflict.message.clone()))
    }

    /// The last-applied annotation, if it needs an owner of its own so that the next apply does not remove it. The
    /// server keeps it current for kubectl's manager only.
    pub(crate) fn record_to_save<'v>(&self, object: &'v Value) -> Option<&'v str> {
        let record = last_applied::text(object).filter(|_| self.manager == KUBECTL_MANAGER && !self.is_oversize)?;
        let managed = ManagedFields::of(object).ok()?;
        let annotation = FieldPath::through(last_applied::PATH);
        let is_saved = managed.owners_of(&annotation).any(|owner| owner.operation() == Operation::Apply);
        (!is_saved).then_some(record)
    }

    /// The managed fields once those of earlier client-side applies are this manager's; `None` if there are none.
    pub(crate) fn adopted(&self, run: &Run, desired: &Value, object: &Value) -> Option<Value> {
        let predecessors = self.predecessors_in(run, object);
        if predecessors.is_empty() {
            return None;
        }
        let names: Vec<_> = predecessors.iter().map(String::as_str).collect();
        let entries = rk_merge::adopt(object, &names, &self.manager).ok()??;
        let mut object = object.clone();
        json::map_at(&mut object, &["metadata"]).insert("managedFields".into(), entries.clone());
        let mut handover = Handover::new(&self.schema, &object, &self.manager).ok()?;
        handover::spare(self, &mut handover, desired, &object);
        handover.managed_fields().or(Some(entries))
    }

    /// A client-side apply is known by its annotation, which an object that outgrew it has lost.
    fn predecessors_in(&self, run: &Run, object: &Value) -> Vec<String> {
        let strategy = &run.options.strategy;
        if strategy.succeeds_itself {
            let is_own_update = |it: &Value| {
                it["manager"] == strategy.manager && it["operation"] == "Update" && it["subresource"].is_null()
            };
            let own = json::items(object, &["metadata", "managedFields"]).iter().any(is_own_update);
            return Vec::from_iter(own.then(|| strategy.manager.clone()));
        }
        // A rollback that was killed halfway still owns what it put back, and counts as one.
        let has_rollback =
            json::items(object, &["metadata", "managedFields"]).iter().any(|it| it["manager"] == ROLLBACK_MANAGER);
        let may_have_any = self.is_oversize || has_rollback || last_applied::text(object).is_some();
        if strategy.subresource.is_some() || !may_have_any {
            return self.predecessors.clone();
        }
        let annotation = FieldPath::through(last_applied::PATH);
        let is_client_side = |entry: &&ManagerEntry| {
            let is_known = self.predecessors.iter().any(|it| it == entry.manager())
                || entry.manager() == ROLLBACK_MANAGER
                || (self.is_oversize && entry.manager() == strategy.manager);
            (is_known || entry.fields().contains(&annotation))
                && entry.operation() == Operation::Update
                && entry.subresource().is_none()
        };
        let managed = ManagedFields::of(object).ok();
        managed.iter().flat_map(ManagedFields::entries).filter(is_client_side).map(|it| it.manager().into()).collect()
    }
}

/// A conflict with `manager` as the server words it.
pub(crate) fn conflict_with(manager: &str, operation: Operation, version: &str, subresource: Option<&str>) -> String {
    let through = subresource.map(|name| format!(" with subresource {name:?}")).unwrap_or_default();
    let using = if operation == Operation::Update { format!(" using {version}") } else { String::new() };
    format!("conflict with {manager:?}{through}{using}")
}

/// A foreseen conflict as the server would report it.
pub(crate) fn cause_of(conflict: &Conflict) -> Cause {
    Cause {
        reason: "FieldManagerConflict".into(),
        message: conflict_with(
            conflict.manager(),
            conflict.operation(),
            conflict.api_version(),
            conflict.subresource(),
        ),
        field: conflict.path().to_string(),
    }
}

pub(super) async fn action(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    let strategy = &run.options.strategy;
    decide(run, decision, unplanned(&strategy.manager, strategy.force_conflicts)).await
}

/// For an object that is too big for the last-applied annotation. It ends as `kubectl apply --server-side` leaves one.
pub(super) async fn in_place_of_client_side(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    let write = unplanned(counterpart(run), run.options.strategy.overwrite);
    decide(run, decision, ServerSideWrite { is_oversize: true, ..write }).await
}

/// What a server-side apply by the same user wrote, for an object that goes back to client-side apply.
pub(super) async fn previously_applied(run: &Run, target: &Target, live: &Value) -> Option<Value> {
    let manager = counterpart(run);
    let entries = json::items(live, &["metadata", "managedFields"]);
    entries.iter().find(|entry| entry["manager"] == manager && entry["operation"] == "Apply")?;
    let under = |schema: &Schema| Handover::new(schema, live, manager).ok()?.applied();
    let schema = run.schema(target).await;
    let mut applied = under(&schema)?;
    // A list that is newer than the table was taken whole, with other managers' items.
    if matches!(FieldSet::claimed_by(&schema, &applied), Err(OwnershipError::Unfit { .. }))
        && let Some(newer) = run.cluster_schema(target).await
    {
        applied = under(&newer)?;
    }
    // As in a record, so that other writers' annotations stay.
    last_applied::record(&mut applied);
    Some(applied)
}

/// The server-side manager that goes with the run's client-side one.
fn counterpart(run: &Run) -> &str {
    let manager = &run.options.strategy.manager;
    if manager == CLIENT_SIDE_MANAGER { KUBECTL_MANAGER } else { manager }
}

fn unplanned(manager: &str, force: bool) -> ServerSideWrite {
    ServerSideWrite {
        manager: manager.into(),
        force,
        schema: Schema::unknown(),
        handover: None,
        is_oversize: false,
        predecessors: Vec::new(),
        excused: HashSet::new(),
        spares_replicas: false,
    }
}

async fn decide(run: &Run, decision: &mut Decision, mut write: ServerSideWrite) -> Result<Action, Error> {
    if matches!(decision.found, Found::Unread)
        && let Some(live) = read_by_patch(run, &decision.target).await
    {
        decision.found = Found::Present(live);
    }
    let mut live = match decision.live_value()? {
        Some(live) => live,
        // No server will look at the manifest, so it is held against its schema here.
        None if run.options.dry_run == DryRun::Client => json!({}),
        None => return Ok(Action::ServerSide(write)),
    };
    let desired = run.desired(&decision.target);
    write.schema = run.schema(&decision.target).await;
    write.predecessors = write.predecessors_in(run, &live);
    // Applied first, an item whose key has changed would stand beside its old self, which the server may refuse.
    let adopted = run.options.strategy.succeeds_itself.then(|| write.adopted(run, &desired, &live)).flatten();
    if let Some(entries) = &adopted {
        json::map_at(&mut live, &["metadata"]).insert("managedFields".into(), entries.clone());
    }

    let has_stale_record = write.is_oversize && last_applied::text(&live).is_some();
    let is_settled = decision.found.live().is_some()
        && write.predecessors.is_empty()
        && write.record_to_save(&live).is_none()
        && !has_stale_record;
    let is_idle = |write: &ServerSideWrite| is_settled && write.foresee(run, &desired).changes_nothing(&live);
    if is_idle(&write) {
        return Ok(unless_mutated(run, &decision.target, &live, write).await);
    }
    let mut verdict = write.foresee(run, &desired).check(&live);
    // The cluster may be newer than the built-in table.
    if matches!(verdict, Verdict::Unknown(OwnershipError::Unfit { .. }))
        && decision.target.builtin_schema().is_some()
        && let Some(schema) = run.cluster_schema(&decision.target).await
    {
        write.schema = schema;
        if is_idle(&write) {
            return Ok(unless_mutated(run, &decision.target, &live, write).await);
        }
        verdict = write.foresee(run, &desired).check(&live);
    }
    if let Verdict::Conflicts(conflicts) = &verdict {
        write.excused = excused(&write, conflicts, &live);
    }

    if run.options.strategy.subresource.is_none() {
        write.spares_replicas =
            drops_replicas(&write, &desired, &live) && run.autoscalers.control(run, decision, &live).await;
        write.handover = handover::before_apply(run, &write, decision, &desired, &live).or(adopted);
    }
    Ok(Action::ServerSide(write))
}

/// The corrections need the live object. A user who may patch but not get is shown it by a dry run of an empty patch.
async fn read_by_patch(run: &Run, target: &Target) -> Option<Live> {
    let write = Write { dry_run: true, validation: Validation::Ignore, ..run.write() };
    if write.subresource.is_some() {
        return None;
    }
    run.api.apart().patch(target.address(), PatchFormat::Merge.content_type(), "{}".into(), write).await.ok()
}

/// A write that changes nothing by itself is still sent if admission may add to it.
async fn unless_mutated(run: &Run, target: &Target, live: &Value, write: ServerSideWrite) -> Action {
    let is_needed = run.options.dry_run != DryRun::Client && run.mutators.may_cover(run, target, live).await;
    if is_needed { Action::ServerSide(write) } else { Action::Keep }
}

/// For kubectl's manager the server excuses whatever the record has, but only where it is stored as it was written.
fn excused(write: &ServerSideWrite, conflicts: &[Conflict], live: &Value) -> HashSet<(String, String)> {
    let record = last_applied::manifest(live).ok().flatten().unwrap_or_default();
    let mut record = Locator::new(&record, &write.schema);
    let is_excused = |conflict: &&Conflict| {
        let recorded = record.value(conflict.path());
        let is_past = conflict.operation() == Operation::Update
            && conflict.subresource().is_none()
            && write.predecessors.iter().any(|it| it == conflict.manager());
        let is_recorded = recorded.is_some() && (write.manager == KUBECTL_MANAGER || recorded == conflict.wanted());
        is_past && (is_recorded || conflict.manager() == ROLLBACK_MANAGER)
    };
    conflicts.iter().filter(is_excused).map(cause_of).map(|cause| (cause.field, cause.message)).collect()
}

fn drops_replicas(write: &ServerSideWrite, desired: &Value, live: &Value) -> bool {
    let is_ours = |name: &str| name == write.manager || write.predecessors.iter().any(|it| it == name);
    let were_ours = |managed: ManagedFields| match managed.entries() {
        // The first apply gives all of it to one manager, who is then taken for the client-side one.
        [] => last_applied::text(live).is_some(),
        _ => managed.owners_of(&FieldPath::through(["spec", "replicas"])).any(|owner| is_ours(owner.manager())),
    };
    let has_replicas = |object: &Value| object["spec"].get("replicas").is_some();
    has_replicas(live) && !has_replicas(desired) && ManagedFields::of(live).is_ok_and(were_ours)
}
