//! The order of writes and deletes, and an operator with its first object.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::controllers::{self, with_kubelet};
use super::*;
use crate::site::{Site, reply};

fn in_wave(wave: i32, mut object: Value) -> Value {
    object["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] = wave.to_string().into();
    object
}

#[test]
fn waves_order_the_writes_without_a_wait_and_the_deletes_in_reverse() {
    let sandbox = Sandbox::new();
    let objects = [in_wave(2, account("last")), plain("middle"), in_wave(-1, deployment("first", "shop:1"))];
    let order_of = |method: &str, run: Run<'_>| {
        let proxy = Proxy::recording(&sandbox);
        run.through(&proxy).succeeds();
        let writes = proxy.writes().into_iter().filter(|it| it.method == method);
        let name = |it: Request| {
            ["first", "middle", "last"].into_iter().find(|name| format!("{}{}", it.path, it.json()).contains(name))
        };
        Vec::from_iter(writes.filter_map(name))
    };
    assert_eq!(order_of("POST", rk(&sandbox, "apply", &objects)), ["first", "middle", "last"]);
    assert_eq!(order_of("DELETE", rk(&sandbox, "delete", &objects)), ["last", "middle", "first"]);
    rk_set(&sandbox, "apply", &objects).succeeds();
    assert_eq!(order_of("DELETE", rk_set(&sandbox, "apply", &[role("other")])), ["last", "middle", "first"]);
}

#[test]
fn an_operator_stays_while_its_objects_do() {
    let sandbox = Sandbox::new();
    sandbox.define(&definition(&sandbox));
    let held = with(widget(&sandbox, "held"), "metadata.finalizers", json!(["example.org/cleanup"]));
    let rules =
        json!([{"apiGroups": [format!("{}.example", sandbox.namespace())], "resources": ["*"], "verbs": ["*"]}]);
    let objects = [deployment("operator", "operator:1"), with(role("operator"), "rules", rules), held];
    rk(&sandbox, "apply", &objects).succeeds();
    for flags in ["", "--wait=false"] {
        rk(&sandbox, &format!("delete --timeout 1s {flags}"), &objects).fails().stderr_has("example.org/cleanup");
        assert!(objects[..2].iter().all(|it| exists(&sandbox, it)));
    }
}

/// A validating webhook on loopback that fails its first call and answers only while `is_up`, and its configuration.
fn webhook(sandbox: &Sandbox, is_up: Arc<AtomicBool>) -> (Site, Value) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = issued.signing_key.serialize_der().try_into().unwrap();
    let site = Site::with(tls.with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key).ok());
    let was_called = AtomicBool::new(false);
    site.on("/check", move |seen, stream| {
        let mut review: Value = serde_json::from_str(&seen.body).unwrap();
        review["response"] = json!({"uid": review["request"]["uid"], "allowed": true});
        let status = if was_called.swap(true, Ordering::SeqCst) && is_up.load(Ordering::SeqCst) { 200 } else { 503 };
        reply(stream, status, "Content-Type: application/json", review.to_string().as_bytes());
    });
    let group = format!("{}.example", sandbox.namespace());
    let hook = json!({
        "name": format!("widgets.{group}"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": format!("{}/check", site.url), "caBundle": STANDARD.encode(issued.cert.pem())},
        "rules": [{"apiGroups": [group], "apiVersions": ["v1"], "resources": ["widgets"], "operations": ["CREATE"]}],
    });
    let configuration = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &group);
    (site, with(configuration, "webhooks", json!([hook])))
}

/// Runs `install` and `remove` while this test is the kubelet and the operator, which works only while its Deployment has
/// a ready Pod. The files are in `op/templates`, and the CRD in `op/crds`.
fn an_operator_goes_on_and_comes_off(install: &str, remove: &str) {
    let (sandbox, is_up, is_over) = (controllers::sandbox(), Arc::<AtomicBool>::default(), AtomicBool::new(false));
    let (site, configuration) = webhook(&sandbox, Arc::clone(&is_up));
    let mut crd = with(definition(&sandbox), "spec.versions.0.subresources.status", json!({}));
    let column = json!({"name": "Phase", "type": "string", "jsonPath": ".status.phase"});
    crd["spec"]["versions"][0]["additionalPrinterColumns"] = json!([column]);
    let operator = deployment("operator", "operator:1");
    let first = with(widget(&sandbox, "first"), "metadata.finalizers", json!(["example.org/cleanup"]));
    sandbox.write("op/Chart.yaml", "{apiVersion: v2, name: op, version: 1.0.0}");
    sandbox.write("op/crds/crd.yaml", stream(&[crd]));
    sandbox.write("op/templates/all.yaml", stream(&[operator.clone(), configuration, first.clone()]));

    let operate = || {
        while !is_over.load(Ordering::SeqCst) {
            let is_running =
                exists(&sandbox, &operator) && live(&sandbox, &operator)["status"]["availableReplicas"] == 1;
            is_up.store(is_running, Ordering::SeqCst);
            let (path, widget) = (path_of(&sandbox, &first), live(&sandbox, &first));
            let patch = |path: &str, patch| sandbox.api().patch(path, "application/merge-patch+json", &patch).unwrap();
            if is_running && widget["metadata"]["deletionTimestamp"].is_string() {
                patch(&path, json!({"metadata": {"finalizers": null}}));
            } else if is_running && widget.is_object() && widget["status"].is_null() {
                patch(&format!("{path}/status"), json!({"status": {"phase": "Running"}}));
            }
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(operate);
        let story = scope.spawn(|| {
            with_kubelet(&sandbox, || {
                // Without this, the first write could slip past a webhook that the server has not taken in yet.
                let proxy = before(
                    &sandbox,
                    |it| is_real_write(it) && it.path.contains("/widgets") && it.path.contains("/namespaces/"),
                    || {
                        std::thread::sleep(std::time::Duration::from_secs(1));
                    },
                );
                sandbox.rk(install).through(&proxy).succeeds();
                assert_eq!(live(&sandbox, &first)["status"]["phase"], "Running");
                assert!(site.take().len() > 1, "the webhook never failed");
                sandbox.rk(remove).succeeds();
                assert!(live(&sandbox, &first).is_null() && !exists(&sandbox, &operator));
            });
        });
        let result = story.join();
        is_over.store(true, Ordering::SeqCst);
        result.unwrap();
    });
}

#[test]
fn an_operator_and_its_first_object_are_applied_and_deleted_in_one_run_each() {
    let files = "-f op/crds -f op/templates --timeout 60s";
    an_operator_goes_on_and_comes_off(&format!("apply {files} --wait=ready --atomic"), &format!("delete {files}"));
}

#[test]
fn an_operator_and_its_first_object_are_installed_and_uninstalled_in_one_run_each() {
    an_operator_goes_on_and_comes_off("chart install op ./op --wait --timeout 60s", "chart uninstall op");
}
