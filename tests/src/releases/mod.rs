//! `rk chart install` and the commands around it, where a case file cannot say it: races, kills and other faults.

mod accounts;
mod faults;
mod races;
mod records;
mod reports;
mod sharing;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::api::items;
use crate::support::{Fault, KillSwitch, Outcome, Proxy, Sandbox};

const MERGE_PATCH: &str = "application/merge-patch+json";

/// Writes the chart `shop`. `extra` names a ConfigMap that comes and goes, and its Job hook runs if `migrate` is set.
fn write_shop(sandbox: &Sandbox) {
    sandbox.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    sandbox.write("shop/values.yaml", "{commonLabels: {}, extra: '', migrate: false, password: s3cret-word}");
    sandbox.write("shop/templates/all.yaml", include_str!("shop.yaml"));
}

/// Writes the chart `app`, which shares its dependency `mq`.
pub(crate) fn write_app(sandbox: &Sandbox) {
    write_files_of(sandbox, include_str!("../../cases/sharing/two-apps-one-queue.case"));
}

pub(crate) fn write_files_of(sandbox: &Sandbox, case: &str) {
    for file in case.trim_end().split("\n-- ").skip(1) {
        let (name, content) = file.split_once(" --\n").unwrap();
        sandbox.write(name, format!("{content}\n"));
    }
}

/// The status of each revision, as Helm reads it.
fn statuses(sandbox: &Sandbox, release: &str) -> Vec<String> {
    let mut records = sandbox.list("secret");
    records.retain(|it| it["metadata"]["labels"]["owner"] == "helm" && it["metadata"]["labels"]["name"] == release);
    records.sort_by_key(|it| it["metadata"]["labels"]["version"].as_str().unwrap().parse::<u32>().unwrap());
    records.iter().map(|it| it["metadata"]["labels"]["status"].as_str().unwrap().to_owned()).collect()
}

pub(crate) fn names(sandbox: &Sandbox, collection: &str) -> Vec<String> {
    let list = sandbox.api().get(&path(sandbox, collection)).unwrap();
    items(&list["items"]).iter().map(|it| it["metadata"]["name"].as_str().unwrap().to_owned()).collect()
}

/// The path of `GROUP/VERSION/PLURAL`, or of a core kind's plural. It spares the discovery of `Sandbox::collection`.
pub(crate) fn path(sandbox: &Sandbox, collection: &str) -> String {
    let (root, plural) = collection
        .rsplit_once('/')
        .map_or(("api/v1".into(), collection), |(it, plural)| (format!("apis/{it}"), plural));
    format!("/{root}/namespaces/{}/{plural}", sandbox.namespace())
}

pub(crate) const LEASES: &str = "coordination.k8s.io/v1/leases";
const JOBS: &str = "batch/v1/jobs";

/// Spares a test the wait for a dead run's Leases.
pub(crate) fn shorten_leases(sandbox: &Sandbox) {
    for name in names(sandbox, LEASES) {
        // The dead run's last request may still delete it.
        let patch = json!({"spec": {"leaseDurationSeconds": 1}});
        sandbox.api().patch(&format!("{}/{name}", path(sandbox, LEASES)), MERGE_PATCH, &patch).unwrap();
    }
}

/// The same for the lock that a dead run has left on the parent of an ApplySet.
pub(crate) fn shorten_set_locks(sandbox: &Sandbox) {
    set_in_locks(sandbox, "leaseDurationSeconds", 0.into());
}

pub(crate) fn set_in_locks(sandbox: &Sandbox, field: &str, value: Value) {
    const LOCK: &str = "apply.rk/lock.v1";
    for secret in items(&sandbox.api().get(&path(sandbox, "secrets")).unwrap()["items"]) {
        let metadata = &secret["metadata"];
        let Some(text) = metadata["annotations"][LOCK].as_str() else { continue };
        let mut lock: Value = serde_json::from_str(text).unwrap();
        lock[field] = value.clone();
        let patch = json!({"metadata": {"annotations": {LOCK: lock.to_string()}}});
        let at = format!("{}/{}", path(sandbox, "secrets"), metadata["name"].as_str().unwrap());
        sandbox.api().patch(&at, MERGE_PATCH, &patch).unwrap();
    }
}

/// Runs `work` while every Job completes as soon as it is made.
fn with_kubelet<T>(sandbox: &Sandbox, work: impl FnOnce() -> T) -> T {
    with_kubelet_every(Duration::from_millis(40), sandbox, work)
}

pub(crate) fn with_kubelet_every<T>(pause: Duration, sandbox: &Sandbox, work: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let (api, jobs, is_over) = (sandbox.api(), path(sandbox, JOBS), AtomicBool::new(false));
    let at = "2026-01-01T00:00:00Z";
    let conditions = ["SuccessCriteriaMet", "Complete"].map(|name| json!({"type": name, "status": "True"}));
    let done = json!({"status": {"startTime": at, "completionTime": at, "succeeded": 1, "conditions": conditions}});
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::SeqCst) {
                for job in
                    items(&api.get(&jobs).unwrap()["items"]).iter().filter(|it| it["status"]["succeeded"].is_null())
                {
                    // The Job may be gone again.
                    api.patch(
                        &format!("{jobs}/{}/status", job["metadata"]["name"].as_str().unwrap()),
                        MERGE_PATCH,
                        &done,
                    )
                    .unwrap();
                }
                thread::sleep(pause);
            }
        });
        let _stop = Stop(&is_over);
        work()
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    /// The process dies when the server has carried the request out, which is also just before the next one.
    Kill,
    CutAfter,
    Error500,
}

/// Runs rk with a mishap at its write of this number; `None` if it has fewer. A read changes nothing, so a kill
/// at a read leaves what a kill after the write before it leaves.
fn spoilt(sandbox: &Sandbox, command: &str, mishap: Mishap, number: usize) -> Option<Outcome> {
    let (switch, was_reached) = (KillSwitch::default(), Arc::new(AtomicBool::new(false)));
    let proxy = Proxy::start(sandbox, {
        let (switch, was_reached, mut writes) = (switch.clone(), was_reached.clone(), 0);
        move |request| {
            writes += usize::from(request.is_write());
            if !request.is_write() || writes != number + 1 {
                return Fault::Pass;
            }
            was_reached.store(true, Ordering::SeqCst);
            let switch = switch.clone();
            match mishap {
                Mishap::Kill => Fault::after(move || switch.pull()),
                Mishap::CutAfter => Fault::CutAfter,
                Mishap::Error500 => Fault::Status(500),
            }
        }
    });
    let outcome = sandbox.rk(command).through(&proxy).kill_switch(&switch).run();
    shorten_leases(sandbox);
    was_reached.load(Ordering::SeqCst).then_some(outcome)
}

/// Runs `story` for each write of a command, several at a time since most of it is waiting for a Lease.
/// The story tells whether there was such a write.
fn at_every_write(at_least: usize, story: impl Fn(usize) -> bool + Sync) {
    const AT_ONCE: usize = 4;
    let lane = |first: usize| (first..).step_by(AT_ONCE).take_while(|number| story(*number)).count();
    let spoilt: usize = thread::scope(|scope| {
        let lanes: Vec<_> = (0..AT_ONCE).map(|first| scope.spawn(move || lane(first))).collect();
        lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|failure| std::panic::resume_unwind(failure))).sum()
    });
    assert!(spoilt >= at_least, "only {spoilt} writes");
}

fn data(sandbox: &Sandbox, config_map: &str) -> Value {
    sandbox.api().get(&format!("{}/{config_map}", path(sandbox, "configmaps"))).unwrap()["data"].take()
}
