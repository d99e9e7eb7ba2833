//! The parent of an ApplySet, and previews of a prune.

use super::*;

#[test]
fn the_parent_is_widened_before_the_writes_and_narrowed_after_the_deletes() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("old")]).succeeds();
    let proxy = Proxy::recording(&sandbox);
    rk_set(&sandbox, "apply", &[account("new")]).through(&proxy).succeeds();
    let summary = |request: &Request| {
        let body = request.json();
        let annotations = &body["metadata"]["annotations"];
        let lock = annotations.get("apply.rk/lock.v1").map(|it| if it.is_null() { "unlock" } else { "lock" });
        let kinds = annotations["applyset.kubernetes.io/contains-group-kinds"].as_str();
        kinds.or(lock).unwrap_or(&request.method).to_owned()
    };
    let writes: Vec<_> = proxy.writes().iter().map(summary).collect();
    assert_eq!(writes, ["ConfigMap,ServiceAccount", "POST", "lock", "DELETE", "unlock", "ServiceAccount"]);

    rk_set(&sandbox, "apply", &[account("new")]).through(&proxy).succeeds();
    assert_eq!(proxy.writes().len(), 6, "a run that changes nothing writes nothing");
}

#[test]
fn a_kind_that_another_run_added_meanwhile_stays_in_the_parent() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), account("old")]).succeeds();
    let kinds = json!({"applyset.kubernetes.io/contains-group-kinds": "ConfigMap,Service,ServiceAccount"});
    let widen = edit_at(&sandbox, path_of(&sandbox, &parent()), json!({"metadata": {"annotations": kinds}}));
    let proxy = before(&sandbox, |it| it.method == "PATCH", widen);
    rk_set(&sandbox, "apply", &[plain("kept")]).through(&proxy).succeeds();
    assert_eq!(recorded_kinds(&sandbox).unwrap(), "ConfigMap,Service");
}

#[test]
fn a_kind_that_another_run_gave_a_new_member_stays_in_the_parent() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), account("old")]).succeeds();
    let late = with(account("late"), "metadata.labels", live(&sandbox, &account("old"))["metadata"]["labels"].clone());
    let (api, accounts) = (sandbox.api().clone(), collection_of(&sandbox, &late));
    let proxy = before(&sandbox, |it| it.method == "DELETE", move || drop(api.post(&accounts, &late).unwrap()));
    rk_set(&sandbox, "apply", &[plain("kept")]).through(&proxy).succeeds().never_says("late");
    rk_set(&sandbox, "apply", &[plain("kept")]).succeeds().stdout_has("serviceaccount/late pruned");
}

#[test]
fn a_kind_that_cannot_be_listed_is_reported_and_stays_in_the_parent() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), plain("old"), role("hidden")]).succeeds();
    let proxy = refusing(&sandbox, 403, |it| it.path.ends_with("/roles"));
    rk_set(&sandbox, "diff", &[plain("kept")]).through(&proxy).exits(2).stderr_has("cannot list Role.rbac");
    rk_set(&sandbox, "apply", &[plain("kept")])
        .through(&proxy)
        .fails()
        .stdout_is("configmap/kept unchanged\nconfigmap/old pruned\n")
        .stderr_has("cannot list Role.rbac.authorization.k8s.io objects");
    rk_set(&sandbox, "apply", &[plain("kept")]).succeeds().stdout_has("/hidden pruned");
}

#[test]
fn a_kind_that_is_not_served_leaves_the_parent() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), widget(&sandbox, "undefined")]).fails();
    assert_eq!(recorded_kinds(&sandbox).unwrap(), "ConfigMap");

    let kinds = json!({"applyset.kubernetes.io/contains-group-kinds": "ConfigMap,Gone.gone.example"});
    edit(&sandbox, &parent(), json!({"metadata": {"annotations": kinds}}));
    rk_set(&sandbox, "apply", &[plain("kept")]).succeeds();
    assert_eq!(recorded_kinds(&sandbox).unwrap(), "ConfigMap");
}

#[test]
fn kubectl_and_rk_take_turns_on_any_kind_of_parent() {
    let sandbox = Sandbox::new();
    let permit = json!({"applyset.kubernetes.io/is-parent-type": "true"});
    sandbox.define(&with(definition(&sandbox), "metadata.labels", permit));
    let custom = format!("widgets.{}.example/set", sandbox.namespace());
    let command = |parent: &str| format!("apply -n {} --prune --applyset {parent}", sandbox.namespace());
    rk(&sandbox, &command(&custom), &[plain("a")]).fails().stderr_has("cannot be created automatically");

    let annotations =
        json!({"applyset.kubernetes.io/tooling": "kubectl/v1.34.3", "applyset.kubernetes.io/contains-group-kinds": ""});
    create(&sandbox, &with(widget(&sandbox, "set"), "metadata.annotations", annotations));
    let refusal = rk(&sandbox, &command(&custom), &[plain("a")]).fails().stderr;
    let id = refusal.split("applyset.kubernetes.io/id=").nth(1).unwrap().split_whitespace().next().unwrap();
    edit(&sandbox, &widget(&sandbox, "set"), json!({"metadata": {"labels": {"applyset.kubernetes.io/id": id}}}));

    for (parent, name) in [("configmaps/set", "a"), (custom.as_str(), "b")] {
        rk(&sandbox, &command(parent), &[account(name)]).succeeds();
        let kubectl = sandbox.kubectl(command(parent) + " -f -").env("KUBECTL_APPLYSET", "true");
        kubectl.stdin(stream(&[role(name)])).succeeds().stdout_has(&format!("serviceaccount/{name} pruned"));
        rk(&sandbox, &command(parent), &[plain(name)]).succeeds().stdout_has(&format!("k8s.io/{name} pruned"));
    }
}

#[test]
fn an_object_that_is_no_parent_is_left_alone() {
    let sandbox = Sandbox::new();
    create(&sandbox, &parent());
    rk_set(&sandbox, "apply", &[plain("a")]).fails().stderr_has("missing required annotation");
    edit(&sandbox, &parent(), json!({"metadata": {"annotations": {"applyset.kubernetes.io/tooling": "other/v1"}}}));
    rk_set(&sandbox, "apply", &[plain("a")]).fails().stderr_has("managed by tooling \"other\"");
    rk(&sandbox, "apply --prune --applyset pods/set -n default", &[plain("a")]).fails().stderr_has("not permitted");
    rk(&sandbox, "apply --prune --applyset set", &[plain("a")]).fails().stderr_has("namespace is required");
    assert!(!exists(&sandbox, &plain("a")));
}

#[test]
fn the_parent_may_live_in_a_namespace_that_the_run_creates() {
    let sandbox = Sandbox::new();
    let home = format!("{}-home", sandbox.namespace());
    let (command, member) = (format!("{PRUNE_SET} {home}"), inside(&home, plain("member")));
    let objects = [member.clone(), namespace(&home)];
    rk(&sandbox, &format!("diff {command}"), &objects).fails().stdout_has("+  name: member");
    rk(&sandbox, &format!("apply --dry-run=server {command}"), &objects).succeeds();
    assert!(!exists(&sandbox, &namespace(&home)));

    rk(&sandbox, &format!("apply --atomic {command}"), &objects)
        .succeeds()
        .stdout_is(&format!("configmap/member created\nnamespace/{home} created\n"));
    rk(&sandbox, &format!("apply {command}"), &[plain("near")]).succeeds().stderr_has("it still holds secret/set");
    assert!(exists(&sandbox, &namespace(&home)) && !exists(&sandbox, &member));
}

#[test]
fn diff_and_the_dry_runs_show_what_would_go_and_write_nothing() {
    let sandbox = Sandbox::new();
    let secret = with(object("v1", "Secret", "old"), "stringData", json!({"key": "hunter22"}));
    rk_set(&sandbox, "apply", &[plain("kept"), secret]).succeeds();
    let (proxy, next) = (Proxy::recording(&sandbox), [plain("kept"), account("new")]);
    for (mode, suffix) in [("client", "dry run"), ("server", "server dry run")] {
        let lines = ["configmap/kept unchanged", "serviceaccount/new created", "secret/old pruned"];
        let expected = lines.map(|line| format!("{line} ({suffix})\n")).concat();
        rk_set(&sandbox, &format!("apply --dry-run={mode}"), &next).through(&proxy).succeeds().stdout_is(&expected);
    }
    for diff in ["diff", "diff --read-only", "diff --server-side"] {
        let shown = rk_set(&sandbox, diff, &next).through(&proxy).fails();
        shown.stdout_has("\n-  name: old\n").never_says("hunter22").never_says("aHVudGVyMjI");
    }
    assert!(!proxy.requests().iter().any(is_real_write));
}

#[test]
fn a_bare_wait_lasts_until_the_pruned_objects_are_gone() {
    let sandbox = Sandbox::new();
    let held = with(plain("held"), "metadata.finalizers", json!(["ours.example/hold"]));
    rk_set(&sandbox, "apply", &[plain("kept"), held]).succeeds();
    rk_set(&sandbox, "apply --wait --timeout 200ms", &[plain("kept")])
        .fails()
        .stdout_has("configmap/held pruned")
        .stderr_has("held by the finalizers ours.example/hold");
}
