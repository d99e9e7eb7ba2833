//! Answers that a run must not take for more than they say.

use super::*;

#[test]
fn an_object_that_is_given_twice_among_many_does_not_count_as_deleted() {
    let sandbox = Sandbox::new();
    let member = |number: usize| with(plain(&format!("c{number}")), "metadata.labels.app", "shop".into());
    rk(&sandbox, "apply", &[member(99)]).succeeds();
    let objects = Vec::from_iter((0..24).chain([0]).map(member));
    let prune = "apply --prune -l app=shop --prune-allowlist core/v1/ConfigMap";
    rk(&sandbox, prune, &objects).succeeds().stdout_has("configmap/c99 pruned");
}

#[test]
fn a_step_that_has_deleted_its_object_is_not_tried_again() {
    let sandbox = Sandbox::new();
    let frozen = |name, value: &str| with(config(name, json!({"v": value})), "immutable", true.into());
    rk(&sandbox, "apply", &[frozen("second", "old")]).succeeds();
    // Both steps start at once, so the second fails before it can have seen the first one's write.
    let is_new = |it: &Request| it.json()["metadata"]["name"] == "second" && it.json()["data"]["v"] == "new";
    let proxy = refusing(&sandbox, 403, move |it| it.method == "POST" && is_real_write(it) && is_new(it));
    let outcome = rk(&sandbox, "apply --force", &[frozen("first", "new"), frozen("second", "new")]).through(&proxy);
    outcome.fails().stderr_has("created again as it was");
    assert_eq!(proxy.writes().iter().filter(|it| it.method == "DELETE").count(), 1);
}

#[test]
fn an_atomic_run_undoes_nothing_once_a_failed_delete_has_taken_effect() {
    for takes_effect in [true, false] {
        let sandbox = Sandbox::new();
        rk_set(&sandbox, "apply", &[plain("old")]).succeeds();
        let (api, old) = (sandbox.api().clone(), path_of(&sandbox, &plain("old")));
        let proxy = Proxy::start(&sandbox, move |it| {
            if it.method != "DELETE" || it.path != old || !is_real_write(it) {
                return Fault::Pass;
            }
            if takes_effect {
                api.delete(&old).unwrap();
            }
            Fault::Status(504)
        });
        let outcome = rk_set(&sandbox, "apply --atomic", &[plain("new")]).through(&proxy).fails();
        assert_eq!(outcome.stderr.contains("the writes stand"), takes_effect, "{outcome}");
        assert_eq!(["old", "new"].map(|name| exists(&sandbox, &plain(name))), [!takes_effect, takes_effect]);
    }
}

#[test]
fn a_stateful_set_is_not_created_while_its_saved_copy_cannot_be_read() {
    let sandbox = Sandbox::new();
    let set = [with(deployment("db", "db:1"), "kind", "StatefulSet".into())];
    let answering = |status| refusing(&sandbox, status, |it| it.path.contains("/secrets/"));
    rk(&sandbox, "apply", &set).through(&answering(500)).fails().stderr_has("cannot tell whether the volumes");
    rk(&sandbox, "apply", &set).through(&answering(403)).succeeds().stdout_is("statefulset.apps/db created\n");
}

#[test]
fn a_status_that_is_no_subresource_counts_as_a_change() {
    let sandbox = Sandbox::new();
    sandbox.define(&definition(&sandbox));
    let wanted = [with(widget(&sandbox, "w"), "status.phase", "ours".into())];
    rk(&sandbox, "apply", &wanted).succeeds();
    edit(&sandbox, &wanted[0], json!({"status": {"phase": "theirs"}}));
    rk(&sandbox, "apply", &wanted).succeeds().stdout_has("/w configured");
}

#[test]
fn an_object_is_not_merged_while_its_schema_cannot_be_read() {
    let sandbox = Sandbox::new();
    sandbox.define(&definition(&sandbox));
    let sized = |size: u32| [with(widget(&sandbox, "w"), "spec.sizes", json!([size]))];
    let answering = |status| refusing(&sandbox, status, |it| it.path.starts_with("/openapi/"));
    let outage = answering(503);
    rk(&sandbox, "apply", &sized(1)).through(&outage).succeeds();
    rk(&sandbox, "apply", &sized(1)).through(&outage).succeeds().stdout_has("unchanged");
    rk(&sandbox, "apply", &sized(2)).through(&outage).fails().stderr_has("needs the schema");
    assert_eq!(live(&sandbox, &sized(2)[0])["spec"]["sizes"], json!([1]));
    rk(&sandbox, "apply --openapi-patch=false", &sized(2)).through(&outage).succeeds();
    rk(&sandbox, "apply", &sized(3)).through(&answering(403)).succeeds();
    rk(&sandbox, "apply --server-side", &sized(4)).through(&outage).succeeds();
}

#[test]
fn credentials_that_discovery_rejects_are_reported_once() {
    let sandbox = Sandbox::new();
    let outcome = rk(&sandbox, "apply --token wrong", &[widget(&sandbox, "a"), widget(&sandbox, "b")]).fails();
    assert_eq!(outcome.stderr.matches("error:").count(), 1, "{outcome}");
}

#[test]
fn a_saved_plan_does_not_take_a_failed_discovery_for_a_finished_prune() {
    let sandbox = Sandbox::new();
    sandbox.define(&definition(&sandbox));
    rk_set(&sandbox, "apply", &[plain("kept"), widget(&sandbox, "w")]).succeeds();
    rk_set(&sandbox, "plan --out p.plan", &[plain("kept"), plain("new")]).succeeds();
    // The widget leaves the set, so that only the plan still names its kind.
    let marks = json!({"applyset.kubernetes.io/contains-group-kinds": "ConfigMap"});
    edit(&sandbox, &parent(), json!({"metadata": {"annotations": marks}}));
    let group = format!("/apis/{}.example/v1", sandbox.namespace());
    let proxy = refusing(&sandbox, 500, move |it| it.path == group);
    sandbox.rk("apply --plan p.plan").through(&proxy).fails().stderr_has("injected fault 500");
    assert!(!exists(&sandbox, &plain("new")));
}
