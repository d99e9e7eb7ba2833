//! `rk chart lint`.

use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::{Result, bail};
use clap::Args;
use rk_chart::{Capabilities, Lint as Rules, LintReport, Severity};

use super::conventions::switches;
use super::report;
use super::settings::Settings;
use super::values::ValueFlags;
use crate::terminal::{self, RED, YELLOW, for_output};

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Lint {
    /// The charts' folders or archives
    #[arg(required = true, value_name = "CHART")]
    charts: Vec<PathBuf>,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Fail on a value that does nothing, a number that changes, or a null that deletes nothing
    #[arg(long)]
    strict_values: bool,

    /// Also check each chart below charts/, on its own
    #[arg(long)]
    with_subcharts: bool,

    /// Print only warnings and errors
    #[arg(long)]
    quiet: bool,

    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,

    /// The version that templates see, and by which an API counts as deprecated [default: v1.36.0]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,

    #[command(flatten)]
    values: ValueFlags,
}

impl Lint {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let capabilities = match self.kube_version.as_deref() {
            None | Some("") => Capabilities::new(),
            Some(version) => Capabilities::new().kube_version(version)?,
        };
        let (values, namespace) = (self.values.read(settings)?, settings.namespace());
        let rules =
            Rules::new(&values, &namespace).capabilities(capabilities).check_schema(!self.skip_schema_validation);
        let mut charts = self.charts.clone();
        if self.with_subcharts {
            self.charts.iter().for_each(|chart| find_charts(&chart.join("charts"), &mut charts));
        }

        let (mut failed, mut said_anything) = (0, false);
        for (index, chart) in charts.iter().enumerate() {
            let outcome = rules.run(chart);
            let worst = outcome.as_ref().map_or(Some(Severity::Error), LintReport::worst);
            let mut fails = worst >= Some(if self.strict { Severity::Warning } else { Severity::Error });
            if let Ok(found) = &outcome {
                report::warn(found.warnings());
                // The values were written for the parent, so most of them do nothing in a subchart.
                fails |= index < self.charts.len() && !report::values(found.value_warnings(), self.strict_values);
            }
            failed += usize::from(fails);
            if !self.quiet || worst > Some(Severity::Info) {
                said_anything = true;
                terminal::print(self.section(chart, &outcome));
            }
        }
        let summary = format!("{} chart(s) linted, {failed} chart(s) failed", charts.len());
        if failed > 0 {
            bail!(summary);
        }
        if said_anything {
            terminal::print(summary + "\n");
        }
        Ok(())
    }

    fn section(&self, chart: &Path, outcome: &Result<LintReport, rk_chart::Error>) -> String {
        let mut lines = vec![(Style::new(), format!("==> Linting {}", chart.display()))];
        lines.extend(outcome.as_ref().err().map(|error| (RED, format!("Error {error}"))));
        for finding in outcome.iter().flat_map(LintReport::findings) {
            match finding.severity() {
                Severity::Info if self.quiet => {}
                Severity::Info => lines.push((Style::new(), finding.to_string())),
                Severity::Warning => lines.push((YELLOW, finding.to_string())),
                _ => lines.push((RED, finding.to_string())),
            }
        }
        lines.iter().map(|(style, line)| format!("{}\n", for_output(*style, line))).collect::<String>() + "\n"
    }
}

/// Follows no links, so the system's limit on the length of a path bounds the depth.
fn find_charts(folder: &Path, found: &mut Vec<PathBuf>) {
    let mut entries: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let tidy = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_owned();
        if name == "Chart.yaml" {
            found.push(tidy(folder));
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_charts(&entry.path(), found);
        } else if name.ends_with(".tgz") || name.ends_with(".tar.gz") {
            found.push(tidy(&entry.path()));
        }
    }
}
