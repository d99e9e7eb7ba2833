//! The dry run that comes before the first write.

use std::collections::HashSet;

use rk_client::api::Live;

use super::pvc_users;
use crate::execute::dry_run;
use crate::execute::log::Log;
use crate::plan::Contents;
use crate::planner::Planner;
use crate::{Entry, Error, ErrorKind, Outcome, Plan, Report, Step};

/// Checks every step if the run asks for that. Otherwise it checks those that cannot be taken back: the steps that grow
/// volumes, and those whose objects are deleted before their turn.
pub(super) async fn before_writes(plan: &Plan, planner: &Planner, log: &mut Log<'_>) -> Result<(), Error> {
    let deleted_early: HashSet<_> = pvc_users::of(&plan.contents).into_iter().map(Live::id).collect();
    let is_risky = |step: &Step| {
        deleted_early.contains(step.id()) || step.decision().is_some_and(|decision| decision.growth.is_some())
    };
    let mut checked = match &plan.contents.settings {
        settings if settings.check_first || settings.atomic => plan.clone(),
        _ if plan.steps().iter().any(is_risky) => {
            let mut risky = Plan { contents: Contents { pruning: None, ..plan.contents.clone() }, ..plan.clone() };
            risky.spare(|step| !is_risky(step));
            risky
        }
        _ => return Ok(()),
    };
    loop {
        let report = dry_run::check(&checked, planner, log.sink).await;
        // After an interrupt, every step is skipped anyway.
        if report.is_success() || plan.interrupt.is_triggered() {
            return Ok(());
        }
        let mut failures = report.entries.iter().filter(|entry| entry.outcome == Outcome::Failed).peekable();
        if failures.peek().is_none() || !failures.all(|entry: &Entry| entry.is_deferred) {
            return Err(fail(report, log));
        }
        // What needs a webhook or API of this run cannot be checked yet. The prune has not been, so the rest goes again.
        let mut entries = report.entries.iter();
        checked.spare(|_| entries.next().is_some_and(|entry| entry.is_deferred));
    }
}

/// Makes the failures of the check those of the run, and skips all other steps.
fn fail(check: Report, log: &mut Log<'_>) -> Error {
    for entry in check.entries {
        let is_failure = entry.outcome == Outcome::Failed;
        log.finish(if is_failure { entry } else { Entry::new(&entry.id, &entry.manifest, Outcome::Skipped) });
    }
    check.errors.into_iter().for_each(|error| log.fail(error));
    Error::new(ErrorKind::Invalid, "the check did not pass, so nothing was written")
}
