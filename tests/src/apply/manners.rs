//! Speed must not hurt a shared cluster.

use std::io::Read;

use serde_json::{Value, json};

use super::config_maps;
use crate::support::api::MERGE_PATCH;
use crate::support::{Sandbox, User, eventually};

const FLOW_CONTROL: &str = "/apis/flowcontrol.apiserver.k8s.io/v1";

fn create(sandbox: &Sandbox, collection: &str, object: Value) {
    sandbox.api().post(collection, &object).unwrap().ok().unwrap();
}

/// Lets the ordinary user work here, with the fewest seats that there are, and no queue.
fn admit_on_few_seats(sandbox: &Sandbox) {
    let name = sandbox.namespace();
    sandbox.kubectl("create role writer --verb=get,list,create,patch --resource=configmaps").succeeds();
    sandbox.kubectl("create rolebinding writer --role=writer --user=limited").succeeds();
    let limited =
        json!({"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}});
    let level = json!({"metadata": {"name": name}, "spec": {"type": "Limited", "limited": limited}});
    create(sandbox, &format!("{FLOW_CONTROL}/prioritylevelconfigurations"), level);
    let rule = json!({
        "subjects": [{"kind": "User", "user": {"name": "limited"}}],
        "resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": [name]}],
    });
    let spec = json!({"priorityLevelConfiguration": {"name": name}, "matchingPrecedence": 500, "rules": [rule]});
    create(sandbox, &format!("{FLOW_CONTROL}/flowschemas"), json!({"metadata": {"name": name}, "spec": spec}));
    let (user, maps) = (sandbox.plane().api(User::Limited), sandbox.collection("configmaps"));
    eventually("the user's requests go to that level", || {
        user.get(&maps).is_ok() && requests_at_level(sandbox, "dispatched") > 0
    });
}

/// The server's own count of the `dispatched` or `rejected` ones.
fn requests_at_level(sandbox: &Sandbox, fate: &str) -> usize {
    let mut metrics = String::new();
    let answer = sandbox.api().stream("GET", "/metrics", &[], &[]).unwrap();
    answer.into_body().into_reader().read_to_string(&mut metrics).unwrap();
    let name = format!("apiserver_flowcontrol_{fate}_requests_total{{");
    let label = format!("priority_level=\"{}\"", sandbox.namespace());
    let counts = metrics.lines().filter(|line| line.starts_with(&name) && line.contains(&label));
    counts.map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap()).sum()
}

#[test]
fn under_a_tight_priority_level_rk_narrows_and_fails_nothing() {
    const OBJECTS: usize = 300;
    let sandbox = Sandbox::new();
    admit_on_few_seats(&sandbox);
    let apply = sandbox.rk("apply -f -").env("KUBECONFIG", sandbox.kubeconfig(User::Limited));
    let outcome = apply.stdin(config_maps(OBJECTS, "a")).succeeds().stderr_is("");
    assert_eq!((outcome.stdout.matches(" created\n").count(), sandbox.list("configmaps").len()), (OBJECTS, OBJECTS));
    // A client that kept its 32 requests under way would be turned away more often than it is served.
    let rejected = requests_at_level(&sandbox, "rejected");
    assert!((1..OBJECTS / 2).contains(&rejected), "{rejected} requests were rejected");
}

#[test]
fn parallel_applies_that_collide_on_a_quota_all_succeed() {
    for flags in ["", "--server-side"] {
        let sandbox = Sandbox::new();
        let (quotas, hard) = (sandbox.collection("resourcequotas"), json!({"configmaps": "100"}));
        create(&sandbox, &quotas, json!({"metadata": {"name": "limit"}, "spec": {"hard": hard}}));
        // No controller runs here to take the first count.
        let status = json!({"status": {"hard": hard, "used": {"configmaps": "0"}}});
        sandbox.api().patch(&format!("{quotas}/limit/status"), MERGE_PATCH, &status).unwrap().ok().unwrap();
        let used = || sandbox.get("resourcequota", "limit")["status"]["used"]["configmaps"].clone();
        eventually("admission has seen the count", || {
            let probe = json!({"metadata": {"generateName": "probe-"}});
            sandbox.api().post(&sandbox.collection("configmaps"), &probe).unwrap().ok().is_ok() && used() != "0"
        });

        let room = 100 - used().as_str().unwrap().parse::<usize>().unwrap();
        let outcome = sandbox.rk(format!("apply -f - {flags}")).stdin(config_maps(room, "a")).succeeds().stderr_is("");
        assert_eq!((outcome.stdout.lines().count(), used()), (room, json!("100")));
    }
}
