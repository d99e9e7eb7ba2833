//! `rk chart plan`, and what `rk apply --plan` does with its file.

use anyhow::Result;
use clap::Args;
use rk_apply::{Cluster, DryRun, Interrupt};
use rk_release::{Operation, Releases, Report, Reviewed};

use super::deploy::Upgrading;
use super::narrator::Narrator;
use super::{Session, print};
use crate::chart::settings::Settings;
use crate::planning::Saving;
use crate::terminal::print_line;

#[derive(Args)]
#[command(after_help = "\
It takes the flags of upgrade --install, and writes nothing to the cluster.

Example:
  rk chart plan shop ./shop -f prod.yaml --out shop.plan --recipient age1...
  rk apply --plan shop.plan --identity key.txt")]
pub(in crate::chart) struct Plan {
    #[command(flatten)]
    saving: Saving,

    #[command(flatten)]
    upgrading: Upgrading,
}

impl Plan {
    /// Tells whether the exit status is to show a change.
    pub(super) fn run(&self, settings: &Settings) -> Result<bool> {
        let seal = self.saving.seal(Some("a release"))?;
        let deployment = self.upgrading.deployment(settings)?.install(true);
        let review = Session::reading(settings).run(async |it| it.review(Operation::Upgrade(&deployment)).await)?;
        let summary = review.summary().clone();
        let shows_a_change = self.saving.show(&summary)?;
        self.saving.save(&summary, &review.into_reviewed()?.into(), seal.as_ref())?;
        Ok(shows_a_change)
    }
}

/// `report` gets what was done, also after a failure.
pub(crate) async fn apply_plan(
    cluster: &Cluster,
    reviewed: &Reviewed,
    dry_run: DryRun,
    interrupt: &Interrupt,
    report: &mut Report,
) -> Result<()> {
    let narrator = Narrator::new();
    narrator.print_news_of(reviewed.name());
    let releases = Releases::new(cluster).interrupt(interrupt.clone()).on_event(narrator.listener());
    let result = releases.apply(reviewed).await;
    narrator.clear_progress();
    report.append(result.as_ref().map_or_else(|error| error.report(), |committed| committed.report()).clone());
    let committed = result?;
    if dry_run != DryRun::None {
        // Its record has the values of Secrets.
        print_line(format!("The plan for the release {:?} still holds (server dry run).", reviewed.name()));
        return Ok(());
    }
    print::Summary::of(committed.record()).notes(true).print()
}
