//! `rk chart plan`, and what `rk apply --plan` does with its file.

use anyhow::Result;
use clap::Args;
use rk_apply::{Cluster, DryRun, Interrupt};
use rk_release::{Operation, Releases, Report, Reviewed, Rollout};

use super::deploy::Upgrading;
use super::narrator::Narrator;
use super::{Session, print};
use crate::chart::settings::Settings;
use crate::flags::{Running, Saving, Wait};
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

/// `--wait=ready` stands for Helm's `--wait`, and `--atomic` for its `--rollback-on-failure`.
pub(crate) fn with_flags_of_apply(
    reviewed: Reviewed,
    running: &Running,
    wait: &Wait,
    atomic: bool,
) -> Result<Reviewed> {
    let waits = wait.waiting()?.is_some();
    let reviewed = reviewed.rollout(|mut rollout: Rollout| {
        if waits {
            rollout = rollout.wait(rk_release::Wait::Ready).ready_when(wait.rules.ready_when.clone());
            rollout = rollout.stuck_after(wait.rules.stuck_after()).max_restarts(wait.rules.max_restarts());
        }
        if !wait.timeout.is_zero() {
            rollout = rollout.timeout(wait.timeout);
        }
        if running.check_first {
            rollout = rollout.check_first(true);
        }
        rollout.dry_run(running.dry_run)
    });
    Ok(if atomic { reviewed.rollback_on_failure(true) } else { reviewed })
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
