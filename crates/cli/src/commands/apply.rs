use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_apply::{DryRun, Outcome, Request, Strategy};

use super::Ending;
use super::edit_last_applied::EditLastApplied;
use super::last_applied::{SetLastApplied, ViewLastApplied};
use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Deleting, Filtering, Growing, Printing, Pruning, Running, ServerSide, Sources, Validating, Wait};
use crate::output::{Format, Lines, Wording};
use crate::session::Session;

#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  rk apply -f manifests/
  rk apply -R -f manifests/ --prune --applyset shop -n shop --wait=ready --atomic"
)]
pub(super) struct Apply {
    #[command(subcommand)]
    record: Option<Record>,
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    #[command(flatten)]
    pub(super) running: Running,
    /// Check first, and return to the state that was found if a write or the wait fails, or on Ctrl-C
    #[arg(long, switch(false))]
    atomic: bool,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    server_side: ServerSide,
    /// With --server-side, write this subresource, such as status
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    subresource: String,
    #[command(flatten)]
    validating: Validating,
    /// Change fields that someone else changed since the last apply
    #[arg(long, switch(true))]
    overwrite: bool,
    /// Look up kinds and fields that rk does not know in the cluster's OpenAPI
    #[arg(long, switch(true))]
    openapi_patch: bool,
    /// Delete and create anew an object that the server refuses to change
    #[arg(long, switch(false))]
    force: bool,
    #[command(flatten)]
    growing: Growing,
    #[command(flatten)]
    pruning: Pruning,
    /// With --prune, prune whatever its labels
    #[arg(long, switch(false))]
    all: bool,
    #[command(flatten)]
    deleting: Deleting,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Subcommand)]
#[expect(clippy::enum_variant_names, reason = "they are the commands' names")]
enum Record {
    ViewLastApplied(ViewLastApplied),
    SetLastApplied(SetLastApplied),
    EditLastApplied(EditLastApplied),
}

impl Apply {
    pub(super) fn is_interactive(&self) -> bool {
        matches!(self.record, Some(Record::EditLastApplied(_)))
    }

    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        match &self.record {
            Some(Record::ViewLastApplied(view)) => return view.run(session).await,
            Some(Record::SetLastApplied(set)) => return set.run(session).await,
            Some(Record::EditLastApplied(edit)) => return edit.run(session).await,
            None => self.check_flags()?,
        }
        let (strategy, prune) = (self.strategy()?, self.pruning.prune(&self.filtering.selector)?);
        let mut format = Format::new(&self.printing)?;
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        if manifests.is_empty() {
            bail!("no objects passed to apply");
        }

        let deletion =
            self.deleting.deletion(self.deleting.grace_period, self.wait.is_for_deletes(), self.wait.timeout);
        let request =
            Request::new(manifests).cluster_schemas(self.openapi_patch).atomic(self.atomic).deletion(deletion);
        let request = self.wait.configure(self.running.configure(self.validating.configure(request, strategy)))?;
        let request = prune.into_iter().fold(request, Request::prune);
        let wording =
            if self.server_side.server_side { Wording::Always("serverside-applied") } else { Wording::Outcome };
        let lines = Lines { wording: format.wording(wording), dry_run: self.running.dry_run };

        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &lines).await?;
        if report.is_success() {
            let entries = report.entries();
            let (applied, pruned) =
                entries.split_at(entries.partition_point(|entry| entry.outcome() != Outcome::Pruned));
            format.print_together(applied)?;
            format.print_each(pruned)?;
        }
        Ok(report.into())
    }

    fn strategy(&self) -> Result<Strategy> {
        let strategy =
            self.server_side.strategy()?.recreate(self.force).overwrite(self.overwrite || self.server_side.server_side);
        let strategy = strategy.grow_volumes(self.growing.grow_volumes);
        Ok(if self.subresource.is_empty() { strategy } else { strategy.subresource(&self.subresource) })
    }

    fn check_flags(&self) -> Result<()> {
        let (is_server_side, has_selector) = (self.server_side.server_side, !self.filtering.selector.is_empty());
        let has_subresource = !self.subresource.is_empty();
        let refusals = [
            (self.force && self.running.dry_run == DryRun::Server, "--dry-run=server cannot be used with --force"),
            (self.force && self.pruning.prune, "--force cannot be used with --prune"),
            (self.force && has_subresource, "--force cannot be used with --subresource"),
            (self.growing.grow_volumes && has_subresource, "--grow-volumes cannot be used with --subresource"),
            (self.all && has_selector, "cannot set --all and --selector at the same time"),
            (self.all && self.pruning.prune && !self.pruning.is_by_label(), "--all is incompatible with --applyset"),
            (has_subresource && !is_server_side, "--subresource can only be specified for --server-side"),
        ];
        if let Some((_, refusal)) = refusals.into_iter().find(|(applies, _)| *applies) {
            bail!(refusal);
        }
        if self.pruning.is_by_label() && !self.all && !has_selector {
            let error = Diagnostic::error("all resources selected for prune without explicitly passing --all");
            bail!(error.hint("name the set with --applyset or -l, or pass --all to prune everything that was applied"));
        }
        if self.pruning.is_by_label() && is_server_side {
            let error = Diagnostic::error("--prune by label doesn't work on objects created by server-side apply");
            bail!(error.hint("name the set with --applyset"));
        }
        Ok(())
    }
}
