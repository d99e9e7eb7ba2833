//! `rk chart create`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use rk_chart::Chart;
use rk_repository::Locations;

use super::report;
use crate::diagnostic::Diagnostic;
use crate::terminal;

#[derive(Args)]
pub(super) struct Create {
    /// The new chart's folder, whose last part is its name
    name: PathBuf,

    /// Copy this chart, with the name for each <CHARTNAME>: an absolute path, or a name in Helm's starters folder
    #[arg(short = 'p', long, value_name = "CHART")]
    starter: Option<PathBuf>,

    #[arg(long = "chart-api-version", hide = true, value_parser = ["v2"])]
    _api_version: Option<String>,
}

impl Create {
    pub(super) fn run(&self) -> Result<()> {
        terminal::print(format!("Creating {}\n", terminal::harmless(&self.name.to_string_lossy())));
        let starter =
            self.starter.as_deref().filter(|path| !path.as_os_str().is_empty()).map(load_starter).transpose()?;
        let name = self.name.file_name().unwrap_or(self.name.as_os_str()).to_string_lossy();
        let files = rk_chart::scaffold(&name, starter.as_ref())?;
        let files: Vec<_> = files.iter().map(|file| (self.name.join(file.name()), file.data())).collect();

        let differs = |path: &Path, data: &[u8]| !path.is_file() || fs::read(path).ok().as_deref() != Some(data);
        if let Some((path, _)) =
            files.iter().find(|(path, data)| path.symlink_metadata().is_ok() && differs(path, data))
        {
            return Err(Diagnostic::error(format!("{} already exists, and would be overwritten", path.display()))
                .hint("choose another name, or remove the old chart first")
                .into());
        }
        for (path, data) in files {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, data));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        if starter.is_none() {
            fs::create_dir_all(self.name.join("charts")).context("cannot make the folder charts")?;
        }
        Ok(())
    }
}

fn load_starter(name: &Path) -> Result<Chart> {
    // An absolute name replaces the folder.
    let path = Locations::from_environment().data_home().join("starters").join(name);
    if !path.exists() {
        return Err(Diagnostic::error(format!("there is no starter at {}", path.display()))
            .hint("give the absolute path of a chart, or the name of one in Helm's starters folder")
            .into());
    }
    let chart = Chart::load(path)?;
    report::warn(chart.warnings());
    Ok(chart)
}
