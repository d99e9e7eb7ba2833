//! Runs the example on a real control plane.

use rk_tests::support::Sandbox;

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

#[test]
fn it_shows_and_commits_an_install_an_upgrade_and_a_rollback() {
    let sandbox = Sandbox::new();
    let run = |target: &str| {
        sandbox.sh(&format!("exec \"$INSTALLER\" web {target}")).env("INSTALLER", env!("CARGO_BIN_EXE_installer"))
    };
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    sandbox.write("c/templates/a.yaml", config_map("old"));
    sandbox.write("c/templates/hook.yaml", config_map("hook, annotations: {helm.sh/hook: pre-upgrade}"));
    run("c").succeeds().stdout_is(
        "plan: Install to revision 1\nplan: Create configmap/old\nconfigmap/old created\nrevision 1 is deployed\n",
    );

    sandbox.write("c/templates/a.yaml", config_map("new"));
    run("c").succeeds().stdout_is(
        "plan: Upgrade to revision 2\nplan: Run c/templates/hook.yaml\nplan: Create configmap/new\n\
         plan: Drop ConfigMap old\nconfigmap/new created\nconfigmap/old deleted\nrevision 2 is deployed\n",
    );
    run("1").succeeds().stdout_is(
        "plan: Rollback to revision 3\nplan: Create configmap/old\nplan: Drop ConfigMap new\n\
         configmap/old created\nconfigmap/new deleted\nrevision 3 is deployed\n",
    );

    sandbox.write("c/templates/a.yaml", config_map("old") + "---\n" + &config_map("Not_A_Name"));
    run("c")
        .fails()
        .stdout_has("configmap/Not_A_Name failed\nundo: configmap/old unchanged\n")
        .stderr_has("error: c/templates/a.yaml:7:");
    assert_eq!(sandbox.helm("status web -o json").succeeds().json()["info"]["description"], "Rollback to 3");
}

#[test]
fn what_it_cancels_leaves_no_revision_and_no_lease() {
    let sandbox = Sandbox::new();
    let run = || sandbox.sh("exec \"$INSTALLER\" web c").env("INSTALLER", env!("CARGO_BIN_EXE_installer"));
    let pvc = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    sandbox.write("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}");
    sandbox.write("c/templates/a.yaml", pvc);
    sandbox.helm("install web c").succeeds();

    sandbox.write("c/templates/a.yaml", config_map("new"));
    run().fails().stdout_has("plan: Drop PersistentVolumeClaim data\n").stderr_has("would drop a PVC");
    assert!(sandbox.find("configmap", "new").is_none());
    sandbox.kubectl("get leases -o name").succeeds().stdout_is("");
    assert_eq!(sandbox.helm("status web -o json").succeeds().json()["version"], 1);
}
