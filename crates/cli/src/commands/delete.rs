use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Request, Strategy};

use super::Ending;
use crate::diagnostic::Diagnostic;
use crate::flags::values::{self, Switch};
use crate::flags::{Deleting, Filtering, Running, Sources};
use crate::output::{Lines, Wording};
use crate::session::Session;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:\n  rk delete -f manifests/ --ignore-not-found")]
pub(super) struct Delete {
    #[arg(hide = true)]
    names: Vec<String>,
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    #[command(flatten)]
    pub(super) running: Running,
    /// Take a missing object for deleted [default: true with -l]
    #[arg(long, switch(false), default_value = None)]
    ignore_not_found: Option<bool>,
    #[command(flatten)]
    deleting: Deleting,
    /// The same as --grace-period=1
    #[arg(long, switch(false))]
    now: bool,
    /// Remove objects at once, without waiting for them to shut down
    #[arg(long, switch(false))]
    force: bool,
    /// Wait until the objects are gone
    #[arg(long, switch(true))]
    wait: bool,
    /// How long to wait [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "0", hide_default_value = true)]
    timeout: Duration,
    /// name prints only the objects' names
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name", ""], hide_possible_values = true)]
    output: Option<String>,
}

impl Delete {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        if !self.names.is_empty() {
            let error = Diagnostic::error("rk deletes the objects of manifests, and none by name");
            bail!(error.hint("pass the manifests with -f or -k, or use kubectl delete"));
        }
        let grace_period = self.grace_period()?;
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        if manifests.is_empty() {
            terminal::print("No resources found\n");
            return Ok(Ending::Success);
        }
        if grace_period == 0 {
            Diagnostic::warning(
                "Immediate deletion does not wait for a running resource to stop, so it may go on running",
            )
            .print();
        }

        let ignores_missing = self.ignore_not_found.unwrap_or(!self.filtering.selector.is_empty());
        let request = Request::new(manifests).strategy(Strategy::delete().ignore_not_found(ignores_missing));
        let request =
            self.running.configure(request.deletion(self.deleting.deletion(grace_period, self.wait, self.timeout)));
        let wording = match self.output.as_deref() {
            Some("name") => Wording::Name,
            _ => Wording::Deleted(if grace_period == 0 { "force deleted" } else { "deleted" }),
        };
        let cluster = session.connect(&self.sources).await?;
        let has_namespace = session.explicit_namespace().is_some();
        let report = session.run(&cluster, request, &Lines { wording, dry_run: self.running.dry_run }).await?;
        if has_namespace && report.entries().iter().any(|entry| entry.id().namespace().is_none()) {
            Diagnostic::warning("deleting cluster-scoped resources, not scoped to the provided namespace").print();
        }
        Ok(report.into())
    }

    /// Only `--force` gets a grace period of zero.
    fn grace_period(&self) -> Result<i32> {
        let given = match (self.now, self.deleting.grace_period) {
            (true, -1) => 1,
            (true, _) => bail!("--now and --grace-period cannot be specified together"),
            (false, given) => given,
        };
        match (self.force, given) {
            (true, 1..) => bail!("--force and --grace-period greater than 0 cannot be specified together"),
            (true, _) => Ok(0),
            (false, 0) => Ok(1),
            (false, given) => Ok(given),
        }
    }
}
