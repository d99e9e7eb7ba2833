//! Where the server alone would not do what the manifest means.

use serde_json::{Value, json};

use super::migration::converges;
use super::{SHOP, apply_as_foretold, edit, keys, rk, secret};
use crate::support::Sandbox;

const AUTOSCALER: &str = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: shop}, \
    spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}}}";
const VARIABLE: &str = "/spec/template/spec/containers/0/env/0";

fn with_variable(variable: Value) -> Value {
    json!({"spec": {"template": {"spec": {"containers": [{"name": "shop", "env": [variable]}]}}}})
}

#[test]
fn a_key_dropped_from_string_data_goes_and_other_writers_keys_stay() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &secret("user: a, revoked: b")).succeeds();
    rk(&sandbox, "apply --server-side --field-manager other", &secret("theirs: d")).succeeds();
    rk(&sandbox, "diff --server-side", &secret("user: a")).exits(1).stdout_matches(r"^-  revoked: .*\n   theirs");
    assert_eq!(keys(&apply_as_foretold(&sandbox, "", &secret("user: a"), "/data")), ["theirs", "user"]);
    assert_eq!(keys(&apply_as_foretold(&sandbox, "", &secret(""), "/data")), ["theirs"]);
}

#[test]
fn the_last_key_of_string_data_goes_too() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &secret("user: a")).succeeds();
    assert_eq!(apply_as_foretold(&sandbox, "", &secret(""), "/data"), Value::Null);
}

#[test]
fn dropped_replicas_stay_with_the_autoscaler() {
    for first in ["apply", "apply --server-side"] {
        let sandbox = Sandbox::new();
        rk(&sandbox, first, &format!("{SHOP}---\n{AUTOSCALER}")).succeeds();
        let without = SHOP.replace("  replicas: 3\n", "");
        rk(&sandbox, "diff --server-side", &without).run().stdout_never_matches("^[-+]  replicas");
        assert_eq!(apply_as_foretold(&sandbox, "", &without, "/spec/replicas"), 3);
        assert_eq!(apply_as_foretold(&sandbox, "", &without.replace("shop:1", "shop:2"), "/spec/replicas"), 3);
    }
}

#[test]
fn dropped_replicas_fall_back_without_an_autoscaler() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", SHOP).succeeds();
    rk(&sandbox, "apply --server-side", &SHOP.replace("  replicas: 3\n", "")).succeeds();
    assert_eq!(sandbox.get("deployment", "shop")["spec"]["replicas"], 1);
}

#[test]
fn a_default_that_the_manifest_rules_out_goes_silently() {
    for first in ["apply", "apply --server-side"] {
        let sandbox = Sandbox::new();
        rk(&sandbox, first, SHOP).succeeds();
        let manifest = format!("{SHOP}  strategy: {{type: Recreate}}\n");
        rk(&sandbox, "diff --server-side", &manifest).exits(1).stdout_has("-    rollingUpdate:\n").stderr_is("");
        assert_eq!(apply_as_foretold(&sandbox, "", &manifest, "/spec/strategy"), json!({"type": "Recreate"}));
    }
}

#[test]
fn a_hand_edit_that_the_manifest_rules_out_goes_with_a_warning() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", SHOP).succeeds();
    edit(&sandbox, "deployment", "hotfix", with_variable(json!({"name": "IP", "value": "x", "valueFrom": null})));
    rk(&sandbox, "diff --server-side", SHOP).exits(1).stderr_has("env[0].value, which \"hotfix\" set");
    assert_eq!(apply_as_foretold(&sandbox, "", SHOP, &format!("{VARIABLE}/value")), Value::Null);
}

#[test]
fn another_appliers_field_that_the_manifest_rules_out_goes_only_by_force() {
    let sandbox = Sandbox::new();
    let theirs = SHOP.replace("valueFrom: {fieldRef: {fieldPath: status.podIP}}", "value: x");
    rk(&sandbox, "apply --server-side --field-manager other", &theirs.replace("0.5", "500m")).succeeds();
    let ours = SHOP.replace("0.5", "500m");
    for dry_run in ["client", "server", "none"] {
        let refusal = rk(&sandbox, &format!("apply --server-side --dry-run={dry_run}"), &ours).fails();
        refusal.stderr_has("\"other\"").stderr_has("--force-conflicts");
    }
    assert_eq!(apply_as_foretold(&sandbox, "--force-conflicts", &ours, &format!("{VARIABLE}/value")), Value::Null);
}

#[test]
fn a_refused_apply_gives_back_what_was_handed_over() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", SHOP).succeeds();
    let owners = || sandbox.get("deployment", "shop")["metadata"]["managedFields"].clone();
    let (before, invalid) = (owners(), SHOP.replace("replicas: 3", "replicas: -1\n  strategy: {type: Recreate}"));
    for dry_run in ["server", "none"] {
        let refusal = rk(&sandbox, &format!("apply --server-side --dry-run={dry_run}"), &invalid).fails();
        refusal.stderr_has("spec.replicas").never_says("rollingUpdate");
    }
    assert_eq!(owners(), before);
}

#[test]
fn a_correction_that_is_stopped_at_any_write_is_finished_by_the_next_run() {
    let apply = "apply --server-side";
    let prepare = |sandbox: &Sandbox| drop(rk(sandbox, apply, &secret("user: a, revoked: b")).succeeds());
    converges("secret", prepare, apply, &secret("user: a"));
}
