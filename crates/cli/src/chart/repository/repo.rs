//! `rk chart repo`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rk_repository::{Client, Indexer, Repository};

use crate::chart::access::{self, CertificateFlags};
use crate::chart::client::{UPDATED, client};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::chart::table::{Format, print_records, print_table};
use crate::diagnostic::Diagnostic;
use crate::flags::values::duration;
use crate::terminal::{self, print_line};

/// Hosts that have shut down, and where their charts went.
const MOVED: [(&str, &str); 2] = [
    ("//kubernetes-charts.storage.googleapis.com", "https://charts.helm.sh/stable"),
    ("//kubernetes-charts-incubator.storage.googleapis.com", "https://charts.helm.sh/incubator"),
];

#[derive(Subcommand)]
#[command(defer = true)]
pub(in crate::chart) enum Repo {
    /// Add a repository, and download its index
    #[command(after_help = "Example:\n  rk chart repo add team https://charts.example.com")]
    Add(Box<Add>),
    /// Download the latest indexes
    #[command(visible_alias = "up")]
    #[command(after_help = "Example:\n  rk chart repo update team")]
    Update(Update),
    /// List the repositories
    #[command(visible_alias = "ls")]
    #[command(after_help = "Example:\n  rk chart repo list -o json")]
    List(List),
    /// Remove repositories, and their indexes
    #[command(visible_alias = "rm")]
    #[command(after_help = "Example:\n  rk chart repo remove team")]
    Remove {
        /// Their names
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
    /// Write the index.yaml of a folder of packed charts
    #[command(after_help = "Example:\n  rk chart repo index dist --url https://charts.example.com")]
    Index(Index),
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Add {
    /// What will stand before the slash in the names of its charts
    name: String,

    /// The folder that has its index.yaml
    url: String,

    /// The user name; without a password, that is asked for
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    username: String,

    /// The password, which is saved as it is
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    password: String,

    /// Read the password from standard input
    #[arg(long)]
    password_stdin: bool,

    /// Also send the login to other hosts that the index names
    #[arg(long)]
    pass_credentials: bool,

    #[command(flatten)]
    certificates: CertificateFlags,

    /// Accept any server certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,

    /// Replace a repository of that name
    #[arg(long)]
    force_update: bool,

    /// Add a repository that is known to have shut down
    #[arg(long)]
    allow_deprecated_repos: bool,

    #[command(flatten)]
    patience: Patience,
}

#[derive(Args)]
pub(in crate::chart) struct Update {
    /// The repositories [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    // Helm 3 needed this for what now always happens.
    #[arg(long = "fail-on-repo-update-fail", hide = true)]
    _fail: bool,

    #[command(flatten)]
    patience: Patience,
}

#[derive(Args)]
struct Patience {
    /// How long the download of an index may take; 0 for no limit
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration)]
    timeout: Duration,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct List {
    /// The form of the list
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,

    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Index {
    /// The folder, whose archives may also lie one folder deeper
    folder: PathBuf,

    /// The folder's URL, to make the charts' URLs absolute
    #[arg(long, default_value = "", hide_default_value = true)]
    url: String,

    /// Keep the charts of this index that the folder lacks
    #[arg(long, value_name = "FILE")]
    merge: Option<String>,

    /// Write JSON
    #[arg(long)]
    json: bool,
}

impl Repo {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let client = client(settings);
        match self {
            Self::Add(add) => add.run(&add.patience.limit(client)),
            Self::Update(update) => update.run(&update.patience.limit(client)),
            Self::List(list) => list.run(&client),
            Self::Remove { names } => names.iter().try_for_each(|name| {
                client.remove(name)?;
                print_line(format!("{name:?} has been removed from your repositories"));
                Ok(())
            }),
            Self::Index(index) => index.run(),
        }
    }
}

impl Patience {
    fn limit(&self, client: Client) -> Client {
        if self.timeout.is_zero() { client } else { client.timeout(self.timeout) }
    }
}

impl Add {
    fn run(&self, client: &Client) -> Result<()> {
        let repository = Repository::new(&self.name, &self.url);
        if let Some((_, new)) = MOVED.iter().find(|(old, _)| self.url.contains(old) && !self.allow_deprecated_repos) {
            bail!("repo \"{repository}\" is no longer available; try {new:?} instead");
        }
        let password = match (self.username.as_str(), self.password.as_str()) {
            ("", given) if self.password_stdin || !given.is_empty() => {
                Diagnostic::warning("a password is not sent without --username").print();
                given.to_owned()
            }
            (name, "") if !name.is_empty() && self.password_stdin => access::password_from_input()?,
            (name, "") if !name.is_empty() => access::ask("Password", true)?,
            (_, given) => given.to_owned(),
        };
        let access = self.certificates.access().login(&self.username, password);
        let access = access.insecure(self.insecure_skip_tls_verify).pass_credentials(self.pass_credentials);
        print_line(match client.add(&repository.access(access), self.force_update)? {
            true => format!("{:?} has been added to your repositories", self.name),
            false => format!("{:?} already exists with the same configuration, skipping", self.name),
        });
        Ok(())
    }
}

impl Update {
    fn run(&self, client: &Client) -> Result<()> {
        let mut repositories = client.repositories()?;
        if repositories.is_empty() {
            bail!("no repositories found. You must add one before updating");
        }
        if let Some(name) = self.names.iter().find(|name| repositories.iter().all(|it| it.name() != *name)) {
            bail!("no repositories found matching '{name}'.  Nothing will be updated");
        }
        repositories.retain(|it| self.names.is_empty() || self.names.iter().any(|name| name == it.name()));
        let failed: Vec<_> = client.refresh(&repositories).into_iter().map(|(it, _)| it.to_string()).collect();
        if !failed.is_empty() {
            bail!("failed to update the following repositories: [{}]", failed.join(" "));
        }
        print_line(UPDATED);
        Ok(())
    }
}

impl List {
    fn run(&self, client: &Client) -> Result<()> {
        let repositories = client.repositories()?;
        let rows: Vec<_> = repositories.iter().map(|it| [it.name(), it.url()]).collect();
        match self.output {
            Format::Table if rows.is_empty() => terminal::say("no repositories to show"),
            Format::Table if self.no_headers => print_table(&rows, 0),
            Format::Table => print_table(&[vec![["NAME", "URL"]], rows].concat(), 0),
            format => print_records(format, ["name", "url"], &rows),
        }
        Ok(())
    }
}

impl Index {
    fn run(&self) -> Result<()> {
        let indexer = Indexer::new(&self.folder).url(&self.url).json(self.json);
        for skipped in self.merge.iter().filter(|file| !file.is_empty()).fold(indexer, Indexer::merge).write()? {
            Diagnostic::warning(format!("left out of the index: {skipped}")).print();
        }
        Ok(())
    }
}
