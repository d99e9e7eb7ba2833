//! create, replace, delete and edit-last-applied, where the cases beside kubectl cannot look.

use super::*;

#[test]
fn what_rk_does_not_do_is_refused_with_a_way_out() {
    let sandbox = Sandbox::new();
    for (command, hint) in [
        ("create configmap app", "kubectl create"),
        ("create --raw /api", "raw requests"),
        ("create --edit", "edit the file"),
    ] {
        rk(&sandbox, command, &[plain("app")]).fails().stderr_has(hint);
    }
}

#[test]
fn a_delete_sends_its_options_and_takes_dependents_first() {
    let sandbox = Sandbox::new();
    let objects = [role("a"), plain("b"), deployment("c", "shop:1")];
    for (flags, seconds) in [("--grace-period 7", 7), ("--grace-period 0", 1), ("--now", 1), ("--force", 0)] {
        rk(&sandbox, "create", &objects).succeeds();
        let proxy = Proxy::recording(&sandbox);
        rk(&sandbox, &format!("delete {flags}"), &objects).through(&proxy).succeeds();
        let writes = proxy.writes();
        assert_eq!(writes.iter().map(|it| &it.path[it.path.len() - 1..]).collect::<String>(), "cba");
        assert!(writes.iter().all(|it| it.json()["gracePeriodSeconds"] == seconds), "{flags}");
    }
}

#[test]
fn a_user_who_may_not_read_can_create_replace_and_delete() {
    let sandbox = Sandbox::new();
    let proxy = refusing(&sandbox, 403, |it| !it.is_write());
    for verb in ["create", "replace", "delete"] {
        rk(&sandbox, verb, &[account("app")]).through(&proxy).succeeds();
    }
    assert!(!exists(&sandbox, &account("app")));
}

#[test]
fn a_create_whose_answer_is_lost_makes_no_second_object() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::start(&sandbox, |it| if it.is_write() { Fault::CutAfter } else { Fault::Pass });
    let generated = with(plain(""), "metadata", json!({"generateName": "run-"}));
    rk(&sandbox, "create", &[generated]).through(&proxy).fails().stderr_has("may have taken effect");
    assert_eq!(sandbox.list("configmaps").len(), 1);
}

#[test]
fn replace_with_force_takes_a_definition_and_its_objects_together() {
    let sandbox = Sandbox::new();
    let objects = [widget(&sandbox, "app"), definition(&sandbox)];
    for _ in 0..2 {
        rk(&sandbox, "replace --force", &objects).succeeds().stdout_has(".example/app replaced");
        assert!(exists(&sandbox, &objects[0]));
    }
}

#[test]
fn edit_last_applied_changes_only_the_record_and_loses_no_edit() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &[config("app", json!({"a": "one"}))]).succeeds();
    let edit = |editor: &str| sandbox.rk("apply edit-last-applied cm/app").env("KUBE_EDITOR", editor);
    edit("true").succeeds().stderr_has("Edit cancelled");
    edit("truncate -s 0").succeeds().stderr_has("Edit cancelled");
    edit("false").fails().stderr_has("problem with the editor");
    for mistake in ["sed -i s/app/other/", "sed -i s/one/[/"] {
        let messages = edit(mistake).fails().stderr;
        let copy = messages.split("has been stored to ").nth(1).unwrap().lines().next().unwrap();
        assert!(std::fs::read_to_string(copy).unwrap().contains("kind: ConfigMap"));
    }
    edit("sed -i s/one/two/").succeeds().stdout_is("configmap/app edited\n");
    sandbox.rk("apply view-last-applied cm/app").succeeds().stdout_has("a: two");
    assert_eq!(live(&sandbox, &plain("app"))["data"]["a"], "one");
}

#[test]
fn a_delete_leaves_an_object_that_took_the_place_of_the_one_it_found() {
    let sandbox = Sandbox::new();
    create(&sandbox, &plain("app"));
    let (api, maps) = (sandbox.api().clone(), collection_of(&sandbox, &plain("app")));
    let proxy = before(&sandbox, is_real_write, move || {
        api.delete(&format!("{maps}/app")).unwrap().ok().unwrap();
        api.post(&maps, &config("app", json!({"theirs": "1"}))).unwrap().ok().unwrap();
    });
    rk(&sandbox, "delete", &[plain("app")]).through(&proxy).succeeds();
    assert_eq!(live(&sandbox, &plain("app"))["data"], json!({"theirs": "1"}));
}
