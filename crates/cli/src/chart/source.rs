//! Where a chart comes from.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use rk_chart::Chart;
use rk_repository::{Access, ErrorKind, LoadError, LoadWarning, Loader, Wanted};

use super::access::AccessFlags;
use super::client::client;
use super::conventions::switches;
use super::report;
use super::report::explained;
use super::settings::Settings;
use super::signing::VerifyFlags;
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
        self.run(Loader::new(reference), reference, settings)
    }

    /// Like [`load`](Self::load), for `--dependency-update`.
    pub(super) fn load_updating(&self, reference: &Path, settings: &Settings) -> Result<Chart> {
        self.run(Loader::new(reference).update_dependencies(true), reference, settings)
    }

    /// What the flags ask of a chart that is not on this machine.
    pub(super) fn wanted(&self, reference: &str) -> Wanted {
        let wanted = Wanted::new(reference).version(&self.version).prereleases(self.devel).repository(&self.repo);
        let wanted = wanted.access(self.access());
        match self.verify.keyring() {
            Some(keyring) => wanted.verify(keyring),
            None => wanted,
        }
    }

    fn access(&self) -> Access {
        self.access.access().pass_credentials(self.pass_credentials)
    }

    fn run(&self, loader: Loader, reference: &Path, settings: &Settings) -> Result<Chart> {
        let mut loader = loader.version(&self.version).prereleases(self.devel).repository(&self.repo);
        if let Some(keyring) = self.verify.keyring() {
            loader = loader.verify(keyring);
        }
        // Half a login gets a warning, which would be noise where no server is asked.
        if loader.may_connect() {
            loader = loader.access(self.access());
        }
        let (chart, warnings) = loader.load(&client(settings)).map_err(|error| failure(error, reference))?;
        report::warn(chart.warnings());
        for warning in warnings {
            self.warn(&warning, &chart);
        }
        Ok(chart)
    }

    fn warn(&self, warning: &LoadWarning, chart: &Chart) {
        match warning {
            LoadWarning::ReplacedSubchart(old) => {
                let folder = old.display_path("");
                Diagnostic::warning(warning)
                    .hint(format!("delete {folder}, or a run without --dependency-update renders it too"))
            }
            LoadWarning::VersionOutOfRange => {
                let (version, range) = (chart.metadata().version(), self.version.trim());
                Diagnostic::warning(format!("the chart's version {version} is not in the range {range} of --version"))
            }
            _ => Diagnostic::warning(warning),
        }
        .print();
    }
}

fn failure(error: LoadError, reference: &Path) -> anyhow::Error {
    match error {
        LoadError::NoSuchPath(_) => {
            let forms = "a chart is a folder, a .tgz, REPOSITORY/NAME, a URL, or a name with --repo";
            Diagnostic::error(error).hint(forms).into()
        }
        LoadError::Chart(error) => error.into(),
        LoadError::Fetch(error) if error.kind() == ErrorKind::UnknownRepository => {
            explained(&error).hint(format!("there is no path {:?} either", reference.to_string_lossy())).into()
        }
        LoadError::Fetch(error) | LoadError::Dependencies(error) => error.into(),
        other => other.into(),
    }
}
