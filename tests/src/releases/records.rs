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

#[test]
fn a_record_that_alone_names_an_object_outlasts_the_history_limit() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop").succeeds();
    let proxy = Proxy::start(&sandbox, |request| match request.method.as_str() {
        "DELETE" if request.path.ends_with("/stray") => Fault::Status(403),
        _ => Fault::Pass,
    });
    sandbox.rk("chart upgrade web shop --history-max 2 --wait --timeout 1ms --set extra=stray").fails();
    for _ in 0..2 {
        sandbox.rk("chart upgrade web shop --history-max 2").through(&proxy).fails();
    }
    assert_eq!(statuses(&sandbox, "web"), ["deployed", "failed", "failed"]);
    sandbox.rk("chart upgrade web shop --history-max 2").succeeds();
    assert_eq!(names(&sandbox, "configmaps"), ["main"]);
}

#[test]
fn hide_secret_hides_a_hook_too() {
    let sandbox = Sandbox::new();
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    let metadata = "{name: a, annotations: {helm.sh/hook: pre-install}}";
    sandbox.write(
        "c/templates/a.yaml",
        format!("{{apiVersion: v1, kind: Secret, metadata: {metadata}, stringData: {{k: s3cret}}}}"),
    );
    sandbox.rk("chart install web c --dry-run --hide-secret=false").succeeds().stdout_has("s3cret");
    sandbox.rk("chart install web c --dry-run --hide-secret").succeeds().stdout_has("# HIDDEN").never_says("s3cret");
}

#[test]
fn a_killed_install_is_known_by_an_annotation_of_its_revision() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    spoilt(&sandbox, "chart install web shop", Mishap::Kill, 1).unwrap();
    sandbox.rk("chart install web shop --set-json commonLabels=7").fails();
    let metadata = sandbox.get("secret", "sh.helm.release.v1.web.v1")["metadata"].take();
    assert_eq!(metadata["annotations"], json!({"release.rk/abandoned": "pending-install"}));
    sandbox.rk("chart install web shop").succeeds();
    // rk 0.1 knows such a revision by this sentence alone.
    let history = sandbox.helm("history web -o json").succeeds().json();
    assert_eq!(history[0]["description"], "Release \"web\" failed: the run of its install ended without a result");
}

#[test]
fn an_install_awaits_even_unused_kinds_and_polls_only_their_api_version() {
    let sandbox = Sandbox::new();
    let group = format!("{}.example", sandbox.namespace());
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    sandbox.write("c/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    let definition = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: widgets.{group}}},
          spec: {{group: {group}, scope: Namespaced, names: {{kind: Widget, plural: widgets}}, versions: [
            {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}},
            {{name: v2, served: false, storage: false, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
    );
    sandbox.write("c/crds/widgets.yaml", definition);
    let another_kind = json!({"resources": [{"name": "gadgets", "kind": "Gadget"}]});
    let mut not_yet = vec![(200, another_kind), (503, json!({})), (404, json!({}))];
    let list = format!("/apis/{group}/v1");
    let polled = list.clone();
    let proxy = Proxy::start(&sandbox, move |request| match not_yet.pop_if(|_| request.path == polled) {
        Some((status, body)) => Fault::Answer(status, body),
        None => Fault::Pass,
    });
    sandbox.rk("chart install web c").through(&proxy).succeeds();

    let requests = proxy.requests();
    let position = |resource: &str| requests.iter().position(|it| it.is_write() && it.path.contains(resource)).unwrap();
    let meanwhile = &requests[position("/customresourcedefinitions")..position("/secrets")];
    let polls: Vec<_> = meanwhile.iter().filter(|it| !it.is_write()).map(|it| &it.path).collect();
    assert!(polls.len() > 3 && polls.iter().all(|path| **path == list), "{polls:?}");
    let reads = requests.iter().filter(|it| !it.is_write() && it.path.ends_with("/configmaps/a"));
    assert_eq!(reads.count(), 1, "a plan that only creates outlasts the definitions");
}

#[test]
fn a_hook_awaits_a_kind_that_is_established_but_not_yet_listed() {
    for annotations in ["{}", "{helm.sh/hook: post-install, helm.sh/hook-weight: '-1'}"] {
        let sandbox = Sandbox::new();
        let group = format!("{}.example", sandbox.namespace());
        sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
        let definition = format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
              metadata: {{name: widgets.{group}, annotations: {annotations} }},
              spec: {{group: {group}, scope: Namespaced, names: {{kind: Widget, plural: widgets}}, versions: [
                {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
        );
        sandbox.write("c/templates/definition.yaml", definition);
        let hook = "kind: Widget\nmetadata: {name: w, annotations: {helm.sh/hook: post-install}}";
        sandbox.write("c/templates/hook.yaml", format!("apiVersion: {group}/v1\n{hook}"));
        let (list, mut misses) = (format!("/apis/{group}/v1"), 0);
        let proxy = Proxy::start(&sandbox, move |request| {
            if request.is_write() && request.path.contains("/customresourcedefinitions") {
                misses = 3;
            } else if request.path == list && misses > 0 {
                misses -= 1;
                return Fault::Status(404);
            }
            Fault::Pass
        });
        sandbox.rk("chart install web c").through(&proxy).succeeds();
        assert_eq!(names(&sandbox, &format!("{group}/v1/widgets")), ["w"], "{annotations}");
    }
}
