//! Seeded histories in which a proxy spoils random requests, runs are suspended, and strangers put their objects among
//! the run's. `RK_HISTORIES` sets how many there are of each kind of work, and `RK_SEED` the first.

mod containers;
mod mishaps;
mod strangers;
mod suspension;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::json;

use self::containers::Containers;
use self::mishaps::Mishaps;
use self::strangers::Strangers;
use self::suspension::suspend;
use self::work::{PASSWORD, Setting, Wish, Work};
use crate::releases::{LEASES, names, path, shorten_leases, shorten_set_locks, with_kubelet_every};
use crate::support::api::items;
use crate::support::{Outcome, Request, Run, Sandbox, eventually, number_from};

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
fn assert_discreet(outcome: &Outcome, story: &str) {
    for leak in [PASSWORD, &BASE64_STANDARD.encode(PASSWORD), "panicked"] {
        assert!(!outcome.stdout.contains(leak) && !outcome.stderr.contains(leak), "{leak} in {story}");
    }
    match outcome.status {
        Some(1) => assert!(outcome.stderr.to_lowercase().contains("error"), "a failure without an error: {story}"),
        Some(status) => assert!([0, 129, 130, 143].contains(&status), "{story}"),
        None => {}
    }
}

/// Each line of the output has its change.
#[track_caller]
fn assert_truthful(wish: &Wish, outcome: &Outcome, [before, after]: [&Objects; 2], story: &str) {
    if outcome.status != Some(0) && wish.command.contains("--atomic") {
        return;
    }
    let lines = outcome.stdout.lines().filter_map(|line| line.split_once(' '));
    let is_observed = |name: &str| name != "configmap/inside" && KINDS.iter().any(|(kind, _)| name.starts_with(kind));
    for (name, word) in lines.filter(|(name, _)| is_observed(name)) {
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

struct History<'s> {
    sandbox: &'s Sandbox<'s>,
    work: Work,
    setting: Setting,
    containers: Containers,
    strangers: Strangers,
    rng: Rng,
    story: String,
    /// The mishaps, and what the gate kept.
    events: Vec<String>,
    objects: Objects,
    /// What has been there since a run that succeeded, and was wished for by every run since.
    lasting: Objects,
    /// What a rollback said that it keeps, and that no later run knows of.
    disowned: BTreeSet<String>,
}

impl History<'_> {
    fn wish(&mut self) -> Wish {
        let wish = self.setting.wish(&self.strangers.taken(), &mut self.rng);
        self.lasting.retain(|name, _| name == BYSTANDER || wish.marks.contains_key(name));
        wish
    }

    /// Runs `work` while Jobs complete and deleted Namespaces go.
    fn with_controllers<T>(&self, work: impl FnOnce() -> T) -> T {
        let (containers, is_over) = (&self.containers, AtomicBool::new(false));
        let result = thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::SeqCst) {
                    containers.empty_if_deleted();
                    thread::sleep(KUBELET_PAUSE);
                }
            });
            let work = std::panic::AssertUnwindSafe(|| with_kubelet_every(KUBELET_PAUSE, self.sandbox, work));
            let result = std::panic::catch_unwind(work);
            is_over.store(true, Ordering::SeqCst);
            result.unwrap_or_else(|failure| {
                eprintln!("{}", self.story);
                std::panic::resume_unwind(failure)
            })
        });
        containers.await_deletions();
        result
    }

    fn clean_run(&mut self) {
        let wish = self.wish();
        let outcome = self.with_controllers(|| start(self.sandbox, &wish).run());
        assert_eq!(outcome.status, Some(0), "{}\n{outcome}", self.story);
        self.conclude(&wish, &outcome, true);
    }

    fn spoilt_run(&mut self) {
        let wish = self.wish();
        let (mishaps, strangers, marks) =
            (Mishaps::draw(wish.requests, &mut self.rng), self.strangers.clone(), wish.marks.clone());
        let intrude = move || strangers.intrude(|name| marks.contains_key(&format!("configmap/{name}")));
        let (outcome, struck) =
            self.with_controllers(|| mishaps.befall(self.sandbox, start(self.sandbox, &wish), intrude));
        self.story += &format!("\nwith {struck:?}");
        self.events.extend(struck.into_iter().map(|(mishap, _)| mishap));
        shorten_leases(self.sandbox);
        shorten_set_locks(self.sandbox);
        self.conclude(&wish, &outcome, true);
    }

    fn suspended_run(&mut self) {
        let (sandbox, has_a_lease, mut writes_to_pass) = (self.sandbox, self.work.has_a_lease(), self.rng.u8(..8));
        let is_due = move |request: &Request| match has_a_lease {
            true => writes_to_pass.checked_sub(1).map(|left| writes_to_pass = left).is_none(),
            false => request.method == "DELETE",
        };
        let (wish, next) = (self.wish(), self.wish());
        // A release that meets a deleted Namespace waits for it, but an apply does not.
        let containers = self.containers.clone();
        let successor = || {
            eventually("what was deleted is gone", || containers.are_steady());
            start(sandbox, &next).run()
        };
        let (outcome, successor) = self.with_controllers(|| suspend(sandbox, start(sandbox, &wish), is_due, successor));
        let Some(successor) = successor else { return self.conclude(&wish, &outcome, true) };
        self.story += &format!("\nsuspended: {outcome}");
        self.events.push("Suspended".into());
        assert_discreet(&outcome, &self.story);
        assert_eq!(successor.status, Some(0), "{}\n{successor}", self.story);
        shorten_leases(sandbox);
        self.conclude(&next, &successor, false);
    }

    /// Holds the cluster against what a run said. `was_alone` unless another wrote since the last look.
    fn conclude(&mut self, wish: &Wish, outcome: &Outcome, was_alone: bool) {
        self.story += &format!("\n{outcome}");
        let (story, after) = (&self.story, observe(self.sandbox));
        assert_discreet(outcome, story);
        self.strangers.assert_unharmed(story);
        if was_alone {
            assert_truthful(wish, outcome, [&self.objects, &after], story);
        }
        for (name, (uid, _)) in &self.lasting {
            assert_eq!(after.get(name).map(|it| &it.0), Some(uid), "{name} was deleted: {story}");
        }

        let warnings = outcome.stderr.lines().filter_map(|line| line.strip_prefix("Warning: "));
        for (name, reason) in
            warnings.filter_map(|it| it.split_once(" is kept: ").or(it.split_once(" is not pruned: ")))
        {
            self.events.push(format!("kept, as {}", Vec::from_iter(reason.split(' ').take(3)).join(" ")));
            if reason == "this run did not create it" {
                self.disowned.insert(name.into());
            }
        }
        if outcome.status == Some(0) {
            let is_excused = |name: &str| {
                let is_theirs = name.strip_prefix("configmap/").is_some_and(|name| self.strangers.account_for(name));
                !wish.marks.contains_key(name) && (name == BYSTANDER || is_theirs || self.disowned.contains(name))
            };
            let own = after.iter().filter(|(name, _)| !is_excused(name));
            let marks: BTreeMap<_, _> = own.map(|(name, (_, mark))| (name.clone(), mark.clone())).collect();
            assert_eq!(marks, wish.marks, "{story}");
            self.lasting.clone_from(&after);
        }
        self.objects = after;
    }
}

fn start<'s>(sandbox: &'s Sandbox, wish: &Wish) -> Run<'s> {
    sandbox.rk(wish.command.as_str()).stdin(&wish.input)
}

/// A clean run, one or two that are spoilt, and a clean one again, with strangers in between. Gives what happened.
fn history(work: Work, seed: u64) -> Vec<String> {
    let (sandbox, mut rng) = (&Sandbox::new(), Rng::with_seed(seed));
    let bystander = json!({"metadata": {"name": "bystander"}});
    sandbox.api().post(&path(sandbox, "configmaps"), &bystander).unwrap().ok().unwrap();
    let (setting, containers) = (work.prepare(sandbox, &mut rng), Containers::of(sandbox));
    let (strangers, objects) = (Strangers::new(sandbox, &containers, rng.fork()), observe(sandbox));
    let (story, lasting, events, disowned) =
        (format!("{work:?}, RK_SEED={seed}"), objects.clone(), vec![], BTreeSet::new());
    let mut history =
        History { sandbox, work, setting, containers, strangers, rng, story, events, objects, lasting, disowned };

    if history.rng.u8(..4) > 0 {
        history.clean_run();
    }
    for _ in 0..history.rng.usize(1..=2) {
        history.strangers.visit(sandbox);
        history.objects = observe(sandbox);
        if history.rng.u8(..12) == 0 { history.suspended_run() } else { history.spoilt_run() }
    }
    history.strangers.visit(sandbox);
    history.objects = observe(sandbox);
    history.clean_run();

    assert_eq!(names(sandbox, LEASES), [""; 0], "{}", history.story);
    history.containers.remove_crd();
    [history.events, history.strangers.deeds()].concat()
}

#[test]
fn a_suspended_upgrade_writes_nothing_once_another_has_taken_over() {
    let sandbox = Sandbox::new();
    sandbox.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ . }}, labels: {mark: {{ $.Values.mark }} }} }";
    sandbox.write("app/templates/all.yaml", format!("{{{{ range until 80 }}}}\n---\n{map}\n{{{{ end }}}}"));
    sandbox.rk("chart install app app --set mark=first").succeeds();
    let (run, successor) =
        (sandbox.rk("chart upgrade app app --set mark=stale"), "chart upgrade app app --set mark=good");
    let is_due = |request: &Request| request.path.contains("/configmaps/");
    let (outcome, _) = suspend(&sandbox, run, is_due, || sandbox.rk(successor).succeeds());
    outcome.stderr_matches("^Error: .*another run has taken the release \"app\" over$");
    assert_eq!(Vec::from_iter(observe(&sandbox).into_values().map(|(_, mark)| mark)), ["good"; 80]);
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
