//! `rk chart install`, `upgrade` and `diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{ConnectError, DryRun};
use rk_release::{Deployment, Method, Operation, Record, Report};

use super::flags::{DeployFlags, ReuseFlags, Succession};
use super::reporting::Reporting;
use super::{Session, print};
use crate::chart::conventions::switches;
use crate::chart::report::Prefixed;
use crate::chart::settings::Settings;
use crate::chart::table::Format;
use crate::output::diffs;
use crate::output::review::{self, Review};
use crate::question;
use crate::terminal::print_line;

#[derive(Args)]
#[command(override_usage = "rk chart install [NAME] CHART [OPTIONS]", mut_args = switches)]
#[command(after_help = "Example:\n  rk chart install shop ./shop -n prod -f prod.yaml --wait")]
pub(in crate::chart) struct Install {
    /// The release's name
    #[arg(value_name = "NAME")]
    first: PathBuf,

    /// The chart's folder or .tgz, REPOSITORY/NAME, a URL or an oci:// reference
    #[arg(value_name = "CHART")]
    second: Option<PathBuf>,

    /// Name the release after the chart and the time
    #[arg(short, long)]
    generate_name: bool,

    /// Name the release with what this template prints
    #[arg(long, value_name = "TEMPLATE", conflicts_with = "second")]
    name_template: Option<String>,

    /// The release's name, as Helm 2 took it
    #[arg(long, hide = true, conflicts_with_all = ["second", "name_template"])]
    name: Option<String>,

    /// Take the name of a release that failed, or was uninstalled with its history kept
    #[arg(long)]
    replace: bool,

    /// Whether to apply server-side
    #[arg(long, action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, value_name = "BOOL")]
    #[arg(default_value = "true", default_missing_value = "true", value_parser = crate::flags::values::boolean)]
    server_side: bool,

    /// Let an account from an earlier install move to another provider, leaving its data
    #[arg(long, help_heading = "Sharing")]
    move_dependencies: bool,

    #[command(flatten)]
    showing: Showing,

    #[command(flatten)]
    flags: DeployFlags,
}

#[derive(Args)]
#[command(mut_args = switches)]
struct Showing {
    /// How to print the release
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,

    /// Do not print the notes
    #[arg(long)]
    hide_notes: bool,

    /// Show the changes, ask, and then make exactly those
    #[arg(long)]
    confirm: bool,

    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Upgrading {
    /// The release's name
    name: String,

    /// The chart's folder or .tgz, REPOSITORY/NAME, a URL or an oci:// reference
    chart: PathBuf,

    /// Install the release if there is none, as `diff NAME CHART` always does
    #[arg(short, long)]
    install: bool,

    #[command(flatten)]
    reuse: ReuseFlags,

    #[command(flatten)]
    succession: Succession,

    #[command(flatten)]
    flags: DeployFlags,
}

#[derive(Args)]
#[command(after_help = "Example:\n  rk chart upgrade --install shop ./shop -f prod.yaml --rollback-on-failure")]
pub(in crate::chart) struct Upgrade {
    #[command(flatten)]
    showing: Showing,

    #[command(flatten)]
    upgrading: Upgrading,
}

#[derive(Args)]
#[command(mut_args = switches, after_help = "It takes the flags of upgrade.\n\nExample:\n  rk chart diff shop ./shop -f prod.yaml")]
pub(in crate::chart) struct Diff {
    /// Tell the changes by field, with their consequences first
    #[arg(short, long, value_name = "FORMAT", conflicts_with = "show_managed_fields")]
    output: Option<Review>,

    /// Compare managedFields too
    #[arg(long)]
    show_managed_fields: bool,

    #[command(flatten)]
    upgrading: Upgrading,
}

impl Install {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let session = Session::writing(settings);
        let install = |report: &mut Report| self.install(&session, settings, report);
        let outcome = self.showing.reporting.around(&session, self.flags.rollout.dry_run, install);
        Ok(outcome.map_err(|cause| Prefixed("INSTALLATION FAILED", cause))?)
    }

    fn install(&self, session: &Session<'_>, settings: &Settings, report: &mut Report) -> Result<()> {
        self.showing.check(&self.flags)?;
        let (name, chart) = (self.release_name()?, self.second.as_ref().unwrap_or(&self.first));
        let method = if self.server_side { Method::ServerSide } else { Method::ClientSide };
        let deployment = self
            .flags
            .deployment(&name, chart, settings, |it| it.method(method).move_dependencies(self.move_dependencies))?
            .replace(self.replace);
        self.showing.narrate(session, &name);
        let record = match self.showing.commit(session, Operation::Install(&deployment), report) {
            // Such a dry run needs no cluster to be configured.
            Err(error) if error.is::<ConnectError>() && self.flags.rollout.dry_run == DryRun::Client => {
                rk_release::dry_run_offline(&deployment, &settings.namespace(), session.listener())
                    .map_err(|it| session.failure(it))
            }
            result => result,
        };
        self.showing.show(&record?, settings)
    }

    fn release_name(&self) -> Result<String> {
        Ok(match (&self.second, &self.name, &self.name_template, self.generate_name) {
            (Some(_), .., true) | (_, Some(_), _, true) => bail!("cannot set --generate-name and also specify a name"),
            (Some(_), ..) => self.first.to_string_lossy().into(),
            (_, Some(name), ..) => name.clone(),
            (_, _, Some(template), _) => rk_chart::Release::from_name_template(template, "")?.name().into(),
            (.., true) => rk_release::generated_name(&self.first),
            (.., false) => bail!("must either provide a name or specify --generate-name"),
        })
    }
}

impl Showing {
    /// Standard output is for people only beside a table.
    fn narrate(&self, session: &Session<'_>, name: &str) {
        if self.output == Format::Table {
            session.print_news_of(name);
        }
    }

    fn check(&self, flags: &DeployFlags) -> Result<()> {
        if !self.confirm {
            return Ok(());
        }
        question::check(flags.rollout.dry_run, flags.reads_stdin(), self.output != Format::Table)
    }

    fn commit(&self, session: &Session<'_>, operation: Operation<'_>, report: &mut Report) -> Result<Record> {
        if self.confirm { session.commit_if_confirmed(operation, report) } else { session.commit(operation, report) }
    }

    fn show(&self, record: &Record, settings: &Settings) -> Result<()> {
        match self.output {
            Format::Table => print::Summary::of(record).values(settings.debug()).notes(!self.hide_notes).print(),
            format => print::data(format, &record.to_json()),
        }
    }
}

impl Upgrading {
    pub(super) fn dry_run(&self) -> DryRun {
        self.flags.rollout.dry_run
    }

    pub(super) fn deployment(&self, settings: &Settings) -> Result<Deployment> {
        let deployment = self.flags.deployment(&self.name, &self.chart, settings, |it| self.succession.add_to(it))?;
        Ok(deployment.install(self.install).reuse(self.reuse.reuse()))
    }
}

impl Upgrade {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let session = Session::writing(settings);
        let upgrade = |report: &mut Report| self.upgrade(&session, settings, report);
        match self.showing.reporting.around(&session, self.upgrading.flags.rollout.dry_run, upgrade) {
            // Helm has no such words for a chart that does not load, nor for an upgrade that installs.
            Err(cause) if cause.is::<rk_release::Error>() && !session.has_installed() => {
                bail!(Prefixed("UPGRADE FAILED", cause))
            }
            outcome => outcome,
        }
    }

    fn upgrade(&self, session: &Session<'_>, settings: &Settings, report: &mut Report) -> Result<()> {
        self.showing.check(&self.upgrading.flags)?;
        let (name, deployment) = (&self.upgrading.name, self.upgrading.deployment(settings)?);
        self.showing.narrate(session, name);
        let record = self.showing.commit(session, Operation::Upgrade(&deployment), report)?;
        if self.showing.output == Format::Table && !session.has_installed() {
            print_line(format!("Release {name:?} has been upgraded. Happy Helming!"));
        }
        self.showing.show(&record, settings)
    }
}

impl Diff {
    pub(super) fn run(&self, settings: &Settings) -> Result<bool> {
        if self.upgrading.dry_run() == DryRun::Client {
            bail!("a diff is the server's dry run, so it takes no --dry-run=client");
        }
        let deployment = self.upgrading.deployment(settings)?;
        let (report, summary, hooks, rejection) = Session::reading(settings).run(async |releases| {
            let mut prepared = releases.prepare_diff(&deployment).await?;
            let (report, rejection) = match prepared.diff_report().await {
                Ok(report) => (report, None),
                Err(error) if review::is_only_rejected(error.report().objects()) => {
                    (error.report().clone(), Some(error))
                }
                Err(error) => return Err(error),
            };
            let summary = self.output.map(|format| (format, prepared.summary(&report)));
            Ok((report, summary, prepared.changed_hooks(), rejection))
        })?;
        let differs = match summary {
            Some((format, summary)) => format.show(&summary)?,
            None => diffs::show_with(report.objects(), hooks, self.show_managed_fields)?,
        };
        rejection.map_or(Ok(differs), |error| Err(error.into()))
    }
}
