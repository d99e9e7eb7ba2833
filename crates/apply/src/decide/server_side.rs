//! Server-side apply, and the changes of ownership that make it do what the manifest means.

use rk_merge::{Conflict, FieldPath, Handover, ManagedFields, Operation, OwnershipError, Path, ServerSide, Verdict};
use rk_schemas::Schema;
use serde_json::Value;

use super::{Action, Decision};
use crate::run::{Run, Target};
use crate::strategy::{CLIENT_SIDE_MANAGER, KUBECTL_MANAGER};
use crate::{Error, json, last_applied};

#[derive(Clone)]
pub(crate) struct ServerSideWrite {
    pub(crate) manager: String,
    pub(crate) force: bool,
    pub(crate) schema: Schema,
    /// The managed fields that the object must have before the apply.
    pub(crate) handover: Option<Value>,
    /// The managers of earlier client-side applies, whose fields become this manager's after the apply.
    pub(crate) predecessors: Vec<String>,
    /// The last-applied annotation needs an owner of its own, or the next apply would remove it.
    pub(crate) saves_annotation: bool,
    /// An autoscaler controls the replicas, so they must not become this manager's to remove.
    pub(crate) spares_replicas: bool,
}

impl ServerSideWrite {
    pub(crate) fn foresee<'a>(&'a self, run: &'a Run, desired: &'a Value) -> ServerSide<'a> {
        let subresource = run.options.strategy.subresource.as_deref().unwrap_or_default();
        ServerSide::new(&self.schema, desired, &self.manager).force(self.force).subresource(subresource)
    }
}

pub(crate) fn replicas() -> Path {
    Path::default().key("spec").key("replicas")
}

pub(super) async fn action(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    let strategy = &run.options.strategy;
    decide(run, decision, &strategy.manager, strategy.force_conflicts, false).await
}

/// For an object that is too big for the last-applied annotation. It ends as `kubectl apply --server-side` leaves one.
pub(super) async fn in_place_of_client_side(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    decide(run, decision, counterpart(run), run.options.strategy.overwrite, true).await
}

/// What a server-side apply by the same user wrote, for an object that goes back to client-side apply.
pub(super) async fn previously_applied(run: &Run, target: &Target, live: &Value) -> Option<Value> {
    let manager = counterpart(run);
    let entries = json::items(live, &["metadata", "managedFields"]);
    entries.iter().find(|entry| entry["manager"] == manager && entry["operation"] == "Apply")?;
    let mut applied = Handover::new(&run.schema(target).await, live, manager).ok()?.applied()?;
    // As in a record, so that other writers' annotations stay.
    last_applied::record(&mut applied);
    Some(applied)
}

/// The server-side manager that goes with the run's client-side one.
fn counterpart(run: &Run) -> &str {
    let manager = &run.options.strategy.manager;
    if manager == CLIENT_SIDE_MANAGER { KUBECTL_MANAGER } else { manager }
}

async fn decide(
    run: &Run,
    decision: &mut Decision,
    manager: &str,
    force: bool,
    is_oversize: bool,
) -> Result<Action, Error> {
    let mut write = ServerSideWrite {
        manager: manager.into(),
        force,
        schema: Schema::unknown(),
        handover: None,
        predecessors: Vec::new(),
        saves_annotation: false,
        spares_replicas: false,
    };
    let Some(live) = decision.live_value()? else { return Ok(Action::ServerSide(write)) };
    let desired = run.desired(&decision.target);
    write.schema = run.schema(&decision.target).await;

    let is_main_resource = run.options.strategy.subresource.is_none();
    if let Some(managed) = ManagedFields::of(&live).ok().filter(|_| is_main_resource) {
        note_client_side_past(&mut write, &managed, &live, is_oversize);
        let is_ours = |name: &str| name == manager || write.predecessors.iter().any(|it| it == name);
        let drops_replicas = desired["spec"].get("replicas").is_none()
            && managed.owners_of(&FieldPath::through(["spec", "replicas"])).any(|owner| is_ours(owner.manager()));
        write.spares_replicas = drops_replicas && run.autoscalers.control(run, decision, &live).await;
    }
    let is_settled = write.predecessors.is_empty() && !write.saves_annotation;
    let has_stale_record = is_oversize && last_applied::text(&live).is_some();
    if is_settled && !has_stale_record && write.foresee(run, &desired).changes_nothing(&live) {
        return Ok(Action::Keep);
    }

    let mut verdict = write.foresee(run, &desired).check(&live);
    if matches!(verdict, Verdict::Unknown(OwnershipError::Unfit { .. }))
        && decision.target.builtin_schema().is_some()
        && let Some(schema) = run.cluster_schema(&decision.target).await
    {
        write.schema = schema;
        verdict = write.foresee(run, &desired).check(&live);
    }
    if let Some(mut handover) = Handover::new(&write.schema, &live, manager).ok().filter(|_| is_main_resource) {
        let conflicts = if let Verdict::Conflicts(conflicts) = &verdict { conflicts.as_slice() } else { &[] };
        take_from_own_past(&mut handover, &write, conflicts, &live);
        take_displaced(&mut handover, &write, decision, &desired, &live);
        take_dropped_string_data(&mut handover, &decision.target, &desired, &live);
        if has_stale_record {
            handover.take(&last_applied::PATH.into_iter().fold(Path::default(), Path::key));
        }
        if write.spares_replicas {
            handover.release(&replicas());
        }
        write.handover = handover.managed_fields();
    }
    Ok(Action::ServerSide(write))
}

fn note_client_side_past(write: &mut ServerSideWrite, managed: &ManagedFields, live: &Value, is_oversize: bool) {
    let annotation = FieldPath::through(last_applied::PATH);
    let recorded = managed.entries().iter().filter(|entry| {
        let is_client_side =
            entry.fields().contains(&annotation) || (is_oversize && entry.manager() == CLIENT_SIDE_MANAGER);
        is_client_side && entry.operation() == Operation::Update && entry.subresource().is_none()
    });
    write.predecessors = recorded.map(|entry| entry.manager().to_owned()).collect();
    write.saves_annotation = write.manager == KUBECTL_MANAGER
        && !is_oversize
        && last_applied::text(live).is_some()
        && !managed.owners_of(&annotation).any(|owner| owner.operation() == Operation::Apply);
}

/// A conflict with an earlier client-side apply of the same value comes from a default or a respelling.
fn take_from_own_past(handover: &mut Handover<'_>, write: &ServerSideWrite, conflicts: &[Conflict], live: &Value) {
    if conflicts.is_empty() {
        return;
    }
    let previous = last_applied::manifest(live).ok().flatten().unwrap_or_default();
    let is_own_past = |conflict: &Conflict| {
        let recorded = conflict.path().locate(&previous, &write.schema).and_then(|path| path.find(&previous));
        let is_kubectl = write.manager == KUBECTL_MANAGER && conflict.manager() == CLIENT_SIDE_MANAGER;
        write.predecessors.iter().any(|it| it == conflict.manager()) && (is_kubectl || recorded == conflict.wanted())
    };
    // With any other conflict the apply fails, and must leave no trace.
    if conflicts.iter().all(is_own_past) {
        conflicts
            .iter()
            .filter_map(|conflict| conflict.path().locate(live, &write.schema))
            .for_each(|path| handover.take(&path));
    }
}

/// Defaults and hand edits give way to the manifest's choice. Another applier's field does so only by force.
fn take_displaced(
    handover: &mut Handover<'_>,
    write: &ServerSideWrite,
    decision: &mut Decision,
    desired: &Value,
    live: &Value,
) {
    for path in rk_merge::displaced_fields(&write.schema, desired, live) {
        let owners: Vec<_> = handover.other_owners(&path).cloned().collect();
        let strangers: Vec<_> =
            owners.iter().filter(|owner| !write.predecessors.iter().any(|it| it == owner.manager())).collect();
        let names = strangers.iter().map(|owner| format!("{:?}", owner.manager())).collect::<Vec<_>>().join(" and ");
        let id = decision.target.id.clone();
        if !write.force && strangers.iter().any(|owner| owner.operation() == Operation::Apply) {
            decision.warn(format!(
                "{id}: the manifest rules out {path}, which {names} applied; --force-conflicts removes it"
            ));
            continue;
        }
        if !strangers.is_empty() {
            decision.warn(format!("{id}: the manifest rules out {path}, which {names} set, so it is removed"));
        }
        handover.take(&path);
    }
}

/// The server records `stringData` as applied but stores `data`, so by itself it never removes such a key.
fn take_dropped_string_data(handover: &mut Handover<'_>, target: &Target, desired: &Value, live: &Value) {
    for (key, _) in json::entries(live, &["data"]).filter(|_| target.id.is_secret()) {
        let [stored, written] = ["data", "stringData"].map(|field| Path::default().key(field).key(key));
        let is_dropped = handover.owns(&written) && written.find(desired).is_none() && stored.find(desired).is_none();
        if is_dropped && handover.other_owners(&stored).chain(handover.other_owners(&written)).next().is_none() {
            handover.take(&stored);
        }
    }
}
