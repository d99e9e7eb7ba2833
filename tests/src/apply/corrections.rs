//! Where kubectl is wrong, beyond what the cases show.

use serde_json::json;

use super::{config_maps, deployment, free_form, widget_definition};
use crate::support::api::MERGE_PATCH;
use crate::support::{Fault, Proxy, Sandbox, eventually};

const AUTOSCALER: &str = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: any},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}}}";

#[test]
fn a_write_that_the_server_finds_idle_is_unchanged() {
    let sandbox = Sandbox::new();
    let defaulted = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web},
      spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}}";
    sandbox.rk("apply -f -").stdin(defaulted).succeeds();
    for flags in ["", "--dry-run=server", "--dry-run=client"] {
        sandbox.rk(format!("apply -f - {flags}")).stdin(defaulted).succeeds().stdout_has("/web unchanged");
    }
}

#[test]
fn a_client_dry_run_tells_changed_from_unchanged_and_shows_the_merge() {
    let sandbox = Sandbox::new();
    sandbox.rk("apply -f -").stdin(config_maps(1, "a")).succeeds();
    sandbox.kubectl("label configmap c0 theirs=x").succeeds();
    sandbox
        .rk("apply -f - --dry-run=client")
        .stdin(config_maps(1, "a"))
        .succeeds()
        .stdout_is("configmap/c0 unchanged (dry run)\n");
    let shown = sandbox.rk("apply -f - --dry-run=client -o json").stdin(config_maps(1, "b")).succeeds().json();
    assert_eq!((&shown["data"]["v"], &shown["metadata"]["labels"]["theirs"]), (&json!("b"), &json!("x")));
}

#[test]
fn replicas_stay_for_a_live_autoscaler_and_only_then() {
    for (autoscaler, replicas) in [(AUTOSCALER.to_owned(), 4), (AUTOSCALER.replace("name: shop", "name: other"), 1)] {
        let sandbox = Sandbox::new();
        sandbox.rk("apply -f -").stdin(format!("{}---\n{autoscaler}", deployment("replicas: 4", ""))).succeeds();
        sandbox.rk("apply -f -").stdin(deployment("", "")).succeeds();
        assert_eq!(sandbox.get("deployment", "shop")["spec"]["replicas"], replicas);
    }
}

#[test]
fn replicas_stay_for_an_autoscaler_that_arrives_with_the_change() {
    let sandbox = Sandbox::new();
    sandbox.rk("apply -f -").stdin(deployment("replicas: 4", "")).succeeds();
    sandbox.rk("apply -f -").stdin(format!("{}---\n{AUTOSCALER}", deployment("", ""))).succeeds();
    assert_eq!(sandbox.get("deployment", "shop")["spec"]["replicas"], 4);
}

#[test]
fn replicas_stay_when_autoscalers_cannot_be_looked_up() {
    let sandbox = Sandbox::new();
    sandbox.rk("apply -f -").stdin(deployment("replicas: 4", "")).succeeds();
    let proxy =
        Proxy::start(
            &sandbox,
            |request| if request.path.contains("autoscal") { Fault::Status(500) } else { Fault::Pass },
        );
    sandbox.rk("apply -f -").stdin(deployment("", "")).through(&proxy).succeeds().stderr_has("keeps its live count");
    assert_eq!(sandbox.get("deployment", "shop")["spec"]["replicas"], 4);
}

#[test]
fn without_overwrite_a_changed_manifest_applies_and_drift_is_named() {
    let sandbox = Sandbox::new();
    sandbox.define(&widget_definition(sandbox.namespace(), &free_form()));
    let widget = |size| {
        format!(
            "apiVersion: {}.example.org/v1\nkind: Widget\nmetadata: {{name: w}}\nspec:\n  size: {size}\n",
            sandbox.namespace()
        )
    };
    for manifest in [config_maps(1, "a"), config_maps(1, "b"), widget(1), widget(2)] {
        sandbox.rk("apply -f - --overwrite=false").stdin(manifest).succeeds();
    }
    let path = format!("{}/w", sandbox.collection(&format!("widgets.{}.example.org", sandbox.namespace())));
    sandbox.api().patch(&path, MERGE_PATCH, &json!({"spec": {"size": 9}})).unwrap().ok().unwrap();
    sandbox
        .rk("apply -f - --overwrite=false")
        .stdin(widget(3))
        .fails()
        .stderr_has("spec.size was changed")
        .stderr_has("STDIN:5:9");
}

#[test]
fn a_definition_says_which_fields_exclude_each_other() {
    let sandbox = Sandbox::new();
    let sources = json!({"git": {"type": "string"}, "image": {"type": "string"}, "note": {"type": "string"}});
    let spec =
        json!({"type": "object", "properties": sources, "oneOf": [{"required": ["git"]}, {"required": ["image"]}]});
    let group = format!("{}.example.org", sandbox.namespace());
    let widget = |spec| format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}, spec: {spec}}}");
    sandbox.define(&widget_definition(sandbox.namespace(), &spec));
    eventually("the schema is published", || sandbox.api().get(&format!("/openapi/v3/apis/{group}/v1")).is_ok());

    sandbox.kubectl("create -f -").stdin(widget("{git: a, note: theirs}")).succeeds();
    sandbox.rk("apply -f -").stdin(widget("{image: b}")).succeeds();
    assert_eq!(sandbox.get(&format!("widgets.{group}"), "w")["spec"], json!({"image": "b", "note": "theirs"}));
}

#[test]
fn an_exported_custom_resource_can_be_followed_by_a_clean_manifest() {
    let sandbox = Sandbox::new();
    sandbox.define(&widget_definition(sandbox.namespace(), &free_form()));
    let clean = format!(
        "{{apiVersion: {}.example.org/v1, kind: Widget, metadata: {{name: w}}, spec: {{size: 1}}}}",
        sandbox.namespace()
    );
    let exported = sandbox.rk("apply -f - -o json").stdin(&clean).succeeds().stdout;
    sandbox.rk("apply -f -").stdin(exported).succeeds();
    sandbox.rk("apply -f -").stdin(&clean).succeeds().stdout_has("configured");
}

#[test]
fn moving_a_secret_to_string_data_keeps_foreign_keys() {
    let sandbox = Sandbox::new();
    let secret = |body| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {body}}}");
    sandbox.rk("apply -f -").stdin(secret("data: {a: eA==, b: eA==}")).succeeds();
    sandbox.kubectl(["patch", "secret", "s", "-p", r#"{"data":{"theirs":"eA=="}}"#]).succeeds();
    sandbox.rk("apply -f -").stdin(secret("stringData: {a: x}")).succeeds();
    assert_eq!(sandbox.get("secret", "s")["data"], json!({"a": "eA==", "theirs": "eA=="}));
}

#[test]
fn a_nameless_object_stops_the_run_before_any_write() {
    let sandbox = Sandbox::new();
    let input = config_maps(1, "a") + "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: run-}}";
    sandbox.rk("apply -f -").stdin(input).fails().stderr_has("STDIN:3:");
    assert!(sandbox.list("configmaps").is_empty());
}
