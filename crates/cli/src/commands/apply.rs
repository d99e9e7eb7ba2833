use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_apply::{Cluster, DryRun, Outcome, Request, Reviewed};
use rk_plan::Change;

use super::Ending;
use super::applying::{Applying, PLANNED};
use super::edit_last_applied::EditLastApplied;
use super::last_applied::{SetLastApplied, ViewLastApplied};
use crate::flags::Printing;
use crate::flags::values::Switch;
use crate::output::review::Review;
use crate::output::{Format, Lines, Wording};
use crate::planning::Opening;
use crate::session::Session;
use crate::{chart, question};

#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    mut_arg("plan", |plan| plan.conflicts_with_all(PLANNED)),
    after_help = "\
Examples:
  rk apply -f manifests/
  rk apply -R -f manifests/ --prune --applyset shop -n shop --wait=ready --atomic
  rk apply --plan shop.plan"
)]
pub(super) struct Apply {
    #[command(subcommand)]
    record: Option<Record>,
    #[command(flatten)]
    pub(super) applying: Applying,
    #[command(flatten)]
    opening: Opening,
    /// Show the changes, ask, and then apply exactly those
    #[arg(long, switch(false), conflicts_with = "plan")]
    confirm: bool,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Subcommand)]
#[expect(clippy::enum_variant_names, reason = "they are the commands' names")]
enum Record {
    ViewLastApplied(ViewLastApplied),
    SetLastApplied(SetLastApplied),
    EditLastApplied(EditLastApplied),
}

impl Apply {
    pub(super) fn is_interactive(&self) -> bool {
        matches!(self.record, Some(Record::EditLastApplied(_)))
    }

    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        match &self.record {
            Some(Record::ViewLastApplied(view)) => return view.run(session).await,
            Some(Record::SetLastApplied(set)) => return set.run(session).await,
            Some(Record::EditLastApplied(edit)) => return edit.run(session).await,
            None => {}
        }
        let format = Format::new(&self.printing)?;
        if let Some(change) = self.opening.open()? {
            return Box::pin(self.apply_saved(session, change, format)).await;
        }
        let Applying { sources, running, server_side, .. } = &self.applying;
        if self.confirm {
            question::check(running.dry_run, sources.uses_stdin(), !self.printing.output.is_empty())?;
        }
        let (mut request, _) = self.applying.request(session).await?;
        let cluster = session.connect(sources).await?;
        if self.confirm {
            let Some(reviewed) = Box::pin(confirmed(session, &cluster, request)).await? else {
                return Ok(Ending::Failure);
            };
            request = reviewed.into_request();
        }
        self.apply(session, &cluster, request, server_side.server_side, format).await
    }

    async fn apply(
        &self,
        session: &mut Session<'_>,
        cluster: &Cluster,
        request: Request,
        is_server_side: bool,
        mut format: Format,
    ) -> Result<Ending> {
        let wording = if is_server_side { Wording::Always("serverside-applied") } else { Wording::Outcome };
        let lines = Lines { wording: format.wording(wording), dry_run: self.applying.running.dry_run };
        let report = session.run(cluster, request, &lines).await?;
        if report.is_success() {
            let entries = report.entries();
            let (applied, pruned) =
                entries.split_at(entries.partition_point(|entry| entry.outcome() != Outcome::Pruned));
            format.print_together(applied)?;
            format.print_each(pruned)?;
        }
        Ok(report.into())
    }

    async fn apply_saved(&self, session: &mut Session<'_>, change: Change, format: Format) -> Result<Ending> {
        let Applying { running, atomic, wait, .. } = &self.applying;
        if let Some(given) = session.explicit_namespace().filter(|given| *given != change.namespace()) {
            bail!("the plan was made for the namespace {:?}, not for {given:?}", change.namespace());
        }
        if running.dry_run == DryRun::Client {
            bail!("--dry-run=client cannot be used with --plan: use --dry-run=server to check a plan");
        }
        if wait.is_for_deletes() || !(wait.timeout.is_zero() || wait.is_for_readiness()) {
            bail!("with --plan, only --wait=ready and its --timeout can be added: give the others to `rk plan`");
        }
        let cluster = session.connect_alone().await?;
        let mut reviewed = match change {
            Change::Manifests(reviewed) => *reviewed,
            Change::Release(reviewed) => return self.apply_release(session, &cluster, *reviewed).await,
        };
        if wait.is_for_readiness() {
            reviewed = reviewed.wait_until_ready(Some(wait.timeout).filter(|limit| !limit.is_zero()));
        }
        let is_server_side = reviewed.is_server_side();
        let mut request = reviewed.into_request().dry_run(running.dry_run);
        if let Some(concurrency) = running.concurrency {
            request = request.concurrency(concurrency);
        }
        if running.check_first {
            request = request.check_first(true);
        }
        if *atomic {
            request = request.atomic(true);
        }
        self.apply(session, &cluster, request, is_server_side, format).await
    }

    async fn apply_release(
        &self,
        session: &mut Session<'_>,
        cluster: &Cluster,
        mut reviewed: rk_release::Reviewed,
    ) -> Result<Ending> {
        let Applying { running, atomic, wait, .. } = &self.applying;
        if running.concurrency.is_some() || !self.printing.output.is_empty() {
            bail!("--concurrency and --output cannot be used with the plan of a release");
        }
        if wait.is_for_readiness() {
            reviewed = reviewed.wait_until_ready(Some(wait.timeout).filter(|limit| !limit.is_zero()));
        }
        if running.check_first {
            reviewed = reviewed.check_first();
        }
        if *atomic {
            reviewed = reviewed.rollback_on_failure();
        }
        if running.dry_run == DryRun::Server {
            reviewed = reviewed.dry_run();
        }
        let report = session.release_report.insert(rk_release::Report::default());
        chart::apply_plan(cluster, &reviewed, running.dry_run, &session.interrupt, report).await?;
        Ok(Ending::Success)
    }
}

/// `None` if an object would be rejected, which has been said.
async fn confirmed(session: &mut Session<'_>, cluster: &Cluster, request: Request) -> Result<Option<Reviewed>> {
    let Some(review) = session.review(cluster, request).await? else { return Ok(None) };
    Review::print(review.summary());
    let has_changes = review.summary().has_changes();
    let Ok(reviewed) = review.into_reviewed() else { return Ok(None) };
    // Nothing has been written, and the dry run's report must not pass for the run's.
    session.report = None;
    if has_changes {
        question::confirm_changes(&session.interrupt).await?;
    }
    Ok(Some(reviewed))
}
