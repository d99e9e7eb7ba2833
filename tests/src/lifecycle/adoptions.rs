//! What a failed run's objects have taken over outlives the undo.

use std::time::Duration;

use super::controllers::pods;
use super::growth::{database, never_ready, pvcs, with_storage, write_chart};
use super::*;

const ATOMIC: &str = "apply --atomic --wait=ready --timeout 3s";

pub(super) fn pvc(sandbox: &Sandbox, name: &str) -> Value {
    let spec = database(sandbox, 1)["spec"]["volumeClaimTemplates"][0]["spec"].take();
    with(object("v1", "PersistentVolumeClaim", name), "spec", spec)
}

/// The server keeps the time of a creation in whole seconds.
fn grow_older() {
    std::thread::sleep(Duration::from_secs(1));
}

#[test]
fn a_failed_run_takes_no_older_pvc_or_pod_along() {
    let sandbox = with_storage(true);
    let set = database(&sandbox, 1);
    rk(&sandbox, "create", &[pvc(&sandbox, "data-db-0")]).succeeds();
    grow_older();
    let orphan = || drop(sandbox.rk("delete statefulset db --cascade=orphan").succeeds());
    rk(&sandbox, ATOMIC, std::slice::from_ref(&set)).fails().stderr_has("taken over persistentvolumeclaim/data-db-0");
    orphan();

    let retaining = [with(set, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Retain".into())];
    rk(&sandbox, ATOMIC, &retaining).fails().stderr_has("taken over pod/db-0");
    orphan();
    write_chart(&sandbox, &retaining);
    sandbox.rk("chart install db ./db --rollback-on-failure --timeout 3s").fails().stderr_has("taken over pod/db-0");
    assert!(exists(&sandbox, &retaining[0]));
    assert_eq!((pods(&sandbox).len(), pvcs(&sandbox).len()), (1, 1));
}

#[test]
fn an_undo_keeps_a_pvc_that_has_bound_an_existing_volume() {
    let sandbox = with_storage(true);
    rk(&sandbox, ATOMIC, &[pvc(&sandbox, "data"), never_ready()]).fails().stderr_has("taken over persistentvolume/");
    assert_eq!(pvcs(&sandbox).len(), 1);
}

#[test]
fn an_undo_does_not_scale_back_over_an_older_pvc() {
    let sandbox = with_storage(true);
    let set = with(database(&sandbox, 1), "spec.persistentVolumeClaimRetentionPolicy", json!({"whenScaled": "Delete"}));
    let scaled = |replicas: u32| with(set.clone(), "spec.replicas", replicas.into());
    rk(&sandbox, "apply", &[scaled(0), pvc(&sandbox, "data-db-0")]).succeeds();
    grow_older();
    let labelled = with(scaled(1), "metadata.labels.new", "yes".into());
    rk(&sandbox, ATOMIC, &[labelled]).fails().stderr_has("would delete persistentvolumeclaim/data-db-0");
    let now = live(&sandbox, &set);
    assert_eq!((&now["spec"]["replicas"], &now["metadata"]["labels"]["new"]), (&json!(1), &Value::Null));
}
