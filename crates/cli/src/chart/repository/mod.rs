//! The commands that get and publish charts.

mod dependency;
mod env;
mod pull;
mod registry;
mod repo;
mod search;

use anyhow::Result;
use clap::Subcommand;

use super::settings::Settings;

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Add, update, list, remove and index chart repositories
    #[command(subcommand)]
    Repo(Box<repo::Repo>),
    /// Search for charts
    #[command(subcommand)]
    Search(Box<search::Search>),
    /// Download charts, and unpack them on request
    #[command(visible_alias = "fetch")]
    #[command(after_help = "Example:\n  rk chart pull team/shop --version 1.2.0 --untar")]
    Pull(Box<pull::Pull>),
    /// Upload a packed chart to a registry
    #[command(after_help = "Example:\n  rk chart push shop-1.2.0.tgz oci://registry.example.com/charts")]
    Push(Box<registry::Push>),
    /// Log in to registries, and out
    #[command(subcommand)]
    Registry(Box<registry::Registry>),
    /// List and fetch a chart's dependencies
    #[command(subcommand, visible_alias = "dep", alias = "dependencies")]
    Dependency(Box<dependency::Dependency>),
    /// Print the settings in effect, as Helm's variables
    #[command(after_help = "Example:\n  rk chart env HELM_REPOSITORY_CONFIG")]
    Env(env::Env),
}

impl Command {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        if matches!(self, Self::Repo(_) | Self::Registry(_)) {
            // They write passwords through a temporary file.
            crate::quit::quit_cleanly();
        }
        match self {
            Self::Repo(repo) => repo.run(settings),
            Self::Search(search) => search.run(settings),
            Self::Pull(pull) => pull.run(settings),
            Self::Push(push) => push.run(settings),
            Self::Registry(registry) => registry.run(settings),
            Self::Dependency(dependency) => dependency.run(settings),
            Self::Env(env) => env.run(settings),
        }
    }
}
