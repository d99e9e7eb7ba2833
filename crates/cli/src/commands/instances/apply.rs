use anyhow::Result;
use clap::Args;
use rk_apply::{Deletion, Outcome};
use rk_instances::Options;

use super::{Ending, input, library, options, output};
use crate::flags::values::Switch;
use crate::flags::{Growing, Printing, Running, ServerSide, Sources, Validating, Wait};
use crate::output::{Format, Lines, Wording};
use crate::session::Session;

/// Create or update each cluster's StatefulSets and Services, and prune those that it no longer has
#[derive(Args)]
#[command(after_help = "\
Examples:
  rk instances apply -f definition.yaml -f cluster.yaml --wait=ready --atomic
  rk chart template wave ./chart | rk instances apply -f -")]
pub(crate) struct Apply {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    pub(super) running: Running,
    /// Return a cluster to the state that was found if a write or the wait fails, or on Ctrl-C
    #[arg(long, switch(false))]
    atomic: bool,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    growing: Growing,
    #[command(flatten)]
    server_side: ServerSide,
    #[command(flatten)]
    validating: Validating,
    #[command(flatten)]
    printing: Printing,
}

impl Apply {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (options, mut format) = (self.options()?, Format::new(&self.printing)?);
        let input = input::read(session, &self.sources).await?;
        let instances = library(session, session.connect(&self.sources).await?);

        let wording =
            if self.server_side.server_side { Wording::Always("serverside-applied") } else { Wording::Outcome };
        let lines = Lines { wording: format.wording(wording), dry_run: self.running.dry_run };
        let mut show = |event: rk_instances::Event<'_>| output::show(event, &mut session.console, &lines);
        let prepared = instances.prepare_apply(&input, &options, &mut show).await.map_err(output::failure)?;
        let report = prepared.commit(show).await;
        output::conclude(session, &report)?;
        if !report.is_success() {
            return Ok(Ending::Failure);
        }

        let entries = report.objects().entries().iter().cloned();
        let (pruned, applied): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.outcome() == Outcome::Pruned);
        format.print_together(&applied)?;
        format.print_each(&pruned)?;
        Ok(Ending::Success)
    }

    fn options(&self) -> Result<Options> {
        let mut strategy = self.server_side.strategy()?;
        if let Some(manager) = &self.validating.field_manager {
            strategy = strategy.field_manager(manager);
        }
        let deletion = Deletion::default().wait(self.wait.is_for_deletes());
        let deletion = if self.wait.timeout.is_zero() { deletion } else { deletion.timeout(self.wait.timeout) };
        let options = options(&self.running).strategy(strategy).validation(self.validating.validate);
        let options = if self.wait.timeout.is_zero() { options } else { options.rollout_timeout(self.wait.timeout) };
        let mut options = options.atomic(self.atomic).deletion(deletion).grow_volumes(self.growing.grow_volumes);
        if let Some(waiting) = self.wait.waiting()? {
            options = options.wait(waiting);
        }
        Ok(options)
    }
}
