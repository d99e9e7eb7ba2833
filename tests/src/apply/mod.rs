//! Client-side apply, and the engine that every verb shares.

mod accounts;
mod command_line;
mod corrections;
mod errors;
mod gateways;
mod histories;
mod manners;
mod order;
mod requests;
mod retries;

use serde_json::{Value, json};

/// So many ConfigMaps, named `c0`, `c1` and so on, that all hold `value`.
fn config_maps(count: usize, value: &str) -> String {
    let one = |number| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{number}}}, data: {{v: {value}}}}}\n---\n")
    };
    (0..count).map(one).collect()
}

/// A definition of the kind `Widget` in the sandbox's own group, with this schema for its `spec`.
fn widget_definition(namespace: &str, spec: &Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{namespace}.example.org")},
        "spec": {
            "group": format!("{namespace}.example.org"),
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn free_form() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// A Deployment named `shop`, with more fields for its `spec` and its container.
fn deployment(spec: &str, container: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: shop}}
spec:
  selector: {{matchLabels: {{app: shop}}}}
  template:
    metadata: {{labels: {{app: shop}}}}
    spec:
      containers:
      - name: shop
        image: shop:1
        {container}
  {spec}
"
    )
}
