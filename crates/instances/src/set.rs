//! The ApplySet that holds a cluster's objects.

/// Its name, in the cluster's namespace.
pub fn set_name(cluster: &str) -> String {
    format!("rk-instances-{cluster}")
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
