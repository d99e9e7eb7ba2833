//! `rk chart package`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use rk_chart::Chart;
use rk_repository::{Dependencies, Signer};

use super::access::AccessFlags;
use super::client::quiet_client;
use super::conventions::switches;
use super::report;
use super::settings::Settings;
use super::signing::SigningFlags;
use crate::diagnostic::Diagnostic;
use crate::terminal;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Package {
    /// The charts' folders
    #[arg(required = true, value_name = "CHART")]
    charts: Vec<PathBuf>,

    /// Where to write the archives
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    destination: PathBuf,

    /// Replace the chart's version
    #[arg(long, value_name = "VERSION")]
    version: Option<String>,

    /// Replace the chart's appVersion
    #[arg(long, value_name = "VERSION")]
    app_version: Option<String>,

    /// Run `dependency update` first
    #[arg(short = 'u', long)]
    dependency_update: bool,

    /// Also write a .prov file, signed with the key that --key names
    #[arg(long)]
    sign: bool,

    #[command(flatten)]
    signing: SigningFlags,

    #[command(flatten, next_help_heading = "Registries, for --dependency-update")]
    access: AccessFlags,
}

impl Package {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let signer = self.sign.then(|| self.signing.signer()).transpose()?;
        for folder in &self.charts {
            if self.dependency_update {
                let dependencies = Dependencies::of(folder).access(self.access.access());
                dependencies.update(&quiet_client(settings))?;
            }
            self.package(folder, signer.as_ref())?;
        }
        Ok(())
    }

    fn package(&self, folder: &Path, signer: Option<&Signer>) -> Result<()> {
        if folder.is_file() {
            return Err(Diagnostic::error(format!("{} is not a folder", folder.display())).into());
        }
        let chart = Chart::load(folder)?;
        report::warn(chart.warnings());
        let mut archive = rk_repository::package(&chart, folder)?;
        if let Some(version) = given(&self.version) {
            archive = archive.version(version)?;
        }
        if let Some(app_version) = given(&self.app_version) {
            archive = archive.app_version(app_version)?;
        }
        let bytes = archive.to_bytes()?;
        let provenance = signer.map(|signer| signer.sign_chart(&archive.file_name(), &bytes)).transpose()?;

        let is_here = self.destination.as_os_str() == ".";
        let destination = if is_here { &std::env::current_dir()? } else { &self.destination };
        let file: PathBuf = destination.join(archive.file_name()).components().collect();
        let file = file.strip_prefix(".").unwrap_or(&file);
        let write = |file: &Path, bytes: &[u8]| {
            replace(destination, file, bytes).with_context(|| format!("cannot write {}", file.display()))
        };
        write(file, &bytes)?;
        if let Some(provenance) = provenance {
            write(&file.with_added_extension("prov"), provenance.as_bytes())?;
        }
        let said = format!("Successfully packaged chart and saved it to: {}\n", file.display());
        terminal::print(terminal::harmless(&said).as_bytes());
        Ok(())
    }
}

fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|text| !text.is_empty())
}

/// A failure leaves an earlier archive of that name as it was.
fn replace(folder: &Path, file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the permissions that the umask allows.
    let mut partial = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    partial.write_all(bytes)?;
    partial.persist(file).map(drop).map_err(|failure| failure.error)
}
