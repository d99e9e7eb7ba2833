//! Client-side apply of objects that are too big for the last-applied annotation.

use serde_json::json;

use super::migration::converges;
use super::{config_map, edit, keys, rk, secret, widgets};
use crate::support::{Proxy, Sandbox};

const RECORD: &str = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

fn bulk() -> String {
    "x".repeat(270_000)
}

fn grows_and_shrinks(kind: &str, manifest: fn(&str) -> String, apply: &str) {
    let sandbox = Sandbox::new();
    let step = |data: &str, outcome: &str, expected: &[&str]| {
        let manifest = manifest(&data.replace("BULK", &bulk()));
        rk(&sandbox, apply, &manifest).succeeds().stdout_is(&format!("{kind}/shop {outcome}\n"));
        let object = sandbox.get(kind, "shop");
        assert_eq!(keys(&object["data"]), expected, "after {data}");
        assert_eq!(object.pointer(RECORD).is_none(), data.contains("BULK"), "after {data}");
    };
    step("a: x, b: x", "created", &["a", "b"]);
    edit(&sandbox, kind, "other", json!({"data": {"theirs": "eA=="}, "metadata": {"annotations": {"theirs": "x"}}}));
    step("a: BULK, c: x", "configured", &["a", "c", "theirs"]);
    step("a: BULK, c: x", "unchanged", &["a", "c", "theirs"]);
    step("a: BULK, d: x", "configured", &["a", "d", "theirs"]);
    step("a: x, e: x", "configured", &["a", "e", "theirs"]);
    step("f: BULK", "configured", &["f", "theirs"]);
    assert_eq!(sandbox.get(kind, "shop")["metadata"]["annotations"], json!({"theirs": "x", "apply.rk/oversize": "v1"}));
}

#[test]
fn dropped_keys_go_and_foreign_ones_stay_as_an_object_grows_and_shrinks() {
    grows_and_shrinks("configmap", config_map, "apply");
    grows_and_shrinks("configmap", config_map, "apply --field-manager ci");
    grows_and_shrinks("secret", secret, "apply");
}

#[test]
fn drift_is_overwritten_unless_that_is_forbidden() {
    let (sandbox, manifest) = (Sandbox::new(), config_map(&format!("bulk: {}, mode: fast", bulk())));
    rk(&sandbox, "apply", &manifest).succeeds().stderr_has("applied server-side");
    edit(&sandbox, "configmap", "editor", json!({"data": {"mode": "edited"}}));
    rk(&sandbox, "diff", &manifest).exits(1).stdout_has("-  mode: edited\n+  mode: fast\n");
    rk(&sandbox, "apply --overwrite=false", &manifest).fails().stderr_has("editor");
    rk(&sandbox, "apply", &manifest).succeeds().stdout_is("configmap/shop configured\n");
}

#[test]
fn a_big_definition_is_written_once() {
    let sandbox = Sandbox::new();
    let manifest = widgets(&sandbox, json!({"size": {"type": "integer", "description": bulk()}})).to_string();
    rk(&sandbox, "apply", &manifest).succeeds().stdout_has(" created\n");
    let proxy = Proxy::recording(&sandbox);
    rk(&sandbox, "apply", &manifest).through(&proxy).succeeds().stdout_has(" unchanged\n").stderr_is("");
    rk(&sandbox, "diff", &manifest).through(&proxy).succeeds();
    assert_eq!(proxy.writes().len(), 0);
}

#[test]
fn growth_that_is_stopped_at_any_write_is_finished_by_the_next_run() {
    let apply = "apply --field-manager ci";
    let prepare = |sandbox: &Sandbox| drop(rk(sandbox, apply, &config_map("a: x, b: x")).succeeds());
    converges("configmap", prepare, apply, &config_map(&format!("a: {}", bulk())));
}
