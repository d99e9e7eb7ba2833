//! Which changes make a workload's controller replace its Pods.

use serde_json::Value;

use super::model::{Change, Effect, is_within};
use crate::ObjectId;

pub(super) fn of(id: &ObjectId, after: &Value, changes: &[Change]) -> Option<Effect> {
    let spec = &after["spec"];
    let (replicas, strategy) = (spec["replicas"].as_u64().unwrap_or(1), &spec["updateStrategy"]);
    let held_back = strategy["rollingUpdate"]["partition"].as_u64().unwrap_or(0);
    let rolls = match id.group_kind() {
        ("apps", "Deployment") => replicas > 0 && spec["paused"] != true,
        ("apps", "StatefulSet" | "DaemonSet") => replicas > held_back && strategy["type"] != "OnDelete",
        _ => false,
    };
    let is_pod = id.group_kind() == ("", "Pod");
    let restarts =
        |path: &&String| (rolls && is_within(path, ".spec.template")) || (is_pod && path.ends_with("].image"));
    let paths: Vec<_> = changes.iter().map(|change| &change.path).filter(restarts).cloned().collect();
    (!paths.is_empty()).then_some(Effect::Restart { paths })
}
