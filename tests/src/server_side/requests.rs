//! Which writes are sent.

use serde_json::json;

use super::{SHOP, config_map, define_widgets, edit, managers, rk, secret, widget};
use crate::support::{Fault, Proxy, Sandbox};

#[test]
fn nothing_is_sent_for_what_is_applied_already() {
    let sandbox = Sandbox::new();
    define_widgets(&sandbox);
    let custom = widget(&sandbox, "{steps: [{name: a}]}, status: {phase: ignored}");
    let all = ["", SHOP, &secret("user: a"), &config_map("mode: fast"), &custom].join("\n---\n");
    let proxy = Proxy::recording(&sandbox);
    rk(&sandbox, "apply --server-side", &all).succeeds();
    for command in ["apply --server-side", "apply --server-side --force-conflicts", "diff --server-side"] {
        rk(&sandbox, command, &all).through(&proxy).succeeds();
        assert_eq!(proxy.writes().len(), 0, "{command}");
    }
}

#[test]
fn nothing_is_sent_after_the_move_from_client_side() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", SHOP).succeeds();
    rk(&sandbox, "apply --server-side", SHOP).succeeds();
    let proxy = Proxy::recording(&sandbox);
    rk(&sandbox, "apply --server-side", SHOP).through(&proxy).succeeds();
    assert_eq!(proxy.writes().len(), 0);
}

#[test]
fn a_write_that_changes_only_ownership_is_sent() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side --field-manager red", &config_map("mode: fast")).succeeds();
    rk(&sandbox, "apply --server-side --field-manager blue", &config_map("mode: fast")).succeeds();
    assert_eq!(managers(&sandbox.get("configmap", "shop")), ["blue", "red"]);
    rk(&sandbox, "apply --server-side --field-manager red", &config_map("").replace(", data: {}", "")).succeeds();
    assert_eq!(managers(&sandbox.get("configmap", "shop")), ["blue"]);
}

#[test]
fn a_diff_asks_only_about_what_may_change() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &format!("{SHOP}---\n{}", config_map("mode: fast"))).succeeds();
    let proxy = Proxy::recording(&sandbox);
    rk(&sandbox, "diff --server-side", &format!("{SHOP}---\n{}", config_map("mode: safe"))).through(&proxy).exits(1);
    let [write] = &proxy.writes()[..] else { panic!("expected one write") };
    assert!(write.path.ends_with("/configmaps/shop") && write.query.contains("dryRun=All"));
}

#[test]
fn malformed_managed_fields_are_left_to_the_server() {
    let (sandbox, manifest) = (Sandbox::new(), config_map("mode: fast"));
    rk(&sandbox, "apply --server-side", &manifest).succeeds();
    edit(&sandbox, "configmap", "other", json!({"data": {"theirs": "x"}}));
    let mut broken = sandbox.get("configmap", "shop");
    broken["metadata"]["managedFields"][1]["fieldsV1"] = json!({"f:data": {"k:{\"cut": {}}});
    let proxy = Proxy::start(&sandbox, move |request| {
        if request.is_write() || !request.path.ends_with("/shop") {
            Fault::Pass
        } else {
            Fault::Answer(200, broken.clone())
        }
    });
    let preview = rk(&sandbox, "apply --server-side --dry-run=client", &manifest).through(&proxy).succeeds();
    preview.stderr_has("unknown without the server");
    sandbox.rk("owners cm/shop").through(&proxy).fails().stderr_has("configmap/shop");
    rk(&sandbox, "apply --server-side", &manifest).through(&proxy).succeeds();
    assert_eq!(proxy.writes().len(), 1);
}

#[test]
fn a_clients_dry_run_refuses_what_the_server_would_for_a_new_object() {
    let (sandbox, preview) = (Sandbox::new(), "apply --server-side --dry-run=client");
    rk(&sandbox, preview, SHOP).succeeds().stdout_is("deployment.apps/shop serverside-applied (dry run)\n");
    rk(&sandbox, preview, &SHOP.replace("replicas", "replica")).fails().stderr_has("spec.replica");
    rk(&sandbox, &format!("{preview} --subresource status"), SHOP).fails().stderr_has("not found");
}
