//! Runs the example on a real control plane.

use rk_tests::support::Sandbox;

#[test]
fn it_plans_applies_waits_and_prunes() {
    let sandbox = Sandbox::with_controllers();
    let deploy = || sandbox.sh("exec \"$DEPLOYER\" shop app").env("DEPLOYER", env!("CARGO_BIN_EXE_deployer"));
    sandbox.write("app/config.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}");
    deploy().succeeds().stdout_is("plan: Create configmap/old\nconfigmap/old created\n");

    // No Pod can start here, so only a rollout of none finishes.
    let deployment = include_str!("../../shop/deployment.yaml").replace("replicas: 2", "replicas: 0");
    sandbox.write("app/config.yaml", deployment);
    deploy()
        .succeeds()
        .stdout_has("plan: Prune configmap/old\ndeployment.apps/shop created\nwaiting for deployment.apps/shop: ")
        .stdout_matches(r"^configmap/old pruned\n\Z");
    assert!(sandbox.find("configmap", "old").is_none());
}
