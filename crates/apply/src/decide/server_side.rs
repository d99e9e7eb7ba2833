//! Whether a server-side apply is needed, and what must change hands before it.

use std::collections::BTreeSet;

use rk_merge::{Conflict, FieldPath, FieldSet, Handover, Locator, ManagedFields, Operation, OwnershipError, Verdict};
use rk_schemas::Schema;
use serde_json::{Value, json};

use super::decision::{Action, Decision, Undecided};
use super::server_side_write::{Past, ServerSideWrite, key_of};
use super::{autoscalers, handover, merge, mutation};
use crate::policy::Policy;
use crate::snapshot::{Question, Snapshot};
use crate::strategy::{KUBECTL_MANAGER, ROLLBACK_MANAGER, server_side_counterpart};
use crate::target::Target;
use crate::{json, last_applied};

pub(super) fn action(policy: &Policy, snapshot: &Snapshot, decision: &mut Decision) -> Result<Action, Undecided> {
    let strategy = &policy.strategy;
    let past = if strategy.succeeds_itself { Past::OwnUpdates } else { Past::Annotated };
    decide(
        policy,
        snapshot,
        decision,
        ServerSideWrite::new(strategy, &strategy.manager, strategy.force_conflicts, past),
    )
}

/// For an object that is too big for the last-applied annotation. It ends as `kubectl apply --server-side` leaves one.
pub(super) fn in_place_of_client_side(
    policy: &Policy,
    snapshot: &Snapshot,
    decision: &mut Decision,
) -> Result<Action, Undecided> {
    let (strategy, past) = (&policy.strategy, Past::Oversize { manager: policy.strategy.manager.clone() });
    decide(
        policy,
        snapshot,
        decision,
        ServerSideWrite::new(strategy, server_side_counterpart(&policy.strategy.manager), strategy.overwrite, past),
    )
}

/// What a server-side apply by the same user wrote, for an object that goes back to client-side apply.
pub(super) fn previously_applied(
    policy: &Policy,
    snapshot: &Snapshot,
    target: &Target,
    live: &Value,
) -> Result<Option<Value>, Undecided> {
    let manager = server_side_counterpart(&policy.strategy.manager);
    let entries = json::items(live, &["metadata", "managedFields"]);
    if !entries.iter().any(|entry| entry["manager"] == manager && entry["operation"] == "Apply") {
        return Ok(None);
    }
    let under = |schema: &Schema| Handover::new(schema, live, manager).ok()?.applied();
    let schema = match snapshot.local_schema(target) {
        Some(schema) => schema,
        None => merge::cluster_schema(snapshot, target)?.unwrap_or_else(Schema::unknown),
    };
    let mut applied = under(&schema);
    // A list that is newer than the table was taken whole, with other managers' items.
    if applied.as_ref().is_some_and(|it| matches!(FieldSet::claimed_by(&schema, it), Err(OwnershipError::Unfit { .. })))
        && let Some(newer) = merge::cluster_schema(snapshot, target)?
    {
        applied = under(&newer);
    }
    if let Some(applied) = &mut applied {
        // In the form that the annotation would have, so that other writers' annotations stay.
        last_applied::prepare(applied);
    }
    Ok(applied)
}

fn decide(
    policy: &Policy,
    snapshot: &Snapshot,
    decision: &mut Decision,
    mut write: ServerSideWrite,
) -> Result<Action, Undecided> {
    let target = &decision.target;
    if decision.found.live().is_none() && !policy.is_offline {
        return Ok(Action::ServerSide(write));
    }
    write.schema = snapshot.schema(target)?;
    // Offline, no server will look at a new object, so it is held against its schema here.
    let mut live = decision.live_value()?.unwrap_or_else(|| json!({}));
    let desired = target.desired();
    write.predecessors = write.predecessors_in(&live);
    // Applied first, an item whose key has changed would stand beside its old self, which the server may refuse.
    let adopted = if write.past == Past::OwnUpdates { write.adopted(&desired, &live) } else { None };
    if let Some(entries) = &adopted {
        json::set_managed_fields(&mut live, entries.clone());
    }

    let has_stale_annotation = write.is_oversize() && last_applied::text(&live).is_some();
    let is_settled = decision.found.live().is_some()
        && write.predecessors.is_empty()
        && write.annotation_to_save(&live).is_none()
        && !has_stale_annotation;
    let is_idle = |write: &ServerSideWrite| is_settled && write.foresee(&desired).changes_nothing(&live);
    if is_idle(&write) {
        return Ok(unless_mutated(policy, snapshot, target, &live, write)?);
    }
    let mut verdict = write.foresee(&desired).check(&live);
    // The cluster may be newer than the built-in table.
    if matches!(verdict, Verdict::Unknown(OwnershipError::Unfit { .. }))
        && target.builtin_schema().is_some()
        && let Some(schema) = snapshot.cluster_schema(target)?
    {
        write.schema = schema;
        if is_idle(&write) {
            return Ok(unless_mutated(policy, snapshot, target, &live, write)?);
        }
        verdict = write.foresee(&desired).check(&live);
    }
    if let Verdict::Conflicts(conflicts) = &verdict {
        write.excused = excused(&write, conflicts, &live);
    }

    if write.subresource.is_none() {
        write.keeps_replicas =
            drops_replicas(&write, &desired, &live) && autoscalers::control(policy, snapshot, decision, &live)?;
        write.handover = handover::before_apply(policy, &write, decision, &desired, &live).or(adopted);
    }
    Ok(Action::ServerSide(write))
}

/// A write that changes nothing by itself is still sent if admission may add to it.
fn unless_mutated(
    policy: &Policy,
    snapshot: &Snapshot,
    target: &Target,
    live: &Value,
    write: ServerSideWrite,
) -> Result<Action, Question> {
    let subresource = write.subresource.as_deref().unwrap_or_default();
    let is_needed = !policy.is_offline && mutation::is_possible(snapshot, target, subresource, live)?;
    Ok(if is_needed { Action::ServerSide(write) } else { Action::Keep })
}

/// For kubectl's manager the server excuses whatever the annotation has, but only where it is stored as it was written.
fn excused(write: &ServerSideWrite, conflicts: &[Conflict], live: &Value) -> BTreeSet<(String, String)> {
    let applied = last_applied::manifest(live).ok().flatten().unwrap_or_default();
    let mut applied = Locator::new(&applied, &write.schema);
    let is_excused = |conflict: &&Conflict| {
        let last_value = applied.value(conflict.path());
        let is_past = conflict.operation() == Operation::Update
            && conflict.subresource().is_none()
            && write.predecessors.iter().any(|it| it == conflict.manager());
        let is_annotated =
            last_value.is_some() && (write.manager == KUBECTL_MANAGER || last_value == conflict.wanted());
        is_past && (is_annotated || conflict.manager() == ROLLBACK_MANAGER)
    };
    conflicts.iter().filter(is_excused).map(|conflict| key_of(&conflict.into())).collect()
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
