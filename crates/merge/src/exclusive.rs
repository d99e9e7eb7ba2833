//! Fields that exclude each other. A custom resource declares them with `oneOf`. For built-in kinds the server checks
//! them in code and publishes nothing, so they are listed here.

use std::collections::HashMap;

use rk_schemas::{Node, Schema};
use serde_json::{Map, Value};

use crate::Path;
use crate::path::Trail;
use crate::stored::child;

enum Rule {
    /// At most one of the type's fields may be set.
    AnyOne,
    /// At most one of these may be set.
    OneOf(&'static [&'static str]),
    /// At most one of the schema's alternatives may be set.
    Declared,
    /// Each field may be set only while the selector has the value beside it.
    Selected { by: &'static str, fields: &'static [(&'static str, &'static str)] },
}

fn rule(node: Node<'_>) -> Option<Rule> {
    if !node.alternatives().is_empty() {
        return Some(Rule::Declared);
    }
    let (package, name) = node.type_name()?.rsplit_once('.')?;
    if !package.starts_with("io.k8s.") {
        return None;
    }
    Some(match name {
        "EnvVarSource" | "LifecycleHandler" | "IngressBackend" | "ServiceBackendPort" | "Volume" => Rule::AnyOne,
        "EnvVar" => Rule::OneOf(&["value", "valueFrom"]),
        "Probe" => Rule::OneOf(&["exec", "httpGet", "tcpSocket", "grpc"]),
        "VolumeMount" => Rule::OneOf(&["subPath", "subPathExpr"]),
        "PodResourceClaim" => Rule::OneOf(&["resourceClaimName", "resourceClaimTemplateName"]),
        "PodDisruptionBudgetSpec" => Rule::OneOf(&["minAvailable", "maxUnavailable"]),
        "WebhookClientConfig" => Rule::OneOf(&["url", "service"]),
        "ParamRef" => Rule::OneOf(&["name", "selector"]),
        "DeploymentStrategy" | "StatefulSetUpdateStrategy" => {
            Rule::Selected { by: "type", fields: &[("rollingUpdate", "RollingUpdate")] }
        }
        "SeccompProfile" | "AppArmorProfile" => {
            Rule::Selected { by: "type", fields: &[("localhostProfile", "Localhost")] }
        }
        "PriorityLevelConfigurationSpec" => {
            Rule::Selected { by: "type", fields: &[("limited", "Limited"), ("exempt", "Exempt")] }
        }
        "LimitResponse" => Rule::Selected { by: "type", fields: &[("queuing", "Queue")] },
        "CustomResourceConversion" => Rule::Selected { by: "strategy", fields: &[("webhook", "Webhook")] },
        _ => return None,
    })
}

/// The fields of one live struct that the desired struct's choice rules out.
pub(crate) fn displaced<'l>(
    node: Node<'_>,
    desired: &Map<String, Value>,
    live: &'l Map<String, Value>,
) -> Vec<&'l str> {
    let Some(rule) = rule(node) else { return Vec::new() };
    let is_choice = |key: &str| match rule {
        // A volume's name identifies it, beside whichever source it has.
        Rule::AnyOne => key != "name" || !node.type_name().is_some_and(|name| name.ends_with(".Volume")),
        Rule::OneOf(members) => members.contains(&key),
        Rule::Declared => node.alternatives().iter().any(|member| member == key),
        Rule::Selected { .. } => false,
    };
    let is_set = |value: &Value| !value.is_null() && value.as_str() != Some("");
    let has_chosen = desired.iter().any(|(key, value)| is_choice(key) && is_set(value));
    let is_ruled_out = |key: &str| match rule {
        Rule::Selected { by, fields } => desired
            .get(by)
            .filter(|chosen| is_set(chosen))
            .is_some_and(|chosen| fields.iter().any(|(field, needs)| *field == key && chosen.as_str() != Some(needs))),
        _ => has_chosen && is_choice(key),
    };
    live.keys().map(String::as_str).filter(|key| !desired.contains_key(*key) && is_ruled_out(key)).collect()
}

/// The places in `live` that must be cleared before `desired` can be merged into it, because `desired` chooses
/// another of several fields that exclude each other. [`ThreeWay`](crate::ThreeWay) clears them by itself.
///
/// ```
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("apps/v1", "Deployment").expect("a built-in kind").schema();
/// let desired = json!({"spec": {"strategy": {"type": "Recreate"}}});
/// let live = json!({"spec": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}}});
/// let displaced = rk_merge::displaced_fields(&schema, &desired, &live);
/// assert_eq!(displaced[0].to_string(), "spec.strategy.rollingUpdate");
/// ```
pub fn displaced_fields(schema: &Schema, desired: &Value, live: &Value) -> Vec<Path> {
    let mut found = Vec::new();
    collect(schema.root(), desired, live, &Trail::Root, &mut found);
    found
}

fn collect(node: Node<'_>, desired: &Value, live: &Value, trail: &Trail<'_>, found: &mut Vec<Path>) {
    match (desired, live) {
        (Value::Object(desired), Value::Object(live)) if !node.is_atomic() => {
            found.extend(displaced(node, desired, live).into_iter().map(|key| trail.to_path().key(key)));
            for (key, value) in desired {
                if let Some(stored) = live.get(key) {
                    collect(child(node, key), value, stored, &Trail::Key(trail, key), found);
                }
            }
        }
        (Value::Array(desired), Value::Array(live)) => {
            let Some(key) = node.list_keys().first() else { return };
            let by_key: HashMap<_, _> = desired.iter().map(|item| (item.get(key), item)).collect();
            for (index, stored) in live.iter().enumerate() {
                if let Some(item) = by_key.get(&stored.get(key)) {
                    collect(node.item(), item, stored, &Trail::Index(trail, index), found);
                }
            }
        }
        _ => {}
    }
}
