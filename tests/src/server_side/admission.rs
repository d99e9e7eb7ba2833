//! An apply that changes nothing by itself is still sent where a mutating webhook may change the object.
//!
//! Each webhook takes only objects with the sandbox's own label. It leads to a closed port, and its failure is ignored.

use serde_json::{Value, json};

use super::rk;
use crate::support::{Fault, Proxy, Sandbox};

const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

fn labelled(sandbox: &Sandbox, name: &str) -> String {
    let metadata = json!({"name": name, "labels": {"test": sandbox.namespace()}});
    format!("--- # object\n{}\n", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))
}

fn webhook(sandbox: &Sandbox, resource: &str, namespace_labels: Value) -> Value {
    let webhook = json!({
        "name": "test.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore",
        "clientConfig": {"url": "https://127.0.0.1:1"},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": [resource]}],
        "objectSelector": {"matchLabels": {"test": sandbox.namespace()}},
        "namespaceSelector": {"matchLabels": namespace_labels},
    });
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": sandbox.namespace()}, "webhooks": [webhook],
    })
}

fn applied(sandbox: &Sandbox) -> String {
    let manifest = labelled(sandbox, "shop");
    rk(sandbox, "apply --server-side", &manifest).succeeds();
    manifest
}

fn is_sent(sandbox: &Sandbox, command: &str, manifest: &str) -> bool {
    let proxy = Proxy::recording(sandbox);
    rk(sandbox, command, manifest).through(&proxy).succeeds();
    proxy.writes().iter().any(|write| write.path.ends_with("/configmaps/shop"))
}

#[test]
fn an_idle_apply_is_sent_only_where_a_webhook_covers_it() {
    let sandbox = Sandbox::new();
    let manifest = applied(&sandbox);
    let named = |name: &str| json!({"kubernetes.io/metadata.name": name});
    for (resource, namespaces, is_covered) in [
        ("configmaps", json!({}), true),
        ("secrets", json!({}), false),
        ("configmaps", named(sandbox.namespace()), true),
        ("configmaps", named("another"), false),
    ] {
        sandbox.api().post(WEBHOOKS, &webhook(&sandbox, resource, namespaces.clone())).unwrap().ok().unwrap();
        for command in ["apply --server-side", "diff --server-side"] {
            assert_eq!(is_sent(&sandbox, command, &manifest), is_covered, "{command}: {resource} in {namespaces}");
        }
        assert!(!is_sent(&sandbox, "diff --server-side --read-only", &manifest));
        sandbox.api().delete(&format!("{WEBHOOKS}/{}", sandbox.namespace())).unwrap().ok().unwrap();
    }
}

#[test]
fn a_webhook_and_a_label_that_the_same_run_brings_count() {
    let sandbox = Sandbox::new();
    let (manifest, labels) = (applied(&sandbox), json!({"inject": "yes"}));
    let webhook = format!("--- # object\n{}\n", webhook(&sandbox, "configmaps", labels.clone()));
    let metadata = json!({"name": sandbox.namespace(), "labels": labels});
    let namespace =
        format!("--- # object\n{}\n", json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    assert!(!is_sent(&sandbox, "apply --server-side --dry-run=server", &format!("{webhook}{manifest}")));
    assert!(is_sent(&sandbox, "apply --server-side", &format!("{namespace}{webhook}{manifest}")));
}

#[test]
fn an_idle_apply_is_sent_if_rk_may_not_find_out() {
    let sandbox = Sandbox::new();
    let manifest = applied(&sandbox);
    for hidden in [WEBHOOKS, "/apis"] {
        let proxy = Proxy::start(&sandbox, move |it| if it.path == hidden { Fault::Status(403) } else { Fault::Pass });
        rk(&sandbox, "apply --server-side", &manifest).through(&proxy).succeeds().stderr_is("");
        assert_eq!(proxy.writes().len(), 1, "without {hidden}");
    }
}

#[test]
fn webhooks_are_listed_once_and_only_for_an_idle_apply() {
    let sandbox = Sandbox::new();
    let manifests: String = (0..40).map(|number| labelled(&sandbox, &format!("map-{number}"))).collect();
    for expected in [0, 1] {
        let proxy = Proxy::recording(&sandbox);
        rk(&sandbox, "apply --server-side", &manifests).through(&proxy).succeeds();
        assert_eq!(proxy.requests().iter().filter(|it| it.path == WEBHOOKS).count(), expected);
    }
}
