use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Deletion, DryRun};

use super::input::Input;
use super::set::{self, Choice};
use super::{Ending, rehearsal};
use crate::diagnostic::Diagnostic;
use crate::flags::Running;
use crate::flags::values::{self, Switch};
use crate::output::{Lines, Wording};
use crate::session::Session;

/// Delete what was applied for a cluster, apart from its volume claims
#[derive(Args)]
#[command(after_help = "Examples:\n  rk instances delete wave\n  rk instances delete -f cluster.yaml --dry-run")]
pub(crate) struct Delete {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    pub(super) running: Running,
    /// Take a missing cluster for deleted
    #[arg(long, switch(false))]
    ignore_not_found: bool,
    /// Wait until the StatefulSets and Services are gone
    #[arg(long, switch(true))]
    wait: bool,
    /// How long to wait [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "0", hide_default_value = true)]
    timeout: Duration,
}

impl Delete {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        if self.choice.is_empty() {
            bail!(Diagnostic::error("no cluster to delete").hint("name it, or pass its document with -f"));
        }
        let (server, sets) = self.choice.open(session).await?;
        let input = Input::default();
        let mut previews = Vec::new();
        for set in &sets {
            let live = rehearsal::survey(session, &server, &set.namespace).await?;
            live.admit_deletion(&set.cluster).map_err(|error| input.refusal(&error))?;
            let report = rehearsal::quietly(session, &server, set.request(true).dry_run(DryRun::Client)).await?;
            if report.entries().is_empty() && live.instances().iter().any(|it| it.cluster() == set.cluster) {
                let error = format!("the cluster {:?} has instances, but no ApplySet that holds them", set.cluster);
                bail!(Diagnostic::error(error).hint("apply it once more, which restores the set"));
            }
            if report.entries().is_empty() && !self.ignore_not_found {
                let error = format!("the cluster {:?} was not found in the namespace {:?}", set.cluster, set.namespace);
                bail!(Diagnostic::error(error).hint("`rk instances list` shows what is there"));
            }
            previews.push(rehearsal::preview(&input, &live, set, report.entries())?);
        }

        let dry_run = self.running.dry_run;
        let deletion = Deletion::default().wait(self.wait);
        let deletion = if self.timeout.is_zero() { deletion } else { deletion.timeout(self.timeout) };
        for (set, preview) in sets.iter().zip(&previews) {
            let request = self.running.configure(set.request(false)).deletion(deletion.clone());
            if !set::run(session, &server, request, &Lines { wording: Wording::Deleted("deleted"), dry_run }).await? {
                return Ok(Ending::Failure);
            }
            rehearsal::name_left_behind(preview, dry_run != DryRun::None);
        }
        Ok(Ending::Success)
    }
}
