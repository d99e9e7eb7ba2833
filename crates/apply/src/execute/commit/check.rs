//! The dry run that comes before the first write.

use crate::execute::dry_run;
use crate::execute::log::Log;
use crate::plan::Contents;
use crate::planner::Planner;
use crate::{Entry, Error, Event, Outcome, Plan, Step};

/// Checks every step if the run asks for that, and otherwise those that grow volumes, which cannot be taken back.
pub(super) async fn before_writes(plan: &Plan, planner: &Planner, log: &mut Log<'_>) -> Result<(), Error> {
    let grows = |step: &Step| step.decision().is_some_and(|decision| decision.growth.is_some());
    let mut checked = match &plan.contents.settings {
        settings if settings.check_first || settings.atomic => plan.clone(),
        _ if plan.steps().iter().any(grows) => {
            let mut growths = Plan { contents: Contents { pruning: None, ..plan.contents.clone() }, ..plan.clone() };
            growths.spare(|step| !grows(step));
            growths
        }
        _ => return Ok(()),
    };
    loop {
        let mut progress_only = |event: Event<'_>| {
            if matches!(event, Event::Progress { .. }) {
                (log.sink)(event);
            }
        };
        let mut trial = Log::new(&mut progress_only);
        let Err(error) = dry_run::check(&checked, planner, &mut trial).await else { return Ok(()) };
        let report = trial.report;
        let mut failures = report.entries.iter().filter(|entry| entry.outcome == Outcome::Failed).peekable();
        if failures.peek().is_none() || !failures.all(|entry: &Entry| entry.is_deferred) {
            report.entries.into_iter().for_each(|entry| log.finish(entry));
            report.errors.into_iter().for_each(|error| log.fail(error));
            return Err(error);
        }
        // What needs a webhook or API of this run cannot be checked yet. The prune has not been, so the rest goes again.
        let mut entries = report.entries.iter();
        checked.spare(|_| entries.next().is_some_and(|entry| entry.is_deferred));
    }
}
