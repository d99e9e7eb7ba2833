//! Shared dependencies under races and kills.

use super::*;

const DEPLOYMENTS: &str = "apps/v1/deployments";

/// The consumers of each provider.
pub(super) fn consumers(sandbox: &Sandbox) -> Value {
    let providers = sandbox.rk("chart shared -o json").succeeds().json();
    let names = |provider: &Value| Value::from_iter(items(&provider["consumers"]).iter().map(|it| it["name"].clone()));
    items(&providers).iter().map(names).collect()
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox, context: &str) {
    let left = ["configmaps", "secrets", "services", DEPLOYMENTS, LEASES].map(|collection| names(sandbox, collection));
    assert_eq!(left.concat(), [""; 0], "{context}");
}

fn together(sandbox: &Sandbox, commands: &[&str]) {
    thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || sandbox.rk(format!("chart {command}")).succeeds());
        }
    });
}

#[test]
fn apps_that_come_and_go_at_the_same_moment_keep_one_provider_and_take_it_along() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    together(&sandbox, &["install a app", "install b app", "install c app"]);
    assert_eq!(consumers(&sandbox), json!([["a", "b", "c"]]));
    for (leaving, coming) in [(["a", "b", "c"], ["d", "e", "f"]), (["d", "e", "f"], ["a", "b", "c"])] {
        let commands =
            [leaving.map(|name| format!("uninstall {name}")), coming.map(|name| format!("install {name} app"))]
                .concat();
        together(&sandbox, &Vec::from_iter(commands.iter().map(String::as_str)));
        assert_eq!(consumers(&sandbox), json!([coming]));
        assert_eq!(names(&sandbox, DEPLOYMENTS), ["shared-mq-mq"]);
    }
    together(&sandbox, &["uninstall a", "uninstall b", "uninstall c"]);
    assert_nothing_is_left(&sandbox, "");
}

/// Kills `command` at each write, and then has `next` put things right.
fn killed(before: &[&str], command: &str, at_least: usize, next: impl Fn(&Sandbox, &str) + Sync) {
    at_every_write(at_least, |number| {
        let sandbox = Sandbox::new();
        write_app(&sandbox);
        before.iter().for_each(|command| drop(sandbox.rk(format!("chart {command}")).succeeds()));
        let Some(outcome) = spoilt(&sandbox, &format!("chart {command}"), Mishap::Kill, number) else { return false };
        next(&sandbox, &format!("after write {number}: {outcome}"));
        true
    });
}

#[test]
fn a_lease_that_cannot_be_given_up_is_found_by_the_next_run_on_the_app() {
    for (before, command, stuck) in
        [(None, "install a app", "rk.sharing.mq"), (Some("install a app"), "uninstall a", "rk.release.shared-mq")]
    {
        let sandbox = Sandbox::new();
        write_app(&sandbox);
        before.iter().for_each(|command| drop(sandbox.rk(format!("chart {command}")).succeeds()));
        let proxy = Proxy::start(&sandbox, move |request| match request.method.as_str() {
            "DELETE" if request.path.ends_with(stuck) => Fault::Status(401),
            _ => Fault::Pass,
        });
        sandbox.rk(format!("chart {command}")).through(&proxy).succeeds().stderr_has(stuck);
        shorten_leases(&sandbox);
        sandbox.rk("chart uninstall a --ignore-not-found").succeeds();
        assert_nothing_is_left(&sandbox, command);
    }
}

#[test]
fn a_killed_first_install_is_finished_by_the_next() {
    killed(&[], "install a app", 12, |sandbox, context| {
        sandbox.rk("chart upgrade --install a app").succeeds();
        assert_eq!(consumers(sandbox), json!([["a"]]), "{context}");
        assert_eq!(names(sandbox, DEPLOYMENTS), ["shared-mq-mq"], "{context}");
        sandbox.rk("chart uninstall a").succeeds();
        assert_nothing_is_left(sandbox, context);
    });
}

#[test]
fn a_killed_first_install_is_no_obstacle_to_another_app_and_can_be_uninstalled() {
    killed(&[], "install a app", 12, |sandbox, context| {
        sandbox.rk("chart install b app").succeeds();
        sandbox.rk("chart uninstall a --ignore-not-found").succeeds();
        assert_eq!(consumers(sandbox), json!([["b"]]), "{context}");
        assert_eq!(names(sandbox, DEPLOYMENTS), ["shared-mq-mq"], "{context}");
    });
}

#[test]
fn a_killed_uninstall_of_the_last_consumer_is_finished_by_the_next() {
    killed(&["install a app"], "uninstall a", 10, |sandbox, context| {
        sandbox.rk("chart uninstall a --ignore-not-found").succeeds();
        assert_nothing_is_left(sandbox, context);
    });
}

#[test]
fn a_killed_uninstall_of_the_last_consumer_is_taken_back_by_an_upgrade() {
    killed(&["install a app"], "uninstall a", 10, |sandbox, context| {
        sandbox.rk("chart upgrade --install a app").succeeds();
        assert_eq!(consumers(sandbox), json!([["a"]]), "{context}");
        assert_eq!(names(sandbox, DEPLOYMENTS), ["shared-mq-mq"], "{context}");
    });
}

#[test]
fn a_killed_uninstall_of_another_consumer_never_takes_the_provider() {
    killed(&["install a app", "install b app"], "uninstall a", 6, |sandbox, context| {
        sandbox.rk("chart uninstall a --ignore-not-found").succeeds();
        assert_eq!(consumers(sandbox), json!([["b"]]), "{context}");
        assert_eq!(statuses(sandbox, "shared-mq"), ["deployed"], "{context}");
    });
}

#[test]
fn a_killed_move_to_a_private_copy_is_finished_by_the_next() {
    killed(&["install a app"], "upgrade a app --no-sharing", 14, |sandbox, context| {
        sandbox.rk("chart upgrade a app --no-sharing").succeeds();
        assert_eq!(names(sandbox, DEPLOYMENTS), ["a-mq"], "{context}");
        assert_eq!(names(sandbox, "configmaps"), ["a"], "{context}");
        assert_eq!(statuses(sandbox, "shared-mq"), [""; 0], "{context}");
    });
}

#[test]
fn a_killed_upgrade_of_an_app_with_its_provider_is_finished_or_taken_back() {
    let is_turn_to_finish = AtomicBool::new(true);
    killed(&["install a app"], "upgrade a app --set mq.tag=3.10.0", 10, |sandbox, context| {
        let finishes = is_turn_to_finish.fetch_xor(true, Ordering::SeqCst);
        let (next, tag) =
            if finishes { ("upgrade a app --set mq.tag=3.10.0", "3.10.0") } else { ("rollback a 1", "3.9.0") };
        sandbox.rk(format!("chart {next}")).succeeds();
        let provider = sandbox.api().get(&format!("{}/shared-mq-mq", path(sandbox, DEPLOYMENTS))).unwrap();
        assert_eq!(
            provider["spec"]["template"]["spec"]["containers"][0]["image"],
            format!("example/mq:{tag}"),
            "{context}"
        );
        assert_eq!(statuses(sandbox, "shared-mq").last().unwrap(), "deployed", "{context}");
    });
}

#[test]
fn previews_show_the_decision_and_write_nothing() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    let previews = |says: &str| {
        sandbox.rk("chart diff b app").exits(1).stderr_has(says).stdout_has("queue: shared-mq-mq.");
        for place in ["client", "server"] {
            sandbox.rk(format!("chart install b app --dry-run={place}")).succeeds().stdout_has(says);
        }
    };
    previews("no provider fits, so it gets a new one");
    sandbox.rk("chart diff b app").exits(1).stdout_has("+kind: Deployment");
    assert_nothing_is_left(&sandbox, "");
    sandbox.rk("chart install a app").succeeds();
    previews("using the provider");
    sandbox.rk("chart diff a app").succeeds().stdout_is("");
    assert_eq!(consumers(&sandbox), json!([["a"]]));
    assert!(!data(&sandbox, "rk.shared.shared-mq").to_string().contains(r#"\"b\""#));
    sandbox.rk("chart template b app").succeeds().stdout_has("queue: \"b-mq:5672\"");
}

#[test]
fn a_sharing_file_of_a_later_format_is_refused() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    let install = |version: u32| {
        sandbox.write("own.yaml", format!("formatVersion: {version}\ndependencies: [{{name: mq}}]"));
        sandbox.rk("chart install a app --sharing own.yaml")
    };
    install(2).fails().stderr_has("formatVersion must be 1").stderr_has("own.yaml:1");
    install(1).succeeds();
}

#[test]
fn a_provider_lets_go_of_its_claims_even_if_a_read_fails_once() {
    let sandbox = Sandbox::new();
    write_files_of(&sandbox, include_str!("../../cases/sharing/life-of-a-consumer.case"));
    sandbox.rk("chart install a app --sharing sharing.yaml").succeeds();
    let mut is_first = true;
    let proxy = Proxy::start(&sandbox, move |request| {
        let fails = request.path.contains("/statefulsets/") && std::mem::take(&mut is_first);
        if fails { Fault::Status(500) } else { Fault::Pass }
    });
    // Whether the read is tried again depends on the order of the other deletes.
    sandbox.sh("rk chart uninstall a || rk chart uninstall a").through(&proxy).succeeds();
    let writes = Vec::from_iter(proxy.writes().into_iter().filter(|it| it.path.contains("/statefulsets/")));
    assert_eq!(Vec::from_iter(writes.iter().map(|it| it.method.as_str())), ["PUT", "DELETE"]);
    assert_eq!(writes[0].json()["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"], "Retain");
}

#[test]
fn a_consumer_that_cannot_be_read_holds_back_what_it_may_rely_on() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    sandbox.rk("chart install a app").succeeds();
    let proxy = Proxy::start(&sandbox, |request| {
        let is_of_the_app = request.query.replace("%3D", "=").contains("name=a");
        if is_of_the_app { Fault::Status(403) } else { Fault::Pass }
    });
    let upgrade = |flags: &str| sandbox.rk(format!("chart upgrade shared-mq app/charts/mq {flags}")).through(&proxy);
    upgrade("").succeeds();
    upgrade("--set tag=4.0.0").fails().stderr_has("what it needs cannot be read, and the images would change");
    upgrade("--set tag=4.0.0 --ignore-consumers").succeeds();
}

#[test]
fn a_later_release_with_a_providers_name_does_not_go_with_the_last_consumer() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    sandbox.rk("chart install a app").succeeds();
    sandbox.sh("helm uninstall shared-mq && helm install shared-mq app/charts/mq").succeeds();
    sandbox.rk("chart uninstall a --dry-run").succeeds().never_says("would be uninstalled");
    sandbox.rk("chart uninstall a").succeeds();
    assert_eq!(names(&sandbox, DEPLOYMENTS), ["shared-mq-mq"]);
}

#[test]
fn a_provider_goes_as_its_last_consumer_does_and_a_dry_run_says_so() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    sandbox.sh("rk chart install a app && rk chart install b app").succeeds();
    sandbox.rk("chart uninstall b --dry-run").succeeds().never_says("would be uninstalled");
    sandbox.rk("chart uninstall a b --dry-run").succeeds().stderr_has("shared-mq has no other consumer");
    sandbox.rk("chart uninstall b").succeeds();
    let proxy = Proxy::recording(&sandbox);
    let uninstall = |flag: &str| sandbox.rk(format!("chart uninstall a {flag}")).through(&proxy).succeeds();
    uninstall("--dry-run").stderr_has("shared-mq has no other consumer, and would be uninstalled");
    assert!(proxy.writes().is_empty());
    uninstall("--cascade=orphan");
    let deletes = proxy.writes().into_iter().filter(|it| it.path.ends_with("/deployments/shared-mq-mq"));
    assert_eq!(Vec::from_iter(deletes.map(|it| it.json()["propagationPolicy"].take())), ["Orphan"]);
}
