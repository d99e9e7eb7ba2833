//! `rk chart registry` and `rk chart push`. As in Helm, what they say goes to standard error.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use crate::chart::access::{self, AccessFlags, CertificateFlags};
use crate::chart::client::{announce, client};
use crate::chart::conventions::switches;
use crate::chart::settings::Settings;
use crate::diagnostic::Diagnostic;
use crate::terminal;

#[derive(Subcommand)]
#[command(defer = true)]
pub(in crate::chart) enum Registry {
    /// Try a login at a registry, and save it
    #[command(after_help = "Example:\n  rk chart registry login registry.example.com -u ci --password-stdin < token")]
    Login(Login),
    /// Forget the login to a registry
    #[command(after_help = "Example:\n  rk chart registry logout registry.example.com")]
    Logout {
        /// The registry's host, with its port if it has one
        host: String,
    },
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(in crate::chart) struct Login {
    /// The registry's host, with its port if it has one
    host: String,

    /// The user name
    #[arg(short, long, value_name = "NAME", default_value = "", hide_default_value = true)]
    username: String,

    /// The password or token, which other users of the machine can see here
    #[arg(short, long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    password: String,

    /// Read the password or token from standard input
    #[arg(long)]
    password_stdin: bool,

    #[command(flatten)]
    certificates: CertificateFlags,

    /// Accept any server certificate
    #[arg(long)]
    insecure: bool,

    /// Talk to the registry without TLS
    #[arg(long)]
    plain_http: bool,
}

#[derive(Args)]
pub(in crate::chart) struct Push {
    /// The chart's .tgz; a .prov file beside it goes along
    chart: PathBuf,

    /// oci://HOST/PATH, to which the chart's name and version are added
    remote: String,

    #[command(flatten)]
    access: AccessFlags,
}

impl Registry {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        match self {
            Self::Login(login) => login.run(settings),
            Self::Logout { host } => {
                client(settings).logout(host)?;
                terminal::say(&format!("Removing login credentials for {}", terminal::harmless(host)));
                Ok(())
            }
        }
    }
}

impl Login {
    fn run(&self, settings: &Settings) -> Result<()> {
        let mut username = self.username.clone();
        let password = if self.password_stdin {
            access::password_from_input()?
        } else if self.password.is_empty() {
            if username.is_empty() {
                username = access::ask("Username", false)?;
            }
            access::ask(if username.is_empty() { "Token" } else { "Password" }, true)?
        } else {
            Diagnostic::warning("using --password via the CLI is insecure. Use --password-stdin").print();
            self.password.clone()
        };
        if password.is_empty() {
            bail!("password required");
        }
        let access = self.certificates.access().login(username, password);
        client(settings).login(&self.host, &access.insecure(self.insecure).plain_http(self.plain_http))?;
        terminal::say("Login Succeeded");
        Ok(())
    }
}

impl Push {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        announce("Pushed", &client(settings).push(&self.chart, &self.remote, &self.access.access())?);
        Ok(())
    }
}
