//! `rk chart plugin`, and plugins as commands.

mod invocation;
mod list;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_repository::{PluginInstaller, PluginSource, Plugins};

pub(super) use self::invocation::try_as_command;
use super::access::AccessFlags;
use super::client::client;
use super::installed_plugins::runnable;
use super::report::explained;
use super::settings::Settings;
use super::signing::{KeyringFlag, SigningFlags, Verify};
use crate::flags::values::Switch;
use crate::terminal::print_line;

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Plugin {
    /// Install a plugin from a folder, an archive, Git or a registry
    #[command(visible_alias = "add")]
    #[command(after_help = "Example:\n  rk chart plugin install greet-1.0.0.tgz --keyring team.asc")]
    Install(Box<Install>),
    /// List the installed plugins
    #[command(visible_alias = "ls")]
    #[command(after_help = "Example:\n  rk chart plugin list --type getter/v1")]
    List(list::List),
    /// Pull the latest commits of plugins that came from Git
    #[command(visible_alias = "up")]
    #[command(after_help = "Example:\n  rk chart plugin update helm-git")]
    Update(Names),
    /// Remove plugins
    #[command(visible_aliases = ["rm", "remove"])]
    #[command(after_help = "Example:\n  rk chart plugin uninstall greet")]
    Uninstall(Names),
    /// Pack a plugin's folder into a signed archive
    #[command(after_help = "Example:\n  rk chart plugin package ./greet --key team --keyring secret.gpg")]
    Package(Package),
    /// Check the signature of a plugin's archive
    #[command(after_help = "Example:\n  rk chart plugin verify greet-1.0.0.tgz --keyring team.asc")]
    Verify(Verify),
}

#[derive(Args)]
#[command(mut_arg("verify", |flag| flag.switch(true).required(false)))]
pub(super) struct Install {
    /// A folder, a .tgz or its URL, a Git repository's URL, or an oci:// reference
    source: String,

    /// From Git or a registry, this version or the newest in this range; from Git also a branch or a commit
    #[arg(long, value_name = "RANGE", default_value = "", hide_default_value = true)]
    version: String,

    /// Refuse the plugin unless a key of the keyring has signed it; a folder needs no signature
    #[arg(long)]
    verify: bool,

    #[command(flatten)]
    keyring: KeyringFlag,

    #[command(flatten)]
    access: AccessFlags,
}

#[derive(Args)]
pub(super) struct Names {
    /// The plugins' names
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

#[derive(Args)]
#[command(mut_arg("sign", |flag| flag.switch(true).required(false)))]
pub(super) struct Package {
    /// The plugin's folder
    folder: PathBuf,

    /// Where to write the archive
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    destination: PathBuf,

    /// Also write a signed .prov file
    #[arg(long)]
    sign: bool,

    #[command(flatten)]
    signing: SigningFlags,
}

impl Plugin {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        match self {
            Self::Install(install) => install.run(settings),
            Self::List(list) => list.run(settings),
            Self::Update(names) => names.each("Updated", Plugins::update, settings),
            Self::Uninstall(names) => names.each("Uninstalled", Plugins::uninstall, settings),
            Self::Package(package) => package.run(),
            Self::Verify(verify) if verify.archive.is_dir() => {
                bail!("directory verification not supported - only plugin tarballs can be verified")
            }
            Self::Verify(verify) => verify.run("Plugin"),
        }
    }
}

impl Install {
    fn run(&self, settings: &Settings) -> Result<()> {
        let installer = PluginInstaller::new(&self.source)?.version(&self.version).access(self.access.access());
        match (installer.source(), self.verify) {
            (PluginSource::Folder, _) => print_line("Installing plugin from local directory (development mode)"),
            (PluginSource::Git, true) => {}
            (_, true) => print_line("Verifying plugin signature..."),
            (_, false) => print_line("WARNING: Skipping plugin signature verification"),
        }
        let plugin = installer.keyring(self.verify.then(|| self.keyring.keyring())).install(&client(settings))?;
        print_line(format!("Installed plugin: {}", plugin.name()));
        Ok(())
    }
}

impl Names {
    /// One failure does not stop the others.
    fn each(
        &self,
        done: &str,
        change: fn(&Plugins, &str) -> Result<(), rk_repository::Error>,
        settings: &Settings,
    ) -> Result<()> {
        let (plugins, mut failures) = (runnable(settings), Vec::new());
        for name in &self.names {
            match change(&plugins, name) {
                Ok(()) => print_line(format!("{done} plugin: {name}")),
                Err(error) => failures.push(explained(&error)),
            }
        }
        let last = failures.pop();
        failures.iter().for_each(|failure| failure.print());
        last.map_or(Ok(()), |failure| Err(failure.into()))
    }
}

impl Package {
    fn run(&self) -> Result<()> {
        if self.folder.is_file() {
            bail!("plugin package only supports directories, not tarballs");
        }
        let plugin = rk_repository::Plugin::load(&self.folder)?;
        let signer = self.sign.then(|| self.signing.signer()).transpose()?;
        let file: PathBuf = plugin.package(&self.destination, signer.as_ref())?.components().collect();
        let file = file.strip_prefix(".").unwrap_or(&file).display();
        print_line(match signer {
            Some(_) => format!("Successfully signed. Signature written to: {file}.prov"),
            None => "WARNING: Skipping plugin signing. This is not recommended for plugins intended for distribution."
                .into(),
        });
        print_line(format!("Successfully packaged plugin and saved it to: {file}"));
        Ok(())
    }
}
