use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::Deletion;
use rk_instances::IfMissing;

use super::input::Choice;
use super::{Ending, library, options, output};
use crate::diagnostic::Diagnostic;
use crate::flags::Running;
use crate::flags::values::{self, Switch};
use crate::output::{Lines, Wording};
use crate::session::Session;

/// Delete what was applied for a cluster, except its PVCs
#[derive(Args)]
#[command(after_help = "Examples:\n  rk instances delete wave\n  rk instances delete -f cluster.yaml --dry-run")]
pub(crate) struct Delete {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    pub(super) running: Running,
    /// Treat a cluster that does not exist as deleted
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
        let (server, clusters) = self.choice.open(session).await?;
        let instances = library(session, server);
        let if_missing = if self.ignore_not_found { IfMissing::Ignore } else { IfMissing::Fail };
        let deletion = Deletion::default().wait(self.wait);
        let deletion = if self.timeout.is_zero() { deletion } else { deletion.timeout(self.timeout) };
        let options = options(&self.running).deletion(deletion);

        let lines = Lines { wording: Wording::Deleted("deleted"), dry_run: self.running.dry_run };
        let mut show = |event: rk_instances::Event<'_>| output::show(event, &mut session.console, &lines);
        let prepared = instances.prepare_delete(&clusters, if_missing, &options, &mut show).await;
        let report = prepared.map_err(output::failure)?.commit(show).await;
        output::conclude(session, &report)?;
        Ok(report.objects().into())
    }
}
