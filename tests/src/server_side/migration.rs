//! From client-side to server-side apply, and back.

use serde_json::{Value, json};

use super::{SHOP, apply_as_foretold, config_map, define_widgets, edit, grant, keys, managers, rk, secret, widget};
use crate::support::{Fault, KillSwitch, Proxy, Sandbox, User};

const QUEUE: &str = "\
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shop}
spec:
  minReadySeconds: 5
  selector: {matchLabels: {app: shop}}
  template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: 'shop:1'}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
";
const SERVICE: &str = "{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {ports: [{name: a, port: 80}, {name: b, port: 81}]}}";

/// `dropped` is the text that gives the field at `pointer`.
fn there_and_back(sandbox: &Sandbox, kind: &str, manifest: &str, dropped: &str, pointer: &str) {
    let smaller = manifest.replace(dropped, "");
    let has_field = || sandbox.get(kind, "shop").pointer(pointer).is_some();
    for (client, server, left) in [
        ("", "", &["kubectl", "kubectl-last-applied"][..]),
        ("", "--field-manager ci", &["ci"][..]),
        ("--field-manager ci", "--field-manager ci", &["ci"][..]),
    ] {
        rk(sandbox, &format!("apply {client}"), manifest).succeeds();
        assert!(has_field());
        assert_eq!(apply_as_foretold(sandbox, server, &smaller, pointer), Value::Null, "{kind} with {server:?}");
        assert_eq!(managers(&sandbox.get(kind, "shop")), left, "{kind}");

        rk(sandbox, &format!("apply --server-side {server}"), manifest).succeeds();
        assert!(has_field());
        rk(sandbox, &format!("apply {server}"), &smaller).succeeds();
        assert!(!has_field(), "{kind} back from {server:?}");
        sandbox.api().delete(&format!("{}/shop", sandbox.collection(kind))).unwrap().ok().unwrap();
    }
}

#[test]
fn built_in_kinds_move_there_and_back_and_leave_no_field_behind() {
    let sandbox = Sandbox::new();
    there_and_back(&sandbox, "deployment", SHOP, "  minReadySeconds: 5\n", "/spec/minReadySeconds");
    there_and_back(&sandbox, "statefulset", QUEUE, "  minReadySeconds: 5\n", "/spec/minReadySeconds");
    there_and_back(&sandbox, "service", SERVICE, ", {name: b, port: 81}", "/spec/ports/1");
    there_and_back(&sandbox, "secret", &secret("user: a, revoked: b"), ", revoked: b", "/data/revoked");
}

#[test]
fn a_custom_resource_moves_there_and_back_and_leaves_no_field_behind() {
    let sandbox = Sandbox::new();
    let kind = define_widgets(&sandbox);
    there_and_back(&sandbox, &kind, &widget(&sandbox, "{size: 1, steps: [{name: a}]}"), "size: 1, ", "/spec/size");
}

#[test]
fn without_the_annotation_the_way_back_goes_by_the_managed_fields() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &config_map("a: x, b: x")).succeeds();
    edit(&sandbox, "configmap", "other", json!({"data": {"theirs": "x"}}));
    rk(&sandbox, "apply", &config_map("a: x"))
        .succeeds()
        .stderr_has("is missing the kubectl.kubernetes.io/last-applied");
    assert_eq!(keys(&sandbox.get("configmap", "shop")["data"]), ["a", "theirs"]);
}

#[test]
fn a_manager_does_not_conflict_with_its_own_client_side_apply() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --field-manager ci", &config_map("mode: fast")).succeeds();
    assert_eq!(apply_as_foretold(&sandbox, "--field-manager ci", &config_map("mode: safe"), "/data/mode"), "safe");
}

#[test]
fn only_the_conflicts_with_others_are_reported_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", SHOP).succeeds();
    edit(&sandbox, "deployment", "tuner", json!({"spec": {"minReadySeconds": 9}}));
    let before = sandbox.get("deployment", "shop");
    for dry_run in ["client", "server", "none"] {
        let refusal = rk(&sandbox, &format!("apply --server-side --dry-run={dry_run}"), SHOP).fails();
        refusal.stderr_has("1 conflict").stderr_has(".spec.minReadySeconds").never_says("client-side");
    }
    assert_eq!(sandbox.get("deployment", "shop"), before);
}

#[test]
fn a_preview_of_the_move_shows_what_goes_and_no_default() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", SHOP).succeeds();
    for command in ["diff --server-side", "diff --server-side --read-only"] {
        let diff = rk(&sandbox, command, &SHOP.replace("  minReadySeconds: 5\n", "")).exits(1);
        diff.stdout_matches("^-  minReadySeconds: 5$").stdout_never_matches(r"^- +(?!minReady|generation)\w+:");
    }
}

#[test]
fn a_user_who_may_only_patch_moves_too() {
    let sandbox = Sandbox::new();
    grant(&sandbox, &["patch"]);
    rk(&sandbox, "apply", SHOP).succeeds();
    let apply = rk(&sandbox, "apply --server-side", &SHOP.replace("  minReadySeconds: 5\n", ""));
    apply.env("KUBECONFIG", sandbox.kubeconfig(User::Limited)).succeeds();
    let shop = sandbox.get("deployment", "shop");
    assert_eq!(managers(&shop), ["kubectl", "kubectl-last-applied"]);
    assert_eq!(shop["spec"].get("minReadySeconds"), None);
}

#[test]
fn an_object_without_managed_fields_moves_too() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &config_map("a: x, b: x")).succeeds();
    edit(&sandbox, "configmap", "cleaner", json!({"metadata": {"managedFields": [{}]}}));
    assert_eq!(apply_as_foretold(&sandbox, "", &config_map("a: z"), "/data"), json!({"a": "z"}));
}

#[test]
fn a_resource_version_in_the_manifest_guards_the_move_and_does_not_stop_it() {
    let sandbox = Sandbox::new();
    let created = rk(&sandbox, "apply -o json", &config_map("a: x, b: x")).succeeds().json();
    let guard = format!("name: shop, resourceVersion: {}", created["metadata"]["resourceVersion"]);
    let guarded = config_map("a: x").replace("name: shop", &guard);
    rk(&sandbox, "apply --server-side", &guarded).succeeds();
    assert_eq!(keys(&sandbox.get("configmap", "shop")["data"]), ["a"]);
    rk(&sandbox, "apply --server-side", &guarded).fails().stderr_has("has been modified");
}

#[test]
fn a_write_between_the_steps_is_kept_and_does_not_stop_the_move() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &config_map("a: x, b: x")).succeeds();
    let (api, path) = (sandbox.plane().api(User::Admin), format!("{}/shop", sandbox.collection("configmap")));
    let mut pending = Some(json!({"data": {"theirs": "x"}}));
    let proxy = Proxy::start(&sandbox, move |request| {
        if let Some(patch) = pending.take_if(|_| request.json()["metadata"]["managedFields"].is_array()) {
            api.patch(&path, "application/merge-patch+json", &patch).unwrap().ok().unwrap();
        }
        Fault::Pass
    });
    rk(&sandbox, "apply --server-side", &config_map("a: x")).through(&proxy).succeeds();
    assert_eq!(keys(&sandbox.get("configmap", "shop")["data"]), ["a", "theirs"]);
}

#[test]
fn the_forced_resend_does_not_overwrite_a_write_just_before_it() {
    for may_read in [true, false] {
        let sandbox = Sandbox::new();
        rk(&sandbox, "apply", &config_map("mode: one, limit: low")).succeeds();
        // The server excuses no conflict for a value that differs from the annotation, so force is needed.
        edit(&sandbox, "configmap", "kubectl-client-side-apply", json!({"data": {"mode": "drifted"}}));
        let (api, path) = (sandbox.api().clone(), format!("{}/shop?fieldManager=oncall", sandbox.collection("cm")));
        let mut pending = Some(json!({"data": {"limit": "hotfix"}}));
        let proxy = Proxy::start(&sandbox, move |request| {
            if let Some(patch) = pending.take_if(|_| request.query.contains("force=true")) {
                api.patch(&path, "application/merge-patch+json", &patch).unwrap().ok().unwrap();
            }
            if may_read || (request.is_write() && !request.query.contains("dryRun")) {
                Fault::Pass
            } else {
                Fault::Status(403)
            }
        });
        let apply = |data| rk(&sandbox, "apply --server-side", &config_map(data)).through(&proxy);
        apply("mode: two, limit: low").fails().stderr_has("oncall");
        assert_eq!(sandbox.get("configmap", "shop")["data"], json!({"mode": "drifted", "limit": "hotfix"}));

        apply("mode: two, limit: hotfix").succeeds();
        let shop = sandbox.get("configmap", "shop");
        assert_eq!(shop["data"]["mode"], "two");
        assert!(!shop["metadata"]["annotations"].to_string().contains("resourceVersion"));
    }
}

/// Stops `command` at each of its writes in turn, by a refusal and by a kill. Another run must then end as an
/// undisturbed one does.
pub(super) fn converges(kind: &str, prepare: impl Fn(&Sandbox), command: &str, manifest: &str) {
    let sandbox = Sandbox::new();
    let finish = |proxy: &Proxy| {
        rk(&sandbox, command, manifest).through(proxy).succeeds();
        let object = sandbox.get(kind, "shop");
        sandbox.api().delete(&format!("{}/shop", sandbox.collection(kind))).unwrap().ok().unwrap();
        let entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
        let mut owned: Vec<_> = entries.map(|entry| format!("{} {}", entry["manager"], entry["fieldsV1"])).collect();
        owned.sort();
        json!([object["spec"], object["data"], object["metadata"]["annotations"], owned])
    };
    let recorder = Proxy::recording(&sandbox);
    prepare(&sandbox);
    let expected = finish(&recorder);
    let writes = recorder.writes().len();
    assert!(writes > 1);

    for (fatal, kills) in (1..=writes).flat_map(|write| [(write, false), (write, true)]) {
        prepare(&sandbox);
        let (switch, mut seen) = (KillSwitch::default(), 0);
        let trigger = switch.clone();
        let proxy = Proxy::start(&sandbox, move |request| {
            seen += usize::from(request.is_write());
            if kills && seen >= fatal {
                trigger.pull();
            }
            if seen >= fatal { Fault::Status(403) } else { Fault::Pass }
        });
        assert_ne!(rk(&sandbox, command, manifest).through(&proxy).kill_switch(&switch).run().status, Some(0));
        assert!(finish(&recorder) == expected, "after write {fatal} of {writes}, killed: {kills}");
    }
}

#[test]
fn a_move_that_is_stopped_at_any_write_is_finished_by_the_next_run() {
    let manifest = SHOP.replace("minReadySeconds: 5", "strategy: {type: Recreate}");
    let prepare = |sandbox: &Sandbox| drop(rk(sandbox, "apply", SHOP).succeeds());
    converges("deployment", prepare, "apply --server-side", &manifest);
    let prepare = |sandbox: &Sandbox| drop(rk(sandbox, "apply", &secret("user: a, revoked: b")).succeeds());
    converges("secret", prepare, "apply --server-side --field-manager ci", &secret("user: a"));
}
