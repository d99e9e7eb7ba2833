use anyhow::Result;
use clap::Args;
use rk_apply::{Deletion, DryRun, Outcome};

use super::input::Input;
use super::set::{self, Set};
use super::{Ending, rehearsal};
use crate::flags::values::Switch;
use crate::flags::{Printing, Running, ServerSide, Sources, Validating, Wait};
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
    server_side: ServerSide,
    #[command(flatten)]
    validating: Validating,
    #[command(flatten)]
    printing: Printing,
}

impl Apply {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (strategy, mut format) = (self.server_side.strategy()?, Format::new(&self.printing)?);
        let input = Input::read(session, &self.sources).await?;
        let server = session.connect(&self.sources).await?;
        let rendered = input.render(Some(server.namespace()))?;
        let sets = Set::all(&input, &rendered)?;
        let request = |set: &Set, is_dry| {
            self.running.configure(self.validating.configure(set.request(is_dry), strategy.clone()))
        };

        // Every cluster is checked before the first is written.
        let dry_run = self.running.dry_run;
        let check = if dry_run == DryRun::Client { DryRun::Client } else { DryRun::Server };
        let mut previews = Vec::new();
        for (set, cluster) in sets.iter().zip(rendered.clusters()) {
            let live = rehearsal::survey(session, &server, &set.namespace).await?;
            live.admit(cluster).map_err(|error| input.refusal(&error))?;
            let report = rehearsal::quietly(session, &server, request(set, true).dry_run(check)).await?;
            previews.push(rehearsal::preview(&input, &live, set, report.entries())?);
        }

        let is_dry = dry_run != DryRun::None;
        let wording =
            if self.server_side.server_side { Wording::Always("serverside-applied") } else { Wording::Outcome };
        let lines = Lines { wording: format.wording(wording), dry_run };
        let deletion = Deletion::default().wait(self.wait.is_for_deletes());
        let deletion = if self.wait.timeout.is_zero() { deletion } else { deletion.timeout(self.wait.timeout) };
        for (set, preview) in sets.iter().zip(&previews) {
            let request = self.wait.configure(request(set, is_dry).atomic(self.atomic).deletion(deletion.clone()));
            if !set::run(session, &server, request, &lines).await? {
                // A rollback restores the StatefulSet, which may then wait forever for the Pod that failed.
                if self.atomic
                    && let Ok(live) = rehearsal::survey(session, &server, &set.namespace).await
                {
                    rehearsal::preview(&input, &live, set, &[])?;
                }
                return Ok(Ending::Failure);
            }
            rehearsal::name_left_behind(preview, is_dry);
        }

        let entries = session.report.iter().flat_map(|report| report.entries()).cloned();
        let (pruned, applied): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.outcome() == Outcome::Pruned);
        format.print_together(&applied)?;
        format.print_each(&pruned)?;
        Ok(Ending::Success)
    }
}
