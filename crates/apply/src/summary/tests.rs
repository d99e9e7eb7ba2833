use serde_json::{Value, json};

use super::overwrites::Owners;
use super::*;
use crate::ObjectId;

fn compared(api_version: &str, kind: &str, before: Value, after: Value) -> Option<Object> {
    let owners = Owners::new(before["metadata"].clone(), "kubectl");
    object::between(&ObjectId::new(api_version, kind, None, "it"), Some(before), Some(after), false, &owners)
}

fn told(object: &Object) -> Vec<String> {
    object.changes.iter().map(|it| format!("{} {} {}", it.path, it.before, it.after)).collect()
}

fn workload(containers: Value) -> Value {
    json!({"spec": {"template": {"spec": {"containers": containers}}}})
}

#[test]
fn items_go_by_key_or_else_by_position_and_a_new_order_is_a_change() {
    let before = workload(json!([{"name": "a", "args": ["x", "z"]}, {"name": "b"}]));
    let after = workload(json!([{"name": "b"}, {"name": "a", "args": ["x", "y", "z"]}]));
    assert_eq!(
        told(&compared("apps/v1", "Deployment", before, after).unwrap()),
        [
            r#".spec.template.spec.containers[name="a"].args[1] null "y""#,
            r#".spec.template.spec.containers ["[name=\"a\"]","[name=\"b\"]"] ["[name=\"b\"]","[name=\"a\"]"]"#,
        ]
    );
}

#[test]
fn bookkeeping_is_no_change() {
    let after = json!({"metadata": {"generation": 2, "annotations": {crate::last_applied::ANNOTATION: "{}"}}});
    assert_eq!(compared("apps/v1", "Deployment", json!({"status": {"replicas": 1}}), after), None);
}

#[test]
fn only_a_workload_that_rolls_restarts() {
    let restarts = |kind, key: &str, value: Value| {
        let [before, mut after] = ["1", "2"].map(|image| workload(json!([{"name": "a", "image": image}])));
        after["spec"][key] = value;
        !compared("apps/v1", kind, before, after).unwrap().effects.is_empty()
    };
    assert!(restarts("Deployment", "replicas", json!(2)));
    assert!(restarts("DaemonSet", "minReadySeconds", json!(2)));
    assert!(!restarts("Deployment", "replicas", json!(0)));
    assert!(!restarts("Deployment", "paused", json!(true)));
    assert!(!restarts("StatefulSet", "updateStrategy", json!({"type": "OnDelete"})));
    assert!(!restarts("StatefulSet", "updateStrategy", json!({"rollingUpdate": {"partition": 1}})));
    assert!(!restarts("ReplicaSet", "replicas", json!(2)));
}

#[test]
fn a_role_gains_only_what_no_old_rule_allowed() {
    let role = |rules| json!({"rules": rules});
    let before = role(json!([
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["one"], "verbs": ["get"]},
        {"nonResourceURLs": ["/metrics*"], "verbs": ["get"]},
    ]));
    let after = role(json!([
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "list"]},
        {"nonResourceURLs": ["/metrics/slis"], "verbs": ["get"]},
    ]));
    let effects = compared("rbac.authorization.k8s.io/v1", "ClusterRole", before, after).unwrap().effects;
    assert_eq!(json!(effects), json!([{"type": "grant", "verbs": ["get"], "resources": ["secrets"], "names": []}]));
}

#[test]
fn only_what_another_manager_wrote_is_overwritten() {
    let entry = |manager, key: &str| {
        json!({"manager": manager, "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
            "fieldsV1": {"f:data": {".": {}, key: {}}}})
    };
    let managed = [entry("kubectl-client-side-apply", "f:a"), entry("kubectl-edit", "f:b")];
    let before = json!({"metadata": {"managedFields": managed}, "data": {"a": "1", "b": "1"}});
    let effects = compared("v1", "ConfigMap", before, json!({"data": {"a": "2", "b": "2", "c": "2"}})).unwrap().effects;
    assert_eq!(effects, [Effect::Overwrite { manager: "kubectl-edit".into(), paths: vec![".data.b".into()] }]);
}

#[test]
fn a_secret_tells_which_value_changes_and_no_more() {
    let secret = |value| json!({"data": {"key": value, "same": "c2FtZQ=="}});
    let object = compared("v1", "Secret", secret("b2xk"), secret("bmV3")).unwrap();
    assert_eq!(told(&object), [r#".data.key "*** (before)" "*** (after)""#]);
}

#[test]
fn a_shared_change_is_in_one_group_and_a_summary_can_be_read_back() {
    let map = |version, text| json!({"metadata": {"labels": {"version": version}}, "data": {"a": text}});
    let objects = ["x", "y", "x"].map(|text| compared("v1", "ConfigMap", map("1", "x"), map("2", text)).unwrap());
    let summary = Summary { objects: objects.into(), ..Summary::of(&[], &[], "kubectl") };
    let groups = summary.groups();
    let groups: Vec<_> = groups.iter().map(|it| (it.objects.len(), it.changes[0].path.as_str())).collect();
    assert_eq!(groups, [(3, ".metadata.labels.version"), (1, ".data.a")]);
    assert_eq!(serde_json::from_value::<Summary>(json!(summary)).unwrap(), summary);
}

#[test]
fn the_reason_for_a_rejection_does_not_name_the_object_again() {
    let id = ObjectId::new("v1", "ConfigMap", Some("shop"), "app");
    let error = Error::new(crate::ErrorKind::Forbidden, "no room").naming(&id);
    assert_eq!((error.to_string(), reason(&error)), ("configmap/app: no room".into(), "no room".into()));
}
