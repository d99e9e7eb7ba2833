//! An add-on's generated Secrets, and a real server that starts from its files and variables.

use super::*;

fn site() -> Site {
    let site = Site::new();
    site.0.write("all.yaml", include_str!("add_on.yaml"));
    site
}

#[test]
fn passwords_never_change_and_stay_with_the_pvcs() {
    let site = site();
    let rk = |command: &str| site.0.rk(format!("instances {command} -f all.yaml"));
    let generated =
        || ["shop-a-account-root", "shop-b-account-root", "shop-cluster-uid"].map(|it| site.0.get("secret", it));
    rk("render").succeeds().stdout_never_matches("kind: Secret").stderr_has("shop-a-account-root");
    rk("apply").succeeds().stdout_never_matches("store-config");
    let first = generated();
    assert_eq!(first[0]["data"], first[1]["data"], "they have one seed");
    let decode = "kubectl get secret shop-a-account-root -o jsonpath={.data.password} | base64 -d";
    let password = site.0.sh(decode).succeeds().stdout;
    assert_eq!((password.len(), password.matches(char::is_numeric).count()), (20, 5));

    rk("apply").succeeds().stdout_never_matches("created|configured|pruned");
    rk("diff").succeeds();
    eventually("there is a PVC", || !site.all("persistentvolumeclaims").is_empty());
    rk("delete").succeeds();
    assert!(site.0.find("configmap", "shop-a-config").is_none());
    rk("apply").succeeds();
    assert_eq!(generated(), first);

    site.0.kubectl("delete secret shop-a-account-root").succeeds();
    rk("apply")
        .fails()
        .stderr_has("data-shop-a-0 exists, but the Secret shop-a-account-root with its password does not");
    let supplied =
        include_str!("add_on.yaml").replace("- name: a\n", "- name: a\n    env: [{name: PASSWORD, value: own}]\n");
    site.0.rk("instances apply -f -").stdin(supplied).succeeds().stdout_never_matches("secret/");
}

#[test]
fn a_lost_uid_is_restored_or_missed_and_never_replaced() {
    let site = site();
    let rk = |command: &str| site.0.rk(format!("instances {command} -f all.yaml"));
    let uid = || site.0.find("secret", "shop-cluster-uid").map(|mut it| it["data"]["uid"].take());
    let lose = || site.0.kubectl("delete secret shop-cluster-uid").succeeds();
    let supply = || site.0.kubectl("create secret generic shop-cluster-uid --from-literal=uid=own").succeeds();

    // A cluster that has run without a UID gets its first one.
    let without = include_str!("add_on.yaml").replace("valueFrom: {clusterVarRef: {clusterUID: Required}}", "value: x");
    site.0.rk("instances apply -f -").stdin(without).succeeds();
    eventually("there is a PVC", || !site.all("persistentvolumeclaims").is_empty());
    rk("apply").succeeds().stdout_has("secret/shop-cluster-uid created");
    let first = uid();

    lose();
    rk("apply").succeeds().stdout_never_matches("configured").stderr_has("UID is taken from the StatefulSet shop-a");
    assert_eq!(uid(), first);

    lose();
    supply();
    rk("apply").fails().stderr_has("holds another UID than the StatefulSet shop-a");

    lose();
    rk("delete").succeeds();
    rk("apply").fails().stderr_has("data-shop-a-0 exists, but the Secret shop-cluster-uid");
    assert_eq!(uid(), None);
    supply();
    rk("apply").succeeds();
    assert!(site.0.get("configmap", "shop-a-config")["data"].to_string().contains("initial-cluster-token: own"));
}

#[test]
fn a_lost_password_is_not_replaced_whatever_else_changes() {
    let site = site();
    let unseeded = include_str!("add_on.yaml").replace(", seed: same", "");
    let apply = |from: &str, to: &str| site.0.rk("instances apply -f -").stdin(unseeded.replace(from, to));
    apply("", "").succeeds();
    eventually("there is a PVC", || !site.all("persistentvolumeclaims").is_empty());
    site.0.kubectl("delete secret shop-a-account-root shop-b-account-root").succeeds();
    apply("", "").fails().stderr_has("the StatefulSet shop-b exists, but the Secret shop-b-account-root");

    site.0.rk("instances delete shop").succeeds();
    apply("- name: a\n", "- name: a\n    instances: [{name: moved}]\n").fails().stderr_has("data-shop-a-0 exists");
    // The PVC's component has no password of its own here, and logs in with that of the other.
    let borrowing = unseeded
        .replace("componentDef: store}", "componentDef: keeper}")
        .replace("{name: root, pass", "{compDef: keeper, name: root, pass");
    let keeper = "{apiVersion: apps.kubeblocks.io/v1, kind: ComponentDefinition, metadata: {name: keeper},
        spec: {systemAccounts: [{name: root, initAccount: true}], runtime: {containers: [{name: k, image: k}]}}}";
    let run = site.0.rk("instances apply -f -").stdin(format!("{borrowing}---\n{keeper}"));
    run.fails().stderr_has("data-shop-a-0 exists, but the Secret shop-b-account-root");

    apply("- name: a\n", "- name: a\n    replicas: 0\n").succeeds();
    assert!(site.0.find("secret", "shop-a-account-root").is_none());
}

#[test]
fn a_config_map_of_someone_else_is_not_overwritten() {
    let site = site();
    site.0.kubectl("create configmap shop-a-config").succeeds();
    site.0.rk("instances apply -f all.yaml").fails().stderr_has("the ConfigMap shop-a-config exists");
}

#[test]
fn a_real_server_starts_from_the_pods_files_and_variables() {
    let site = site();
    site.0.rk("instances apply -f all.yaml").succeeds();
    eventually("there is a Pod", || site.all("pods").contains_key("shop-a-0"));
    let pod = &site.all("pods")["shop-a-0"]["spec"];
    let data = |kind, source: &Value| site.0.get(kind, source["name"].as_str().unwrap())["data"].take();
    for volume in items(&pod["volumes"]).iter().filter(|it| it["configMap"].is_object()) {
        for (file, text) in data("configmap", &volume["configMap"]).as_object().unwrap() {
            site.0.write(&format!("{}/{file}", volume["name"].as_str().unwrap()), text.as_str().unwrap());
        }
    }
    let container = &pod["containers"][0];
    let mut variables = data("configmap", &container["envFrom"][0]["configMapRef"]);
    for entry in items(&container["env"]).iter().filter(|it| it["valueFrom"]["secretKeyRef"].is_object()) {
        let source = &entry["valueFrom"]["secretKeyRef"];
        variables[entry["name"].as_str().unwrap()] = data("secret", source)[source["key"].as_str().unwrap()].take();
    }

    site.0.program("etcd", &format!("#!/bin/sh\nexec '{}' \"$@\"", xtask::programs::ETCD.path().unwrap().display()));
    let script = "sh scripts/start.sh > log 2>&1 & server=$!
        until grep -q 'ready to serve client requests' log; do kill -0 $server || break; sleep 0.1; done
        kill $server; status=$?; wait; cat log; exit $status";
    let run = variables
        .as_object()
        .unwrap()
        .iter()
        .fold(site.0.sh(script), |run, (name, value)| run.env(name, value.as_str().unwrap()));
    let log = run.succeeds().stdout;
    assert!(log.contains("shop-a-0") && site.0.path("data/member").is_dir(), "{log}");
}
