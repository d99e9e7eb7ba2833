//! Each rule that keeps an object from being pruned.

use super::*;

#[test]
fn nothing_after_a_failure() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), role("old")]).succeeds();
    rk_set(&sandbox, "apply", &[plain("kept"), service("bad", 80800)]).fails().never_says("pruned");
    let never_ready = deployment("shop", "shop:1");
    rk_set(&sandbox, "apply --wait=ready --timeout 100ms", &[never_ready]).fails().never_says("pruned");
    assert!(exists(&sandbox, &role("old")) && exists(&sandbox, &plain("kept")));
    assert!(recorded_kinds(&sandbox).unwrap().contains("Role.rbac"));
}

#[test]
fn nothing_on_empty_input() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept")]).succeeds();
    let empty_list = json!({"apiVersion": "v1", "kind": "List", "items": []});
    for input in [&[][..], &[empty_list]] {
        rk_set(&sandbox, "apply", input).fails().stderr_has("no objects passed to apply");
        rk_set(&sandbox, "diff", input).exits(2).stdout_is("");
    }
    rk(&sandbox, "apply --prune -l app=none", &[plain("kept")]).fails().stderr_has("no objects passed to apply");
    assert!(exists(&sandbox, &plain("kept")));
}

#[test]
fn never_another_sets_member() {
    let sandbox = Sandbox::new();
    let other_set = format!("apply --prune --applyset other -n {}", sandbox.namespace());
    rk(&sandbox, &other_set, &[plain("theirs")]).succeeds();
    rk_set(&sandbox, "apply", &[plain("kept"), plain("moved"), plain("late")]).succeeds();
    rk(&sandbox, &other_set, &[plain("theirs"), plain("moved")]).succeeds().stderr_has("moves to this ApplySet");

    // This one moves between the listing and its delete.
    let label = json!({"metadata": {"labels": live(&sandbox, &plain("theirs"))["metadata"]["labels"]}});
    let proxy =
        before(&sandbox, |it| it.method == "DELETE", edit_at(&sandbox, path_of(&sandbox, &plain("late")), label));
    rk_set(&sandbox, "apply", &[plain("kept")]).through(&proxy).succeeds().stdout_is("configmap/kept unchanged\n");

    rk(&sandbox, "apply --prune --all --prune-allowlist core/v1/ConfigMap", &[plain("loose")])
        .succeeds()
        .stdout_is("configmap/loose created\n")
        .stderr_has("configmap/theirs is not pruned");
    assert!(["theirs", "moved", "late", "kept"].iter().all(|name| exists(&sandbox, &plain(name))));
}

#[test]
fn never_an_object_applied_under_another_version() {
    let sandbox = Sandbox::new();
    let scaler = |version| {
        let spec =
            json!({"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}});
        with(object(version, "HorizontalPodAutoscaler", "shop"), "spec", spec)
    };
    rk_set(&sandbox, "apply", &[scaler("autoscaling/v2")]).succeeds();
    rk_set(&sandbox, "apply", &[scaler("autoscaling/v1")]).succeeds().never_says("pruned");
    assert!(exists(&sandbox, &scaler("autoscaling/v2")));
}

#[test]
fn never_an_object_applied_under_another_group() {
    let sandbox = Sandbox::new();
    let mut event = object("events.k8s.io/v1", "Event", "note");
    let fields = json!({
        "eventTime": "2025-01-01T00:00:00.000000Z", "type": "Normal", "action": "Tell", "reason": "Told",
        "reportingController": "example.org/test", "reportingInstance": "one",
        "regarding": {"namespace": sandbox.namespace()},
    });
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    rk_set(&sandbox, "apply --server-side", &[event.clone()]).succeeds();
    let in_core_group = with(object("v1", "Event", "note"), "involvedObject", fields["regarding"].clone());
    rk_set(&sandbox, "apply --server-side --field-manager core", &[in_core_group]).succeeds().never_says("pruned");
    assert!(exists(&sandbox, &event));
    assert_eq!(recorded_kinds(&sandbox).unwrap(), "Event");
}

#[test]
fn never_a_namespace_or_definition_that_a_member_needs() {
    let sandbox = Sandbox::new();
    let far = format!("{}-far", sandbox.namespace());
    let (member, foundations) = (inside(&far, widget(&sandbox, "member")), [namespace(&far), definition(&sandbox)]);
    rk_set(&sandbox, "apply", &[foundations[0].clone(), foundations[1].clone(), member.clone()]).succeeds();
    rk_set(&sandbox, "apply", &[member])
        .succeeds()
        .stdout_never_matches("pruned")
        .stderr_matches("namespace/.* is not pruned: it still holds widget.*/member")
        .stderr_matches("customresourcedefinition.* is not pruned: it still holds widget.*/member");
    assert!(foundations.iter().all(|it| exists(&sandbox, it)));

    // They stay in the set, and go with the last member that needs them.
    rk_set(&sandbox, "apply", &[plain("other")]).succeeds();
    assert!(!foundations.iter().any(|it| exists(&sandbox, it)));
    assert_eq!(recorded_kinds(&sandbox).unwrap(), "ConfigMap");
}

#[test]
fn never_a_controllers_copy_of_the_label() {
    let sandbox = Sandbox::with_controllers();
    let by_hand = [
        object("v1", "Endpoints", "manual"),
        with(object("discovery.k8s.io/v1", "EndpointSlice", "manual"), "addressType", "IPv4".into()),
    ];
    rk_set(&sandbox, "apply", &[service("shop", 80), by_hand[0].clone(), by_hand[1].clone()]).succeeds();
    let has_copy = |kind| {
        let is_copy = |it: &Value| it["metadata"]["name"].as_str().unwrap().starts_with("shop");
        let is_labelled = |it: &Value| it["metadata"]["labels"]["applyset.kubernetes.io/part-of"].is_string();
        sandbox.list(kind).iter().any(|it| is_copy(it) && is_labelled(it))
    };
    eventually("the controllers copy the label", || has_copy("endpoints") && has_copy("endpointslices"));
    rk_set(&sandbox, "apply", &[service("shop", 80)])
        .succeeds()
        .stdout_is("service/shop unchanged\nendpointslice.discovery.k8s.io/manual pruned\nendpoints/manual pruned\n");
}

#[test]
fn never_a_namespace_that_cannot_be_looked_into() {
    let (sandbox, far) = (Sandbox::new(), |it: &Sandbox| namespace(&format!("{}-far", it.namespace())));
    rk_set(&sandbox, "apply", &[plain("kept"), far(&sandbox)]).succeeds();
    let proxy = refusing(&sandbox, 403, |it| it.path.ends_with("-far/secrets"));
    rk_set(&sandbox, "apply", &[plain("kept")]).through(&proxy).succeeds().stderr_has("cannot tell what would be lost");
    assert!(exists(&sandbox, &far(&sandbox)));
}

#[test]
fn a_namespace_goes_with_what_controllers_made_in_it() {
    let sandbox = Sandbox::with_controllers();
    let far = format!("{}-far", sandbox.namespace());
    let app = [namespace(&far), inside(&far, deployment("shop", "shop:1")), inside(&far, service("shop", 80))];
    rk_set(&sandbox, "apply", &app).succeeds();
    let pods = format!("/api/v1/namespaces/{far}/pods");
    eventually("there is a Pod", || sandbox.api().get(&pods).unwrap()["items"].get(0).is_some());
    for command in ["apply --dry-run=client", "apply --dry-run=server", "apply"] {
        rk_set(&sandbox, command, &[plain("kept")]).succeeds().stdout_has("-far pruned").stderr_is("");
    }
}

#[test]
fn a_keep_mark_that_comes_after_the_listing_counts() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[plain("kept"), plain("late")]).succeeds();
    let mark = json!({"metadata": {"annotations": {"kapp.k14s.io/delete-strategy": "orphan"}}});
    let proxy =
        before(&sandbox, |it| it.method == "DELETE", edit_at(&sandbox, path_of(&sandbox, &plain("late")), mark));
    rk_set(&sandbox, "apply", &[plain("kept")])
        .through(&proxy)
        .succeeds()
        .stderr_has("kubectl delete configmap/late -n");
    assert!(exists(&sandbox, &plain("late")));
}
