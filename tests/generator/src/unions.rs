//! Fields that the server's validation refuses side by side.

use rk_schemas::Node;
use serde_json::Value;

/// Types of which at most one of these fields may be set. No fields stands for all of them.
const UNIONS: [(&str, &[&str]); 11] = [
    ("EnvVar", &["value", "valueFrom"]),
    ("EnvVarSource", &[]),
    ("IngressBackend", &[]),
    ("LifecycleHandler", &[]),
    ("ParamRef", &["name", "selector"]),
    ("PodDisruptionBudgetSpec", &["maxUnavailable", "minAvailable"]),
    ("PodResourceClaim", &["resourceClaimName", "resourceClaimTemplateName"]),
    ("Probe", &["exec", "grpc", "httpGet", "tcpSocket"]),
    ("ServiceBackendPort", &[]),
    ("VolumeMount", &["subPath", "subPathExpr"]),
    ("WebhookClientConfig", &["service", "url"]),
];

/// A type, its discriminator, the value that the discriminator must have, and the field that needs that value.
pub(crate) const DISCRIMINATED: [[&str; 4]; 8] = [
    ["AppArmorProfile", "type", "Localhost", "localhostProfile"],
    ["CustomResourceConversion", "strategy", "Webhook", "webhook"],
    ["DeploymentStrategy", "type", "RollingUpdate", "rollingUpdate"],
    ["LimitResponse", "type", "Queue", "queuing"],
    ["PriorityLevelConfigurationSpec", "type", "Exempt", "exempt"],
    ["PriorityLevelConfigurationSpec", "type", "Limited", "limited"],
    ["SeccompProfile", "type", "Localhost", "localhostProfile"],
    ["StatefulSetUpdateStrategy", "type", "RollingUpdate", "rollingUpdate"],
];

pub(crate) fn short_name(node: Node<'_>) -> &str {
    node.type_name().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
}

/// Whether a struct whose `field` has this value cannot also have the field `other`.
pub fn rules_out(node: Node<'_>, field: &str, value: &Value, other: &str) -> bool {
    if field == other || value.is_null() || value == "" {
        return false;
    }
    let name = short_name(node);
    let is_member = |key: &str| match UNIONS.iter().find(|(union, _)| *union == name) {
        Some((_, members)) => members.is_empty() || members.contains(&key),
        None if name == "Volume" => key != "name",
        None => node.alternatives().iter().any(|member| member == key),
    };
    let needs_another_value = |&[owner, discriminator, needed, dependent]: &[&str; 4]| {
        [owner, discriminator, dependent] == [name, field, other] && value != needed
    };
    (is_member(field) && is_member(other)) || DISCRIMINATED.iter().any(needs_another_value)
}
