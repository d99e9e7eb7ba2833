//! The commands of the helm-diff plugin.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_apply::DryRun;
use rk_release::{Comparison, Difference, Record, Releases};

use super::flags::{DiffFlags, PreviewFlags};
use super::formats::Format;
use super::item::Item;
use super::stub;
use crate::chart::conventions::switches;
use crate::chart::release::Session;
use crate::chart::release::deploy::Upgrading;
use crate::chart::settings::Settings;
use crate::terminal::print_line;

// Not deferred: their `--color` must be there before clap hands down the global one.
#[derive(Subcommand)]
pub(in crate::chart) enum HelmDiff {
    /// Show what an upgrade would change, as the helm-diff plugin does
    #[command(after_help = "Example:\n  rk chart diff upgrade shop ./shop -f prod.yaml --detailed-exitcode")]
    Upgrade(Box<Upgrade>),
    /// Compare two revisions of a release
    #[command(after_help = "Example:\n  rk chart diff revision shop 2 3")]
    Revision(Revision),
    /// Show what a rollback would change
    #[command(after_help = "Example:\n  rk chart diff rollback shop 2")]
    Rollback(Rollback),
    /// Compare two releases of one chart
    #[command(after_help = "Example:\n  rk chart diff release staging/shop prod/shop")]
    Release(Release),
    /// Print the version of helm-diff whose commands these are
    #[command(after_help = "Example:\n  rk chart diff version")]
    Version,
    /// Put a plugin.yaml among Helm's plugins, for tools that read helm-diff's version from there
    #[command(after_help = "Example:\n  rk chart diff install-stub")]
    InstallStub,
    #[command(hide = true)]
    Local {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        _words: Vec<String>,
    },
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Upgrade {
    /// Show everything as new if there is no such release, like --install
    #[arg(long)]
    allow_unreleased: bool,

    #[command(flatten)]
    preview: PreviewFlags,

    #[command(flatten)]
    flags: DiffFlags,

    #[command(flatten)]
    upgrading: Upgrading,
}

#[derive(Args)]
pub(in crate::chart) struct Revision {
    /// The release's name
    name: String,

    /// A revision
    revision: u32,

    /// Another revision; the lower of the two is the old side [default: the latest]
    other: Option<u32>,

    #[command(flatten)]
    flags: DiffFlags,
}

#[derive(Args)]
pub(in crate::chart) struct Rollback {
    /// The release's name
    name: String,

    /// The revision to go back to
    revision: u32,

    #[command(flatten)]
    flags: DiffFlags,
}

#[derive(Args)]
pub(in crate::chart) struct Release {
    /// The old side
    #[arg(value_name = "[NAMESPACE/]NAME")]
    one: String,

    /// The new side
    #[arg(value_name = "[NAMESPACE/]OTHER")]
    other: String,

    #[command(flatten)]
    flags: DiffFlags,
}

impl HelmDiff {
    pub(super) fn run(&self, settings: &Settings) -> Result<bool> {
        let session = Session::reading(settings);
        match self {
            Self::Upgrade(upgrade) => {
                show(&upgrade.flags, |comparison| upgrade.compare(comparison, &session, settings))
            }
            Self::Revision(Revision { name, revision, other, flags }) => show(flags, |comparison| {
                let (old, new) = (other.map_or(*revision, |it| it.min(*revision)), other.map(|it| it.max(*revision)));
                session.run(async |releases| {
                    let (old, new) = tokio::try_join!(releases.get(name, Some(old)), releases.get(name, new))?;
                    comparison.revisions(&old, &new)
                })
            }),
            Self::Rollback(Rollback { name, revision, flags }) => show(flags, |comparison| {
                session.run(async |releases| releases.compare_rollback(name, *revision, &comparison).await)
            }),
            Self::Release(Release { one, other, flags }) => show(flags, |comparison| {
                session.run(async |releases| {
                    let (one, other) = tokio::try_join!(latest(releases, one), latest(releases, other))?;
                    comparison.releases(&one, &other)
                })
            }),
            Self::Version => {
                print_line(stub::HELM_DIFF_VERSION);
                Ok(false)
            }
            Self::InstallStub => stub::install(settings).map(|()| false),
            Self::Local { .. } => bail!("rk has no `diff local`: compare what `template` prints for the two charts"),
        }
    }
}

impl Upgrade {
    fn compare(&self, comparison: Comparison, session: &Session<'_>, settings: &Settings) -> Result<Vec<Difference>> {
        let (deployment, comparison) = (self.upgrading.deployment(settings)?, self.preview.add_to(comparison));
        let deployment = if self.allow_unreleased { deployment.install(true) } else { deployment };
        if self.upgrading.dry_run() == DryRun::Client {
            return rk_release::compare_offline(&deployment, &settings.namespace(), &comparison, session.listener())
                .map_err(|error| session.failure(error));
        }
        session.run(async |releases| releases.compare_upgrade(&deployment, &comparison).await)
    }
}

/// As in the plugin, a change counts even if the flags hide all of its lines.
fn show(flags: &DiffFlags, compare: impl FnOnce(Comparison) -> Result<Vec<Difference>>) -> Result<bool> {
    flags.choose_colour();
    let format = Format::of(flags)?;
    let differences = compare(flags.comparison())?;
    format.print(&Vec::from_iter(differences.iter().map(|difference| Item::of(difference, flags))))?;
    Ok(flags.detailed_exitcode && !differences.is_empty())
}

async fn latest(releases: &Releases, release: &str) -> Result<Record, rk_release::Error> {
    match release.split_once('/') {
        Some((namespace, name)) => releases.in_namespace(namespace).get(name, None).await,
        None => releases.get(release, None).await,
    }
}
