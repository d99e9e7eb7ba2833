//! Docker's credential helpers: programs that keep logins in a keychain, or make them for a cloud.

use std::io::Write;
use std::process::{Command, Stdio};

use rk_yaml::Bound;
use serde_json::{Value as Json, json};

use super::credential::Credential;
use crate::error::excerpt;
use crate::json::{field, text};
use crate::{Error, ErrorKind, Result, disk};

/// The user name that marks the secret as an identity token.
const TOKEN: &str = "<token>";
const NOT_FOUND: &str = "credentials not found in native keychain";

/// What follows `docker-credential-` in the program's name.
pub(super) struct Helper(pub(super) String);

impl Helper {
    pub(super) fn of_the_system() -> Option<Self> {
        let path = std::env::var_os("PATH")?;
        let is_installed = |program: &str| std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
        let name = match cfg!(target_os = "macos") {
            true => "osxkeychain",
            false if is_installed("pass") => "pass",
            false => "secretservice",
        };
        Some(Self(name.to_owned())).filter(|helper| is_installed(&helper.program()))
    }

    pub(super) fn get(&self, server: &str) -> Result<Option<Credential>> {
        let Some(output) = self.run("get", server, "")? else { return Ok(None) };
        let answer: Json = serde_json::from_slice(&output).map_err(|_| self.failed("its answer is not JSON"))?;
        Ok(match (text(field(&answer, "Username")), text(field(&answer, "Secret"))) {
            (_, secret) if secret.is_empty() => None,
            (name, secret) if name == TOKEN => Some(Credential { identity_token: secret, ..Credential::default() }),
            (name, secret) => Some(Credential::login(&name, &secret)),
        })
    }

    pub(super) fn store(&self, server: &str, login: &Credential) -> Result<()> {
        let input = json!({"ServerURL": server, "Username": login.username, "Secret": login.password});
        self.run("store", &input.to_string(), &login.password).map(drop)
    }

    pub(super) fn erase(&self, server: &str) -> Result<()> {
        self.run("erase", server, "").map(drop)
    }

    fn program(&self) -> String {
        format!("docker-credential-{}", self.0)
    }

    /// Its output, or `None` if it knows no such login. `secret` is kept out of any error.
    fn run(&self, action: &str, input: &str, secret: &str) -> Result<Option<Vec<u8>>> {
        if !disk::is_plain_name(&self.0) {
            return Err(self.failed("its name is a path"));
        }
        let mut command = Command::new(self.program());
        // It may have to ask the user something.
        command.arg(action).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        let output = command.spawn().and_then(|mut child| {
            // One that ends without reading its input is judged by its exit status.
            let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
            Bound::CREDENTIAL.output(child)
        });
        let (status, output) = output.map_err(|cause| self.failed(&cause.to_string()))?;
        if status.success() {
            return Ok(Some(output));
        }
        match String::from_utf8_lossy(&output).trim() {
            NOT_FOUND => Ok(None),
            said if said.is_empty() || said.starts_with('{') || !secret.is_empty() && said.contains(secret) => {
                Err(self.failed(&status.to_string()))
            }
            said => Err(self.failed(&excerpt(said))),
        }
    }

    fn failed(&self, reason: &str) -> Error {
        Error::new(ErrorKind::Settings, format!("the credential helper {} failed: {reason}", self.program()))
    }
}
