//! Scalars, which are valid where a field's name tells what it takes.

use fastrand::Rng;
use rk_schemas::{Node, Shape};
use serde_json::{Value, json};

use crate::unions::{DISCRIMINATED, short_name};

/// Each quantity that is generated, as JSON, and how the server spells it.
pub const QUANTITIES: [(&str, &str); 6] =
    [("0.5", "500m"), ("\"500m\"", "500m"), ("1", "1"), ("\"1000m\"", "1"), ("\"1024Mi\"", "1Gi"), ("\"2Gi\"", "2Gi")];

/// A value for the field `name` of `parent`, or for an item of that field.
pub(crate) fn scalar(rng: &mut Rng, parent: Node<'_>, name: &str, node: Node<'_>) -> Value {
    let choices = match node.shape() {
        Shape::Boolean => json!([true, false]),
        Shape::Integer if name.to_lowercase().ends_with("port") => json!([80, 443]),
        Shape::Integer => json!([1, 2, 3]),
        Shape::Number => json!([0.5, 1, 2.5]),
        Shape::IntOrString if name.starts_with("max") || name.starts_with("min") => json!([1, "50%"]),
        Shape::IntOrString => json!([80, "a"]),
        Shape::Quantity => return serde_json::from_str(QUANTITIES[rng.usize(..QUANTITIES.len())].0).unwrap(),
        Shape::Bytes => json!(["YQ==", "Yg==", "Yw=="]),
        Shape::Time if short_name(node) == "MicroTime" => json!(["2025-01-02T03:04:05.000006Z"]),
        Shape::Time => json!(["2025-01-02T03:04:05Z", "2026-01-02T03:04:05Z"]),
        _ => return rng.choice(texts(parent, name)).unwrap().into(),
    };
    rng.choice(choices.as_array().unwrap()).unwrap().clone()
}

/// The zero of a Go type, which the server may leave out.
pub(crate) fn zero(shape: Shape) -> Option<Value> {
    match shape {
        Shape::Integer => Some(0.into()),
        Shape::String => Some("".into()),
        _ => None,
    }
}

/// A key of a map whose values have this shape.
pub(crate) fn map_key(rng: &mut Rng, values: Shape) -> &'static str {
    let keys: &[&str] = if values == Shape::Quantity { &["cpu", "memory"] } else { &["a", "b", "c", "x.org_d"] };
    keys[rng.usize(..keys.len())]
}

fn texts(parent: Node<'_>, name: &str) -> Vec<&'static str> {
    let discriminated = DISCRIMINATED.iter().filter(|row| row[..2] == [short_name(parent), name]);
    let mut choices: Vec<_> = discriminated.map(|[_, _, value, _]| *value).collect();
    choices.extend_from_slice(match (short_name(parent), name) {
        ("DeploymentStrategy", "type") => &["Recreate"],
        ("StatefulSetUpdateStrategy", "type") => &["OnDelete"],
        ("SeccompProfile" | "AppArmorProfile", "type") => &["RuntimeDefault"],
        (_, "apiVersion") => &["v1"],
        (_, "effect") => &["NoSchedule", "NoExecute"],
        (_, "fieldPath") => &["metadata.name", "metadata.namespace"],
        (_, "finalizers") => &["example.org/a", "example.org/b", "example.org/c"],
        (_, "ip") => &["192.0.2.1", "192.0.2.2", "192.0.2.3"],
        (_, "mountPath" | "devicePath") => &["/a", "/b", "/c"],
        (_, "protocol") => &["TCP", "UDP"],
        (_, "whenUnsatisfiable") => &["DoNotSchedule", "ScheduleAnyway"],
        _ => &["a", "b", "c"],
    });
    choices
}
