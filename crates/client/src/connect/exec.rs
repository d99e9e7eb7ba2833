//! Credential plugins: programs that print a token or a client certificate.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};

use futures::future::BoxFuture;
use jiff::Timestamp;
use rk_http::Identity;
use rk_yaml::Bound;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::cluster::Cluster;
use super::section::Section;
use super::{ConnectError, ConnectOptions, Environment};
use crate::transport::{Credential, Provider, TransportError, bearer, printable};

const V1: &str = "client.authentication.k8s.io/v1";
const V1_BETA: &str = "client.authentication.k8s.io/v1beta1";

pub(super) struct Plugin {
    command: PathBuf,
    arguments: Vec<String>,
    variables: HashMap<OsString, OsString>,
    api_version: String,
    interactive: bool,
    install_hint: Option<String>,
}

impl Provider for Plugin {
    fn credential(&mut self) -> BoxFuture<'_, Result<Credential, TransportError>> {
        Box::pin(self.run())
    }
}

impl Plugin {
    pub(super) fn read(
        exec: &Section<'_>,
        cluster: &Cluster<'_>,
        options: &ConnectOptions,
        environment: &Environment,
    ) -> Result<Self, ConnectError> {
        let api_version = exec.required_text("apiVersion")?;
        if api_version != V1 && api_version != V1_BETA {
            let error = exec.field("apiVersion").must(&format!("be {V1} or {V1_BETA}"));
            return Err(error.with_hint("update the tool that wrote this kubeconfig, and let it write the file again"));
        }
        let interactive = is_interactive(exec, &api_version, environment.stdin_is_terminal && !options.stdin_in_use)?;

        let mut request = json!({"kind": "ExecCredential", "apiVersion": api_version, "spec": {}});
        request["spec"]["interactive"] = interactive.into();
        if exec.flag("provideClusterInfo")? {
            request["spec"]["cluster"] = cluster.describe();
        }
        let mut variables = environment.variables.clone();
        for variable in exec.list("env")? {
            variables
                .insert(variable.required_text("name")?.into(), variable.text("value")?.unwrap_or_default().into());
        }
        variables.insert("KUBERNETES_EXEC_INFO".into(), request.to_string().into());

        let (command, arguments) = (locate(exec, environment)?, exec.texts("args")?);
        Ok(Self { command, arguments, variables, api_version, interactive, install_hint: exec.text("installHint")? })
    }

    async fn run(&self) -> Result<Credential, TransportError> {
        let fail = |what: String| {
            TransportError::unreachable(format!("the credential plugin {} {what}", self.command.display()))
        };
        match self.output().await {
            Ok((status, output)) if status.success() => {
                self.decode(&output).map_err(|reason| fail(format!("gave no usable credential: {reason}")))
            }
            Ok((status, _)) => Err(fail(format!("failed ({status})"))),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let hint = self.install_hint.as_deref().unwrap_or("install it, or correct exec in the kubeconfig");
                Err(fail("was not found".to_owned()).with_hint(printable(hint.trim())))
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                Err(fail(format!("gave no usable credential: {error}")))
            }
            Err(error) => Err(fail(format!("could not be run: {error}"))),
        }
    }

    async fn output(&self) -> io::Result<(ExitStatus, Vec<u8>)> {
        let mut child = Command::new(&self.command)
            .args(&self.arguments)
            .env_clear()
            .envs(&self.variables)
            .stdin(if self.interactive { Stdio::inherit() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .stderr(Stdio::inherit()) // Plugins tell the user there how to log in.
            .kill_on_drop(true)
            .spawn()?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            Bound::CREDENTIAL.check(stdout.take(Bound::CREDENTIAL.0 as u64 + 1).read_to_end(&mut output).await?)?;
        }
        Ok((child.wait().await?, output))
    }

    /// No error quotes the output, which may hold a credential even when it is malformed.
    fn decode(&self, output: &[u8]) -> Result<Credential, String> {
        let documents = rk_yaml::read(output).map_err(|_| "its output is not JSON")?.into_documents();
        let answer = documents.first().map_or(&Value::Null, |document| document.value());
        if answer["apiVersion"] != self.api_version.as_str() {
            return Err(format!("its output is not an ExecCredential of {}", self.api_version));
        }
        let field = |name: &str| answer["status"][name].as_str().filter(|text| !text.is_empty());
        let identity = match (field("clientCertificateData"), field("clientKeyData")) {
            (Some(certificate), Some(key)) => {
                Some(Identity::from_pem(certificate.as_bytes(), key.as_bytes()).map_err(|why| why.to_string())?)
            }
            (None, None) if field("token").is_some() => None,
            (None, None) => return Err("its status has neither a token nor a certificate".to_owned()),
            _ => return Err("its status has only one of certificate and key".to_owned()),
        };
        let expires = field("expirationTimestamp").map_or(Ok(None), expiry);
        Ok(Credential {
            authorization: field("token").map(bearer).transpose()?,
            identity,
            expires: expires.map_err(|_| "its expirationTimestamp is not an RFC 3339 time")?,
        })
    }
}

/// `None` is never, which plugins write as Go's zero time or as the end of the year 9999.
fn expiry(text: &str) -> Result<Option<Timestamp>, jiff::Error> {
    if text.starts_with("0001-01-01T00:00:00") || text.starts_with("9999-") {
        return Ok(None);
    }
    // Go reads any number of decimals, and jiff only nine.
    let (seconds, rest) = text.split_once(['.', ',']).unwrap_or((text, ""));
    format!("{seconds}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit())).parse().map(Some)
}

fn is_interactive(exec: &Section<'_>, api_version: &str, terminal_is_free: bool) -> Result<bool, ConnectError> {
    match exec.text("interactiveMode")?.as_deref() {
        Some("Never") => Ok(false),
        Some("IfAvailable") => Ok(terminal_is_free),
        None if api_version == V1_BETA => Ok(terminal_is_free),
        Some("Always") if terminal_is_free => Ok(true),
        Some("Always") => Err(exec
            .error("the credential plugin needs a terminal, but standard input is none or is in use")
            .with_hint("run this in a terminal, with no input on standard input, or change interactiveMode")),
        _ => Err(exec.field("interactiveMode").must("be Never, IfAvailable or Always")),
    }
}

/// A path is relative to the kubeconfig. A bare name is found in the caller's `PATH`, not in one set for the plugin.
fn locate(exec: &Section<'_>, environment: &Environment) -> Result<PathBuf, ConnectError> {
    let (kubeconfig, command) = (exec.local_file()?, exec.required_text("command")?);
    if command.contains(std::path::is_separator) {
        return Ok(kubeconfig.with_file_name(command));
    }
    let folders = environment.variable("PATH").into_iter().flat_map(std::env::split_paths);
    let mut candidates = folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(&command));
    Ok(candidates.find(|path| path.metadata().is_ok_and(|file| is_program(&file))).unwrap_or_else(|| (&command).into()))
}

#[cfg(unix)]
fn is_program(file: &std::fs::Metadata) -> bool {
    file.is_file() && std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0
}

/// Elsewhere a program's name has an extension, and the system finds it.
#[cfg(not(unix))]
fn is_program(_: &std::fs::Metadata) -> bool {
    false
}
