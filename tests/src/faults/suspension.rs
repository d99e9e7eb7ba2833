//! A run that is suspended while it has its lock, and wakes when another has taken over.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::releases::{set_in_locks, shorten_leases, shorten_set_locks};
use crate::support::{Fault, KillSwitch, Outcome, Proxy, Request, Run, Sandbox};

/// Past the time for which a run trusts its last renewal.
const ASLEEP: Duration = Duration::from_secs(8);
/// Lets the requests that have been started reach the proxy.
const SETTLING: Duration = Duration::from_millis(400);

fn is_real_write(request: &Request) -> bool {
    let is_lock =
        request.path.contains("/leases") || request.json()["metadata"]["annotations"].get("apply.rk/lock.v1").is_some();
    request.is_write() && !is_lock && !request.query.contains("dryRun") && request.json()["dryRun"].is_null()
}

/// Suspends `run` at the first write that `is_due` picks, and runs `successor` meanwhile. Gives the result of that,
/// unless there was no such write. Asserts that the run writes nothing more when it wakes.
pub(super) fn suspend<T: Send>(
    sandbox: &Sandbox,
    run: Run,
    is_due: impl FnMut(&Request) -> bool + Send + 'static,
    successor: impl FnOnce() -> T + Send,
) -> (Outcome, Option<T>) {
    let (switch, (stopped, has_stopped)) = (KillSwitch::default(), mpsc::channel());
    let proxy = Proxy::start(sandbox, {
        let (mut is_due, switch, stopped, mut is_done) = (is_due, switch.clone(), stopped.clone(), false);
        move |request| {
            if !is_done && is_real_write(request) && is_due(request) {
                is_done = true;
                thread::sleep(SETTLING);
                switch.signal("STOP");
                stopped.send(true).unwrap();
            }
            Fault::Pass
        }
    });
    let (outcome, meanwhile) = thread::scope(|scope| {
        let (proxy, switch) = (&proxy, &switch);
        let meanwhile = scope.spawn(move || {
            has_stopped.recv().unwrap().then(|| {
                let since = Instant::now();
                thread::sleep(SETTLING);
                proxy.await_writes();
                shorten_leases(sandbox);
                shorten_set_locks(sandbox);
                let result = successor();
                // A successor with nothing to prune takes no lock, so the takeover is made up for.
                set_in_locks(sandbox, "holderIdentity", "".into());
                thread::sleep(ASLEEP.saturating_sub(since.elapsed()));
                let seen = proxy.requests().len();
                switch.signal("CONT");
                (result, seen)
            })
        });
        let outcome = run.through(proxy).kill_switch(switch).run();
        let _ = stopped.send(false);
        (outcome, meanwhile.join().unwrap_or_else(|failure| std::panic::resume_unwind(failure)))
    });
    let Some((result, seen)) = meanwhile else { return (outcome, None) };
    let requests = proxy.requests();
    let late = requests[seen..].iter().filter(|it| is_real_write(it)).map(|it| format!("{} {}", it.method, it.path));
    assert_eq!(late.collect::<Vec<_>>(), [""; 0], "written after waking by {outcome}");
    (outcome, Some(result))
}
