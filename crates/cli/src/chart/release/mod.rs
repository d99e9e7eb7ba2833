//! The commands that install releases and look at them.

mod deploy;
mod diff;
mod flags;
mod get;
mod go_record;
mod list;
mod narrator;
mod plan;
mod print;
mod remove;
mod reporting;
mod session;
mod sharing;
mod status;
mod time;

use anyhow::Result;
use clap::Subcommand;

pub(super) use self::diff::{Diff, HELM_DIFF_VERSION};
pub(crate) use self::plan::apply_plan;
pub(super) use self::session::Session;
use super::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Install a chart as a release
    Install(Box<deploy::Install>),
    /// Upgrade a release to a chart and values
    Upgrade(Box<deploy::Upgrade>),
    /// Show what an upgrade or install would change; exit with 0 for nothing, 1 for something, 2 for trouble
    Diff(Box<Diff>),
    /// Show what an upgrade or install would change, and save exactly that for `rk apply --plan`
    Plan(Box<plan::Plan>),
    /// Go back to an earlier revision of a release
    Rollback(Box<remove::Rollback>),
    /// Uninstall releases
    #[command(visible_alias = "delete", aliases = ["del", "un"])]
    Uninstall(Box<remove::Uninstall>),
    /// List releases
    #[command(visible_alias = "ls")]
    List(Box<list::List>),
    /// Show a release's state and its live objects
    Status(status::Status),
    /// List a release's revisions
    #[command(alias = "hist")]
    History(list::History),
    /// Print what is stored of a release
    #[command(subcommand)]
    Get(Box<get::Get>),
    /// Run a release's tests
    Test(status::Test),
    /// Offer a release to other apps as a shared dependency
    Share(sharing::Share),
    /// Withdraw a release's offer
    Unshare(sharing::Unshare),
    /// List the shared releases and who uses them
    Shared(sharing::Shared),
}

impl Command {
    /// Tells whether it is a diff or a plan whose exit status is to show a change.
    pub(super) fn run(&self, settings: &Settings) -> Result<bool> {
        match self {
            Self::Diff(diff) => return diff.run(settings),
            Self::Plan(plan) => return plan.run(settings),
            Self::Install(install) => install.run(settings),
            Self::Upgrade(upgrade) => upgrade.run(settings),
            Self::Rollback(rollback) => rollback.run(settings),
            Self::Uninstall(uninstall) => uninstall.run(settings),
            Self::List(list) => list.run(settings),
            Self::Status(status) => status.run(settings),
            Self::History(history) => history.run(settings),
            Self::Get(get) => get.run(settings),
            Self::Test(test) => test.run(settings),
            Self::Share(share) => share.run(settings),
            Self::Unshare(unshare) => unshare.run(settings),
            Self::Shared(shared) => shared.run(settings),
        }
        .map(|()| false)
    }
}
