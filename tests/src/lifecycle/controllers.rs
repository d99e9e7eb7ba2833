//! With the real controller manager. There is no kubelet or scheduler, so the tests write the statuses of Pods.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

pub(super) fn sandbox() -> Sandbox<'static> {
    let sandbox = Sandbox::with_controllers();
    eventually("Pods have an account", || exists(&sandbox, &account("default")));
    sandbox
}

pub(super) fn items(sandbox: &Sandbox, like: &Value) -> Vec<Value> {
    crate::support::api::items(&sandbox.api().get(&collection_of(sandbox, like)).unwrap()["items"]).to_vec()
}

pub(super) fn pods(sandbox: &Sandbox) -> Vec<Value> {
    items(sandbox, &object("v1", "Pod", ""))
}

/// Gives each Pod the status that its image names, for as long as `work` takes.
pub(crate) fn with_kubelet(sandbox: &Sandbox, work: impl FnOnce() + Send) {
    let status_for = |image: &str| match image.split(':').next().unwrap() {
        "missing" => {
            let state = json!({"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}});
            json!({"containerStatuses": [{"name": "main", "image": image, "state": state}]})
        }
        "huge" => {
            json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "Insufficient memory"}]})
        }
        "failing" => json!({"phase": "Failed"}),
        "finishing" => json!({"phase": "Succeeded"}),
        _ => json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
    };
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut seen = Vec::new();
            while !is_over.load(Ordering::SeqCst) {
                for pod in pods(sandbox) {
                    let path = format!(
                        "{}/status",
                        path_of(sandbox, &object("v1", "Pod", pod["metadata"]["name"].as_str().unwrap()))
                    );
                    if !seen.contains(&pod["metadata"]["uid"]) {
                        let status =
                            json!({"status": status_for(pod["spec"]["containers"][0]["image"].as_str().unwrap())});
                        sandbox.api().patch(&path, "application/merge-patch+json", &status).unwrap();
                        seen.push(pod["metadata"]["uid"].clone());
                    }
                }
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        });
        let result = scope.spawn(work).join();
        is_over.store(true, Ordering::SeqCst);
        result.unwrap();
    });
}

fn limit(sandbox: &Sandbox, hard: Value) {
    let quota = with(object("v1", "ResourceQuota", "limit"), "spec.hard", hard);
    create(sandbox, &quota);
    eventually("the quota counts", || live(sandbox, &quota)["status"]["used"].is_object());
}

#[test]
fn a_delete_cascades_as_told() {
    let sandbox = sandbox();
    let shop = [deployment("shop", "shop:1")];
    let replica_sets = || items(&sandbox, &object("apps/v1", "ReplicaSet", "")).len();
    for (cascade, left) in [("foreground", 0), ("orphan", 1)] {
        rk(&sandbox, "apply", &shop).succeeds();
        eventually("there is a Pod", || !pods(&sandbox).is_empty());
        rk(&sandbox, &format!("delete --cascade={cascade}"), &shop).succeeds();
        assert!(live(&sandbox, &shop[0]).is_null());
        assert_eq!((replica_sets(), pods(&sandbox).len()), (left, left));
    }
    rk(&sandbox, "apply", &shop).succeeds();
    eventually("the Deployment adopts the orphan", || live(&sandbox, &shop[0])["status"]["replicas"] == 1);
    rk(&sandbox, "delete", &shop).succeeds();
    eventually("its Pod is collected", || pods(&sandbox).is_empty());
}

#[test]
fn a_delete_waits_until_a_namespace_is_gone() {
    let sandbox = sandbox();
    let far = format!("{}-far", sandbox.namespace());
    let objects = [namespace(&far), inside(&far, plain("member"))];
    rk(&sandbox, "create", &objects).succeeds();
    rk(&sandbox, "delete", &objects)
        .succeeds()
        .stdout_is(&format!("namespace \"{far}\" deleted\nconfigmap \"member\" deleted from {far} namespace\n"));
    assert!(live(&sandbox, &objects[0]).is_null());
}

#[test]
fn the_wait_follows_rollouts_and_jobs() {
    let sandbox = sandbox();
    let workloads = |image| {
        let stateful = with(deployment("store", image), "kind", "StatefulSet".into());
        [with(deployment("shop", image), "spec.replicas", 2.into()), stateful, job("once", "finishing")]
    };
    with_kubelet(&sandbox, || {
        for image in ["shop:1", "shop:2"] {
            rk(&sandbox, "apply --wait=ready --timeout 60s", &workloads(image)).succeeds();
            let mut running = pods(&sandbox);
            running.retain(|it| it["status"]["phase"] == "Running");
            let images: Vec<_> = running.iter().map(|it| &it["spec"]["containers"][0]["image"]).collect();
            assert_eq!(images, [image; 3]);
        }
        rk(&sandbox, "apply --wait=ready --timeout 1h", &[job("broken", "failing"), deployment("stuck", "missing")])
            .fails()
            .stderr_has("job.batch/broken: BackoffLimitExceeded");
    });
}

fn impatient(image: &str) -> Value {
    with(deployment("shop", image), "spec.progressDeadlineSeconds", 4.into())
}

#[test]
fn going_back_from_a_stuck_rollout_succeeds_and_staying_on_it_fails() {
    let sandbox = sandbox();
    let apply = |flags: &str, object| rk(&sandbox, &format!("apply --wait=ready --timeout 1h {flags}"), &[object]);
    with_kubelet(&sandbox, || {
        apply("", impatient("shop:1")).succeeds();
        apply("", impatient("missing")).fails().stderr_has("ProgressDeadlineExceeded");
        // This write starts no rollout, so the controller never renews the condition.
        let still_stuck = with(impatient("missing"), "spec.revisionHistoryLimit", 5.into());
        apply("", still_stuck).fails().stderr_has("ProgressDeadlineExceeded");
        apply("--atomic", impatient("shop:1")).succeeds();
    });
    assert_eq!(live(&sandbox, &impatient(""))["spec"]["template"]["spec"]["containers"][0]["image"], "shop:1");
}

#[test]
fn the_automatic_rollback_of_a_stuck_rollout_succeeds() {
    let sandbox = sandbox();
    sandbox.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    sandbox.write("shop/templates/shop.yaml", format!("{:#}", impatient("{{ .Values.image }}")));
    with_kubelet(&sandbox, || {
        sandbox.rk("chart install shop ./shop --set image=shop:1 --wait").succeeds();
        for wait in ["legacy", "watcher"] {
            let upgrade = format!("chart upgrade shop ./shop --set image=missing:{wait} --wait={wait}");
            // Helm 3 knows no progress deadline.
            let (timeout, cause) =
                if wait == "legacy" { ("10s", "timed out") } else { ("1h", "ProgressDeadlineExceeded") };
            sandbox.rk(format!("{upgrade} --rollback-on-failure --timeout {timeout}")).fails().stderr_has(cause);
            let history = sandbox.rk("chart history shop -o json").succeeds().json();
            assert_eq!(history.as_array().unwrap().last().unwrap()["status"], "deployed", "{history:#}");
        }
    });
}

#[test]
fn a_timeout_names_the_image_and_the_unschedulable_pod() {
    let sandbox = sandbox();
    let objects = [deployment("unpulled", "missing"), deployment("unplaced", "huge")];
    with_kubelet(&sandbox, || {
        rk(&sandbox, "apply", &objects).succeeds();
        let has_status =
            |pod: &&Value| pod["status"]["conditions"].is_array() || pod["status"]["containerStatuses"].is_array();
        eventually("both Pods are stuck", || pods(&sandbox).iter().filter(has_status).count() == 2);
    });
    rk(&sandbox, "apply --wait=ready --timeout 300ms", &objects)
        .fails()
        .stderr_matches("unpulled: .*pod/unpulled-.*ImagePullBackOff: no such image")
        .stderr_matches("unplaced: .*pod/unplaced-.*Insufficient memory");
}

#[test]
fn a_timeout_names_the_quota() {
    let sandbox = sandbox();
    limit(&sandbox, json!({"pods": "0"}));
    let stateful = with(deployment("store", "store:1"), "kind", "StatefulSet".into());
    let objects = [deployment("shop", "shop:1"), stateful, job("once", "task:1")];
    rk(&sandbox, "apply", &objects).succeeds();
    eventually("the controllers have run into it", || {
        let events = Value::from(items(&sandbox, &object("v1", "Event", ""))).to_string();
        let has_condition = live(&sandbox, &objects[0]).to_string().contains("ReplicaFailure");
        has_condition && events.contains("store-0") && events.contains("once-")
    });
    let outcome = rk(&sandbox, "apply --wait=ready --timeout 300ms", &objects).fails();
    ["shop", "store", "once"].iter().fold(outcome, |it, name| it.stderr_matches(&format!("/{name}: .*exceeded quota")));
}

#[test]
fn parallel_creates_fill_a_quota_exactly() {
    let sandbox = sandbox();
    limit(&sandbox, json!({"secrets": "40"}));
    let secrets: Vec<_> = (0..42).map(|number| object("v1", "Secret", &format!("s{number}"))).collect();
    let outcome = rk(&sandbox, "create", &secrets).fails();
    assert_eq!(
        (outcome.stdout.lines().count(), outcome.stderr.matches("exceeded quota").count()),
        (40, 2),
        "{outcome}"
    );
}

#[test]
fn a_rollout_that_does_not_finish_is_rolled_back() {
    let sandbox = sandbox();
    let shop = [deployment("shop", "shop:1")];
    with_kubelet(&sandbox, || {
        rk_set(&sandbox, "apply --server-side --wait=ready", &shop).succeeds();
        let found = live(&sandbox, &shop[0])["spec"].clone();
        let next = [deployment("shop", "missing"), deployment("extra", "extra:1"), service("extra", 80)];
        rk_set(&sandbox, "apply --server-side --atomic --cascade=orphan --wait=ready --timeout 3s", &next)
            .fails()
            .never_says("could not be rolled back");
        assert_eq!(live(&sandbox, &shop[0])["spec"], found);
        eventually("only the old Pod is left", || pods(&sandbox).len() == 1);
        rk_set(&sandbox, "apply --server-side --wait=ready", &[deployment("shop", "shop:2")]).succeeds();
    });
}
