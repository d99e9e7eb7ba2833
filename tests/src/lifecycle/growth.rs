//! `--grow-volumes`, with the real StatefulSet controller and garbage collector.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::controllers::{self, items, pods, with_kubelet};
use super::*;
use crate::support::KillSwitch;

/// A sandbox with a storage class of its own name, and two volumes of that class.
pub(super) fn with_storage(can_expand: bool) -> Sandbox<'static> {
    let sandbox = controllers::sandbox();
    let name = sandbox.namespace();
    let class =
        json!({"metadata": {"name": name}, "provisioner": "example.test/disk", "allowVolumeExpansion": can_expand});
    sandbox.api().post("/apis/storage.k8s.io/v1/storageclasses", &class).unwrap().ok().unwrap();
    for volume in ["a", "b"].map(|letter| format!("{name}-{letter}")) {
        let spec = json!({
            "storageClassName": name, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
            "csi": {"driver": "disk.example.test", "volumeHandle": volume},
        });
        let volume = json!({"metadata": {"name": volume}, "spec": spec});
        sandbox.api().post("/api/v1/persistentvolumes", &volume).unwrap().ok().unwrap();
    }
    sandbox
}

/// It names no replicas, so that those are someone else's to set.
pub(super) fn database(sandbox: &Sandbox, gigabytes: u32) -> Value {
    let resources = json!({"requests": {"storage": format!("{gigabytes}Gi")}});
    let claim =
        json!({"storageClassName": sandbox.namespace(), "accessModes": ["ReadWriteOnce"], "resources": resources});
    let set = with(deployment("db", "db:1"), "kind", "StatefulSet".into());
    let set = with(set, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted", "Delete".into());
    with(set, "spec.volumeClaimTemplates", json!([{"metadata": {"name": "data"}, "spec": claim}]))
}

pub(super) fn never_ready() -> Value {
    with(plain("never"), "metadata.annotations", json!({"apply.rk/ready-when": "condition=Never"}))
}

pub(super) fn pvcs(sandbox: &Sandbox) -> Vec<Value> {
    items(sandbox, &object("v1", "PersistentVolumeClaim", ""))
}

fn await_bound(sandbox: &Sandbox) {
    eventually("both PVCs are bound", || {
        pvcs(sandbox).iter().filter(|it| it["status"]["phase"] == "Bound").count() == 2
    });
    eventually("there are two Pods", || pods(sandbox).len() == 2);
}

/// Scales the new StatefulSet up and marks its template by hand, and gives its Pods and PVCs once they have settled.
fn settle(sandbox: &Sandbox) -> Vec<Value> {
    let set = database(sandbox, 1);
    edit(sandbox, &set, json!({"spec": {"replicas": 2, "template": {"metadata": {"annotations": {"by": "hand"}}}}}));
    with_kubelet(sandbox, || {
        eventually("the rollout is done", || {
            let status = live(sandbox, &set)["status"].clone();
            ["ready", "available", "updated", "current"].iter().all(|count| status[format!("{count}Replicas")] == 2)
        });
    });
    await_bound(sandbox);
    identities(sandbox)
}

fn identities(sandbox: &Sandbox) -> Vec<Value> {
    let identity = |it: &Value| json!([it["metadata"]["uid"], it["metadata"]["deletionTimestamp"]]);
    pods(sandbox).iter().chain(&pvcs(sandbox)).map(identity).collect()
}

#[track_caller]
fn assert_size(sandbox: &Sandbox, gigabytes: u32, before: &[Value], context: &str) {
    let set = live(sandbox, &database(sandbox, 1));
    for claim in pvcs(sandbox).iter().chain([&set["spec"]["volumeClaimTemplates"][0]]) {
        assert_eq!(claim["spec"]["resources"]["requests"]["storage"], format!("{gigabytes}Gi"), "{context}");
    }
    assert_eq!(identities(sandbox), before, "a Pod or a PVC was replaced: {context}");
    assert_eq!(set["spec"]["template"]["metadata"]["annotations"]["by"], "hand", "{context}");
    assert_eq!(set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"], "Delete", "{context}");
    assert!(set["metadata"]["finalizers"].is_null() && set["spec"]["minReadySeconds"].is_null(), "{context}");
    let managers = set["metadata"]["managedFields"].as_array().unwrap();
    let owns_replicas = |it: &&Value| it["fieldsV1"]["f:spec"]["f:replicas"].is_object();
    assert_eq!(Vec::from_iter(managers.iter().filter(owns_replicas).map(|it| &it["manager"])), ["hand"], "{context}");
    assert!(live(sandbox, &object("v1", "Secret", "rk.grow.db")).is_null(), "{context}");
}

#[test]
fn a_growth_is_named_and_previewed_and_nothing_shrinks() {
    let sandbox = with_storage(true);
    let sized = |gigabytes| [database(&sandbox, gigabytes)];
    rk(&sandbox, "apply", &sized(1)).succeeds();
    let before = settle(&sandbox);
    rk(&sandbox, "apply", &sized(5)).fails().stderr_has("--grow-volumes");
    for flags in ["", "--server-side", "--read-only"] {
        rk(&sandbox, &format!("diff --grow-volumes {flags}"), &sized(5))
            .exits(1)
            .stdout_matches(r"- +storage: 1Gi\n\+ +storage: 5Gi")
            .stderr_has("data-db-1 would grow from 1Gi to 5Gi");
    }
    let also_renamed = with(database(&sandbox, 5), "spec.serviceName", "other".into());
    rk(&sandbox, "apply --grow-volumes", &[also_renamed]).fails().stderr_has("spec.serviceName cannot change");
    assert_size(&sandbox, 1, &before, "after the previews");

    rk(&sandbox, "apply --grow-volumes", &sized(5)).succeeds().stdout_is("statefulset.apps/db configured\n");
    rk(&sandbox, "apply --grow-volumes", &sized(5)).succeeds().stdout_is("statefulset.apps/db unchanged\n");
    rk(&sandbox, "apply --grow-volumes", &sized(2)).fails().stderr_has("cannot shrink");
    assert_size(&sandbox, 5, &before, "after the growth");

    let doomed = [database(&sandbox, 6), never_ready()];
    let outcome = rk(&sandbox, "apply --grow-volumes --atomic --wait=ready --timeout 1s", &doomed).fails();
    outcome.stderr_has("configmap/never rolled back").never_says("could not be");
    assert_size(&sandbox, 6, &before, "after the undo");
}

#[test]
fn nothing_is_written_unless_every_pvc_can_expand() {
    let sandbox = with_storage(false);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let before = settle(&sandbox);
    let proxy = Proxy::recording(&sandbox);
    let run = rk(&sandbox, "apply --grow-volumes", &[plain("other"), database(&sandbox, 2)]).through(&proxy);
    run.fails().stderr_matches("cannot grow: persistentvolumeclaim/data-db-0.*resize");
    assert!(!proxy.requests().iter().any(is_real_write));
    assert_size(&sandbox, 1, &before, "after the refusal");
}

#[test]
fn a_growth_that_was_cut_short_is_not_overwritten_by_a_plain_apply() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    let proxy =
        refusing(&sandbox, 403, |it| is_real_write(it) && it.method == "POST" && it.path.ends_with("/statefulsets"));
    rk(&sandbox, "apply --grow-volumes", &grown).through(&proxy).fails();
    rk(&sandbox, "apply", &grown).fails().stderr_has("have not finished growing");
    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the second run");
}

#[test]
fn a_growth_does_not_go_by_the_status_of_an_earlier_stateful_set() {
    const FOREIGN: u32 = 8;
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, path) = (settle(&sandbox), path_of(&sandbox, &database(&sandbox, 1)));
    edit_at(&sandbox, format!("{path}/status"), json!({"status": {"observedGeneration": FOREIGN}}))();
    let grown = [database(&sandbox, 2)];
    hold(&sandbox, &grown);
    let held = live(&sandbox, &grown[0]);
    assert!(held["status"]["observedGeneration"].as_u64() > Some(FOREIGN.into()), "{held:#}");

    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the second run");
}

#[test]
fn a_growth_that_ended_while_it_raised_the_generation_puts_the_field_back() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    hold(&sandbox, &grown);
    edit(&sandbox, &grown[0], json!({"spec": {"minReadySeconds": 1}}));

    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the second run");
}

/// Leaves the StatefulSet as a run does that ends just before its delete.
fn hold(sandbox: &Sandbox, grown: &[Value]) {
    let proxy = refusing(sandbox, 403, |it| is_real_write(it) && it.method == "DELETE");
    rk(sandbox, "apply --grow-volumes", grown).through(&proxy).fails().stderr_has("injected fault 403");
}

#[test]
fn what_someone_changes_between_two_runs_of_a_growth_is_kept() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    hold(&sandbox, &grown);
    edit(&sandbox, &grown[0], json!({"spec": {"minReadySeconds": 7}}));
    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_eq!(live(&sandbox, &grown[0])["spec"]["minReadySeconds"], 7);

    edit(&sandbox, &grown[0], json!({"spec": {"minReadySeconds": null}}));
    assert_size(&sandbox, 2, &before, "after the second run");
}

#[test]
fn the_hold_stays_on_if_the_delete_of_a_killed_run_arrives_during_the_next() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    hold(&sandbox, &grown);
    let (api, path) = (sandbox.api().clone(), path_of(&sandbox, &grown[0]));
    let proxy = Proxy::start(&sandbox, move |it| {
        if it.path == path && is_real_write(it) {
            api.delete(&format!("{path}?propagationPolicy=Orphan")).unwrap().ok().unwrap();
        }
        Fault::Pass
    });
    rk(&sandbox, "apply --grow-volumes", &grown).through(&proxy).fails().stderr_has("deleted meanwhile");
    let held = live(&sandbox, &grown[0]);
    assert_eq!(held["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"], "Retain");

    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the third run");
}

#[test]
fn a_stateful_set_is_not_deleted_once_someone_has_undone_its_hold() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    let path = path_of(&sandbox, &grown[0]);
    let policy = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}});
    let heal = edit_at(&sandbox, path.clone(), policy);
    let proxy = Proxy::start(&sandbox, move |it| match it.path == path && is_real_write(it) {
        true => Fault::after(heal.clone()),
        false => Fault::Pass,
    });
    rk(&sandbox, "apply --grow-volumes", &grown).through(&proxy).fails().stderr_has("someone else has changed it");
    assert!(!proxy.requests().iter().any(|it| it.method == "DELETE" && is_real_write(it)));

    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the second run");
}

#[test]
fn a_stateful_set_is_held_until_its_pvcs_can_be_listed() {
    let sandbox = with_storage(true);
    rk(&sandbox, "apply", &[database(&sandbox, 1)]).succeeds();
    let (before, grown) = (settle(&sandbox), [database(&sandbox, 2)]);
    let mut is_deleted = false;
    let proxy = Proxy::start(&sandbox, move |it| {
        is_deleted |= it.method == "DELETE" && is_real_write(it);
        if is_deleted && it.path.ends_with("/persistentvolumeclaims") { Fault::Status(403) } else { Fault::Pass }
    });
    rk(&sandbox, "apply --grow-volumes", &grown).through(&proxy).fails();
    assert_eq!(live(&sandbox, &grown[0])["metadata"]["finalizers"], json!(["apply.rk/grow-volumes"]));

    rk(&sandbox, "apply --grow-volumes", &grown).succeeds();
    assert_size(&sandbox, 2, &before, "after the second run");
}

pub(super) fn write_chart(sandbox: &Sandbox, objects: &[Value]) {
    sandbox.write("db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    sandbox.write("db/templates/all.yaml", stream(objects));
}

#[test]
fn a_release_grows_and_its_automatic_rollback_keeps_the_size() {
    let sandbox = with_storage(true);
    write_chart(&sandbox, &[database(&sandbox, 1)]);
    sandbox.rk("chart install db ./db").succeeds();
    let before = settle(&sandbox);
    write_chart(&sandbox, &[database(&sandbox, 2)]);
    sandbox.rk("chart upgrade db ./db").fails().stderr_has("--grow-volumes");
    sandbox.rk("chart diff db ./db --grow-volumes").exits(1).stdout_has("storage: 2Gi");
    sandbox.rk("chart upgrade db ./db --grow-volumes").succeeds();
    assert_size(&sandbox, 2, &before, "after the upgrade");

    write_chart(&sandbox, &[database(&sandbox, 3), never_ready()]);
    sandbox.rk("chart upgrade db ./db --grow-volumes --rollback-on-failure --timeout 15s").fails();
    let history = sandbox.rk("chart history db -o json").succeeds().json();
    assert_eq!(history.as_array().unwrap().last().unwrap()["status"], "deployed", "{history:#}");
    assert_size(&sandbox, 3, &before, "after the rollback");
}

#[test]
fn instances_grow() {
    let sandbox = with_storage(true);
    let sized = |gigabytes| {
        let runtime =
            with(object("apps.kubeblocks.io/v1alpha1", "ComponentDefinition", "db"), "spec.runtime", pod_spec("db:1"));
        let claim = &database(&sandbox, gigabytes)["spec"]["volumeClaimTemplates"][0]["spec"];
        let claims = json!([{"name": "data", "spec": claim}]);
        let component = json!({"name": "main", "componentDef": "db", "replicas": 2, "volumeClaimTemplates": claims});
        [
            runtime,
            with(object("apps.kubeblocks.io/v1alpha1", "Cluster", "db"), "spec.componentSpecs", json!([component])),
        ]
    };
    with_kubelet(&sandbox, || drop(rk(&sandbox, "instances apply --wait=ready", &sized(1)).succeeds()));
    await_bound(&sandbox);
    let before = identities(&sandbox);
    rk(&sandbox, "instances apply", &sized(2)).fails().stderr_has("--grow-volumes");
    rk(&sandbox, "instances diff --grow-volumes", &sized(2)).exits(1).stdout_has("storage: 2Gi");
    rk(&sandbox, "instances apply --grow-volumes --wait=ready", &sized(2)).succeeds();
    assert!(pvcs(&sandbox).iter().all(|pvc| pvc["spec"]["resources"]["requests"]["storage"] == "2Gi"));
    assert_eq!(identities(&sandbox), before);
}

#[derive(Clone, Copy, Debug)]
enum Mishap {
    /// The process dies when the server has carried the request out.
    Kill,
    /// This request and all later ones are refused.
    Outage,
    Error500,
    CutAfter,
}

/// Each round grows the volumes by one more gigabyte, spoils one more request of that run, and runs it again.
fn at_every_request(command: &str, mishaps: &[Mishap]) {
    let sandbox = with_storage(true);
    write_chart(&sandbox, &[database(&sandbox, 1)]);
    sandbox.rk(command).succeeds();
    let (before, mut sizes) = (settle(&sandbox), 2..);
    let command = format!("{command} --grow-volumes");
    for &mishap in mishaps {
        let mut spoil = |number: usize| {
            let size = sizes.next().unwrap();
            write_chart(&sandbox, &[database(&sandbox, size)]);
            let (switch, was_reached) = (KillSwitch::default(), Arc::new(AtomicBool::new(false)));
            let proxy = Proxy::start(&sandbox, {
                let (switch, was_reached) = (switch.clone(), was_reached.clone());
                move |request| {
                    let (switch, is_it) = (switch.clone(), request.number == number);
                    was_reached.fetch_or(is_it, Ordering::SeqCst);
                    match mishap {
                        Mishap::Outage if request.number >= number => Fault::Status(403),
                        _ if !is_it => Fault::Pass,
                        Mishap::Outage | Mishap::Error500 => Fault::Status(500),
                        // A watch has no end after which it could be spoilt.
                        Mishap::CutAfter if is_watch(request) => Fault::CutBefore,
                        Mishap::CutAfter => Fault::CutAfter,
                        Mishap::Kill if is_watch(request) => {
                            switch.pull();
                            Fault::CutBefore
                        }
                        Mishap::Kill => Fault::after(move || switch.pull()),
                    }
                }
            });
            let first = sandbox.rk(command.as_str()).through(&proxy).kill_switch(&switch).run();
            proxy.await_writes();
            let request = proxy.requests().get(number).map(|it| format!("{} {}?{}", it.method, it.path, it.query));
            let mut context = format!("{mishap:?} at request {number}, {request:?}: {first}");
            if first.status != Some(0) {
                crate::releases::shorten_leases(&sandbox);
                let second = sandbox.rk(command.as_str()).run();
                context = format!("{context}\nand then {second}");
                assert_eq!(second.status, Some(0), "{context}");
            }
            assert_size(&sandbox, size, &before, &context);
            was_reached.load(Ordering::SeqCst)
        };
        let spoilt = (0..).take_while(|number| spoil(*number)).count();
        assert!(spoilt > 20, "only {spoilt} requests");
    }
}

#[test]
fn a_growth_survives_a_kill_or_an_error_at_every_request() {
    at_every_request("apply -f db/templates", &[Mishap::Kill, Mishap::Error500]);
}

#[test]
fn a_server_side_growth_survives_an_outage_or_a_lost_answer_at_every_request() {
    at_every_request("apply -f db/templates --server-side", &[Mishap::Outage, Mishap::CutAfter]);
}

#[test]
fn the_growth_of_a_release_survives_a_kill_at_every_request() {
    at_every_request("chart upgrade --install db ./db", &[Mishap::Kill]);
}
