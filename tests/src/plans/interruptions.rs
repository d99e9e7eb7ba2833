//! A plan whose run meets a change, or is killed.

use serde_json::{Value, json};

use super::{new_key, write_chart};
use crate::support::{Fault, KillSwitch, Proxy, Sandbox};

const MERGE: &str = "application/merge-patch+json";

fn write_maps(sandbox: &Sandbox, names: &[&str], mode: &str) {
    let map =
        |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"mode": mode}});
    let all: Value = names.iter().map(map).collect();
    sandbox.write("all.json", json!({"apiVersion": "v1", "kind": "List", "items": all}).to_string());
}

fn modes(sandbox: &Sandbox) -> String {
    let told = |map: &Value| format!("{}={}", map["metadata"]["name"], map["data"]["mode"]).replace('"', "");
    sandbox.list("configmaps").iter().map(told).collect::<Vec<_>>().join(" ")
}

/// A stranger sends `patch` to the object b once the run has checked the plan, and written the ConfigMap a.
fn racing(sandbox: &Sandbox, kind: &str, patch: Value) -> Proxy {
    let (api, b) = (sandbox.api().clone(), format!("{}/b?fieldManager=oncall", sandbox.collection(kind)));
    let mut patch = Some(patch);
    Proxy::start(sandbox, move |request| {
        let (api, b) = (api.clone(), b.clone());
        match patch.take_if(|_| request.is_write() && request.path.ends_with("/a")) {
            Some(patch) => Fault::after(move || drop(api.patch(&b, MERGE, &patch).unwrap().ok().unwrap())),
            None => Fault::Pass,
        }
    })
}

#[test]
fn a_change_in_mid_run_stops_the_run_unless_it_is_unrelated() {
    let hotfix = json!({"data": {"mode": "hotfix"}});
    for (flags, patch, left) in [
        ("", hotfix.clone(), "a=two b=hotfix c=one"),
        ("--server-side --force-conflicts", hotfix.clone(), "a=two b=hotfix c=one"),
        ("--atomic", hotfix, "a=one b=hotfix c=one"),
        ("", json!({"data": {"theirs": "1"}}), "a=two b=two c=two"),
    ] {
        let sandbox = Sandbox::new();
        write_maps(&sandbox, &["a", "b", "c"], "one");
        sandbox.rk(format!("apply -f all.json {flags}")).succeeds();
        write_maps(&sandbox, &["a", "b", "c"], "two");
        sandbox.rk(format!("plan -f all.json --out p.plan --concurrency 1 {flags}")).succeeds();
        let outcome = sandbox.rk("apply --plan p.plan").through(&racing(&sandbox, "cm", patch)).run();
        assert_eq!(modes(&sandbox), left, "{flags}: {}", outcome.stderr);
        assert_eq!(outcome.stderr.contains("(written by oncall)"), left.contains("hotfix"), "{}", outcome.stderr);
        assert_eq!(outcome.status, Some(left.contains("hotfix").into()));
    }
}

#[test]
fn an_object_that_gets_new_content_in_mid_run_is_not_pruned() {
    let sandbox = Sandbox::new();
    let set = format!("-f all.json --prune --applyset shop -n {}", sandbox.namespace());
    write_maps(&sandbox, &["a", "b"], "one");
    sandbox.rk(format!("apply {set}")).succeeds();
    write_maps(&sandbox, &["a"], "two");
    sandbox.rk(format!("plan {set} --out p.plan")).succeeds();
    let proxy = racing(&sandbox, "cm", json!({"data": {"mode": "needed"}}));
    sandbox.rk("apply --plan p.plan").through(&proxy).fails().stderr_has("the plan would delete the object");
    assert_eq!(modes(&sandbox), "a=two b=needed");
}

#[test]
fn a_service_that_changes_in_mid_run_does_not_give_way_to_its_successor() {
    let sandbox = Sandbox::new();
    let set = format!("-f all.json -f service.json --prune --applyset shop -n {} --concurrency 1", sandbox.namespace());
    let write = |name: &str, mode: &str, port: Value| {
        let spec = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]});
        write_maps(&sandbox, &["a"], mode);
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
        sandbox.write("service.json", service.to_string());
    };
    write("b", "one", Value::Null);
    sandbox.rk(format!("apply {set}")).succeeds();
    write("c", "two", sandbox.get("service", "b")["spec"]["ports"][0]["nodePort"].clone());
    sandbox.rk(format!("plan {set} --out p.plan")).succeeds();
    let proxy = racing(&sandbox, "service", json!({"spec": {"selector": {"app": "needed"}}}));
    sandbox.rk("apply --plan p.plan").through(&proxy).fails().stderr_has(".spec.selector.app");
    assert!(sandbox.find("service", "b").is_some() && sandbox.find("service", "c").is_none());
}

/// Kills the run after its first write, in a new sandbox after its second, and so on.
fn kill_after_each_write(apply: &str, plan: &str, is_finished: impl Fn(&Sandbox)) {
    for fatal in 1.. {
        let sandbox = Sandbox::new();
        let (recipient, namespace) = (new_key(&sandbox), sandbox.namespace());
        write_chart(&sandbox);
        write_maps(&sandbox, &["a", "gone"], "one");
        sandbox.rk(format!("{apply} -n {namespace}")).succeeds();
        write_maps(&sandbox, &["a", "new"], "two");
        sandbox.rk(format!("{plan} -n {namespace} --out p.plan --recipient {recipient}")).succeeds();

        let (switch, mut writes) = (KillSwitch::default(), 0);
        let proxy = Proxy::start(&sandbox, {
            let switch = switch.clone();
            move |request| {
                writes += usize::from(request.is_write());
                let switch = switch.clone();
                if request.is_write() && writes == fatal { Fault::after(move || switch.pull()) } else { Fault::Pass }
            }
        });
        let first = sandbox.rk("apply --plan p.plan --identity key").through(&proxy).kill_switch(&switch).run();
        proxy.await_writes();
        // In place of waiting until the dead run's locks have run out.
        sandbox.api().delete(&sandbox.collection("Lease")).unwrap().ok().unwrap();
        let unlocked = json!({"metadata": {"annotations": {"apply.rk/lock.v1": null}}});
        sandbox.api().patch(&format!("{}/shop", sandbox.collection("Secret")), MERGE, &unlocked).unwrap();

        sandbox.rk("apply --plan p.plan --identity key").succeeds();
        assert_eq!(modes(&sandbox), "a=two new=two", "killed after write {fatal}");
        is_finished(&sandbox);
        if first.status.is_some() {
            return assert!(first.status == Some(0) && fatal > 3, "{}", first.stderr);
        }
    }
}

#[test]
fn a_killed_plan_is_finished_by_applying_it_again() {
    let set = "-f all.json --prune --applyset shop";
    kill_after_each_write(&format!("apply {set}"), &format!("plan {set}"), |_| ());
}

#[test]
fn a_killed_plan_of_a_release_leaves_one_deployed_revision() {
    kill_after_each_write("chart install shop chart -f all.json", "chart plan shop chart -f all.json", |sandbox| {
        let history = sandbox.rk("chart history shop -o json").succeeds().json();
        let is_deployed: Vec<_> = history.as_array().unwrap().iter().map(|it| it["status"] == "deployed").collect();
        assert!(is_deployed == [false, true] || is_deployed == [false, false, true], "{history}");
    });
}

#[test]
fn the_plan_of_a_release_asks_once_which_cluster_this_is() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox);
    write_maps(&sandbox, &["a"], "one");
    sandbox.rk("chart install shop chart -f all.json").succeeds();
    write_maps(&sandbox, &["b"], "two");
    sandbox.rk(format!("chart plan shop chart -f all.json --out p.plan --recipient {}", new_key(&sandbox))).succeeds();
    let proxy = Proxy::recording(&sandbox);
    sandbox.rk("apply --plan p.plan --identity key").through(&proxy).succeeds();
    assert_eq!(proxy.requests().iter().filter(|it| it.path == "/api/v1/namespaces/kube-system").count(), 1);
}
