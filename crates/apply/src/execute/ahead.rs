//! What a caller may want to settle before it executes a plan.

use std::time::Duration;

use futures::FutureExt;

use super::carry_out;
use crate::{DryRun, Error, ErrorKind, Event, Intent, Plan, wait};

impl Plan {
    /// Has the server dry-run each update, and gives the errors of those that change an immutable field.
    pub async fn immutable_changes(&self) -> Vec<Error> {
        let dry = self.run.with(|options| options.dry_run = DryRun::Server);
        let updates: Vec<_> = self.steps.iter().filter(|step| step.intent() == Intent::Update).cloned().collect();
        let entries = carry_out(&dry, &updates, &mut |_| ()).boxed().await;
        entries.into_iter().filter_map(|entry| entry.error).filter(|it| it.kind() == ErrorKind::Immutable).collect()
    }

    /// Waits at most `timeout` until those of its objects are gone that were found being deleted. If there were any,
    /// which it tells, the plan is outdated.
    pub async fn await_deletions(
        &self,
        timeout: Duration,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<bool, Error> {
        let leaving = self.steps.iter().filter(|step| step.is_being_deleted());
        let leaving: Vec<_> = leaving.filter_map(|step| step.decision()?.found.live().cloned()).collect();
        if leaving.is_empty() {
            return Ok(false);
        }
        wait::until_gone(&self.run, leaving, Some(timeout), &mut on_event).boxed().await.map(|()| true)
    }
}
