//! `--report` for the commands that change releases.

use super::*;

fn report(sandbox: &Sandbox) -> Value {
    let text = std::fs::read_to_string(sandbox.path("r.json")).unwrap();
    assert!(!text.contains("s3cret-word"), "{text}");
    serde_json::from_str(&text).unwrap()
}

/// `NAME OUTCOME` for each entry of a list.
fn outcomes(entries: &Value) -> String {
    let word = |entry: &Value, field| entry[field].as_str().unwrap().to_owned();
    Vec::from_iter(items(entries).iter().map(|it| format!("{} {}", word(it, "name"), word(it, "outcome")))).join(", ")
}

fn kinds(errors: &Value) -> Vec<&str> {
    items(errors).iter().map(|error| error["kind"].as_str().unwrap()).collect()
}

#[test]
fn each_command_reports_its_objects_in_the_format_of_apply() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    let run = |command: &str| {
        sandbox.rk(format!("{command} --report r.json")).succeeds();
        report(&sandbox)
    };
    let installed = with_kubelet(&sandbox, || run("chart install web shop --set extra=old,migrate=true"));
    assert_eq!(outcomes(&installed["objects"]), "login created, main created, old created, shop created");
    assert_eq!(outcomes(&installed["hooks"]), "migrate-1 created, passing created");
    assert_eq!(installed["objects"][0]["source"]["file"], "shop/templates/all.yaml as rendered");

    sandbox.write("plain.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}");
    let applied = run("apply -f plain.yaml");
    let fields =
        |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().filter(|it| *it != "hooks").cloned());
    assert_eq!(fields(&installed), fields(&applied));
    assert_eq!(fields(&installed["objects"][0]), fields(&applied["objects"][0]));
    assert_eq!((&installed["version"], &installed["success"]), (&applied["version"], &json!(true)));

    let upgrade = "login unchanged, main configured, new created, shop unchanged, old deleted";
    for (flag, dry_run) in [("--dry-run=server", "server"), ("--check-first", "none")] {
        let upgraded = run(&format!("chart upgrade web shop --set extra=new {flag}"));
        assert_eq!((outcomes(&upgraded["objects"]).as_str(), &upgraded["dryRun"]), (upgrade, &json!(dry_run)));
    }
    let rollback = "login unchanged, main configured, old created, shop unchanged, new deleted";
    assert_eq!(outcomes(&run("chart rollback web")["objects"]), rollback);

    sandbox.kubectl("annotate configmap old helm.sh/resource-policy=keep").succeeds();
    let uninstalled = run("chart uninstall web absent --ignore-not-found");
    assert_eq!(outcomes(&uninstalled["objects"]), "shop deleted, main deleted, login deleted");
    assert_eq!((items(&uninstalled["kept"]).len(), &uninstalled["kept"][0]["name"]), (1, &json!("old")));
}

#[test]
fn a_failure_reports_what_was_written_and_what_was_undone() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop").succeeds();
    sandbox.write("shop/templates/bad.yaml", "\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: Not_A_Name}\n");
    let fail = |flag: &str| {
        sandbox.rk(format!("chart upgrade web shop --set extra=new --report r.json {flag}")).fails();
        let failed = report(&sandbox);
        assert_eq!((&failed["success"], &failed["errors"][0]["kind"]), (&json!(false), &json!("Invalid")));
        failed
    };
    assert_eq!(outcomes(&fail("--check-first")["objects"]), "Not_A_Name failed");

    let failed = fail("--cleanup-on-fail");
    let written = "login unchanged, main configured, new created, Not_A_Name failed, shop unchanged";
    assert_eq!(
        (outcomes(&failed["objects"]).as_str(), outcomes(&failed["rolledBack"]).as_str()),
        (written, "new deleted")
    );
    assert_eq!(failed["objects"][3]["error"]["kind"], "Invalid");
    let source = &failed["errors"][0]["source"];
    assert_eq!((&source["file"], &source["line"]), (&json!("shop/templates/bad.yaml"), &json!(4)));

    // No controller makes the Deployment ready, so the rollback's own wait runs out.
    let failed = fail("--rollback-on-failure --timeout 1ms");
    assert_eq!(outcomes(&failed["rolledBack"]), "login unchanged, main configured, shop unchanged");
    assert_eq!(kinds(&failed["errors"]), ["Invalid", "Timeout"]);
}

#[test]
fn a_failure_before_any_write_replaces_an_older_report() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop --report r.json").succeeds();
    for (command, kind) in
        [("install web shop", "Refused"), ("upgrade web ./nowhere", "Input"), ("rollback web 7", "NotFound")]
    {
        sandbox.rk(format!("chart {command} --report r.json")).fails();
        let failed = report(&sandbox);
        assert_eq!((kinds(&failed["errors"]), &failed["objects"]), (vec![kind], &json!([])), "{command}");
    }
    sandbox.rk("chart upgrade other shop --report r.json").fails();
    assert_eq!(report(&sandbox)["errors"][0]["hints"], json!(["pass --install to install it"]));

    sandbox.rk("chart uninstall web --report no/folder.json").fails().stderr_has("cannot write the report");
    assert_eq!(statuses(&sandbox, "web"), ["deployed"]);
}

#[test]
fn a_provider_that_comes_and_goes_with_its_app_is_in_the_apps_report() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    for (command, outcome) in [("install a app", "created"), ("uninstall a", "deleted")] {
        sandbox.rk(format!("chart {command} --report r.json")).succeeds();
        let objects = outcomes(&report(&sandbox)["objects"]);
        assert!(objects.contains(&format!("shared-mq-mq {outcome}")), "{objects}");
    }
}
