//! `rk apply --server-side` and `rk owners`.

mod admission;
mod conflicts;
mod corrections;
mod migration;
mod oversize;
mod owners;
mod requests;

use serde_json::{Value, json};

use crate::support::api::items;
use crate::support::{Run, Sandbox};

pub(crate) const SHOP: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 3
  minReadySeconds: 5
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - name: shop
        image: shop:1
        resources: {limits: {cpu: 0.5}}
        env:
        - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
";

pub(crate) fn config_map(data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: shop}}, data: {{{data}}}}}")
}

pub(crate) fn secret(string_data: &str) -> String {
    format!("{{apiVersion: v1, kind: Secret, metadata: {{name: shop}}, stringData: {{{string_data}}}}}")
}

/// The definition of a Widget in a group of the sandbox's own, with these properties in its `spec`.
pub(crate) fn widgets(sandbox: &Sandbox, properties: Value) -> Value {
    let group = format!("{}.example", sandbox.namespace());
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let root = json!({"spec": {"type": "object", "properties": properties}, "status": status});
    let version = json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": root}},
    });
    let names = json!({"kind": "Widget", "plural": "widgets"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    })
}

pub(crate) fn widget(sandbox: &Sandbox, spec: &str) -> String {
    format!("{{apiVersion: {}.example/v1, kind: Widget, metadata: {{name: shop}}, spec: {spec}}}", sandbox.namespace())
}

/// Defines Widgets with an atomic list whose items have a default, and waits until the server publishes their schema.
/// Gives the kind's name.
fn define_widgets(sandbox: &Sandbox) -> String {
    let step = json!({"name": {"type": "string"}, "retries": {"type": "integer", "default": 2}});
    let steps = json!({"type": "array", "items": {"type": "object", "properties": step}});
    sandbox.define(&widgets(sandbox, json!({"size": {"type": "integer"}, "steps": steps})));
    let group = format!("{}.example", sandbox.namespace());
    crate::support::eventually("the schema is published", || {
        sandbox.api().get("/openapi/v3").unwrap()["paths"].get(format!("apis/{group}/v1")).is_some()
    });
    format!("widgets.{group}")
}

/// Prepares `rk COMMAND -f -`.
pub(crate) fn rk<'s>(sandbox: &'s Sandbox, command: &str, manifest: &str) -> Run<'s> {
    sandbox.rk(format!("{command} -f -")).stdin(manifest)
}

/// Edits the object named shop as `kubectl patch` would.
pub(crate) fn edit(sandbox: &Sandbox, kind: &str, manager: &str, patch: Value) {
    let path = format!("{}/shop?fieldManager={manager}", sandbox.collection(kind));
    let format = if kind.contains('.') { "merge" } else { "strategic-merge" };
    sandbox.api().patch(&path, &format!("application/{format}-patch+json"), &patch).unwrap().ok().unwrap();
}

/// Gives the limited user these rights, and only these.
pub(crate) fn grant(sandbox: &Sandbox, verbs: &[&str]) {
    let (metadata, all) = (json!({"name": "limited"}), ["*"]);
    let role = json!({"metadata": metadata, "rules": [{"apiGroups": all, "resources": all, "verbs": verbs}]});
    let subjects = json!([{"kind": "User", "name": "limited"}]);
    let binding = json!({"metadata": metadata, "roleRef": {"kind": "Role", "name": "limited"}, "subjects": subjects});
    for (kind, object) in [("role", role), ("rolebinding", binding)] {
        sandbox.api().post(&sandbox.collection(kind), &object).unwrap().ok().unwrap();
    }
    let attributes = json!({"namespace": sandbox.namespace(), "verb": verbs[0], "resource": "configmaps"});
    let review = json!({"spec": {"user": "limited", "resourceAttributes": attributes}});
    crate::support::eventually("the rights hold", || {
        let answer = sandbox.api().post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).unwrap();
        answer.body["status"]["allowed"] == true
    });
}

/// Applies the manifest server-side, and gives the value at `pointer`, which both dry runs must have foretold.
#[track_caller]
fn apply_as_foretold(sandbox: &Sandbox, flags: &str, manifest: &str, pointer: &str) -> Value {
    let [client, server, real] = ["client", "server", "none"].map(|dry_run| {
        let command = format!("apply --server-side {flags} --dry-run={dry_run} -o json");
        rk(sandbox, &command, manifest).succeeds().json().pointer(pointer).cloned().unwrap_or_default()
    });
    assert_eq!(client, real, "the client's dry run of {manifest}");
    assert_eq!(server, real, "the server's dry run of {manifest}");
    real
}

fn managers(object: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        items(&object["metadata"]["managedFields"]).iter().filter_map(|entry| entry["manager"].as_str()).collect();
    names.sort_unstable();
    names
}

fn keys(map: &Value) -> Vec<&str> {
    map.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect()
}
