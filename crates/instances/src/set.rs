//! The ApplySet that holds a cluster's objects.

use crate::labels;

/// Its name, in the cluster's namespace.
pub fn set_name(cluster: &str) -> String {
    format!("rk-instances-{cluster}")
}

/// The label selector for the Pods and StatefulSets of all instances.
pub fn selector() -> String {
    format!("{}={}", labels::MANAGED_BY, labels::MANAGER)
}

/// Whether objects of this API group and kind must never be pruned: claims, volumes, and what would take them along,
/// which is a namespace or the definition of some operator's kind.
pub fn holds_data(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("", "PersistentVolumeClaim" | "PersistentVolume" | "Namespace")
            | ("apiextensions.k8s.io", "CustomResourceDefinition")
    )
}
