//! Rollouts that do not finish.

use super::*;

#[test]
fn a_rollback_names_the_pod_that_blocks_it_and_keeps_new_pvcs() {
    let site = Site::new();
    let good = cluster("replicas: 2, instances: [{name: big}]");
    let bad = cluster("replicas: 3, instances: [{name: big, image: missing}, {name: new}]");
    let claim = yaml(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared},
          spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}",
    );
    site.with_kubelet(|| {
        site.rk("apply --wait=ready", &[&definition(), &good]).succeeds();
        site.rk("apply --wait=ready --timeout=6s --atomic", &[&definition(), &bad, &claim])
            .fails()
            .stderr_has("statefulset.apps/shop-db-big rolled back: restored")
            .stderr_has("statefulset.apps/shop-db-new rolled back: deleted")
            .stderr_has("the Pod shop-db-big-0 is not ready, and until it is, shop-db-big replaces no Pod");
    });
    let claims = site.uids("persistentvolumeclaims");
    assert!(claims.contains_key("shared") && claims.contains_key("data-shop-db-new-0"), "{claims:?}");

    site.rk("diff", &[&definition(), &good])
        .succeeds()
        .stdout_is("shop-db-0      keep\nshop-db-big-0  recreate  containers[db].image\n");
    site.0.kubectl("delete pod shop-db-big-0 --wait=false").succeeds();
    site.settle(true);
    assert_eq!(site.all("pods")["shop-db-big-0"]["spec"]["containers"][0]["image"], "db:1");
}
