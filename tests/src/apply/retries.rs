//! Faults on the way, and plans that go stale.

use serde_json::json;

use super::{config_maps, deployment};
use crate::support::api::{JSON_PATCH, MERGE_PATCH};
use crate::support::{Fault, Proxy, Sandbox};

/// A proxy that gives the first `count` writes to `fault`.
fn failing_writes(sandbox: &Sandbox, mut count: usize, mut fault: impl FnMut() -> Fault + Send + 'static) -> Proxy {
    Proxy::start(sandbox, move |request| match count.checked_sub(1).filter(|_| request.is_write()) {
        Some(left) => {
            count = left;
            fault()
        }
        None => Fault::Pass,
    })
}

#[test]
fn the_outcome_is_true_whenever_the_connection_drops() {
    for fault in [|| Fault::CutBefore, || Fault::CutAfter, || Fault::Status(429), || Fault::Status(409)] {
        let sandbox = Sandbox::new();
        for (value, line) in [("a", "configmap/c0 created\n"), ("b", "configmap/c0 configured\n")] {
            let proxy = failing_writes(&sandbox, 2, fault);
            sandbox
                .rk("apply -f -")
                .stdin(config_maps(1, value))
                .through(&proxy)
                .succeeds()
                .stdout_is(line)
                .stderr_is("");
            assert_eq!(sandbox.get("configmap", "c0")["data"]["v"], value);
        }
    }
}

#[test]
fn retries_are_bounded() {
    let sandbox = Sandbox::new();
    let proxy = failing_writes(&sandbox, usize::MAX, || Fault::CutBefore);
    sandbox
        .rk("apply -f -")
        .stdin(config_maps(1, "a"))
        .through(&proxy)
        .fails()
        .stdout_is("")
        .stderr_has("may have taken effect");
    assert_eq!(proxy.writes().len(), 12);
}

#[test]
fn a_server_error_fails_its_object_alone() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::start(&sandbox, |request| {
        if request.json()["metadata"]["name"] == "c1" { Fault::Status(500) } else { Fault::Pass }
    });
    let outcome = sandbox.rk("apply -f -").stdin(config_maps(3, "a")).through(&proxy).fails();
    outcome.stdout_is("configmap/c0 created\nconfigmap/c2 created\n").stderr_has("configmap/c1").stderr_has("STDIN:3:");
    assert_eq!(proxy.writes().len(), 3);
}

#[test]
fn an_object_that_appears_after_the_plan_is_patched() {
    let sandbox = Sandbox::new();
    let (api, collection) = (sandbox.api().clone(), sandbox.collection("configmaps"));
    let proxy = failing_writes(&sandbox, 1, move || {
        api.post(&collection, &json!({"metadata": {"name": "c0"}, "data": {"theirs": "x"}})).unwrap();
        Fault::Pass
    });
    sandbox
        .rk("apply -f -")
        .stdin(config_maps(1, "a"))
        .through(&proxy)
        .succeeds()
        .stdout_is("configmap/c0 configured\n");
    assert_eq!(sandbox.get("configmap", "c0")["data"], json!({"theirs": "x", "v": "a"}));
}

#[test]
fn an_object_that_vanishes_after_the_plan_is_created() {
    let sandbox = Sandbox::new();
    sandbox.rk("apply -f -").stdin(config_maps(1, "a")).succeeds();
    let (api, path) = (sandbox.api().clone(), sandbox.collection("configmaps") + "/c0");
    let proxy = failing_writes(&sandbox, 1, move || {
        api.delete(&path).unwrap();
        Fault::Pass
    });
    sandbox.rk("apply -f -").stdin(config_maps(1, "b")).through(&proxy).succeeds().stdout_is("configmap/c0 created\n");
}

#[test]
fn a_list_that_is_sent_whole_keeps_what_was_added_after_the_plan() {
    let sandbox = Sandbox::new();
    let twins = |value| deployment("", &format!("env: [{{name: A, value: a}}, {{name: A, value: {value}}}]"));
    sandbox.rk("apply -f -").stdin(twins("b")).succeeds();
    let (api, path) = (sandbox.api().clone(), sandbox.collection("deployments") + "/shop");
    let proxy = failing_writes(&sandbox, 1, move || {
        let add = json!([{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "THEIRS"}}]);
        api.patch(&path, JSON_PATCH, &add).unwrap();
        Fault::Pass
    });
    sandbox.rk("apply -f -").stdin(twins("c")).through(&proxy).succeeds();
    let env = &sandbox.get("deployment", "shop")["spec"]["template"]["spec"]["containers"][0]["env"];
    assert_eq!(env, &json!([{"name": "A", "value": "a"}, {"name": "A", "value": "c"}, {"name": "THEIRS"}]));
}

#[test]
fn a_status_written_meanwhile_is_not_our_change() {
    let sandbox = Sandbox::new();
    let manifest = deployment("strategy: {type: RollingUpdate}", "");
    sandbox.rk("apply -f -").stdin(&manifest).succeeds();
    let (api, path) = (sandbox.api().clone(), sandbox.collection("deployments") + "/shop/status");
    let proxy = failing_writes(&sandbox, 1, move || {
        api.patch(&path, MERGE_PATCH, &json!({"status": {"replicas": 1}})).unwrap();
        Fault::Pass
    });
    sandbox.rk("apply -f -").stdin(&manifest).through(&proxy).succeeds().stdout_is("deployment.apps/shop unchanged\n");
    assert_eq!(proxy.writes().len(), 1);
}

#[test]
fn rejected_credentials_are_reported_once() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.rk("apply -f - --token wrong").stdin(config_maps(40, "a")).fails().never_says("wrong");
    assert_eq!(outcome.stderr.matches("error:").count(), 1, "{outcome}");
}
