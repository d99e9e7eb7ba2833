//! Whether an autoscaler controls a workload's replicas.

use rk_core::split_api_version;
use serde_json::Value;

use super::decision::Decision;
use crate::incoming::Autoscaler;
use crate::policy::Policy;
use crate::snapshot::{Autoscalers, Question, Snapshot};
use crate::{ObjectId, json};

/// Asked when a manifest drops `replicas`, which would otherwise fall back to one.
pub(super) fn control(
    policy: &Policy,
    snapshot: &Snapshot,
    decision: &mut Decision,
    live: &Value,
) -> Result<bool, Question> {
    let id = &decision.target.id;
    let Some(namespace) = id.namespace() else { return Ok(false) };
    let is_beside = |it: &&Autoscaler| it.namespace.as_ref().unwrap_or(&policy.namespace.name) == namespace;
    if snapshot.incoming.autoscalers.iter().filter(is_beside).any(|it| names(&it.scale_target_ref, id)) {
        return Ok(true);
    }
    match snapshot.autoscalers(namespace)? {
        Autoscalers::Listed(references) => Ok(references.iter().any(|reference| names(reference, id))),
        Autoscalers::Unlisted { is_forbidden, why } => {
            // A user who may not look gets kubectl's result, unless an autoscaler left its trace.
            let keeps = !is_forbidden || was_scaled_by_the_control_plane(live);
            let result = if keeps { "keeps its live count" } else { "falls back to the default count" };
            decision.warn(format!("{id} no longer sets replicas and {result}; autoscalers cannot be listed: {why}"));
            Ok(keeps)
        }
    }
}

fn names(reference: &Value, id: &ObjectId) -> bool {
    let is_of_group = reference["apiVersion"].as_str().is_none_or(|version| split_api_version(version).0 == id.group());
    is_of_group && reference["name"] == id.name() && reference["kind"].as_str().unwrap_or("Deployment") == id.kind()
}

fn was_scaled_by_the_control_plane(live: &Value) -> bool {
    let entries = json::items(live, &["metadata", "managedFields"]);
    entries.iter().any(|entry| entry["subresource"] == "scale" && entry["manager"] == "kube-controller-manager")
}
