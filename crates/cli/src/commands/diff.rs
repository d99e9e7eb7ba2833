use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::summary::Summary;
use rk_apply::{DryRun, Entry, Outcome, Report, Request, Strategy, Validation};

use super::Ending;
use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Filtering, Growing, Pruning, ServerSide, Sources};
use crate::output::review::{self, Review};
use crate::output::{Lines, Wording, diffs};
use crate::session::Session;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "\
KUBECTL_EXTERNAL_DIFF names a program that compares the two folders of live and merged objects.

Examples:
  rk diff -f manifests/
  rk diff -f manifests/ -o summary
  rk diff -f manifests/ --server-side --read-only")]
pub(super) struct Diff {
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    #[command(flatten)]
    previewing: Previewing,
    #[command(flatten)]
    pruning: Pruning,
    /// Preview the recreation of an object that the server refuses to change
    #[arg(long, switch(false))]
    force: bool,
    /// Tell the changes by field, with their consequences first
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Review>,
    /// Compare managedFields too
    #[arg(long, switch(false))]
    show_managed_fields: bool,
    /// How many requests may be under way at once [default: 32]
    #[arg(long, value_name = "REQUESTS")]
    concurrency: Option<NonZeroUsize>,
}

// What `diff` and `instances diff` have in common. A doc comment would become their description.
#[derive(Args)]
pub(super) struct Previewing {
    /// Work from reads alone, without the server's defaults and admission
    #[arg(long, switch(false))]
    pub(super) read_only: bool,
    #[command(flatten)]
    server_side: ServerSide,
    #[command(flatten)]
    pub(super) growing: Growing,
    /// The name that the server would record as the writer [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,
}

impl Previewing {
    pub(super) fn strategy(&self) -> Result<Strategy> {
        let mut strategy = self.server_side.strategy()?.grow_volumes(self.growing.grow_volumes);
        if let Some(manager) = &self.field_manager {
            strategy = strategy.field_manager(manager);
        }
        Ok(strategy)
    }

    pub(super) fn lines(&self) -> Lines {
        Lines { wording: Wording::Silent, dry_run: if self.read_only { DryRun::Client } else { DryRun::Server } }
    }

    pub(super) fn configure(&self, request: Request, strategy: Strategy) -> Request {
        request.strategy(strategy).for_diff().dry_run(self.lines().dry_run).validation(Validation::Warn)
    }
}

impl Diff {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        self.check()?;
        let strategy = self.previewing.strategy()?.recreate(self.force);
        let prune = self.pruning.prune(&self.filtering.selector)?;
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        let mut request = self.previewing.configure(Request::new(manifests), strategy);
        if let Some(prune) = prune {
            request = request.prune(prune);
        }
        if let Some(concurrency) = self.concurrency {
            request = request.concurrency(concurrency);
        }

        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &self.previewing.lines()).await?;
        if !report.is_success() {
            let is_forbidden =
                |entry: &Entry| entry.error().is_some_and(|it| it.kind() == rk_apply::ErrorKind::Forbidden);
            if !self.previewing.read_only && report.entries().iter().any(is_forbidden) {
                terminal::say("hint: a diff needs the rights to write, and --read-only only those to read");
            }
            if review::is_only_rejected(report.entries()) {
                self.show(report)?;
            }
            return Ok(Ending::Failure);
        }
        if self.previewing.read_only
            && report.entries().iter().any(|entry| entry.is_predicted() && entry.outcome() != Outcome::Unchanged)
        {
            Diagnostic::warning(
                "this preview is made from reads alone: it lacks the server's defaults, admission and validation",
            )
            .print();
        }

        self.show(report)
    }

    fn check(&self) -> Result<()> {
        if self.force && self.pruning.prune {
            bail!("--force cannot be used with --prune");
        }
        if self.force && self.previewing.read_only {
            bail!("--force cannot be used with --read-only: only the server can tell what it refuses to change");
        }
        if self.output.is_some() && self.show_managed_fields {
            bail!("--show-managed-fields cannot be used with --output");
        }
        Ok(())
    }

    fn show(&self, report: &Report) -> Result<Ending> {
        let Some(format) = self.output else { return show(report, self.show_managed_fields) };
        let manager = self.previewing.field_manager.as_deref().filter(|it| !it.is_empty()).unwrap_or("kubectl");
        let differs = format.show(&Summary::of(report.entries(), report.kept(), manager))?;
        Ok(if differs { Ending::Different } else { Ending::Success })
    }
}

pub(super) fn show(report: &Report, shows_managed_fields: bool) -> Result<Ending> {
    Ok(if diffs::show(report.entries(), shows_managed_fields)? { Ending::Different } else { Ending::Success })
}
