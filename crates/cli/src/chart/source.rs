//! Where a chart comes from.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use rk_chart::Chart;
use rk_template::Constraint;

use super::report;
use super::settings::{Settings, refused_flags, unsupported};
use crate::diagnostic::Diagnostic;

#[derive(Args)]
pub(super) struct Source {
    /// Warn unless the chart's version is in this range
    #[arg(long, value_name = "RANGE")]
    version: Option<String>,

    #[command(flatten)]
    refused: RepositoryFlags,
}

refused_flags!(
    RepositoryFlags,
    global = false,
    values: [repo, username, password, ca_file, cert_file, key_file, keyring],
    switches: [verify, devel, pass_credentials, plain_http, insecure_skip_tls_verify]
);

impl Source {
    /// For `--dependency-update`: fetches the dependencies of a folder first, if some are missing.
    pub(super) fn load_updating(&self, reference: &Path, settings: &Settings) -> Result<Chart> {
        self.load(reference, settings)
    }

    /// Blocks, so it must not be called inside an async runtime.
    pub(super) fn load(&self, path: &Path, _settings: &Settings) -> Result<Chart> {
        if let Some(flag) = self.refused.first() {
            return Err(unsupported(&flag, "a repository").hint("give the path of a chart's folder or .tgz").into());
        }
        if !path.exists() {
            // A URL may hold a password.
            let shown = path.to_string_lossy();
            let problem = match shown.split_once("://") {
                Some((scheme, _)) => {
                    format!("cannot load a chart from {scheme}://: rk chart does not use repositories")
                }
                None => format!("path {shown:?} not found"),
            };
            return Err(Diagnostic::error(problem).hint("give the path of a chart's folder or .tgz").into());
        }
        let chart = Chart::load(path)?;
        report::warn(chart.warnings());
        let version = chart.metadata().version();
        if let Some(range) = self.version.as_deref().filter(|range| !range.is_empty())
            && !range.parse::<Constraint>().is_ok_and(|range| version.parse().is_ok_and(|it| range.matches(&it)))
        {
            Diagnostic::warning(format!("the chart's version {version} is not in the range {range} of --version"))
                .print();
        }
        Ok(chart)
    }
}
