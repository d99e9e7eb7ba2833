use std::num::NonZeroUsize;

use anyhow::Result;
use clap::Args;
use rk_apply::{DryRun, Entry, Outcome, Report, Request, Validation};

use super::Ending;
use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Filtering, Pruning, ServerSide, Sources};
use crate::output::{Lines, Wording, diffs};
use crate::session::Session;
use crate::terminal;

/// Show what apply would change; exit with 0 for nothing, 1 for something, 2 for trouble
#[derive(Args)]
#[command(after_help = "\
KUBECTL_EXTERNAL_DIFF names a program that compares the two folders of live and merged objects.

Examples:
  rk diff -f manifests/
  rk diff -f manifests/ --server-side --read-only")]
pub(super) struct Diff {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    /// Work from reads alone, without the server's defaults and admission
    #[arg(long, switch(false))]
    read_only: bool,
    #[command(flatten)]
    server_side: ServerSide,
    /// The name that the server would record as the writer [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,
    #[command(flatten)]
    pruning: Pruning,
    /// Compare managedFields too
    #[arg(long, switch(false))]
    show_managed_fields: bool,
    /// How many requests may be under way at once [default: 32]
    #[arg(long, value_name = "REQUESTS")]
    concurrency: Option<NonZeroUsize>,
}

impl Diff {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let strategy =
            self.field_manager.iter().fold(self.server_side.strategy()?, |it, manager| it.field_manager(manager));
        let prune = self.pruning.prune(&self.filtering.selector)?;
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        let dry_run = if self.read_only { DryRun::Client } else { DryRun::Server };
        let request =
            Request::new(manifests).strategy(strategy).for_diff().dry_run(dry_run).validation(Validation::Warn);
        let request =
            self.concurrency.into_iter().fold(prune.into_iter().fold(request, Request::prune), Request::concurrency);

        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &Lines { wording: Wording::Silent, dry_run }).await?;
        if !report.is_success() {
            let is_forbidden =
                |entry: &Entry| entry.error().is_some_and(|it| it.kind() == rk_apply::ErrorKind::Forbidden);
            if !self.read_only && report.entries().iter().any(is_forbidden) {
                terminal::say("hint: a diff needs the rights to write, and --read-only only those to read");
            }
            return Ok(Ending::Failure);
        }
        if self.read_only
            && report.entries().iter().any(|entry| entry.is_predicted() && entry.outcome() != Outcome::Unchanged)
        {
            Diagnostic::warning(
                "this preview is made from reads alone: it lacks the server's defaults, admission and validation",
            )
            .print();
        }

        show(report, self.show_managed_fields)
    }
}

pub(super) fn show(report: &Report, shows_managed_fields: bool) -> Result<Ending> {
    Ok(if diffs::show(report.entries(), shows_managed_fields)? { Ending::Different } else { Ending::Success })
}
