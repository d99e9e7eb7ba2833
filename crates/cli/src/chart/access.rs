//! The flags for logins and certificates, and the ways to ask for a password.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use clap::Args;
use rk_repository::Access;
use rk_yaml::Bound;

use super::conventions::switches;
use crate::diagnostic::Diagnostic;

// Scripts pass empty values for what they do not have, which clap refuses for a path.
#[derive(Args)]
pub(super) struct CertificateFlags {
    /// Trust only the certificate authorities in this file
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    ca_file: String,

    /// Show this client certificate
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    cert_file: String,

    /// The key of the client certificate
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    key_file: String,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct AccessFlags {
    /// The user name for the server
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    username: String,

    /// The password for the server
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    password: String,

    #[command(flatten)]
    certificates: CertificateFlags,

    /// Accept any server certificate
    #[arg(long)]
    insecure_skip_tls_verify: bool,

    /// Talk to registries without TLS
    #[arg(long)]
    plain_http: bool,
}

impl CertificateFlags {
    pub(super) fn access(&self) -> Access {
        Access::new().ca_file(&self.ca_file).identity(&self.cert_file, &self.key_file)
    }
}

impl AccessFlags {
    pub(super) fn access(&self) -> Access {
        if self.username.is_empty() != self.password.is_empty() {
            Diagnostic::warning("a login needs both --username and --password, so none is sent").print();
        }
        let access = self.certificates.access().login(&self.username, &self.password);
        access.insecure(self.insecure_skip_tls_verify).plain_http(self.plain_http)
    }
}

/// All of standard input, less a final line break.
pub(super) fn password_from_input() -> Result<String> {
    let text = Bound::CREDENTIAL.read(io::stdin()).and_then(|bytes| io::read_to_string(&bytes[..]));
    let text = text.context("cannot read the password")?;
    let text = text.strip_suffix('\n').unwrap_or(&text);
    Ok(text.strip_suffix('\r').unwrap_or(text).to_owned())
}

/// Asks on the terminal for `what`, which is not shown as it is typed if it is `secret`.
pub(super) fn ask(what: &str, secret: bool) -> Result<String> {
    let screen = console::Term::stderr();
    if !io::stdin().is_terminal() || !screen.is_term() {
        let problem =
            Diagnostic::error(format!("{} required, and there is no terminal to ask on", what.to_lowercase()));
        return Err(problem.hint("give --username, and pipe the password to --password-stdin").into());
    }
    screen.write_str(&format!("{what}: "))?;
    Ok(if secret { screen.read_secure_line()? } else { screen.read_line()?.trim().to_owned() })
}
