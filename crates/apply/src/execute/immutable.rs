//! Finds the changes that cannot be made in place, before any is made.

use futures::FutureExt;

use super::carry_out;
use crate::{DryRun, Error, ErrorKind, Intent, Plan, Step};

impl Plan {
    /// Has the server dry-run each update, and gives the errors of those that change an immutable field.
    pub async fn immutable_changes(&self) -> Vec<Error> {
        let dry = self.run.with(|options| options.dry_run = DryRun::Server);
        let is_update = |step: &&Step| step.intent() == Intent::Update && !step.is_being_deleted();
        let updates: Vec<_> = self.steps.iter().filter(is_update).cloned().collect();
        let entries = carry_out(&dry, &updates, &mut |_| ()).boxed().await;
        entries.into_iter().filter_map(|entry| entry.error).filter(|it| it.kind() == ErrorKind::Immutable).collect()
    }
}
