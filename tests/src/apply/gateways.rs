//! A gateway in front of the server answers some requests itself. Its page says nothing about any object.

use serde_json::json;

use crate::server_side::{config_map, rk, widget, widgets};
use crate::support::{Fault, Proxy, Request, Sandbox};

const PAGES: [(u16, &str); 8] = [
    (200, "<html>Sign in</html>"),
    (200, ""),
    (200, r#"{"message": "Sign in", "metadata": {}}"#),
    (404, "<html>Not here</html>"),
    (404, ""),
    (404, "404 page not found\n"),
    (404, r#"{"message": "no route", "code": 404, "details": {"name": "shop"}}"#),
    (404, r#"{"kind": "Status", "code": 404, "details": {"kind": "clusters", "name": "east"}}"#),
];
const ACCOUNT: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: stays}}";

/// Runs `check` with each page as the answer to the requests that `is_it` picks, side by side.
fn with_each_page(is_it: fn(&Request) -> bool, check: impl Fn(&Sandbox, &Proxy) + Sync) {
    std::thread::scope(|scope| {
        for (status, text) in PAGES {
            let check = &check;
            let run = move || {
                let sandbox = Sandbox::new();
                let answer =
                    move |request: &Request| if is_it(request) { Fault::Page(status, text) } else { Fault::Pass };
                check(&sandbox, &Proxy::start(&sandbox, answer));
            };
            std::thread::Builder::new().name(format!("{status} {text:?}")).spawn_scoped(scope, run).unwrap();
        }
    });
}

fn write_chart(sandbox: &Sandbox, template: &str) {
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    sandbox.write("c/templates/all.yaml", format!("# shop\n{template}"));
}

/// No way to delete the ConfigMap succeeds through the gateway, and none forgets it.
fn nothing_counts_as_deleted(sandbox: &Sandbox, gateway: &Proxy) {
    let prune = format!("apply --prune --applyset set -n {}", sandbox.namespace());
    rk(sandbox, &prune, &format!("---\n{ACCOUNT}\n---\n{}", config_map(""))).succeeds();
    rk(sandbox, "delete --ignore-not-found", &config_map("")).through(gateway).fails();
    rk(sandbox, &prune, ACCOUNT).through(gateway).fails();
    rk(sandbox, &prune, ACCOUNT).succeeds().stdout_has("configmap/shop pruned");

    write_chart(sandbox, &config_map(""));
    sandbox.rk("chart install shop ./c").succeeds();
    sandbox.rk("chart uninstall shop").through(gateway).fails();
    sandbox.rk("chart uninstall shop").succeeds();
    assert_eq!(sandbox.find("configmap", "shop"), None);
}

#[test]
fn a_page_in_answer_to_a_delete_is_no_deletion() {
    with_each_page(|it| it.method == "DELETE" && it.path.contains("/configmaps"), nothing_counts_as_deleted);
}

#[test]
fn a_page_in_answer_to_a_read_or_a_list_is_no_absence() {
    with_each_page(|it| it.method == "GET" && it.path.contains("/configmaps"), nothing_counts_as_deleted);
}

#[test]
fn a_page_does_not_end_the_wait_for_a_deletion() {
    let is_wait = |it: &Request| it.query.contains("fieldSelector");
    with_each_page(is_wait, |sandbox, gateway| {
        let held = config_map("").replace("name: shop", "name: shop, finalizers: [example.org/hold]");
        rk(sandbox, "apply", &held).succeeds();
        rk(sandbox, "delete --timeout 2s", &held).through(gateway).fails().stderr_has("timed out");
    });
}

#[test]
fn a_page_is_no_missing_release_and_no_empty_lookup() {
    let is_read = |it: &Request| !it.is_write() && it.path.contains("/secrets");
    with_each_page(is_read, |sandbox, gateway| {
        write_chart(sandbox, r#"{{ if lookup "v1" "Secret" .Release.Namespace "login" }}{{ end }}"#);
        sandbox.rk("chart install shop ./c").succeeds();
        for command in ["list", "uninstall shop --ignore-not-found", "template shop ./c --dry-run=server"] {
            sandbox.rk(format!("chart {command}")).through(gateway).fails();
        }
    });
}

#[test]
fn a_page_for_a_whole_group_is_no_unserved_kind() {
    with_each_page(
        |it| it.path.contains(".example/"),
        |sandbox, gateway| {
            sandbox.define(&widgets(sandbox, json!({})));
            write_chart(sandbox, &widget(sandbox, "{}"));
            sandbox.rk("chart install shop ./c").succeeds();
            sandbox.rk("chart uninstall shop").through(gateway).fails().never_says("no matches");
            sandbox.rk("delete --ignore-not-found -f c/templates").through(gateway).fails().never_says("no matches");
        },
    );
}
