//! `rk chart search`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use crate::chart::client::client;
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::{Format, print_records, print_table};
use crate::diagnostic::Diagnostic;
use crate::terminal::print_line;

#[derive(Subcommand)]
#[command(defer = true)]
pub(in crate::chart) enum Search {
    /// Search the names, descriptions and keywords in the downloaded indexes
    #[command(after_help = "Example:\n  rk chart search repo shop --versions")]
    Repo(InRepositories),
    #[command(hide = true)]
    Hub {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        _words: Vec<String>,
    },
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct InRepositories {
    /// What to look for, in any case [default: all charts]
    #[arg(value_name = "KEYWORD")]
    words: Vec<String>,

    /// Take the keyword for a regular expression
    #[arg(short, long)]
    regexp: bool,

    /// List every version, not only the newest
    #[arg(short = 'l', long)]
    versions: bool,

    /// Find only versions in this range
    #[arg(long, value_name = "RANGE")]
    version: Option<String>,

    /// Without --version, also find pre-releases
    #[arg(long)]
    devel: bool,

    /// Fail if nothing is found
    #[arg(long)]
    fail_on_no_result: bool,

    /// The width at which the table cuts a cell
    #[arg(long, value_name = "COLUMNS", default_value_t = 50)]
    max_col_width: usize,

    /// The form of the list
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

impl Search {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        match self {
            Self::Repo(search) => search.run(settings),
            Self::Hub { .. } => Err(Diagnostic::error("search hub is not supported")
                .hint("find the repository on artifacthub.io, add it, and use `rk chart search repo`")
                .into()),
        }
    }
}

impl InRepositories {
    fn run(&self, settings: &Settings) -> Result<()> {
        let mut search =
            rk_repository::Search::new(self.words.join(" ")).pattern(self.regexp).all_versions(self.versions);
        let given = self.version.as_deref().filter(|range| !range.is_empty());
        if let Some(range) = given.or(self.devel.then_some(">0.0.0-0")) {
            search = search.version(range);
        }
        let found = client(settings).search(&search)?;
        let rows: Vec<_> =
            found.iter().map(|it| [it.name(), it.version(), it.app_version(), it.description()]).collect();
        match self.output {
            _ if rows.is_empty() && self.fail_on_no_result => bail!("no results found"),
            Format::Table if rows.is_empty() => print_line("No results found"),
            Format::Table => {
                let head = vec![["NAME", "CHART VERSION", "APP VERSION", "DESCRIPTION"]];
                print_table(&[head, rows].concat(), self.max_col_width);
            }
            format => print_records(format, ["name", "version", "app_version", "description"], &rows),
        }
        Ok(())
    }
}
