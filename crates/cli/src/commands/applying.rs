//! The flags that `apply` and `plan` have in common, and the request that they make.

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{DryRun, Request, Strategy};

use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Deleting, Filtering, Growing, Pruning, Running, ServerSide, Sources, Validating, Wait};
use crate::session::Session;

/// The flags that only the making of a saved plan takes.
pub(super) const PLANNED: [&str; 27] = [
    "filename",
    "kustomize",
    "recursive",
    "enable_helm",
    "load_restrictor",
    "enable_alpha_plugins",
    "enable_exec",
    "selector",
    "server_side",
    "force_conflicts",
    "subresource",
    "validate",
    "field_manager",
    "overwrite",
    "openapi_patch",
    "force",
    "grow_volumes",
    "prune",
    "applyset",
    "applyset_namespace",
    "prune_allowlist",
    "all",
    "cascade",
    "grace_period",
    "ready_when",
    "stuck_after",
    "max_restarts",
];

#[derive(Args)]
pub(super) struct Applying {
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    #[command(flatten)]
    pub(super) running: Running,
    /// Check first, and return to the state that was found if a write or the wait fails, or on Ctrl-C
    #[arg(long, switch(false))]
    pub(super) atomic: bool,
    #[command(flatten)]
    pub(super) wait: Wait,
    #[command(flatten)]
    pub(super) server_side: ServerSide,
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
}

impl Applying {
    /// Reads the input. It also tells whether that has a Secret.
    pub(super) async fn request(&self, session: &mut Session<'_>) -> Result<(Request, bool)> {
        self.check_flags()?;
        let (strategy, prune) = (self.strategy()?, self.pruning.prune(&self.filtering.selector)?);
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        if manifests.is_empty() {
            bail!("no objects passed to apply");
        }
        let has_a_secret = manifests.iter().any(rk_apply::Manifest::is_secret);

        let deletion =
            self.deleting.deletion(self.deleting.grace_period, self.wait.is_for_deletes(), self.wait.timeout);
        let request =
            Request::new(manifests).cluster_schemas(self.openapi_patch).atomic(self.atomic).deletion(deletion);
        let mut request = self.wait.configure(self.running.configure(self.validating.configure(request, strategy)))?;
        if let Some(prune) = prune {
            request = request.prune(prune);
        }
        Ok((request, has_a_secret))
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
