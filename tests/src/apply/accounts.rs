//! The service account of a Pod template, which the server keeps in two fields.

use serde_json::{Value, json};

use crate::server_side::{edit, grant, rk};
use crate::support::{Sandbox, User};

/// An object named shop whose Pod spec also has `fields`, and the pointer to that spec.
fn workload(kind: &str, fields: &str) -> (String, &'static str) {
    let restart = if kind == "CronJob" { "Never" } else { "Always" };
    let spec = format!("{{containers: [{{name: main, image: shop}}], restartPolicy: {restart}, {fields}}}");
    let template = format!("template: {{metadata: {{labels: {{app: shop}}}}, spec: {spec}}}");
    let (api_version, body, pointer) = match kind {
        "Pod" => ("v1", format!("spec: {spec}"), "/spec"),
        "PodTemplate" => ("v1", template, "/template/spec"),
        "ReplicationController" => ("v1", format!("spec: {{{template}}}"), "/spec/template/spec"),
        "CronJob" => (
            "batch/v1",
            format!("spec: {{schedule: '@daily', jobTemplate: {{spec: {{{template}}}}}}}"),
            "/spec/jobTemplate/spec/template/spec",
        ),
        _ => (
            "apps/v1",
            format!("spec: {{selector: {{matchLabels: {{app: shop}}}}, {template}}}"),
            "/spec/template/spec",
        ),
    };
    (format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: shop}}\n{body}\n"), pointer)
}

fn manifest(fields: &str) -> String {
    workload("Deployment", fields).0
}

fn account(sandbox: &Sandbox) -> Value {
    sandbox.get("deployment", "shop")["spec"]["template"]["spec"]["serviceAccountName"].clone()
}

#[test]
fn a_dropped_account_goes_from_every_kind_and_from_every_preview() {
    for flags in ["", "--server-side"] {
        let sandbox = Sandbox::new();
        for kind in
            ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "CronJob", "PodTemplate"]
        {
            rk(&sandbox, &format!("apply {flags}"), &workload(kind, "serviceAccountName: a").0).succeeds();
            let (dropped, pointer) = workload(kind, "");
            for diff in ["diff", "diff --read-only"] {
                let shown = rk(&sandbox, &format!("{diff} {flags}"), &dropped).exits(1);
                shown.stdout_matches("^- +serviceAccount: a$").stdout_matches("^- +serviceAccountName: a$");
            }
            for dry_run in ["client", "server", "none"] {
                let after = rk(&sandbox, &format!("apply {flags} --dry-run={dry_run} -o json"), &dropped).succeeds();
                let spec = after.json().pointer(pointer).unwrap().to_string();
                assert!(!spec.contains("serviceAccount"), "{kind} {flags} {dry_run}: {spec}");
            }
        }
    }
}

#[test]
fn the_account_follows_the_manifest_in_either_field_and_by_every_method() {
    let steps = [
        ("serviceAccount: a", json!("a")),
        ("serviceAccount: b", json!("b")),
        ("", Value::Null),
        ("serviceAccountName: a", json!("a")),
        ("serviceAccount: b", json!("b")),
        ("serviceAccountName: c", json!("c")),
        ("serviceAccountName: ''", Value::Null),
        ("serviceAccountName: a", json!("a")),
        ("serviceAccountName: null", Value::Null),
        ("serviceAccountName: a", json!("a")),
        ("", Value::Null),
    ];
    for command in [
        "apply --overwrite=false -f c/templates",
        "apply --server-side -f c/templates",
        "chart upgrade --install shop ./c --server-side=true",
        "chart upgrade --install shop ./c --server-side=false",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
        for (fields, expected) in &steps {
            sandbox.write("c/templates/shop.yaml", manifest(fields));
            sandbox.rk(command).succeeds();
            assert_eq!(account(&sandbox), *expected, "{command} with {fields:?}");
        }
        if command.starts_with("chart") {
            for (revision, expected) in [(4, json!("a")), (3, Value::Null)] {
                sandbox.rk(format!("chart rollback shop {revision}")).succeeds();
                assert_eq!(account(&sandbox), expected, "{command}, back to {revision}");
            }
        }
    }
}

#[test]
fn a_dropped_account_goes_in_a_change_of_method() {
    for [first, second] in [["apply", "apply --server-side"], ["apply --server-side", "apply"]] {
        let sandbox = Sandbox::new();
        rk(&sandbox, first, &manifest("serviceAccountName: a")).succeeds();
        rk(&sandbox, second, &manifest("")).succeeds();
        assert_eq!(account(&sandbox), Value::Null, "{first}, then {second}");
    }
}

#[test]
fn a_dropped_account_goes_for_a_user_who_may_only_patch() {
    let sandbox = Sandbox::new();
    grant(&sandbox, &["patch"]);
    rk(&sandbox, "apply --server-side", &manifest("serviceAccountName: a")).succeeds();
    rk(&sandbox, "apply --server-side", &manifest("")).env("KUBECONFIG", sandbox.kubeconfig(User::Limited)).succeeds();
    assert_eq!(account(&sandbox), Value::Null);
}

#[test]
fn an_account_that_someone_else_gave_stays() {
    for command in ["apply", "apply --server-side"] {
        let sandbox = Sandbox::new();
        rk(&sandbox, command, &manifest("")).succeeds();
        edit(&sandbox, "deployment", "admin", json!({"spec": {"template": {"spec": {"serviceAccountName": "a"}}}}));
        rk(&sandbox, command, &manifest("hostname: changed")).succeeds();
        assert_eq!(account(&sandbox), "a", "{command}");
    }
    let sandbox = Sandbox::new();
    for manager in ["red", "blue"] {
        rk(&sandbox, &format!("apply --server-side --field-manager {manager}"), &manifest("serviceAccountName: a"))
            .succeeds();
    }
    rk(&sandbox, "apply --server-side --field-manager red", &manifest("")).succeeds();
    assert_eq!(account(&sandbox), "a");
}

#[test]
fn a_pod_cannot_drop_its_account_unless_that_is_the_default_one() {
    for command in ["apply", "apply --server-side"] {
        for (name, status) in [("powerful", 1), ("default", 0)] {
            let sandbox = Sandbox::new();
            rk(&sandbox, command, &workload("Pod", &format!("serviceAccountName: {name}")).0).succeeds();
            rk(&sandbox, command, &workload("Pod", "").0).exits(status);
        }
    }
}
