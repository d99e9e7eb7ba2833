//! Plans on other clusters, by other users, and with waits.

use serde_json::json;

use super::{new_key, write_chart};
use crate::support::{Proxy, Sandbox, User};

const MAP: &str = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {mode: one}}";

#[test]
fn planning_writes_nothing_and_a_plan_is_for_one_cluster() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::with_controllers());
    let (proxy, recipient) = (Proxy::recording(&sandbox), new_key(&sandbox));
    write_chart(&sandbox);
    sandbox.write("map.yaml", MAP);
    sandbox.write("values.yaml", "items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]");
    let set = format!("plan -f map.yaml --prune --applyset shop -n {}", sandbox.namespace());
    for plan in [set.as_str(), "chart plan shop chart -f values.yaml"] {
        sandbox.rk(format!("{plan} --out p.plan --recipient {recipient}")).through(&proxy).succeeds();
        assert!(proxy.writes().iter().all(|write| write.query.contains("dryRun=All")));

        let elsewhere = Proxy::recording(&other);
        sandbox.rk("apply --plan p.plan --identity key").through(&elsewhere).fails().stderr_has("another cluster");
        assert!(elsewhere.writes().is_empty());
        // The same cluster at another address.
        sandbox.rk("apply --plan p.plan --identity key").succeeds();
    }
    assert_eq!(sandbox.list("configmaps").len(), 2);
}

#[test]
fn a_user_who_may_only_read_can_plan() {
    let sandbox = Sandbox::new();
    let service = "\n---\n{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80}], internalTrafficPolicy: Local}}";
    sandbox.write("map.yaml", format!("{MAP}{service}"));
    sandbox.rk("apply -f map.yaml").succeeds();
    sandbox.kubectl("create role reader --verb get,list --resource configmaps,services").succeeds();
    sandbox.kubectl("create rolebinding reader --role reader --user limited").succeeds();
    sandbox.write("map.yaml", MAP.replace("one", "two") + &service.replace(", internalTrafficPolicy: Local", ""));
    let plan = || sandbox.rk("plan -f map.yaml --out p.plan").env("KUBECONFIG", sandbox.kubeconfig(User::Limited));
    crate::support::eventually("the rights hold", || plan().run().status == Some(0));
    plan().succeeds().stdout_has(".data.mode").stderr_has("from reads alone");
    sandbox.kubectl("annotate configmap a note=unrelated").succeeds();
    sandbox.rk("apply --plan p.plan").succeeds().stdout_is("configmap/a configured\nservice/b configured\n");
    // The plan could not know the default that has taken the removed field's place.
    sandbox.rk("apply --plan p.plan").succeeds().stdout_is("configmap/a unchanged\nservice/b unchanged\n");
}

#[test]
fn a_failed_wait_is_undone_whether_the_plan_or_its_run_asks_for_that() {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "never"}, "spec": {"containers": [{"name": "it", "image": "it"}]}});
    let waits = "--wait=ready --timeout 300ms --atomic";
    for (plan, flags) in [
        (format!("plan -f all.json {waits}"), ""),
        ("plan -f all.json".into(), waits),
        ("chart plan shop chart -f all.json --rollback-on-failure --timeout 300ms".into(), ""),
        ("chart plan shop chart -f all.json".into(), waits),
    ] {
        let sandbox = Sandbox::new();
        write_chart(&sandbox);
        sandbox.kubectl("create serviceaccount default").run();
        sandbox.write("all.json", json!({"apiVersion": "v1", "kind": "List", "items": [pod]}).to_string());
        sandbox.rk(format!("{plan} --out p.plan --recipient {}", new_key(&sandbox))).succeeds();
        sandbox.rk(format!("apply --plan p.plan --identity key {flags}")).fails().stderr_has("pod/never");
        assert!(sandbox.list("pods").is_empty() && sandbox.list("secrets").is_empty(), "{plan}");
    }
}

#[test]
fn a_release_that_has_the_planned_revision_is_still_waited_for() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox);
    let claim = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
    sandbox.write(
        "all.yaml",
        format!("items: [{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: never}}, spec: {claim}}}]"),
    );
    sandbox.rk(format!("chart plan shop chart -f all.yaml --out p.plan --recipient {}", new_key(&sandbox))).succeeds();
    sandbox.rk("apply --plan p.plan --identity key").succeeds();
    sandbox.rk("apply --plan p.plan --identity key --wait=ready --timeout 300ms").fails().stderr_has("never");
}
