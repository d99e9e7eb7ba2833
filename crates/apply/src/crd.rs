//! What a CustomResourceDefinition says about its kind.

use rk_client::discovery::Resource;
use serde_json::Value;

use crate::json;

/// The group and kind that `crd` defines.
pub(crate) fn defined_kind(crd: &Value) -> (&str, &str) {
    (json::text(crd, &["spec", "group"]), json::text(crd, &["spec", "names", "kind"]))
}

/// Where the objects live in `version`, which is an item of the CRD's `spec.versions`.
pub(crate) fn resource(crd: &Value, version: &Value) -> Resource {
    let (group, kind) = defined_kind(crd);
    Resource {
        group: group.into(),
        version: json::text(version, &["name"]).into(),
        kind: kind.into(),
        plural: json::text(crd, &["spec", "names", "plural"]).into(),
        namespaced: crd["spec"]["scope"] != "Cluster",
    }
}

/// Whether a kind comes from a CRD or an aggregated API. Only Kubernetes itself has groups without a dot.
pub(crate) fn is_custom(api_version: &str, kind: &str) -> bool {
    rk_core::split_api_version(api_version).0.contains('.') && rk_schemas::builtin(api_version, kind).is_none()
}
