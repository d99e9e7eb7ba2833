//! `--check-first` and `--atomic`.

use super::*;

/// Fails in its wait, since nothing rolls a Deployment out here.
const DOOMED: &str = "apply --atomic --wait=ready --timeout 300ms";

fn never_ready() -> Value {
    deployment("never-ready", "shop:1")
}

#[test]
fn a_check_that_fails_writes_nothing() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::recording(&sandbox);
    for command in ["apply --check-first", "apply --atomic", "apply --atomic --server-side"] {
        let objects = [plain("good"), service("bad", 80800)];
        rk_set(&sandbox, command, &objects).through(&proxy).fails().stdout_is("").stderr_has("nothing was written");
    }
    rk(&sandbox, "create --check-first", &[plain("good"), service("bad", 80800)]).through(&proxy).fails();
    assert!(!proxy.requests().iter().any(is_real_write));

    rk_set(&sandbox, "apply", &[plain("old")]).succeeds();
    let proxy = refusing(&sandbox, 403, |it| it.method == "DELETE");
    rk_set(&sandbox, "apply --check-first", &[plain("good")]).through(&proxy).fails();
    assert!(!proxy.requests().iter().any(is_real_write));
}

#[test]
fn a_check_passes_objects_whose_namespace_and_definition_are_new() {
    let sandbox = Sandbox::new();
    let far = format!("{}-far", sandbox.namespace());
    let objects =
        [inside(&far, widget(&sandbox, "a")), inside(&far, plain("a")), definition(&sandbox), namespace(&far)];
    rk(&sandbox, DOOMED, &[&objects[..], &[never_ready()]].concat()).fails().stdout_has("configmap/a created");
    assert!(!objects.iter().any(|it| exists(&sandbox, it)));
}

#[test]
fn a_rollback_restores_hand_edits_the_annotation_and_the_owners() {
    let sides =
        [("", ""), ("--server-side", "--server-side --force-conflicts"), ("", "--server-side --force-conflicts")];
    for (first, second) in sides {
        let sandbox = Sandbox::new();
        let old = [config("app", json!({"a": "1", "b": "1", "dropped": "1"})), deployment("shop", "shop:1")];
        rk_set(&sandbox, &format!("apply {first}"), &old).succeeds();
        edit(&sandbox, &old[0], json!({"data": {"b": "hotfix", "foreign": "1"}}));
        let all = [old[0].clone(), old[1].clone(), account("new"), parent()];
        let states = || all.iter().map(|it| state(&sandbox, it)).collect::<Vec<_>>();
        let found = states();

        let new =
            [config("app", json!({"a": "2", "b": "2", "added": "2"})), deployment("shop", "shop:2"), account("new")];
        rk_set(&sandbox, &format!("{DOOMED} {second}"), &new)
            .fails()
            .stderr_has("configmap/app rolled back: restored")
            .stderr_has("serviceaccount/new rolled back: deleted");
        let now = states();
        assert_eq!(now[..3], found[..3], "after {first:?} and {second:?}");
        assert_eq!(now[3]["metadata"]["annotations"], found[3]["metadata"]["annotations"]);

        let next = [config("app", json!({"a": "3", "b": "hotfix"})), deployment("shop", "shop:3")];
        rk_set(&sandbox, &format!("apply {first}"), &next).succeeds();
        assert_eq!(live(&sandbox, &old[0])["data"], json!({"a": "3", "b": "hotfix", "foreign": "1"}));
    }
}

#[test]
fn a_rollback_keeps_and_names_what_someone_else_changed_meanwhile() {
    let sandbox = Sandbox::new();
    let old = [config("same", json!({"a": "1", "b": "1"})), config("other", json!({"a": "1"})), plain("gone")];
    rk(&sandbox, "apply", &old).succeeds();
    let edits = [("same", "a"), ("other", "foreign"), ("new", "foreign")]
        .map(|(name, key)| edit_at(&sandbox, path_of(&sandbox, &plain(name)), json!({"data": {key: "theirs"}})));
    let (api, gone) = (sandbox.api().clone(), path_of(&sandbox, &plain("gone")));
    let proxy = before(
        &sandbox,
        |it| it.path.ends_with("/deployments") && it.method == "GET",
        move || {
            edits.iter().for_each(|edit| edit());
            api.delete(&gone).unwrap().ok().unwrap();
        },
    );
    let two = |name| config(name, json!({"a": "2", "b": "2"}));
    let new = [two("same"), two("other"), two("gone"), two("new"), never_ready()];
    rk(&sandbox, "apply --atomic --wait=ready --timeout 2s", &new)
        .through(&proxy)
        .fails()
        .stderr_has("configmap/same could not be rolled back")
        .stderr_has("data.a stays as someone else set it")
        .never_says("data.b")
        .stderr_has("configmap/other rolled back: restored")
        .stderr_has("configmap/gone could not be rolled back: someone else deleted it")
        .stderr_has("configmap/new could not be rolled back: hand changed it");
    let same = live(&sandbox, &plain("same"));
    assert_eq!(same["data"], json!({"a": "theirs", "b": "1"}));
    let managed = rk_merge::ManagedFields::of(&same).unwrap();
    let owners =
        |key| Vec::from_iter(managed.owners_of(&rk_merge::FieldPath::through(["data", key])).map(|it| it.manager()));
    assert_eq!([owners("a"), owners("b")], [["hand"], ["kubectl-client-side-apply"]]);
    assert_eq!(live(&sandbox, &plain("other"))["data"], json!({"a": "1", "foreign": "theirs"}));
    assert!(exists(&sandbox, &plain("new")) && !exists(&sandbox, &plain("gone")));
}

#[test]
fn an_object_that_was_written_under_two_api_versions_is_restored() {
    let sandbox = Sandbox::new();
    let scaler = |version, least: u32, most: u32| {
        let spec = json!({"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}, "minReplicas": least, "maxReplicas": most});
        with(object(version, "HorizontalPodAutoscaler", "scaler"), "spec", spec)
    };
    let old = with(scaler("autoscaling/v1", 1, 3), "spec.targetCPUUtilizationPercentage", 40.into());
    rk(&sandbox, "apply", std::slice::from_ref(&old)).succeeds();
    let state = || ["/spec", "/metadata/annotations"].map(|part| live(&sandbox, &old).pointer(part).cloned());
    let before = state();

    let first = with(scaler("autoscaling/v1", 2, 4), "spec.targetCPUUtilizationPercentage", 50.into());
    let target = json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}});
    let second =
        with(scaler("autoscaling/v2", 2, 5), "spec.metrics", json!([{"type": "Resource", "resource": target}]));
    rk(&sandbox, DOOMED, &[first, second, never_ready()])
        .fails()
        .stdout_has("scaler configured")
        .never_says("could not be");
    assert_eq!(state(), before);
}

#[test]
fn a_write_that_cannot_be_reversed_is_reported() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &[config("app", json!({"a": "1"}))]).succeeds();
    let frozen = with(config("app", json!({"a": "2"})), "immutable", true.into());
    rk(&sandbox, DOOMED, &[frozen, never_ready()]).fails().stderr_matches("app could not be rolled back: .*immutable");
}

#[test]
fn an_object_that_was_created_anew_is_brought_back() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &[job("once", "task:1")]).succeeds();
    let owners = || live(&sandbox, &job("once", ""))["metadata"]["managedFields"].clone();
    let found = owners();
    rk(&sandbox, &format!("{DOOMED} --server-side --force"), &[job("once", "task:2")])
        .fails()
        .stderr_has("job.batch/once rolled back: restored");
    assert_eq!(live(&sandbox, &job("once", ""))["spec"]["template"]["spec"]["containers"][0]["image"], "task:1");
    assert_eq!(owners(), found);
}

#[test]
fn a_signal_during_the_wait_or_the_last_write_rolls_back() {
    type Moment = fn(&Request) -> bool;
    let moments: [(&str, _, _, Moment); 3] = [
        ("--wait=ready", "INT", 130, is_watch),
        ("--wait=ready", "TERM", 143, is_watch),
        ("", "INT", 130, |it| is_real_write(it) && it.path.ends_with("/deployments")),
    ];
    for (wait, signal, status, moment) in moments {
        let sandbox = Sandbox::new();
        rk(&sandbox, "apply", &[config("app", json!({"a": "1"}))]).succeeds();
        let found = state(&sandbox, &plain("app"));
        let (run, _proxy) = signalled(&sandbox, &format!("apply --atomic {wait}"), signal, moment);
        run.stdin(stream(&[config("app", json!({"a": "2"})), never_ready()])).exits(status).stderr_has("interrupted");
        assert_eq!(state(&sandbox, &plain("app")), found);
        assert!(!exists(&sandbox, &never_ready()));
    }
}

#[test]
fn a_signal_after_the_parents_namespace_was_created_removes_it_again() {
    let sandbox = Sandbox::new();
    let home = format!("{}-home", sandbox.namespace());
    let (run, _proxy) = signalled(&sandbox, &format!("apply --atomic {PRUNE_SET} {home}"), "INT", is_real_write);
    run.stdin(stream(&[namespace(&home), plain("member")]))
        .exits(130)
        .stdout_is(&format!("namespace/{home} created\n"));
    assert!(![namespace(&home), inside(&home, parent()), plain("member")].iter().any(|it| exists(&sandbox, it)));
}

#[test]
fn once_something_is_pruned_the_writes_stand() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("first"), role("second")]).succeeds();
    let proxy = refusing(&sandbox, 403, |it| is_real_write(it) && it.path.ends_with("/second"));
    rk_set(&sandbox, "apply --atomic", &[plain("new")]).through(&proxy).fails().stderr_has("the writes stand");
    rk_set(&sandbox, "apply --atomic", &[plain("new")])
        .succeeds()
        .stdout_is("configmap/new unchanged\nrole.rbac.authorization.k8s.io/second pruned\n");
}

#[test]
fn a_rollback_spares_what_someone_else_did_between_the_plan_and_the_write() {
    for side in ["", "--server-side"] {
        let sandbox = Sandbox::new();
        rk(&sandbox, &format!("apply {side}"), &[config("old", json!({"a": "1"}))]).succeeds();
        let edit = edit_at(&sandbox, path_of(&sandbox, &plain("old")), json!({"data": {"theirs": "1"}}));
        let (api, maps) = (sandbox.api().clone(), collection_of(&sandbox, &plain("new")));
        let proxy = before(&sandbox, is_real_write, move || {
            edit();
            api.post(&maps, &config("new", json!({"theirs": "1"}))).unwrap().ok().unwrap();
        });
        let new = [config("old", json!({"a": "2"})), config("new", json!({"a": "2"})), never_ready()];
        rk(&sandbox, &format!("{DOOMED} {side}"), &new).through(&proxy).fails().never_says("could not be rolled back");
        assert_eq!(live(&sandbox, &plain("old"))["data"], json!({"a": "1", "theirs": "1"}), "{side}");
        assert_eq!(live(&sandbox, &plain("new"))["data"], json!({"theirs": "1"}), "{side}");
    }
}

#[test]
fn a_write_that_took_effect_and_was_sent_again_is_undone() {
    for side in ["", "--server-side"] {
        let sandbox = Sandbox::new();
        rk(&sandbox, &format!("apply {side}"), &[config("old", json!({"a": "1"}))]).succeeds();
        let mut written = std::collections::HashSet::new();
        let proxy = Proxy::start(&sandbox, move |it| {
            if is_real_write(it) && written.insert(it.path.clone()) { Fault::FailAfter } else { Fault::Pass }
        });
        let new = [config("old", json!({"a": "2"})), plain("new"), never_ready()];
        rk(&sandbox, &format!("{DOOMED} {side}"), &new).through(&proxy).fails().never_says("unchanged");
        assert_eq!(live(&sandbox, &plain("old"))["data"], json!({"a": "1"}), "{side}");
        assert!(!exists(&sandbox, &plain("new")) && !exists(&sandbox, &never_ready()), "{side}");
    }
}

#[test]
fn an_object_that_never_stands_still_is_written_and_not_created_anew() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &[config("busy", json!({"a": "1"}))]).succeeds();
    let (api, path) = (sandbox.api().clone(), path_of(&sandbox, &plain("busy")));
    let proxy = Proxy::start(&sandbox, move |it| {
        let patch = json!({"data": {"theirs": it.number.to_string()}});
        api.patch(&path, "application/merge-patch+json", &patch).unwrap().ok().unwrap();
        Fault::Pass
    });
    rk(&sandbox, "apply --atomic --force", &[config("busy", json!({"a": "2"}))]).through(&proxy).succeeds();
    assert!(proxy.writes().iter().all(|request| request.method == "PATCH"));
    assert_eq!(live(&sandbox, &plain("busy"))["data"]["a"], "2");
}

#[test]
fn a_second_signal_ends_a_run_whose_only_thread_is_blocked() {
    let sandbox = Sandbox::new();
    sandbox.write("small.yaml", plain("a").to_string());
    let script = "#!/bin/sh\nkill $PPID; until grep -q stopping messages; do sleep 0.1; done; kill $PPID; sleep 600";
    sandbox.program("stuck", script);
    sandbox.sh("KUBECTL_EXTERNAL_DIFF=stuck rk diff -f small.yaml 2>messages").exits(143);
}
