//! `rk owners`.

use serde_json::json;

use super::{SHOP, config_map, define_widgets, edit, rk, secret, widget};
use crate::support::Sandbox;

/// Asserts the owners beside each of these lines.
#[track_caller]
fn assert_owners(sandbox: &Sandbox, object: &str, expected: &[(&str, &str)]) {
    let blame = sandbox.rk(["owners", object]).succeeds().stdout;
    for (line, owners) in expected {
        let row = blame.lines().filter_map(|row| row.split_once(" | ")).find(|(_, text)| text.trim() == *line);
        let (beside, _) = row.unwrap_or_else(|| panic!("no line {line:?} in\n{blame}"));
        assert_eq!(beside.rfind(')').map_or("", |end| &beside[..=end]), *owners, "beside {line:?} in\n{blame}");
    }
}

#[test]
fn atomic_values_have_one_owner_and_defaults_none() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side --field-manager red", SHOP).succeeds();
    edit(&sandbox, "deployment", "tuner", json!({"spec": {"replicas": 7}}));
    let red = "red (Apply)";
    let expected = [
        ("replicas: 7", "tuner (Update)"),
        ("matchLabels:", red),
        ("apiVersion: v1", red),
        ("image: shop:1", red),
        ("imagePullPolicy: IfNotPresent", ""),
        ("maxSurge: 25%", ""),
    ];
    assert_owners(&sandbox, "deploy/shop", &expected);
}

#[test]
fn every_line_of_a_long_text_has_its_owners() {
    let sandbox = Sandbox::new();
    let ours = config_map(r#"a: "one\ntwo: 2\u2028three\nfour\n", c: shared"#);
    rk(&sandbox, "apply --server-side --field-manager blue", &ours).succeeds();
    rk(&sandbox, "apply --server-side --field-manager red", &config_map("b: theirs, c: shared")).succeeds();
    let expected = [
        ("one", "blue (Apply)"),
        ("four", "blue (Apply)"),
        ("b: theirs", "red (Apply)"),
        ("c: shared", "blue (Apply), red (Apply)"),
        ("kind: ConfigMap", ""),
    ];
    assert_owners(&sandbox, "cm/shop", &expected);
}

#[test]
fn custom_resources_and_string_data_have_owners() {
    let sandbox = Sandbox::new();
    let kind = define_widgets(&sandbox);
    rk(&sandbox, "apply --server-side", &widget(&sandbox, "{steps: [{name: a}]}")).succeeds();
    edit(&sandbox, &kind, "tuner", json!({"spec": {"size": 2}}));
    let expected = [("retries: 2", "kubectl (Apply)"), ("size: 2", "tuner (Update)")];
    assert_owners(&sandbox, &format!("{kind}/shop"), &expected);
    rk(&sandbox, "apply --server-side", &secret("user: a")).succeeds();
    assert_owners(&sandbox, "secret/shop", &[("user: '***'", "kubectl (Apply)")]);
}

#[test]
fn json_lists_each_owned_field() {
    let (sandbox, manifest) = (Sandbox::new(), config_map("mode: fast"));
    rk(&sandbox, "apply --server-side", &manifest).succeeds();
    let time = &sandbox.get("configmap", "shop")["metadata"]["managedFields"][0]["time"];
    let fields = json!([{"path": ".data.mode", "managers": [{"name": "kubectl", "operation": "Apply", "time": time}]}]);
    assert_eq!(
        rk(&sandbox, "owners -o json", &manifest).succeeds().json(),
        json!([{"apiVersion": "v1", "kind": "ConfigMap", "namespace": sandbox.namespace(), "name": "shop", "fields": fields}])
    );
    sandbox.rk("owners cm/absent").fails().stderr_has("not found");
}
