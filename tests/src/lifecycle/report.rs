//! `--report`.

use super::*;

fn outcomes(objects: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    objects.as_array().unwrap().iter().map(|it| text(&it["name"]) + " " + &text(&it["outcome"])).collect()
}

#[test]
fn has_each_objects_identity_source_outcome_and_time() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), plain("old")]).succeeds();
    rk_set(&sandbox, "apply --report report.json", &[plain("kept"), role("new")]).succeeds();
    let mut report = read_report(&sandbox);
    assert_eq!(outcomes(&report["objects"]), ["kept unchanged", "new created", "old pruned"]);
    let mut new = report["objects"].take()[1].take();
    assert!(new["seconds"].take().as_f64().unwrap() > 0.0 && report["seconds"].take().as_f64().unwrap() > 0.0);
    assert!(report["startedAt"].take().as_str().unwrap().ends_with('Z'));
    let expected = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "namespace": sandbox.namespace(), "name": "new",
        "source": {"file": "STDIN", "line": 4, "column": 1},
        "outcome": "created", "error": null, "warnings": [], "seconds": null,
    });
    assert_eq!(new, expected);
    let expected = json!({
        "version": 1, "success": true, "interrupted": false, "dryRun": "none", "startedAt": null, "seconds": null,
        "objects": null, "rolledBack": [], "kept": [], "errors": [],
    });
    assert_eq!(report, expected);
}

#[test]
fn is_written_after_a_failure_and_keeps_secrets() {
    let sandbox = Sandbox::new();
    let secret = with(object("v1", "Secret", "bad"), "data.key", "hunter22!".into());
    rk(&sandbox, "create --report report.json", &[plain("good"), secret]).fails();
    let report = read_report(&sandbox);
    assert_eq!(outcomes(&report["objects"]), ["good created", "bad failed"]);
    assert_eq!((&report["success"], &report["objects"][1]["error"]["kind"]), (&json!(false), &json!("Invalid")));
    assert!(report["objects"][1]["error"]["hints"][0].is_string() && !report.to_string().contains("hunter22"));

    rk(&sandbox, "apply --atomic --wait=ready --timeout 100ms --report report.json", &[job("slow", "a")]).fails();
    let report = read_report(&sandbox);
    assert_eq!(outcomes(&report["rolledBack"]), ["slow deleted"]);
    assert_eq!(report["errors"][0]["kind"], "Timeout");
    assert_eq!(report["errors"][0]["details"][0]["source"]["line"], 2);
}

#[test]
fn is_written_after_bad_input() {
    let sandbox = Sandbox::new();
    sandbox.write("report.json", r#"{"success": true}"#);
    sandbox.rk("delete -f - --report report.json").stdin("kind: a\nkind: [").fails();
    let report = read_report(&sandbox);
    assert_eq!((&report["success"], &report["errors"][0]["kind"]), (&json!(false), &json!("Input")));
    assert_eq!(report["errors"][0]["source"]["file"], "STDIN");
}

#[test]
fn is_written_after_an_interrupt() {
    let sandbox = Sandbox::new();
    let (run, _proxy) = signalled(&sandbox, "apply --concurrency 1 --report report.json", "TERM", Request::is_write);
    run.stdin(stream(&[plain("first"), plain("second")])).exits(143).stdout_is("configmap/first created\n");
    let report = read_report(&sandbox);
    assert_eq!(outcomes(&report["objects"]), ["first created", "second skipped"]);
    assert_eq!((&report["interrupted"], &report["errors"][0]["kind"]), (&json!(true), &json!("Interrupted")));
}

#[test]
fn a_path_that_cannot_be_written_stops_the_run() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --report missing/report.json", &[plain("app")]).fails().stderr_has("cannot write the report");
    assert!(!exists(&sandbox, &plain("app")));
}
