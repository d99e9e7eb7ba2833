//! The labels by which rk knows its objects. Selectors hold them, so they can never change.

use serde_json::{Value, json};

use crate::json::text;

pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub(crate) const MANAGER: &str = "rk";
pub(crate) const CLUSTER: &str = "app.kubernetes.io/instance";
pub(crate) const COMPONENT: &str = "apps.kubeblocks.io/component-name";
/// Empty for the default Pod, so that no selector covers another's Pods.
pub(crate) const TEMPLATE: &str = "apps.kubeblocks.io/instance-template";
pub(crate) const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
pub(crate) const REVISION: &str = "controller-revision-hash";
/// An annotation, set while the termination policy is `DoNotTerminate`.
pub(crate) const TERMINATION_POLICY: &str = "apps.kubeblocks.io/termination-policy";
/// An annotation of Pods: a digest of the files whose change must restart them.
pub(crate) const FILES: &str = "instances.rk/files-v1";
/// An annotation of StatefulSets: the UID that their Pods were given, from which a lost Secret is restored.
pub(crate) const CLUSTER_UID: &str = "instances.rk/cluster-uid-v1";

pub(crate) fn is_system(key: &str) -> bool {
    [MANAGED_BY, CLUSTER, COMPONENT, TEMPLATE, POD_NAME, REVISION, "apps.kubernetes.io/pod-index", TERMINATION_POLICY]
        .contains(&key)
        || key.starts_with("applyset.kubernetes.io/")
}

/// Whether a key in a Cluster's metadata is some tool's bookkeeping about that document. Such keys are not copied to
/// Pods, since each new version of a chart would then recreate them.
pub(crate) fn is_bookkeeping(key: &str) -> bool {
    const PREFIXES: [&str; 5] =
        ["helm.sh/", "meta.helm.sh/", "kubectl.kubernetes.io/last-applied", "kubeblocks.io/", "argocd.argoproj.io/"];
    is_system(key) || key == "app.kubernetes.io/version" || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

pub(crate) fn of_cluster(cluster: &str) -> Value {
    json!({MANAGED_BY: MANAGER, CLUSTER: cluster})
}

pub(crate) fn of_component(cluster: &str, component: &str) -> Value {
    json!({MANAGED_BY: MANAGER, CLUSTER: cluster, COMPONENT: component})
}

/// The entries of two maps, of which the second prevails. Either may be null.
pub(crate) fn merged(below: &Value, above: &Value) -> Value {
    [below, above].into_iter().filter_map(Value::as_object).flatten().map(|(key, it)| (key, it.clone())).collect()
}

pub(crate) fn label<'v>(object: &'v Value, key: &str) -> &'v str {
    text(&object["metadata"]["labels"][key])
}

/// The cluster that an object belongs to, if it is one of rk's.
pub(crate) fn cluster_of(object: &Value) -> Option<&str> {
    Some(label(object, CLUSTER)).filter(|name| !name.is_empty() && label(object, MANAGED_BY) == MANAGER)
}
