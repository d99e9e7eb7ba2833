//! What a failed wait says, and how soon it gives up.

use super::controllers::{self, with_kubelet};
use super::*;

fn pod(name: &str) -> Value {
    with(object("v1", "Pod", name), "spec", pod_spec("shop:1"))
}

fn secret(name: &str, password: &str) -> Value {
    with(object("v1", "Secret", name), "stringData.password", password.into())
}

fn set_status(sandbox: &Sandbox, object: &Value, status: Value) {
    edit_at(sandbox, format!("{}/status", path_of(sandbox, object)), json!({"status": status}))();
}

fn crashing(restarts: u32) -> Value {
    let (state, last) = (json!({"waiting": {"reason": "CrashLoopBackOff"}}), json!({"terminated": {"exitCode": 3}}));
    let container = json!({"name": "main", "image": "", "restartCount": restarts, "state": state, "lastState": last});
    json!({"phase": "Running", "containerStatuses": [container]})
}

#[test]
fn a_failure_has_the_events_and_the_log_without_secret_values() {
    let sandbox = Sandbox::new();
    let web = with(pod("web"), "spec.containers.0.envFrom", json!([{"secretRef": {"name": "outside"}}]));
    create(&sandbox, &secret("outside", "outer-secret"));
    let objects = [secret("inside", "inner-secret"), web];
    rk(&sandbox, "apply", &objects).succeeds();
    set_status(&sandbox, &objects[1], crashing(1));
    for (name, second) in [("earlier", 1), ("later", 2)] {
        let about = json!({"namespace": sandbox.namespace(), "uid": live(&sandbox, &objects[1])["metadata"]["uid"]});
        let event = json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": about, "type": "Warning",
            "message": format!("{name} inner-secret"), "lastTimestamp": format!("2026-01-01T00:00:0{second}Z"),
        });
        create(&sandbox, &event);
    }
    // There is no kubelet to serve a log.
    let proxy = Proxy::start(&sandbox, |request| match request.path.ends_with("/log") {
        true if request.query.contains("previous=true") => {
            Fault::Page(200, "using outer-secret\n\x1b[2Jpanic: no inner-secret\n")
        }
        _ => Fault::Pass,
    });
    rk(&sandbox, "apply --wait=ready --report report.json", &objects)
        .through(&proxy)
        .fails()
        .stderr_matches(r"exit code 3.*; later \*\*\*[\s\S]*event: earlier \*\*\*")
        .stderr_has("using ***\n    \\u{1b}[2Jpanic: no ***")
        .never_says("-secret");
    let report = read_report(&sandbox).to_string();
    assert!(report.contains("panic: no ***") && !report.contains("-secret"), "{report}");
    let wait = sandbox.rk("wait pod/web --for condition=Ready --timeout 100ms").through(&proxy);
    wait.fails().stderr_has("exit code 3").stderr_has("using ***");
}

#[test]
fn a_missing_image_fails_a_rollout_early_and_not_the_one_that_mends_it() {
    let sandbox = controllers::sandbox();
    let apply = |flags: &str, image| rk(&sandbox, &format!("apply --wait=ready {flags}"), &[deployment("shop", image)]);
    with_kubelet(&sandbox, || {
        apply("--timeout 1h --stuck-after 1s", "missing")
            .fails()
            .stderr_matches("could not start for 1s.*no such image");
        apply("--timeout 5s --stuck-after 0", "missing").fails().stderr_has("timed out");
        apply("--timeout 6s --stuck-after 1s", "huge").fails().stderr_has("timed out");
    });
}

#[test]
fn repeated_crashes_fail_a_release_before_its_rollback() {
    let sandbox = controllers::sandbox();
    sandbox.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    sandbox.write("shop/templates/shop.yaml", format!("{:#}", deployment("shop", "shop:1")));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("there is a Pod", || !controllers::pods(&sandbox).is_empty());
            set_status(
                &sandbox,
                &pod(controllers::pods(&sandbox)[0]["metadata"]["name"].as_str().unwrap()),
                crashing(2),
            );
        });
        sandbox
            .rk("chart install shop ./shop --rollback-on-failure --timeout 1h --max-restarts 2")
            .fails()
            .stderr_matches("has restarted 2 times.*exit code 3");
    });
    assert!(live(&sandbox, &deployment("shop", "")).is_null());
}

#[test]
fn a_job_that_went_unseen_is_judged_by_its_last_state() {
    let sandbox = Sandbox::new();
    for (name, end, conditions) in
        [("good", 0, ["SuccessCriteriaMet", "Complete"]), ("bad", 1, ["FailureTarget", "Failed"])]
    {
        let job = with(job(name, "task:1"), "spec.ttlSecondsAfterFinished", 0.into());
        let conditions = conditions.map(|name| json!({"type": name, "status": "True", "reason": "AsTold"}));
        let time = "2026-01-01T00:00:00Z";
        let status = json!({"conditions": conditions, "startTime": time, "completionTime": (end == 0).then_some(time)});
        let (api, path) = (sandbox.api().clone(), path_of(&sandbox, &job));
        let finish = edit_at(&sandbox, format!("{path}/status"), json!({"status": status}));
        let is_first_look = |request: &Request| !request.is_write() && request.query.contains("fieldSelector");
        let proxy = before(&sandbox, is_first_look, move || {
            finish();
            api.delete(&format!("{path}?propagationPolicy=Background")).unwrap().ok().unwrap();
        });
        let outcome = rk(&sandbox, "create --wait=ready --timeout 1h", &[job]).through(&proxy).exits(end);
        assert_eq!(outcome.stderr.contains("AsTold"), end == 1, "{outcome}");
    }
}

#[test]
fn one_warning_names_the_workloads_that_keep_their_old_settings() {
    let sandbox = Sandbox::new();
    let reading = |name, image, key| {
        let variable = json!({"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": key}}});
        with(deployment(name, image), "spec.template.spec.containers.0.env", json!([variable]))
    };
    let objects = |value, image| {
        let settings = config("settings", json!({"changed": value, "same": "1"}));
        [
            settings,
            reading("stale", "a:1", "changed"),
            reading("rolled", image, "changed"),
            reading("other", "a:1", "same"),
        ]
    };
    rk(&sandbox, "apply", &objects("1", "a:1")).succeeds().stderr_is("");
    rk(&sandbox, "apply", &objects("2", "a:2"))
        .succeeds()
        .stderr_has("old settings: deployment.apps/stale (configmap/settings)\n");
}
