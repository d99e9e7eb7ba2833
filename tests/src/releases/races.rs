//! Several runs on one release.

use super::*;

#[test]
fn racing_upgrades_never_leave_two_revisions_deployed() {
    let sandbox = Sandbox::new();
    write_shop(&sandbox);
    sandbox.rk("chart install web shop").succeeds();
    let (sandbox, is_over) = (&sandbox, &AtomicBool::new(false));
    let outcomes: Vec<Outcome> = thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            while !is_over.load(Ordering::SeqCst) {
                let records =
                    sandbox.api().get(&format!("{}?labelSelector=status%3Ddeployed", path(sandbox, "secrets")));
                assert!(items(&records.unwrap()["items"]).len() <= 1);
                thread::sleep(Duration::from_millis(5));
            }
        });
        let upgrade = |number| move || sandbox.rk(format!("chart upgrade web shop --set extra=e{number}")).run();
        let runs: Vec<_> = (0..6).map(|number| scope.spawn(upgrade(number))).collect();
        let outcomes = runs.into_iter().map(|run| run.join().unwrap()).collect();
        is_over.store(true, Ordering::SeqCst);
        watcher.join().unwrap();
        outcomes
    });

    let (won, lost): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|outcome| outcome.status == Some(0));
    lost.into_iter().for_each(|outcome| drop(outcome.stderr_has("is held by the upgrade by")));
    assert!(!won.is_empty());
    assert_eq!(statuses(sandbox, "web"), [vec!["superseded"; won.len()], vec!["deployed"]].concat());
    let extra = sandbox.rk("chart get values web -o json").succeeds().json()["extra"].clone();
    assert_eq!(names(sandbox, "configmaps"), [extra.as_str().unwrap(), "main"]);
}

/// Holds an upgrade's write of `main` back while `meanwhile` runs.
fn overtaken(meanwhile: impl Fn(&Sandbox) + Send + 'static) -> (Arc<Sandbox<'static>>, Outcome) {
    let sandbox = Arc::new(Sandbox::new());
    write_shop(&sandbox);
    sandbox.rk("chart install web shop").succeeds();
    let mut pending = Some((Arc::clone(&sandbox), meanwhile));
    let proxy = Proxy::start(&sandbox, move |request| {
        if let Some((sandbox, meanwhile)) = pending
            .take_if(|_| request.is_write() && request.path.ends_with("/main") && !request.query.contains("dryRun"))
        {
            meanwhile(&sandbox);
        }
        Fault::Pass
    });
    let outcome = sandbox.rk("chart upgrade web shop").through(&proxy).fails();
    (sandbox, outcome)
}

#[test]
fn a_run_that_stalls_and_is_taken_over_does_not_become_deployed() {
    let (sandbox, outcome) = overtaken(|sandbox| {
        shorten_leases(sandbox);
        sandbox.rk("chart upgrade web shop").succeeds().stderr_has("revision 2 was left pending-upgrade");
    });
    outcome.stderr_has("another run has taken the release");
    assert_eq!(statuses(&sandbox, "web"), ["superseded", "failed", "deployed"]);
}

#[test]
fn a_rollback_by_helm_in_the_middle_of_an_upgrade_stays_the_only_deployed_revision() {
    let (sandbox, outcome) = overtaken(|sandbox| drop(sandbox.helm("rollback web 1").succeeds()));
    outcome.stderr_has("revision 1 was marked as superseded");
    assert_eq!(statuses(&sandbox, "web"), ["superseded", "failed", "deployed"]);
}
