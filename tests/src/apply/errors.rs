//! Errors say what, where and what to do.

use serde_json::json;

use super::{deployment, widget_definition};
use crate::support::{Fault, Outcome, Proxy, Sandbox};

fn rejected(sandbox: &Sandbox, manifest: &str) -> Outcome {
    sandbox.write("app.yaml", manifest);
    sandbox.rk("apply -f app.yaml").fails()
}

#[test]
fn an_invalid_value_is_underlined() {
    rejected(
        &Sandbox::new(),
        "apiVersion: v1\nkind: Service\nmetadata: {name: shop}\nspec:\n  ports:\n  - targetPort: 80\n    port: 80800\n",
    )
    .stderr_is(
        "\
error: service/shop is invalid: spec.ports[0].port: Invalid value: 80800: must be between 1 and 65535, inclusive
 --> app.yaml:7:11
  |
7 |     port: 80800
  |           ^^^^^
",
    );
}

#[test]
fn likely_causes_get_a_hint_on_create_and_on_patch() {
    let sandbox = Sandbox::new();
    for exists in [false, true] {
        for (line, hint) in [
            ("imagePulPolicy: Always", r#"did you mean "imagePullPolicy"?"#),
            ("limits: {cpu: 1}", r#"may belong under "resources""#),
            ("volumes: []", "one level further out"),
            ("env: [{name: A, value: 1.10}]", r#"quote it: "1.10""#),
            ("ports: [{containerPort: '80'}]", "without quotes"),
            ("resources: {limits: {memory: 1GB}}", "quantities look like"),
        ] {
            let line = if exists { line.replace("[]", "[a]") } else { line.into() };
            rejected(&sandbox, &deployment("", &line))
                .stderr_has("app.yaml:12:")
                .stderr_has(hint)
                .never_says("last-applied");
        }
        sandbox.rk("apply -f -").stdin(deployment("", "")).succeeds();
    }
}

#[test]
fn the_line_is_right_although_a_foreign_item_shifts_the_list() {
    let sandbox = Sandbox::new();
    sandbox.rk("apply -f -").stdin(deployment("", "")).succeeds();
    let sidecar = r#"{"spec":{"template":{"spec":{"containers":[{"name":"mesh","image":"mesh:1"}]}}}}"#;
    sandbox.kubectl(["patch", "deployment", "shop", "-p", sidecar]).succeeds();
    rejected(&sandbox, &deployment("", "imagePullPolicy: Rarely"))
        .stderr_has("containers[1]")
        .stderr_has("app.yaml:12:26");
}

#[test]
fn a_bad_label_and_a_dotted_key_are_found() {
    let sandbox = Sandbox::new();
    let config_map = |rest| format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n{rest}");
    rejected(&sandbox, &config_map("  labels:\n    fine: a\n    team: not valid\n")).stderr_has("app.yaml:7:11");
    rejected(&sandbox, &config_map("data:\n  a.b: x\n  a.b c: x\n")).stderr_has("app.yaml:7:");
}

#[test]
fn a_custom_resource_gets_the_same_help() {
    let sandbox = Sandbox::new();
    sandbox.define(&widget_definition(
        sandbox.namespace(),
        &json!({"type": "object", "properties": {"country": {"type": "string"}}}),
    ));
    let widget = |line| {
        format!(
            "apiVersion: {}.example.org/v1\nkind: Widget\nmetadata: {{name: w}}\nspec:\n  {line}\n",
            sandbox.namespace()
        )
    };
    rejected(&sandbox, &widget("country: NO")).stderr_has("app.yaml:5:12").stderr_has(r#"quote it: "NO""#);
    rejected(&sandbox, &widget("contry: a")).stderr_has("app.yaml:5:3");
}

#[test]
fn an_unknown_kind_and_a_missing_namespace_are_located() {
    let sandbox = Sandbox::new();
    rejected(&sandbox, "apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: a}\n")
        .stderr_has("app.yaml:2:7")
        .stderr_has("networking.k8s.io/v1");
    rejected(&sandbox, "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: nowhere\n")
        .stderr_has("app.yaml:5:14");
}

#[test]
fn no_rejection_of_a_secret_shows_its_values() {
    let sandbox = Sandbox::new();
    let secret = |body| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\n{body}\n");
    for _exists in [false, true] {
        for body in [
            "stringData: {password: hunter2}\ndta: {}",
            "stringData: {password: hunter2, pin: 20481632}",
            "stringData: {bad key: hunter2}",
            "data: {password: hunter2!}",
            "stringData: hunter2",
            "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: hunter2}",
        ] {
            sandbox.write("s.yaml", secret(body));
            for flags in ["", "--server-side"] {
                let outcome = sandbox.rk(format!("apply -f s.yaml -v=9 {flags}")).fails();
                outcome.stderr_has("s.yaml:").stderr_never_matches("hunter|aHVudGVy|20481632|earlier|ZWFybGll");
            }
        }
        sandbox.rk("apply -f -").stdin(secret("stringData: {password: earlier}")).succeeds();
    }
}

#[test]
fn a_webhook_that_quotes_a_secret_is_masked() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::start(&sandbox, |request| match request.is_write() {
        true => Fault::Answer(
            403,
            json!({"message": format!("denied: aHVudGVyMgo8Yj4= in {}", String::from_utf8_lossy(&request.body))}),
        ),
        false => Fault::Pass,
    });
    let secret = r#"{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: "hunter2\n<b>"}}"#;
    sandbox
        .rk("apply -f -")
        .stdin(secret)
        .through(&proxy)
        .fails()
        .stderr_has("denied")
        .stderr_never_matches("hunter|aHVudGVy");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: \"a\\e[2Jb\"}\n";
    rejected(&Sandbox::new(), manifest).never_says("\u{1b}");
}

#[test]
fn a_folder_is_read_in_order_and_its_first_bad_file_is_the_one_named() {
    let sandbox = Sandbox::new();
    let numbers = 10..50;
    for number in numbers.clone() {
        let name = format!("name: c{number}");
        sandbox.write(&format!("many/{number}.yaml"), super::config_maps(1, "a").replace("name: c0", &name));
    }
    let lines: String = numbers.map(|number| format!("configmap/c{number} created (dry run)\n")).collect();
    sandbox.rk("apply -f many --dry-run=client").succeeds().stdout_is(&lines);
    // The earlier of the two takes longer to fail.
    sandbox.write("many/20.yaml", super::config_maps(2000, "a") + "[");
    sandbox.write("many/21.yaml", "[");
    sandbox.rk("apply -f many").fails().stdout_is("").stderr_has("20.yaml").never_says("21.yaml");
}
