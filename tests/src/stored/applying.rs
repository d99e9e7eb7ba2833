//! ApplySets, rk's own field managers, and instances.

use super::*;

fn config_map(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}")
}

#[test]
fn an_apply_set_is_pruned() {
    let sandbox = scene("apply-set");
    let apply = sandbox.rk("apply -f - -n stored-apply-set --prune --applyset set");
    apply.stdin(config_map("kept", "mode: new")).succeeds();
    assert_eq!(objects(&sandbox), ["secret/set", "configmap/kept"]);
    assert_eq!(data(&sandbox, "kept"), json!({"mode": "new"}));
}

#[test]
fn an_object_that_was_too_big_for_the_annotation_loses_what_is_dropped() {
    let sandbox = scene("oversize");
    sandbox.rk("apply -f -").stdin(config_map("large", "mode: new")).succeeds();
    assert_eq!(data(&sandbox, "large"), json!({"mode": "new"}));
}

#[test]
fn the_manager_of_string_data_still_holds_other_writers_keys() {
    let sandbox = scene("string-data");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: one}}";
    sandbox.rk("apply --server-side -f -").stdin(secret).succeeds();
    let secret = sandbox.get("secret", "login");
    assert_eq!(secret["data"], json!({"a": "b25l", "theirs": "dGhyZWU="}));
    assert_eq!(Vec::from_iter(managers(&secret)), ["kubectl", "other", "rk-string-data"]);
}

#[test]
fn the_fields_of_an_unfinished_rollback_are_taken_over() {
    let sandbox = scene("rollback-manager");
    sandbox.rk("apply --server-side -f -").stdin(config_map("changed", "mode: new")).succeeds();
    let changed = sandbox.get("configmap", "changed");
    assert_eq!(changed["data"], json!({"mode": "new"}));
    assert_eq!(Vec::from_iter(managers(&changed)), ["kubectl"]);
}

#[test]
fn instances_keep_their_pods_and_are_pruned_and_deleted() {
    let sandbox = scene("instances");
    let listed = sandbox.rk("instances list -o json").succeeds().json();
    let names: Vec<_> = items(&listed).iter().map(|instance| text(&instance["name"])).collect();
    assert_eq!(names, ["db-main-0", "db-main-large-0"]);

    // Any change of a Pod template would restart a database.
    let before = sandbox.list("statefulset");
    sandbox.rk("instances apply -f database.yaml").succeeds().stdout_never_matches("created|configured|pruned");
    assert_eq!(sandbox.list("statefulset"), before);

    let input = fs::read_to_string(sandbox.path("database.yaml")).unwrap();
    let without_the_rest = input.split_once("    instances:").unwrap().0;
    sandbox.rk("instances apply -f -").stdin(without_the_rest).succeeds();
    let left = ["secret/rk-instances-db", "service/db-main", "service/db-main-headless", "statefulset.apps/db-main"];
    assert_eq!(objects(&sandbox), left);

    sandbox.rk("instances delete db").succeeds();
    assert_eq!(objects(&sandbox), [""; 0]);
}
