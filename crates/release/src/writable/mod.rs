//! From an object as a chart rendered it to one that can be written.
//!
//! Charts were made for Helm 3, whose plain creates and patches take more than a server-side apply does. An object that
//! has none of these habits stays as it is, and so gets the managed fields that Helm 4 gives it.

mod lists;
mod variables;

use rk_apply::Manifests;
use serde_json::Value;

use self::lists::items;
use crate::error::Result;
use crate::manifest::group;
use crate::options::ApplyMethod;

/// A chart that prints what `lookup` found has these. They would fail an apply at once, or a rollback later.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// A hook is a new object each time, so one form of it serves both methods.
pub(crate) fn hooks(objects: Manifests) -> Result<Manifests> {
    objects.into_iter().map(|object| Ok(object.edited(|value| prepare(value, ApplyMethod::ServerSide))?)).collect()
}

pub(crate) fn prepare(object: &mut Value, method: ApplyMethod) {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        let is_live_copy = metadata.contains_key("uid");
        metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
        if is_live_copy && let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove("deployment.kubernetes.io/revision");
        }
    }
    if method == ApplyMethod::ServerSide {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default().to_owned());
        leave_placeholders_out(object, (group(&api_version), &kind));
        lists::make_keys_unique(object, (group(&api_version), &kind));
    }
}

/// A controller fills these fields in and so comes to own them. Applying the placeholder again would conflict.
fn leave_placeholders_out(object: &mut Value, group_kind: (&str, &str)) {
    match group_kind {
        ("rbac.authorization.k8s.io", "ClusterRole") if object["aggregationRule"].is_object() => {
            remove(object, "rules")
        }
        ("admissionregistration.k8s.io", _) => {
            for webhook in items(object, "webhooks") {
                remove_blank_authority(webhook.get_mut("clientConfig"));
            }
        }
        ("apiregistration.k8s.io", "APIService") => remove_blank_authority(object.get_mut("spec")),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            remove_blank_authority(object.pointer_mut("/spec/conversion/webhook/clientConfig"));
        }
        _ => {}
    }
}

/// `Cg==` is a lone line break, which generators write where the field must not be empty.
fn remove_blank_authority(client: Option<&mut Value>) {
    if let Some(client) = client
        && (client["caBundle"].is_null() || client["caBundle"] == "" || client["caBundle"] == "Cg==")
    {
        remove(client, "caBundle");
    }
}

fn remove(parent: &mut Value, key: &str) {
    if let Value::Object(fields) = parent {
        fields.remove(key);
    }
}
