//! `rk chart show`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use rk_chart::Chart;

use super::settings::Settings;
use super::source::Source;
use crate::diagnostic::Diagnostic;
use crate::output::jsonpath;
use crate::terminal;

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Show {
    /// Print all of the following
    #[command(after_help = "Example:\n  rk chart show all ./shop")]
    All(Subject),
    /// Print Chart.yaml in its normal form
    #[command(after_help = "Example:\n  rk chart show chart shop-1.2.0.tgz")]
    Chart(Subject),
    /// Print values.yaml as it is written
    #[command(after_help = "Example:\n  rk chart show values team/shop --version 1.2.0")]
    Values {
        #[command(flatten)]
        subject: Subject,

        /// Print only what this JSONPath template selects, such as {.image.tag}
        #[arg(long, value_name = "TEMPLATE")]
        jsonpath: Option<String>,
    },
    /// Print the README
    #[command(after_help = "Example:\n  rk chart show readme ./shop")]
    Readme(Subject),
    /// Print the files in crds/, those of the subcharts too
    #[command(after_help = "Example:\n  rk chart show crds ./shop")]
    Crds(Subject),
}

#[derive(Args)]
pub(super) struct Subject {
    /// The chart's folder or .tgz, REPOSITORY/NAME, a URL or an oci:// reference
    chart: PathBuf,

    #[command(flatten)]
    source: Source,
}

impl Show {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (Self::All(subject)
        | Self::Chart(subject)
        | Self::Values { subject, .. }
        | Self::Readme(subject)
        | Self::Crds(subject)) = self;
        let chart = subject.source.load(&subject.chart, settings)?;
        let values = chart.file("values.yaml").map(|file| [file.data(), b"\n"].concat());
        let readme = chart.readme().map(|file| [file.data(), b"\n"].concat());
        terminal::print_foreign(match self {
            Self::All(_) => {
                let sections: Vec<_> = [Some(metadata(&chart)), values, readme].into_iter().flatten().collect();
                [sections.join(b"---\n".as_slice()), crds(&chart)].concat()
            }
            Self::Chart(_) => metadata(&chart),
            Self::Values { jsonpath: Some(template), .. } if !template.is_empty() => select(&chart, template)?.into(),
            Self::Values { .. } => values.unwrap_or_default(),
            Self::Readme(_) => readme.unwrap_or_default(),
            Self::Crds(_) => crds(&chart),
        });
        Ok(())
    }
}

fn metadata(chart: &Chart) -> Vec<u8> {
    (rk_yaml::to_yaml(&chart.metadata().to_json()) + "\n").into()
}

fn crds(chart: &Chart) -> Vec<u8> {
    let document = |data: &[u8]| [if data.starts_with(b"---") { "" } else { "---\n" }.as_bytes(), data, b"\n"].concat();
    chart.definitions().iter().flat_map(|crd| document(crd.data())).collect()
}

fn select(chart: &Chart, template: &str) -> Result<String> {
    let template = jsonpath::Template::parse(template).context("cannot read --jsonpath")?;
    // Helm prints nothing for a key that is absent, and succeeds.
    Ok(template.render(&chart.default_values(), false).unwrap_or_else(|cause| {
        Diagnostic::warning(format!("--jsonpath selects nothing: {cause}")).print();
        String::new()
    }))
}
