//! Client-side apply: a three-way merge against the last-applied annotation.

use rk_merge::{MergeError, Patch, ThreeWay};
use rk_schemas::Schema;
use serde_json::Value;

use super::{Action, Decision, server_side};
use crate::last_applied::{self, ANNOTATION};
use crate::run::Run;
use crate::target::Target;
use crate::{Diagnostic, DryRun, Error, ErrorKind, api, json};

/// Metadata that the server keeps as it is, whatever a patch says.
const SERVER_METADATA: [&str; 3] = ["creationTimestamp", "generation", "selfLink"];
/// Metadata that a write may state, but that is never something to remove.
const NEVER_REMOVED: [&str; 3] = ["managedFields", "resourceVersion", "uid"];

pub(super) async fn action(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    let Some(stored) = decision.found.live().cloned() else {
        let Some(object) = recorded(run, &decision.target) else { return too_big(run, decision).await };
        return Ok(Action::Create(api::body(&super::creatable(run, object))));
    };
    let mut desired = run.desired(&decision.target);
    let record = last_applied::record(&mut desired);
    let content = stored.without_managed_fields().map_err(|fault| decision.fail(&fault))?;
    let is_recorded = last_applied::text(&content) == Some(&record);
    // With the same manifest as last time, nothing is dropped, so it does not matter who owns what.
    let needs_owners = !is_recorded || desired["metadata"].get("managedFields").is_some();
    let live = if needs_owners { stored.value().map_err(|fault| decision.fail(&fault))? } else { content };
    let mut previous = if is_recorded { None } else { previous(run, decision, &live).await? };
    if !last_applied::fits(&record, &desired, previous.as_ref(), Some(&live)) {
        return too_big(run, decision).await;
    }
    let has_record = last_applied::text(&live).is_some_and(|text| !text.is_empty());
    if !has_record && run.options.dry_run != DryRun::Client && !run.options.for_diff {
        let id = &decision.target.id;
        let effect = match previous {
            Some(_) => "fields are removed by what was applied server-side",
            None => "no field is removed until the next apply",
        };
        decision.warn(format!("resource {id} is missing the {ANNOTATION} annotation, which is being added: {effect}"));
    }

    let rewrites_record = !is_recorded && !run.options.for_diff;
    if rewrites_record {
        last_applied::set(&mut desired, record);
        // The annotation is always ours to overwrite.
        if let Some((previous, text)) = previous.as_mut().zip(last_applied::text(&live)) {
            last_applied::set(previous, text);
        }
    }
    leave_out_what_is_not_ours(run, decision, &mut desired, previous.as_mut_slice(), &live).await;

    let previous = if is_recorded { Some(&desired) } else { previous.as_ref() };
    let (patch, schema) = patch(run, decision, &desired, previous, &live).await?;
    Ok(Action::patch(&patch, schema, rewrites_record))
}

/// The desired object with its annotation, or `None` if it is too big for one.
pub(super) fn recorded(run: &Run, target: &Target) -> Option<Value> {
    let mut object = run.desired(target);
    let record = last_applied::record(&mut object);
    last_applied::fits(&record, &object, None, None).then(|| {
        last_applied::set(&mut object, record);
        object
    })
}

async fn too_big(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    // The mark stands in for the annotation, by which a prune by label knows what was applied.
    if let Ok(marked) = decision.target.manifest.clone().edited(last_applied::mark_as_oversize) {
        decision.target.manifest = marked;
    }
    let action = server_side::in_place_of_client_side(run, decision).await?;
    if !matches!(action, Action::Keep) {
        let id = &decision.target.id;
        decision.warn(format!("{id} is too big for the last-applied annotation, so it is applied server-side"));
    }
    Ok(action)
}

/// What the previous apply wrote, be it a client-side or a server-side one.
async fn previous(run: &Run, decision: &Decision, live: &Value) -> Result<Option<Value>, Error> {
    let target = &decision.target;
    match last_applied::manifest(live) {
        Ok(None) => Ok(server_side::previously_applied(run, target, live).await),
        Ok(previous) => Ok(previous),
        Err(_) => {
            let message = format!("{}: the live object's {ANNOTATION} annotation is not a JSON object", target.id);
            let hint = "`apply set-last-applied` with the manifest that was applied last repairs it";
            Err(Error::new(ErrorKind::Invalid, message).about(&target.id).at(target.start()).with_hint(hint))
        }
    }
}

/// Takes out of a merge what the server keeps as it is, replicas that pass to an autoscaler, and the rules that the
/// control plane gathers in an aggregated ClusterRole.
pub(super) async fn leave_out_what_is_not_ours(
    run: &Run,
    decision: &mut Decision,
    desired: &mut Value,
    previous: &mut [Value],
    live: &Value,
) {
    let spares_replicas = !has_replicas(desired)
        && previous.iter().any(has_replicas)
        && run.autoscalers.control(run, decision, live).await;
    for object in previous.iter_mut() {
        for field in NEVER_REMOVED {
            json::remove(object, &["metadata", field]);
        }
        if spares_replicas {
            json::remove(object, &["spec", "replicas"]);
        }
    }
    let is_aggregated = decision.target.id.group_kind() == ("rbac.authorization.k8s.io", "ClusterRole")
        && desired["aggregationRule"].is_object()
        && live["aggregationRule"].is_object();
    for object in previous.iter_mut().chain([desired]) {
        if is_aggregated {
            json::remove(object, &["rules"]);
        }
        for field in SERVER_METADATA {
            json::remove(object, &["metadata", field]);
        }
        if decision.target.ignores_status() {
            json::remove(object, &["status"]);
        }
    }
}

fn has_replicas(object: &Value) -> bool {
    object["spec"].get("replicas").is_some()
}

/// The patch under the built-in table, or under the cluster's schema where that might give another.
pub(super) async fn patch(
    run: &Run,
    decision: &Decision,
    desired: &Value,
    previous: Option<&Value>,
    live: &Value,
) -> Result<(Patch, Schema), Error> {
    let target = &decision.target;
    let under = |schema: Schema| {
        let merge = ThreeWay::new(&schema, desired)
            .overwrite(run.options.strategy.overwrite)
            .assume_defaults(run.options.dry_run == DryRun::Client);
        let patch = previous.map_or(merge, |previous| merge.previous(previous)).patch_for(live);
        patch.map(|patch| (patch, schema)).map_err(|error| refusal(target, error))
    };
    let known = target.builtin_schema().or_else(|| run.incoming.schema(&target.id));
    let is_known = known.is_some();
    let first = under(known.unwrap_or_else(Schema::unknown));
    let is_final = match &first {
        Ok((patch, _)) => patch.is_empty() || (is_known && !patch.met_undeclared_field()),
        Err(_) => is_known,
    };
    if is_final { first } else { run.cluster_schema(target).await.map_or(first, under) }
}

pub(super) fn refusal(target: &Target, error: MergeError) -> Error {
    let id = &target.id;
    let MergeError::Drifted(paths) = error else {
        return Error::new(ErrorKind::Invalid, format!("{id}: {error}")).about(id).at(target.start());
    };
    let details =
        paths.iter().map(|path| Diagnostic::new(format!("{path} was changed by someone else")).at(target.place(path)));
    Error::new(ErrorKind::Conflict, format!("{id}: conflict with changes made since the last apply"))
        .about(id)
        .at(target.start())
        .with_details(details)
        .with_hint("bring the manifest in line with the live object, or apply without --overwrite=false")
}
