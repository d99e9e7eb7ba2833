//! The Pods that a provider runs.

use rk_apply::Manifest;
use serde_json::Value;

/// The template of a workload's Pods.
#[derive(Clone)]
pub(super) struct Workload(Value);

impl Workload {
    pub(super) fn of(object: &Manifest) -> Option<Self> {
        match object.kind() {
            "Pod" => Some(Self(object.value().clone())),
            "StatefulSet" | "Deployment" | "DaemonSet" | "ReplicaSet" => {
                Some(Self(object.value()["spec"]["template"].clone()))
            }
            _ => None,
        }
    }

    /// The Pod's `spec`.
    pub(super) fn pod(&self) -> &Value {
        &self.0["spec"]
    }

    /// `selector` is a Service's.
    pub(super) fn is_selected_by(&self, selector: &Value) -> bool {
        let labels = &self.0["metadata"]["labels"];
        selector.as_object().is_some_and(|it| !it.is_empty() && it.iter().all(|(key, value)| labels[key] == *value))
    }

    /// Whether it says that it is a read-only replica, as Bitnami's images are told.
    pub(super) fn is_replica(&self) -> bool {
        let mut variables = items(&self.pod()["containers"]).iter().flat_map(|container| items(&container["env"]));
        variables.any(|variable| {
            variable["name"].as_str().is_some_and(|name| name.ends_with("_REPLICATION_MODE"))
                && (variable["value"] == "slave" || variable["value"] == "replica")
        })
    }
}

/// Those of a list that may be missing.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
