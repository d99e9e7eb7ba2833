//! The three-way merge that both client-side strategies end in.

use rk_core::{Remedy, hint};
use rk_merge::{MergeError, Patch, ThreeWay};
use rk_schemas::Schema;
use serde_json::Value;

use super::autoscalers;
use super::decision::{Decision, Undecided};
use crate::policy::Policy;
use crate::snapshot::{Question, Snapshot};
use crate::target::Target;
use crate::{Diagnostic, Error, ErrorKind, explain, json};

/// Metadata that the server keeps as it is, whatever a patch says.
const SERVER_METADATA: [&str; 3] = ["creationTimestamp", "generation", "selfLink"];
/// Metadata that a write may state, but that is never something to remove.
const NEVER_REMOVED: [&str; 3] = ["managedFields", "resourceVersion", "uid"];

/// Takes out of a merge what the server keeps as it is, replicas that pass to an autoscaler, and the rules that the
/// control plane gathers in an aggregated ClusterRole.
pub(super) fn leave_out_what_is_not_ours(
    policy: &Policy,
    snapshot: &Snapshot,
    decision: &mut Decision,
    desired: &mut Value,
    previous: &mut [Value],
    live: &Value,
) -> Result<(), Question> {
    let keeps_replicas = !has_replicas(desired)
        && previous.iter().any(has_replicas)
        && autoscalers::control(policy, snapshot, decision, live)?;
    for object in previous.iter_mut() {
        for field in NEVER_REMOVED {
            json::remove(object, &["metadata", field]);
        }
        if keeps_replicas {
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
    Ok(())
}

fn has_replicas(object: &Value) -> bool {
    object["spec"].get("replicas").is_some()
}

/// The patch under the built-in table, or under the cluster's schema where that might give another.
pub(super) fn patch(
    policy: &Policy,
    snapshot: &Snapshot,
    target: &Target,
    desired: &Value,
    previous: Option<&Value>,
    live: &Value,
) -> Result<(Patch, Schema), Undecided> {
    let under = |schema: Schema| {
        let merge =
            ThreeWay::new(&schema, desired).overwrite(policy.strategy.overwrite).assume_defaults(policy.is_offline);
        let patch = previous.map_or(merge, |previous| merge.previous(previous)).patch_for(live);
        patch.map(|patch| (patch, schema)).map_err(|error| refusal(target, error))
    };
    let known = snapshot.local_schema(target);
    let is_known = known.is_some();
    let first = under(known.unwrap_or_else(Schema::unknown));
    let is_final = match &first {
        Ok((patch, _)) => patch.is_empty() || (is_known && !patch.met_undeclared_field()),
        Err(_) => is_known,
    };
    Ok(if is_final { first } else { cluster_schema(snapshot, target)?.map_or(first, under) }?)
}

/// Fails if the schema cannot be read: a merge without it could replace a list that has other writers' items.
pub(super) fn cluster_schema(snapshot: &Snapshot, target: &Target) -> Result<Option<Schema>, Undecided> {
    snapshot.published_schema(target)?.map_err(|error| {
        let error = explain::at_manifest(&error.into(), &target.id, &target.manifest);
        let why = (!error.is_fatal()).then_some("merging the object needs the schema of its kind: run this again");
        error.with_hints(why).into()
    })
}

pub(super) fn refusal(target: &Target, error: MergeError) -> Error {
    let id = &target.id;
    let MergeError::Drifted(paths) = error else {
        return Error::new(ErrorKind::Invalid, error.to_string()).naming(id).at(target.start());
    };
    let details =
        paths.iter().map(|path| Diagnostic::new(format!("{path} was changed by someone else")).at(target.place(path)));
    Error::new(ErrorKind::Conflict, "conflict with changes made since the last apply")
        .naming(id)
        .at(target.start())
        .with_details(details)
        .with_hint(hint!["bring the manifest in line with the live object, or apply without ", Remedy::KeepDrift])
}
