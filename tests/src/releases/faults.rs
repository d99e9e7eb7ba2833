//! Spoils each write of a run in turn. The exit status must tell the truth, and the next run must converge.

use super::*;

fn count(statuses: &[String], wanted: &str) -> usize {
    statuses.iter().filter(|status| *status == wanted).count()
}

#[track_caller]
fn assert_converged(sandbox: &Sandbox, context: &str) {
    let history = statuses(sandbox, "web");
    assert_eq!(
        (count(&history, "deployed"), history.last().unwrap().as_str()),
        (1, "deployed"),
        "{history:?} {context}"
    );
    assert!(!history.iter().any(|status| status.starts_with("pending")), "{history:?} {context}");
    assert_eq!(names(sandbox, "configmaps"), ["last", "main"], "{context}");
    let main = data(sandbox, "main");
    assert_eq!(Vec::from_iter(main.as_object().unwrap().keys()), ["last", "revision"], "{context}");
    for collection in [JOBS, LEASES, "serviceaccounts"] {
        assert_eq!(names(sandbox, collection), [""; 0], "{context}");
    }
}

fn upgrade_with_hooks(method: &str, mishap: Mishap) {
    at_every_write(11, |number| {
        let sandbox = Sandbox::new();
        write_shop(&sandbox);
        sandbox.rk(format!("chart install web shop --set extra=first --server-side={method}")).succeeds();
        with_kubelet(&sandbox, || {
            let upgrade = "chart upgrade web shop --set extra=second,migrate=true";
            let Some(outcome) = spoilt(&sandbox, upgrade, mishap, number) else { return false };
            let (history, context) =
                (statuses(&sandbox, "web"), format!("after {mishap:?} at write {number}: {outcome}"));
            assert!(count(&history, "deployed") <= 1, "{history:?} {context}");
            assert!(!context.contains("s3cret-word"), "{context}");
            if let Some(status) = outcome.status {
                assert_eq!(history[1], if status == 0 { "deployed" } else { "failed" }, "{context}");
            }
            let next = sandbox.rk("chart upgrade web shop --set extra=last,migrate=true").run();
            assert_eq!(next.status, Some(0), "{context}\nand then {next}");
            if outcome.status.is_none() || statuses(&sandbox, "web")[1] == "superseded" {
                assert_converged(&sandbox, &context);
            } else {
                // A hook that its run could not delete is reported, and left.
                assert_eq!(names(&sandbox, "configmaps"), ["last", "main"], "{context}");
            }
            true
        })
    });
}

#[test]
fn a_server_side_upgrade_that_is_killed() {
    upgrade_with_hooks("true", Mishap::Kill);
}

#[test]
fn a_client_side_upgrade_that_is_killed() {
    upgrade_with_hooks("false", Mishap::Kill);
}

#[test]
fn an_upgrade_that_loses_an_answer() {
    upgrade_with_hooks("true", Mishap::CutAfter);
}

#[test]
fn an_upgrade_that_meets_an_error() {
    upgrade_with_hooks("true", Mishap::Error500);
}

#[test]
fn an_install_that_is_killed_can_be_run_again() {
    at_every_write(10, |number| {
        let sandbox = Sandbox::new();
        write_shop(&sandbox);
        with_kubelet(&sandbox, || {
            let install = |extra| format!("chart install web shop --set extra={extra},migrate=true");
            let Some(outcome) = spoilt(&sandbox, &install("first"), Mishap::Kill, number) else { return false };
            let is_installed = statuses(&sandbox, "web") == ["deployed"];
            sandbox
                .rk(if is_installed { install("last").replace("install", "upgrade") } else { install("last") })
                .succeeds();
            assert_converged(&sandbox, &format!("after write {number}: {outcome}"));
            true
        })
    });
}

#[test]
fn an_uninstall_that_is_killed_can_be_run_again() {
    at_every_write(9, |number| {
        let sandbox = Sandbox::new();
        write_shop(&sandbox);
        sandbox.rk("chart install web shop --set extra=dropped").succeeds();
        sandbox.rk("chart upgrade web shop --set migrate=true --no-hooks").succeeds();
        sandbox
            .api()
            .post(&path(&sandbox, "configmaps"), &json!({"metadata": {"name": "dropped"}}))
            .unwrap()
            .ok()
            .unwrap();
        let Some(outcome) = spoilt(&sandbox, "chart uninstall web", Mishap::Kill, number) else { return false };
        sandbox.rk("chart uninstall web --ignore-not-found").succeeds();
        let left =
            ["configmaps", "secrets", "serviceaccounts", "apps/v1/deployments", LEASES].map(|it| names(&sandbox, it));
        assert_eq!(left.concat(), ["dropped"], "after write {number}: {outcome}");
        true
    });
}

#[test]
fn the_review_of_a_killed_install_is_that_of_an_install() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    spoilt(&sandbox, "chart install web shop", Mishap::Kill, 1).unwrap();
    assert_eq!(statuses(&sandbox, "web"), ["pending-install"]);
    let script = "age-keygen -o key && rk chart plan web shop --out p.plan --recipient $(age-keygen -y key) \
        && rk apply --plan p.plan --identity key";
    sandbox.sh(script).succeeds().stdout_has("DESCRIPTION: Install complete");
}

#[test]
fn a_hook_is_not_replaced_while_other_releases_cannot_be_listed() {
    let sandbox = Sandbox::new();
    let elsewhere = format!("{}-hooks", sandbox.namespace());
    sandbox.api().post("/api/v1/namespaces", &json!({"metadata": {"name": elsewhere}})).unwrap().ok().unwrap();
    let metadata = json!({"name": "settings", "namespace": elsewhere, "annotations": {"helm.sh/hook": "pre-install"}});
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    sandbox.write(
        "c/templates/hook.yaml",
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string(),
    );
    sandbox.rk(format!("chart install first c -n {elsewhere}")).succeeds();
    let proxy =
        Proxy::start(&sandbox, |it| if it.path == "/api/v1/secrets" { Fault::Status(500) } else { Fault::Pass });
    sandbox.rk("chart install second c").through(&proxy).fails().stderr_has("is another release's hook");
    assert!(!proxy.writes().iter().any(|it| it.path.contains("/configmaps")));
}

#[test]
fn an_uninstall_that_fails_among_the_records_does_not_come_back_for_what_was_kept() {
    let sandbox = Sandbox::new();
    let map =
        |name: &str, marks: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, {marks}}}}}");
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    sandbox.write("c/templates/main.yaml", map("main", ""));
    sandbox.rk("chart install web c").succeeds();
    sandbox.rk("chart upgrade web c").succeeds();
    sandbox.write("c/templates/never.yaml", map("never", "annotations: {apply.rk/ready-when: condition=Never}"));
    sandbox.rk("chart upgrade web c --wait --timeout 1s").fails();
    let proxy = Proxy::start(&sandbox, |it| match it.method == "DELETE" && it.path.ends_with(".web.v1") {
        true => Fault::Status(403),
        false => Fault::Pass,
    });
    sandbox.rk("chart uninstall web").through(&proxy).fails();
    // Without the second, the first would pass for the last success.
    assert_eq!(statuses(&sandbox, "web"), ["superseded", "deployed", "uninstalling"]);
}
