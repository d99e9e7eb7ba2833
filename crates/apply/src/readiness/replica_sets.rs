//! Which of a Deployment's ReplicaSets is being rolled out.

use serde_json::Value;

use crate::json;

pub(super) const HASH_LABEL: &str = "pod-template-hash";

/// The ReplicaSet that has the Deployment's template.
pub(super) fn new_replica_set<'v>(deployment: &Value, replica_sets: &'v [Value]) -> Option<&'v Value> {
    let template = |object: &Value| {
        let mut template = object["spec"]["template"].clone();
        json::remove(&mut template, &["metadata", "labels", HASH_LABEL]);
        template
    };
    let is_owned = |set: &&Value| {
        json::items(set, &["metadata", "ownerReferences"]).iter().any(|it| it["uid"] == deployment["metadata"]["uid"])
    };
    let wanted = template(deployment);
    let matching = replica_sets.iter().filter(is_owned).filter(|set| template(set) == wanted);
    matching.min_by_key(|set| json::text(set, &["metadata", "creationTimestamp"]))
}
