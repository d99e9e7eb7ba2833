//! Claims outlive whatever rk does, with the garbage collector running.

use super::*;

const CLAIMS: &str = "persistentvolumeclaims";

#[test]
fn no_policy_deletes_a_claim() {
    let site = Site::new();
    let careless = |settings: &str| {
        let policy = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}";
        let mut cluster = cluster(&format!("{settings}, {policy}"));
        cluster["spec"]["terminationPolicy"] = "WipeOut".into();
        cluster
    };
    site.rk("apply", &[&definition(), &careless("replicas: 3, instances: [{name: big}]")]).succeeds();
    site.settle(true);
    let claims = site.uids(CLAIMS);
    assert_eq!(claims.len(), 3);

    site.rk("apply", &[&definition(), &careless("replicas: 1")])
        .succeeds()
        .stderr_has("are left behind: data-shop-db-1, data-shop-db-big-0\n");
    site.settle(true);
    site.rk("diff", &[&definition(), &careless("replicas: 2")]).fails().stdout_has("1 -> 2; takes up data-shop-db-1\n");
    site.0.rk("instances delete shop").succeeds().stderr_has("data-shop-db-0, data-shop-db-1, data-shop-db-big-0\n");
    site.settle(true);
    assert!(site.all("pods").is_empty() && site.all("secrets").is_empty());
    assert_eq!(site.uids(CLAIMS), claims);
}

#[test]
fn a_retention_policy_that_someone_else_set_stops_a_delete_until_an_apply_undoes_it() {
    let site = Site::new();
    let documents = [&definition(), &cluster("replicas: 1")];
    site.rk("apply", &documents).succeeds();
    site.settle(true);
    let claims = site.uids(CLAIMS);
    let is_owned = || site.all(CLAIMS)["data-shop-db-0"]["metadata"]["ownerReferences"].is_array();
    let policy = r#"{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Delete"}}}"#;
    site.0.kubectl(["patch", "statefulset", "shop-db", "-p", policy]).succeeds();
    eventually("the StatefulSet owns its claim", is_owned);

    site.rk("delete", &documents).fails().stderr_has("would delete its volume claims").stdout_is("");
    site.rk("apply", &[&definition(), &cluster("instances: [{name: big}]")]).fails().stdout_is("");
    site.rk("apply", &documents).succeeds();
    eventually("the claim is free again", || !is_owned());
    site.rk("delete", &documents).succeeds();
    site.settle(true);
    assert_eq!(site.uids(CLAIMS), claims);
}

#[test]
fn the_way_round_a_fixed_field_keeps_pods_and_claims() {
    let site = Site::new();
    let mut cluster = cluster("replicas: 1");
    site.rk("apply", &[&definition(), &cluster]).succeeds();
    site.settle(true);
    let before = (site.uids("pods"), site.uids(CLAIMS));

    cluster["spec"]["componentSpecs"][0]["volumeClaimTemplates"][0]["spec"]["storageClassName"] = "fast".into();
    let refusal = site.rk("apply", &[&definition(), &cluster]).fails();
    site.0.sh(refusal.stderr.split('`').nth(1).unwrap()).succeeds();
    site.rk("diff", &[&definition(), &cluster]).fails().stdout_matches(r"\Ashop-db-0  keep$");
    site.rk("apply", &[&definition(), &cluster]).succeeds();
    site.settle(true);
    assert_eq!((site.uids("pods"), site.uids(CLAIMS)), before);
}

#[test]
fn a_templates_volume_grows_while_its_pod_runs_on() {
    let site = Site::new();
    let class = site.0.namespace();
    let storage =
        json!({"metadata": {"name": class}, "provisioner": "example.test/disk", "allowVolumeExpansion": true});
    site.0.api().post("/apis/storage.k8s.io/v1/storageclasses", &storage).unwrap().ok().unwrap();
    let volume = json!({"metadata": {"name": class}, "spec": {
        "storageClassName": class, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "disk.example.test", "volumeHandle": class},
    }});
    site.0.api().post("/api/v1/persistentvolumes", &volume).unwrap().ok().unwrap();
    let sized = |size: &str| {
        let claim = format!("{{storageClassName: {class}, resources: {{requests: {{storage: {size}}}}}}}");
        cluster(&format!(
            "replicas: 2, instances: [{{name: big, volumeClaimTemplates: [{{name: data, spec: {claim}}}]}}]"
        ))
    };
    let claim = || site.all("persistentvolumeclaims")["data-shop-db-big-0"].clone();
    site.rk("apply", &[&definition(), &sized("1Gi")]).succeeds();
    site.settle(true);
    eventually("the PVC is bound", || claim()["status"]["phase"] == "Bound");
    let pods = site.uids("pods");

    let documents = [&definition(), &sized("2Gi")];
    site.rk("apply", &documents).fails().stderr_has("--grow-volumes");
    site.rk("diff --grow-volumes", &documents).exits(1).stdout_has("shop-db-big-0  keep");
    site.rk("apply --grow-volumes", &documents).succeeds();
    site.settle(true);
    assert_eq!((claim()["spec"]["resources"]["requests"]["storage"].take(), site.uids("pods")), (json!("2Gi"), pods));
    site.rk("diff", &documents).succeeds();
}
