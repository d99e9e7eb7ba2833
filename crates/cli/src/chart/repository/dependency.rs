//! `rk chart dependency`.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use rk_repository::{Dependencies, Inventory};

use crate::chart::access::AccessFlags;
use crate::chart::client::client;
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::signing::VerifyFlags;
use crate::chart::table::print_table;
use crate::terminal::print_line;

#[derive(Subcommand)]
#[command(defer = true)]
pub(in crate::chart) enum Dependency {
    /// Tell which dependencies are in charts/
    #[command(visible_alias = "ls")]
    #[command(after_help = "Example:\n  rk chart dependency list ./shop")]
    List(List),
    /// Fill charts/ with the newest versions that Chart.yaml allows, and write the lock file
    #[command(visible_alias = "up")]
    #[command(after_help = "Example:\n  rk chart dependency update ./shop")]
    Update(Fetch),
    /// Fill charts/ with the versions in the lock file
    #[command(after_help = "Example:\n  rk chart dependency build ./shop")]
    Build(Fetch),
}

#[derive(Args)]
pub(in crate::chart) struct List {
    /// The chart's folder or .tgz
    #[arg(default_value = ".")]
    chart: PathBuf,

    /// The width at which the table cuts a cell
    #[arg(long, value_name = "COLUMNS", default_value_t = 80)]
    max_col_width: usize,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Fetch {
    /// The chart's folder
    #[arg(default_value = ".")]
    chart: PathBuf,

    /// Use the indexes that were downloaded before
    #[arg(long)]
    skip_refresh: bool,

    #[command(flatten)]
    verify: VerifyFlags,

    #[command(flatten, next_help_heading = "Registries")]
    access: AccessFlags,
}

impl Dependency {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        match self {
            Self::List(list) => list.run(),
            Self::Update(fetch) => Ok(fetch.dependencies().update(&client(settings))?),
            Self::Build(fetch) => Ok(fetch.dependencies().build(&client(settings))?),
        }
    }
}

impl Fetch {
    fn dependencies(&self) -> Dependencies {
        let dependencies = Dependencies::of(&self.chart).access(self.access.access()).refresh(!self.skip_refresh);
        match self.verify.keyring() {
            Some(keyring) => dependencies.verify(keyring),
            None => dependencies,
        }
    }
}

impl List {
    fn run(&self) -> Result<()> {
        let inventory = Inventory::of(&self.chart)?;
        let Some(declared) = inventory.declared() else {
            print_line(format!("WARNING: no dependencies at {}", tidy(&self.chart.join("charts"))));
            return Ok(());
        };
        let states: Vec<_> = declared.iter().map(|(_, status)| status.to_string()).collect();
        let mut rows = vec![["NAME", "VERSION", "REPOSITORY", "STATUS"]];
        rows.extend(
            declared.iter().zip(&states).map(|((it, _), state)| [it.name(), it.version(), it.repository(), state]),
        );
        print_table(&rows, self.max_col_width);
        print_line("");
        for path in inventory.undeclared() {
            print_line(format!("WARNING: {:?} is not in Chart.yaml.", tidy(path)));
        }
        Ok(())
    }
}

fn tidy(path: &Path) -> String {
    PathBuf::from_iter(path.components().filter(|part| *part != Component::CurDir)).display().to_string()
}
