//! Spoils each request of a run in turn. The output must tell the truth, and the next run must converge.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::support::{KillSwitch, Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    Error500,
    CutBefore,
    CutAfter,
    /// The process dies when the server has carried the request out, which is also just before the next one.
    Kill,
}

struct Story {
    /// Flags of every run.
    side: &'static str,
    atomic: bool,
    /// The server passes the last write in the check, and then refuses it.
    is_doomed: bool,
}

fn old() -> [Value; 3] {
    [config("changed", json!({"a": "1", "dropped": "1"})), plain("kept"), role("dropped")]
}

fn new() -> [Value; 4] {
    let last = object("coordination.k8s.io/v1", "Lease", "last");
    [config("changed", json!({"a": "2"})), plain("kept"), account("added"), last]
}

/// Neither `old` nor `new`, so that the leftovers of both have to go.
fn next() -> [Value; 2] {
    [config("changed", json!({"a": "3"})), plain("kept")]
}

impl Story {
    fn at_every_request(&self) {
        let sandbox = Sandbox::new();
        create(&sandbox, &account("bystander"));
        self.apply(&sandbox, &next()).succeeds();
        let uids = || next().map(|it| live(&sandbox, &it)["metadata"]["uid"].clone());
        let first_uids = uids();

        for mishap in [Mishap::Error500, Mishap::CutBefore, Mishap::CutAfter, Mishap::Kill] {
            let spoilt = (0..).take_while(|number| self.spoil(&sandbox, mishap, *number)).count();
            assert!(spoilt > 10, "only {spoilt} requests");
        }
        assert_eq!(uids(), first_uids, "a member was deleted");
        assert!(exists(&sandbox, &account("bystander")));
    }

    fn apply<'s>(&self, sandbox: &'s Sandbox, objects: &[Value]) -> Run<'s> {
        rk_set(sandbox, &format!("apply {}", self.side), objects)
    }

    /// Tells whether the run had a request of this number.
    fn spoil(&self, sandbox: &Sandbox, mishap: Mishap, number: usize) -> bool {
        self.apply(sandbox, &old()).succeeds();
        let states = || Vec::from_iter(old().iter().chain(&new()).map(|it| state(sandbox, it)));
        let found = (states(), recorded_kinds(sandbox));

        let (switch, was_reached) = (KillSwitch::default(), Arc::new(AtomicBool::new(false)));
        let proxy = Proxy::start(sandbox, {
            let (switch, was_reached, is_doomed) = (switch.clone(), was_reached.clone(), self.is_doomed);
            move |request| {
                let (switch, is_it) = (switch.clone(), request.number == number);
                was_reached.fetch_or(is_it, Ordering::SeqCst);
                match mishap {
                    _ if is_doomed && is_real_write(request) && request.path.contains("/leases") => Fault::Status(403),
                    _ if !is_it => Fault::Pass,
                    Mishap::Error500 => Fault::Status(500),
                    Mishap::CutBefore => Fault::CutBefore,
                    Mishap::CutAfter => Fault::CutAfter,
                    Mishap::Kill => Fault::after(move || switch.pull()),
                }
            }
        });
        let command = format!("apply {} --atomic={} --concurrency 1", self.side, self.atomic);
        let outcome = rk_set(sandbox, &command, &new()).through(&proxy).kill_switch(&switch).run();
        proxy.await_writes();
        crate::releases::shorten_set_locks(sandbox);
        let request = proxy.requests().get(number).map(|it| format!("{} {}?{}", it.method, it.path, it.query));
        let context = format!("{mishap:?} at request {number}, {request:?}: {outcome}");

        let is_rolled_back = self.atomic && outcome.status == Some(1) && !outcome.stderr.contains("the writes stand");
        if is_rolled_back {
            assert_eq!((states(), recorded_kinds(sandbox)), found, "{context}");
        } else if outcome.status.is_some() {
            tells_the_truth(sandbox, &outcome, &context);
        }

        let converged = self.apply(sandbox, &next()).run();
        let context = format!("{context}\nand then {converged}");
        assert_eq!(converged.status, Some(0), "{context}");
        assert_eq!(live(sandbox, &plain("changed"))["data"], json!({"a": "3"}), "{context}");
        assert!(!old()[2..].iter().chain(&new()[2..]).any(|it| exists(sandbox, it)), "an orphan after {context}");
        assert_eq!(recorded_kinds(sandbox).unwrap(), "ConfigMap", "{context}");
        was_reached.load(Ordering::SeqCst)
    }
}

/// Each change has its line, and no line is without its change.
fn tells_the_truth(sandbox: &Sandbox, outcome: &Outcome, context: &str) {
    let changes = [
        ("/changed ", live(sandbox, &plain("changed"))["data"] == json!({"a": "2"})),
        ("/added ", exists(sandbox, &new()[2])),
        ("/last ", exists(sandbox, &new()[3])),
        ("/dropped pruned", !exists(sandbox, &role("dropped"))),
    ];
    for (line, has_happened) in changes {
        assert_eq!(outcome.stdout.contains(line), has_happened, "{line:?} after {context}");
        assert!(has_happened || outcome.status == Some(1), "no failure for {line:?} after {context}");
    }
    let [a, b, c, is_pruned] = changes.map(|(_, has_happened)| has_happened);
    assert!(!is_pruned || (a && b && c), "a prune after a failure: {context}");
    assert_eq!(outcome.stderr.contains("error"), outcome.status == Some(1), "{context}");
}

#[test]
fn of_a_run_with_prune() {
    Story { side: "", atomic: false, is_doomed: false }.at_every_request();
}

#[test]
fn of_an_atomic_run() {
    Story { side: "", atomic: true, is_doomed: false }.at_every_request();
}

#[test]
fn of_an_atomic_run_and_its_rollback_server_side() {
    Story { side: "--server-side", atomic: true, is_doomed: true }.at_every_request();
}
