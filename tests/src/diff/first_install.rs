//! Previews of objects that need something which the same input brings.

use serde_json::{Value, json};

use crate::server_side::{SHOP, rk, widget, widgets};
use crate::support::Sandbox;

const STRATEGIES: [&str; 2] = ["", "--server-side"];

fn properties() -> Value {
    let step = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
    json!({
        "size": {"type": "integer", "maximum": 9},
        "mode": {"type": "string", "enum": ["fast", "safe"], "default": "safe"},
        "steps": {"type": "array", "items": step},
    })
}

fn with_definition(sandbox: &Sandbox, properties: Value, spec: &str) -> String {
    format!("---\n{}\n---\n{}\n", widgets(sandbox, properties), widget(sandbox, spec))
}

#[test]
fn a_new_namespaces_objects_get_the_servers_defaults_and_validation() {
    let sandbox = Sandbox::new();
    let name = format!("{}-new", sandbox.namespace());
    let shop = SHOP.replace("{name: shop}", &format!("{{name: shop, namespace: {name}}}"));
    let all = format!("{shop}---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    for strategy in STRATEGIES {
        let diff = |manifest: &str| rk(&sandbox, &format!("diff {strategy}"), manifest);
        let preview = diff(&all).exits(1).stdout_has("+  revisionHistoryLimit: 10\n");
        preview.stdout_has(&format!("+  namespace: {name}\n")).stderr_has("admission");
        diff(&all.replace("replicas: 3", "replicas: -3")).exits(2).stderr_has("spec.replicas");
        diff(&shop).exits(2).stderr_has("not found");
    }
    assert!(sandbox.find("namespace", &name).is_none() && sandbox.list("deployment").is_empty());
}

#[test]
fn a_new_kind_is_checked_against_the_incoming_schema() {
    let sandbox = Sandbox::new();
    for strategy in STRATEGIES {
        let run = |command, spec| {
            rk(&sandbox, &format!("{command} {strategy}"), &with_definition(&sandbox, properties(), spec))
        };
        run("diff", "{size: 3}").exits(1).stdout_has("+  mode: safe\n+  size: 3\n").stderr_has("CEL rules");
        run("diff --read-only", "{size: 3}").exits(1).stdout_has("+  mode: safe\n+  size: 3\n");
        for (spec, complaint) in [
            ("{size: three}", "spec.size"),
            ("{size: 10}", "spec.size"),
            ("{mode: slow}", "Unsupported value: \"slow\""),
            ("{steps: [{}]}", "spec.steps[0].name: Required value"),
            ("{sise: 3}", "spec.sise"),
        ] {
            run("apply --dry-run=server", spec).fails().stderr_has(complaint).stderr_has(":4:");
        }
    }
    let astray = with_definition(&sandbox, properties(), "{}").replace("name: shop", "name: shop, namespace: absent");
    rk(&sandbox, "diff", &astray).exits(2).stderr_has("namespaces \"absent\" not found");
}

#[test]
fn a_changed_definition_counts_for_its_objects() {
    for strategy in STRATEGIES {
        let sandbox = Sandbox::new();
        let run = |command, properties, spec| {
            rk(&sandbox, &format!("{command} {strategy}"), &with_definition(&sandbox, properties, spec))
        };
        run("apply", json!({"size": {"type": "integer"}}), "{size: 12}").succeeds();
        let preview = run("diff", properties(), "{size: 12, steps: [{name: a}]}").exits(1);
        preview.stdout_has("+  mode: safe\n   size: 12\n+  steps:\n").never_says("unknown field");
        run("diff", properties(), "{size: 11}").exits(2).stderr_has("spec.size");
        let mislabelled =
            with_definition(&sandbox, properties(), "{}").replace("name: shop", "name: shop, labels: {a: b c}");
        rk(&sandbox, &format!("diff {strategy}"), &mislabelled).exits(2).stderr_has("metadata.labels");
    }
}

#[test]
fn a_pod_of_a_new_account_is_previewed_without_admission() {
    let sandbox = Sandbox::new();
    let class = sandbox.namespace();
    let pod = format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: shop}}, \
         spec: {{serviceAccountName: shop, priorityClassName: {class}, containers: [{{name: shop, image: shop}}]}}}}\n"
    );
    let needs = format!(
        "---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: shop}}}}\n\
         ---\n{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: {class}}}, value: 1}}\n"
    );
    for strategy in STRATEGIES {
        rk(&sandbox, &format!("diff {strategy}"), &pod).exits(2).stderr_has("forbidden");
        let preview = rk(&sandbox, &format!("diff {strategy}"), &format!("{pod}{needs}")).exits(1);
        preview.stdout_has("+kind: Pod\n").stderr_has("without admission");
    }
}
