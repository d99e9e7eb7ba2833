use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Request, Strategy};

use super::Ending;
use crate::flags::values::Switch;
use crate::flags::{Filtering, Printing, Running, Sources, Validating, Wait};
use crate::output::{Format, Lines, Wording};
use crate::session::Session;

#[derive(Args)]
#[command(after_help = "Example:\n  rk create -f job.yaml --wait=ready")]
pub(super) struct Create {
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    #[command(flatten)]
    pub(super) running: Running,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    validating: Validating,
    /// Write the last-applied annotation, for later applies
    #[arg(long, switch(false))]
    save_config: bool,
    #[command(flatten)]
    printing: Printing,
}

impl Create {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        if !self.wait.is_for_readiness() && (self.wait.is_for_deletes() || !self.wait.timeout.is_zero()) {
            bail!("create deletes nothing, so the only thing to wait for is --wait=ready");
        }
        let mut format = Format::new(&self.printing)?;
        let manifests = session.read(&self.sources, &self.filtering.selector).await?;
        if manifests.is_empty() {
            bail!("no objects passed to create");
        }
        let request =
            self.validating.configure(Request::new(manifests), Strategy::create().save_config(self.save_config));
        let request = self.wait.configure(self.running.configure(request))?;
        let lines = Lines { wording: format.wording(Wording::Outcome), dry_run: self.running.dry_run };

        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &lines).await?;
        format.print_each(report.entries())?;
        Ok(report.into())
    }
}
