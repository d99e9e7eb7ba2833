//! Seeded histories in which a proxy spoils random requests. `RK_HISTORIES` sets how many there are of each kind of
//! work, and `RK_SEED` the first.

mod mishaps;
mod work;

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::json;

use self::mishaps::Mishaps;
use self::work::{PASSWORD, Wish, Work};
use crate::releases::{LEASES, names, path, shorten_leases, with_kubelet_every};
use crate::support::api::items;
use crate::support::{Outcome, Sandbox, number_from};

/// The UID and the mark of each object, by `KIND/NAME`.
type Objects = BTreeMap<String, (String, String)>;

const KINDS: [(&str, &str); 6] = [
    ("configmap", "configmaps"),
    ("secret", "secrets"),
    ("service", "services"),
    ("job.batch", "batch/v1/jobs"),
    ("deployment.apps", "apps/v1/deployments"),
    ("statefulset.apps", "apps/v1/statefulsets"),
];
/// Long enough for a wait to come to its watch.
const KUBELET_PAUSE: Duration = Duration::from_millis(300);
const BYSTANDER: &str = "configmap/bystander";

/// Leaves out records and the parents of ApplySets.
fn observe(sandbox: &Sandbox) -> Objects {
    let mut objects = Objects::new();
    for (kind, collection) in KINDS {
        for object in items(&sandbox.api().get(&path(sandbox, collection)).unwrap()["items"]) {
            let (metadata, labels) = (&object["metadata"], &object["metadata"]["labels"]);
            if ["owner", "applyset.kubernetes.io/id", "release.rk/provider"].iter().all(|key| labels[key].is_null()) {
                let replicas = || object["spec"]["replicas"].as_u64().map(|it| it.to_string()).unwrap_or_default();
                let mark = labels["mark"].as_str().map_or_else(replicas, Into::into);
                let name = format!("{kind}/{}", metadata["name"].as_str().unwrap());
                objects.insert(name, (metadata["uid"].to_string(), mark));
            }
        }
    }
    objects
}

#[track_caller]
fn assert_granted(wish: &Wish, objects: &Objects, story: &str) {
    let others = objects.iter().filter(|(name, _)| *name != BYSTANDER);
    let marks: BTreeMap<_, _> = others.map(|(name, (_, mark))| (name.clone(), mark.clone())).collect();
    assert_eq!(marks, wish.marks, "{story}");
}

#[track_caller]
fn assert_truthful(wish: &Wish, outcome: &Outcome, [before, after]: [&Objects; 2], story: &str) {
    for leak in [PASSWORD, &BASE64_STANDARD.encode(PASSWORD), "panicked"] {
        assert!(!outcome.stdout.contains(leak) && !outcome.stderr.contains(leak), "{leak} in {story}");
    }
    match outcome.status {
        Some(0) => assert_granted(wish, after, story),
        Some(1) => assert!(outcome.stderr.contains("error"), "a failure without an error: {story}"),
        Some(status) => assert!([130, 143].contains(&status), "{story}"),
        None => {}
    }
    if outcome.status != Some(0) && wish.command.contains("--atomic") {
        return;
    }
    for (name, word) in outcome.stdout.lines().filter_map(|line| line.split_once(' ')) {
        let (was, is) = (before.get(name), after.get(name));
        let is_wished = is.map(|(_, mark)| mark) == wish.marks.get(name);
        let holds = match word {
            "created" => was.is_none() && is_wished,
            "configured" | "pruned" => was.is_some() && is_wished,
            "unchanged" => was == is && is_wished,
            "serverside-applied" => is_wished,
            _ => true,
        };
        assert!(holds, "{name} was {was:?} and is {is:?}, yet it is called {word}: {story}");
    }
}

/// A clean run, one or two that are spoilt, and a clean one again. Gives the mishaps that struck.
fn history(work: Work, seed: u64) -> Vec<String> {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
    let bystander = json!({"metadata": {"name": "bystander"}});
    sandbox.api().post(&path(&sandbox, "configmaps"), &bystander).unwrap().ok().unwrap();
    let setting = work.prepare(&sandbox, &mut rng);
    let (mut story, mut struck) = (format!("{work:?}, RK_SEED={seed}"), Vec::new());
    let mut before = observe(&sandbox);
    // What has been there since a run that succeeded, and was wished for by every run since.
    let mut lasting = before.clone();

    let spoilt_runs = rng.usize(1..=2);
    for number in usize::from(rng.u8(..4) == 0)..=spoilt_runs + 1 {
        let wish = setting.wish(&mut rng);
        let run = sandbox.rk(wish.command.as_str()).stdin(&wish.input);
        let outcome = if (1..=spoilt_runs).contains(&number) {
            let (outcome, mishaps) = with_kubelet_every(KUBELET_PAUSE, &sandbox, || {
                Mishaps::draw(wish.requests, &mut rng).befall(&sandbox, run)
            });
            story += &format!("\nwith {mishaps:?}");
            struck.extend(mishaps.into_iter().map(|(mishap, _)| mishap));
            shorten_leases(&sandbox);
            outcome
        } else {
            let outcome = with_kubelet_every(KUBELET_PAUSE, &sandbox, || run.run());
            assert_eq!(outcome.status, Some(0), "{story}\n{outcome}");
            outcome
        };
        story += &format!("\n{outcome}");

        let after = observe(&sandbox);
        assert_truthful(&wish, &outcome, [&before, &after], &story);
        lasting.retain(|name, _| name == BYSTANDER || wish.marks.contains_key(name));
        for (name, (uid, _)) in &lasting {
            assert_eq!(after.get(name).map(|it| &it.0), Some(uid), "{name} was deleted: {story}");
        }
        if outcome.status == Some(0) {
            lasting.clone_from(&after);
        }
        before = after;
    }
    assert_eq!(names(&sandbox, LEASES), [""; 0], "{story}");
    struck
}

/// Several at a time, since much of a history is waiting.
fn histories(work: Work) {
    const AT_ONCE: usize = 4;
    let first = number_from("RK_SEED", 1);
    let seeds = first..first + number_from("RK_HISTORIES", 8);
    let struck: Vec<String> = thread::scope(|scope| {
        let lane = |lane| {
            let seeds = seeds.clone().skip(lane).step_by(AT_ONCE);
            scope.spawn(move || seeds.flat_map(|seed| history(work, seed)).collect::<Vec<_>>())
        };
        let lanes: Vec<_> = (0..AT_ONCE).map(lane).collect();
        lanes.into_iter().flat_map(|lane| lane.join().unwrap_or_else(|it| std::panic::resume_unwind(it))).collect()
    });
    assert!(!struck.is_empty(), "no mishap struck");
    let mut counts = BTreeMap::<_, usize>::new();
    struck.into_iter().for_each(|mishap| *counts.entry(mishap).or_default() += 1);
    println!("{work:?}: {} histories, {counts:?}", seeds.count());
}

#[test]
fn of_apply_and_prune() {
    histories(Work::Prune);
}

#[test]
fn of_atomic_runs() {
    histories(Work::Atomic);
}

#[test]
fn of_chart_upgrades() {
    histories(Work::Chart);
}

#[test]
fn of_shared_dependencies() {
    histories(Work::Sharing);
}

#[test]
fn of_instances() {
    histories(Work::Instances);
}
