//! `rk chart rollback` and `uninstall`.

use anyhow::Result;
use clap::Args;
use rk_apply::{Cascade, DryRun};
use rk_release::{Operation, Releases, Removal, Report, Wait};

use super::Session;
use super::flags::{RolloutFlags, Succession, Waiting};
use super::reporting::Reporting;
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::terminal::print_line;

#[derive(Args)]
#[command(after_help = "Example:\n  rk chart rollback shop 3 --wait")]
pub(in crate::chart) struct Rollback {
    /// The release's name
    name: String,

    /// The revision to go back to [default: the last one before the latest that worked]
    revision: Option<u32>,

    /// What the history says of the revision, in at most 256 characters [default: Rollback to REVISION]
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true, value_parser = description)]
    description: String,

    #[command(flatten)]
    rollout: RolloutFlags,

    #[command(flatten)]
    succession: Succession,

    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Args)]
#[command(mut_args = switches, after_help = "Example:\n  rk chart uninstall shop --wait")]
pub(in crate::chart) struct Uninstall {
    /// The releases' names
    #[arg(required = true)]
    names: Vec<String>,

    /// Keep the records, so that the release can be rolled back
    #[arg(long)]
    keep_history: bool,

    /// Delete the records too, as is the default since Helm 3
    #[arg(long = "purge", hide = true, conflicts_with = "keep_history")]
    _purge: bool,

    /// Succeed for a release that does not exist
    #[arg(long)]
    ignore_not_found: bool,

    /// When the objects' dependents are deleted: background, foreground or orphan
    #[arg(long, value_name = "WHEN", default_value = "background", value_parser = crate::flags::values::cascade)]
    cascade: Cascade,

    /// What a history that is kept says of it
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    description: String,

    /// Only check that the releases exist and may go, and name what would be kept and the providers that would go
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    waiting: Waiting,

    #[command(flatten)]
    reporting: Reporting,
}

impl Rollback {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (revision, rollout) = (self.revision.filter(|it| *it > 0), self.succession.add_to(self.rollout.rollout()));
        let (rollout, session) = (rollout.rollback_description(self.description.clone()), Session::writing(settings));
        session.print_news_of(&self.name);
        self.reporting.around(&session, self.rollout.dry_run, |report| {
            session.commit(Operation::Rollback { name: &self.name, revision, rollout: &rollout }, report)?;
            print_line("Rollback was a success! Happy Helming!");
            Ok(())
        })
    }
}

fn description(text: &str) -> Result<String, String> {
    match text.chars().count() {
        ..=256 => Ok(text.into()),
        length => Err(format!("description must be 256 characters or less, got {length}")),
    }
}

impl Uninstall {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (session, dry_run) = (Session::writing(settings), if self.dry_run { DryRun::Client } else { DryRun::None });
        self.reporting
            .around(&session, dry_run, |report| session.run(async |releases| self.each(releases, report).await))
    }

    async fn each(&self, releases: &Releases, report: &mut Report) -> Result<(), rk_release::Error> {
        let removal = Removal::default()
            .keep_history(self.keep_history)
            .ignore_not_found(self.ignore_not_found)
            .cascade(self.cascade)
            .description(self.description.clone())
            .dry_run(self.dry_run)
            .hooks(!self.waiting.no_hooks)
            .wait(self.waiting.wait != Wait::Hooks)
            .timeout(self.waiting.timeout);
        for (position, name) in self.names.iter().enumerate() {
            let removed = releases.remove(name, &removal.clone().after(self.names[..position].to_vec())).await?;
            report.append(removed.report().clone());
            if !removed.kept().is_empty() {
                let lines: String =
                    removed.kept().iter().map(|it| format!("[{}] {}\n", it.kind(), it.name())).collect();
                print_line(format!("These resources were kept due to the resource policy:\n{lines}"));
            }
            print_line(format!("release {name:?} uninstalled"));
        }
        Ok(())
    }
}
