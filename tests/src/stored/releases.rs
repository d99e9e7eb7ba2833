//! Records, their parts and annotations, and Leases.

use super::*;

/// The status of each revision, as Helm reads it.
fn statuses(sandbox: &Sandbox, driver: &str) -> Vec<String> {
    let history = sandbox.helm("history shop -o json").env("HELM_DRIVER", driver).succeeds().json();
    items(&history).iter().map(|revision| text(&revision["status"]).to_owned()).collect()
}

/// For a release whose first revision has the note `first`, and whose last has the ConfigMap `extra`.
fn upgrade_roll_back_and_uninstall(sandbox: &Sandbox, driver: &str) {
    let rk = |args: &str| sandbox.rk(format!("chart {args}")).env("HELM_DRIVER", driver).succeeds();
    rk("diff shop ./shop --reuse-values").stdout_is("");

    rk("upgrade shop ./shop --reuse-values --set note=today,extra=false");
    // Without `release.rk/integers` the size would be 8.388608e+06.
    assert_eq!(data(sandbox, "shop"), json!({"size": "8388608", "note": "today"}));
    assert_eq!(sandbox.find("configmap", "extra"), None);

    rk("rollback shop 1");
    assert_eq!(data(sandbox, "shop"), json!({"size": "8388608", "note": "first"}));
    assert!(statuses(sandbox, driver).ends_with(&["superseded", "superseded", "deployed"].map(String::from)));

    rk("uninstall shop");
    assert_eq!(objects(sandbox), [""; 0]);
}

#[test]
fn a_release_goes_on() {
    let sandbox = scene("release");
    let values = sandbox.rk("chart get values shop -o json").succeeds().json();
    assert_eq!(values, json!({"extra": true, "note": "second", "size": 8388608}));
    upgrade_roll_back_and_uninstall(&sandbox, "secret");
}

#[test]
fn a_release_whose_manifest_is_in_parts_goes_on() {
    let sandbox = scene("manifest-in-parts");
    sandbox.helm("get manifest shop").succeeds().stdout_has("ManifestThatOnlyRkCanRead");
    sandbox.rk("chart get manifest shop").succeeds().stdout_has("# filler");
    upgrade_roll_back_and_uninstall(&sandbox, "secret");
}

#[test]
fn a_release_whose_files_are_in_config_maps_goes_on() {
    upgrade_roll_back_and_uninstall(&scene("files-in-parts"), "configmap");
}

#[test]
fn a_killed_upgrade_is_taken_over_once_its_lease_stands_still() {
    let sandbox = scene("killed-upgrade");
    let upgrade = sandbox.rk("chart upgrade shop ./shop --set note=today").succeeds();
    upgrade.stderr_has("upgrade by ci@host").stderr_has("revision 2 was left pending-upgrade");
    assert_eq!(statuses(&sandbox, "secret"), ["superseded", "failed", "deployed"]);
    assert_eq!(data(&sandbox, "shop")["note"], "today");

    // The dead run's Lease, hook and new object are gone.
    let left = objects(&sandbox).into_iter().filter(|name| !name.starts_with("secret/sh.helm.release."));
    assert_eq!(Vec::from_iter(left), ["configmap/shop"]);
}

#[test]
fn an_install_that_was_marked_as_abandoned_can_be_run_again() {
    let sandbox = scene("abandoned-install");
    sandbox.rk("chart install shop ./shop --set note=today").succeeds();
    assert_eq!(statuses(&sandbox, "secret").last().unwrap(), "deployed");
    assert_eq!(data(&sandbox, "shop")["note"], "today");
    assert_eq!(sandbox.find("configmap", "extra"), None);
}
