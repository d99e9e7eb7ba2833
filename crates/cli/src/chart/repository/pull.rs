//! `rk chart pull`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::chart::client::client;
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::signing::print_verification;
use crate::chart::source::Source;

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Pull {
    /// REPOSITORY/CHART, a URL, an oci:// reference, or with --repo a name
    #[arg(required = true, value_name = "CHART")]
    charts: Vec<String>,

    /// Where to save the charts
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    destination: PathBuf,

    /// Unpack each chart into a new folder of its name
    #[arg(long)]
    untar: bool,

    /// With --untar, where below the destination to make that folder
    #[arg(long, value_name = "FOLDER")]
    untardir: Option<String>,

    /// Also save the provenance file, without checking it
    #[arg(long)]
    prov: bool,

    #[command(flatten)]
    source: Source,
}

impl Pull {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let client = client(settings);
        for chart in &self.charts {
            let archive = client.fetch(&self.source.wanted(chart).provenance(self.prov))?;
            if self.untar {
                archive.unpack(&self.destination.join(self.untardir.as_deref().unwrap_or_default()))?;
            } else {
                archive.save(&self.destination)?;
            }
            if let Some(verification) = archive.verification() {
                print_verification("Chart", verification);
            }
        }
        Ok(())
    }
}
