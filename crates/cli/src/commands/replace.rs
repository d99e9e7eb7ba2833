use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{DryRun, Outcome, Report, Request, Selector, Strategy};

use super::Ending;
use crate::flags::values::Switch;
use crate::flags::{Deleting, Printing, Running, Sources, Validating, Wait};
use crate::output::{Format, Lines, Wording};
use crate::session::Session;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:\n  rk replace -f job.yaml --force")]
pub(super) struct Replace {
    #[command(flatten)]
    pub(super) sources: Sources,
    #[command(flatten)]
    pub(super) running: Running,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    validating: Validating,
    /// Write the last-applied annotation, for later applies
    #[arg(long, switch(false))]
    save_config: bool,
    /// Replace this subresource, such as status
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true, conflicts_with = "force")]
    subresource: String,
    /// Delete each object and create it anew
    #[arg(long, switch(false))]
    force: bool,
    #[command(flatten)]
    deleting: Deleting,
    #[command(flatten)]
    printing: Printing,
}

impl Replace {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        self.check_flags()?;
        let mut format = Format::new(&self.printing)?;
        let manifests = session.read(&self.sources, &Selector::default()).await?;
        if manifests.is_empty() && self.force {
            bail!("no objects passed to replace");
        }

        let strategy = Strategy::replace().save_config(self.save_config).recreate(self.force);
        let strategy = if self.subresource.is_empty() { strategy } else { strategy.subresource(&self.subresource) };
        // As in kubectl, only `delete --force` skips the graceful shutdown.
        let grace_period = if self.deleting.grace_period == 0 { 1 } else { self.deleting.grace_period };
        let request = Request::new(manifests).deletion(self.deleting.deletion(grace_period, true, self.wait.timeout));
        let request = self.wait.configure(self.running.configure(self.validating.configure(request, strategy)))?;
        let replaced = Lines { wording: format.wording(Wording::Always("replaced")), dry_run: self.running.dry_run };
        let streamed = Lines { wording: if self.force { Wording::Silent } else { replaced.wording }, ..replaced };

        let cluster = session.connect(&self.sources).await?;
        let report = session.run(&cluster, request, &streamed).await?;
        if self.force {
            print_deletes_first(report, &replaced);
        }
        format.print_each(report.entries())?;
        Ok(report.into())
    }

    fn check_flags(&self) -> Result<()> {
        if self.force && self.running.dry_run != DryRun::None {
            bail!("--dry-run can not be used when --force is set");
        }
        if !self.force && self.deleting.grace_period >= 0 {
            bail!("--grace-period must have --force specified");
        }
        if !self.force && !self.wait.timeout.is_zero() && !self.wait.is_for_readiness() {
            bail!("--timeout must have --force specified, or --wait=ready");
        }
        Ok(())
    }
}

fn print_deletes_first(report: &Report, replaced: &Lines) {
    let wording = if replaced.wording == Wording::Name { Wording::Name } else { Wording::Deleted("deleted") };
    let deleted = Lines { wording, ..*replaced };
    let deletes =
        report.entries().iter().filter(|entry| entry.outcome() == Outcome::Recreated).map(|entry| deleted.line(entry));
    deletes.chain(report.entries().iter().map(|entry| replaced.line(entry))).flatten().for_each(terminal::print);
}
