//! Where a chart comes from.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use rk_chart::Chart;
use rk_repository::{Dependencies, ErrorKind, Wanted};
use rk_template::Constraint;

use super::report;
use super::repository::{AccessFlags, VerifyFlags, client, explained};
use super::settings::{Settings, switches};
use crate::diagnostic::Diagnostic;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Source {
    /// The chart's version, or a range of which the newest is taken [default: the newest release]
    #[arg(long, value_name = "RANGE", default_value = "", hide_default_value = true)]
    version: String,

    /// Without --version, take the newest even if it is a pre-release
    #[arg(long)]
    devel: bool,

    /// Look the chart's name up in the repository at this URL
    #[arg(long, value_name = "URL", default_value = "", hide_default_value = true)]
    repo: String,

    #[command(flatten)]
    access: AccessFlags,

    /// Also send the login to other hosts that the repository's index names
    #[arg(long)]
    pass_credentials: bool,

    #[command(flatten)]
    verify: VerifyFlags,
}

impl Source {
    /// Loads a folder or an archive, or else fetches the chart. It blocks, so it is not for an async runtime.
    pub(super) fn load(&self, reference: &Path, settings: &Settings) -> Result<Chart> {
        self.read(reference, settings).inspect(|chart| self.warn(chart))
    }

    /// For `--dependency-update`: fetches the dependencies of a folder first, if some are missing or outside their range.
    pub(super) fn load_updating(&self, reference: &Path, settings: &Settings) -> Result<Chart> {
        let mut chart = self.read(reference, settings)?;
        if chart.needs_dependency_update() && self.repo.is_empty() && reference.is_dir() {
            Dependencies::of(reference).access(self.access.access()).update(&client(settings)).map_err(explained)?;
            chart = Chart::load(reference)?;
        }
        // An update deletes old archives, but no folder, which may hold someone's work.
        for old in chart.remove_replaced_dependencies() {
            let (name, version) = (old.metadata().name(), old.metadata().version());
            Diagnostic::warning(format!("{name} {version} is outside the dependency's range, and is left out"))
                .hint(format!("delete {}, or a run without --dependency-update renders it too", old.shown("")))
                .print();
        }
        self.warn(&chart);
        Ok(chart)
    }

    /// What the flags ask of a chart that is not on this machine.
    pub(super) fn wanted(&self, reference: &str) -> Result<Wanted> {
        self.verify.check()?;
        let wanted = Wanted::new(reference).version(&self.version).prereleases(self.devel).repository(&self.repo);
        Ok(wanted.access(self.access.access().pass_credentials(self.pass_credentials)))
    }

    fn read(&self, reference: &Path, settings: &Settings) -> Result<Chart> {
        self.verify.check()?;
        let name = reference.to_string_lossy();
        if self.repo.is_empty() {
            if reference.exists() {
                return Ok(Chart::load(reference)?);
            }
            if name.starts_with(['/', '.']) || !name.contains('/') {
                let forms = "a chart is a folder, a .tgz, REPOSITORY/NAME, a URL, or a name with --repo";
                return Err(Diagnostic::error(format!("path {name:?} not found")).hint(forms).into());
            }
        }
        let fetched = client(settings).fetch(&self.wanted(&name)?).and_then(|archive| archive.load());
        fetched.map_err(|error| match error.kind() {
            ErrorKind::UnknownRepository => explained(error).hint(format!("there is no path {name:?} either")).into(),
            _ => explained(error).into(),
        })
    }

    fn warn(&self, chart: &Chart) {
        report::warn(chart.warnings());
        let (version, range) = (chart.metadata().version(), self.version.trim());
        let fits = |range: Constraint| version.parse().is_ok_and(|version| range.matches(&version));
        if !range.is_empty() && !range.parse().is_ok_and(fits) {
            Diagnostic::warning(format!("the chart's version {version} is not in the range {range} of --version"))
                .print();
        }
    }
}
