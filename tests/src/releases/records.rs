//! What a run sends, and what it leaves unsent.

use super::*;

#[test]
fn an_upgrade_that_changes_nothing_writes_only_its_lease_and_records() {
    for method in ["true", "false"] {
        let sandbox = Sandbox::new();
        sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
        sandbox.write("c/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}");
        sandbox.helm(format!("install web c --server-side={method}")).succeeds();
        let proxy = Proxy::recording(&sandbox);
        sandbox.rk("chart upgrade web c").through(&proxy).succeeds();
        let is_own = |path: &str| path.contains("/leases") || path.contains("/secrets");
        assert!(proxy.writes().iter().all(|request| is_own(&request.path)), "{:?}", proxy.writes());
        assert_eq!(statuses(&sandbox, "web"), ["superseded", "deployed"]);
    }
}

#[test]
fn previews_send_only_dry_runs() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop --set extra=first").succeeds();
    sandbox.rk("chart upgrade web shop --set extra=second").succeeds();
    for (command, status) in [
        ("diff web shop --set extra=third,migrate=true,password=0ther-word", 1),
        ("upgrade web shop --set extra=third,migrate=true --dry-run=server --hide-secret", 0),
        ("rollback web 1 --dry-run=server", 0),
    ] {
        let proxy = Proxy::recording(&sandbox);
        sandbox.rk(format!("chart {command}")).through(&proxy).exits(status).never_says("-word");
        let is_dry = |request: &crate::support::Request| {
            request.query.contains("dryRun=All") || request.json()["dryRun"][0] == "All"
        };
        assert!(proxy.writes().len() > 2 && proxy.writes().iter().all(is_dry), "{command}: {:?}", proxy.writes());
    }
    sandbox
        .rk("chart diff web shop --set extra=third")
        .exits(1)
        .stdout_matches(r"(?m)^-  name: second$")
        .stdout_matches(r"(?m)^\+  name: third$");
}

#[test]
fn only_the_records_that_are_needed_are_read_whole() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop").succeeds();
    sandbox.rk("chart upgrade web shop").succeeds();
    let proxy = Proxy::recording(&sandbox);
    for command in ["chart upgrade web shop", "chart list", "chart get values web"] {
        sandbox.rk(command).through(&proxy).succeeds();
    }
    let lists: Vec<_> =
        proxy.requests().into_iter().filter(|it| !it.is_write() && it.path.ends_with("/secrets")).collect();
    assert_eq!(lists.len(), 6);
    for list in lists {
        let is_metadata = list.header("accept").unwrap().contains("PartialObjectMetadataList");
        assert!(list.query.contains("owner") && (is_metadata || list.query.contains("%21%3Dsuperseded")), "{list:?}");
    }
}
