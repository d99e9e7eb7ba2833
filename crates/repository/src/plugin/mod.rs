//! Helm's plugins: finding them, and running them as subprocesses.

mod catalogue;
mod field;
mod manifest;
mod program;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use rk_yaml::Bound;

pub use self::catalogue::Plugins;
pub use self::manifest::PluginKind;
use self::manifest::{Manifest, WASM};
use self::program::Program;
use crate::{Access, Error, ErrorKind, Result, disk};

pub(crate) const MANIFEST: &str = "plugin.yaml";

/// A folder with a `plugin.yaml`.
#[derive(Clone)]
pub struct Plugin {
    folder: PathBuf,
    manifest: Manifest,
    /// What its programs get beside this process's own environment.
    variables: BTreeMap<String, OsString>,
}

impl Plugin {
    /// Reads the plugin in a folder.
    pub fn load(folder: impl Into<PathBuf>) -> Result<Self> {
        let folder = folder.into();
        Self::load_as(folder.clone(), &folder.display().to_string())
    }

    /// Messages call the folder `shown`.
    pub(crate) fn load_as(folder: PathBuf, shown: &str) -> Result<Self> {
        let shown = Path::new(shown).join(MANIFEST);
        let bytes = disk::DOCUMENT.file(folder.join(MANIFEST)).map_err(|cause| Error::io("read", &shown, cause))?;
        let manifest = Manifest::read(&bytes)
            .map_err(|cause| cause.context(format_args!("failed to load plugin {}", shown.display())))?;
        Ok(Self { folder, manifest, variables: BTreeMap::new() })
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// Its version, which the legacy format may leave empty.
    pub fn version(&self) -> &str {
        &self.manifest.version
    }

    /// What it does.
    pub fn kind(&self) -> PluginKind {
        self.manifest.kind
    }

    /// The format of its `plugin.yaml`: `v1` or `legacy`.
    pub fn api_version(&self) -> &str {
        if self.manifest.is_legacy { "legacy" } else { "v1" }
    }

    /// Where it says that its source is. It may be empty.
    pub fn source_url(&self) -> &str {
        &self.manifest.source_url
    }

    /// The word that runs it, if it is a command.
    pub fn word(&self) -> &str {
        self.manifest.usage.split_whitespace().next().unwrap_or(self.name())
    }

    /// A line of help, which may be empty.
    pub fn summary(&self) -> &str {
        &self.manifest.summary
    }

    /// Its longer help, which may be empty.
    pub fn description(&self) -> &str {
        &self.manifest.description
    }

    /// Runs a command on this process's standard streams, and waits for it.
    pub fn run(&self, arguments: &[OsString]) -> Result<ExitStatus> {
        let mut command = self.command(self.manifest.program.as_ref(), Path::new(""))?;
        if !self.manifest.ignores_arguments {
            command.args(arguments);
        }
        command.status().map_err(|cause| self.cannot_run(&command, cause))
    }

    /// The process of a post-renderer, which reads manifests and prints them.
    pub fn post_renderer(&self) -> Result<Command> {
        self.command(self.manifest.program.as_ref(), Path::new(""))
    }

    /// Has a getter fetch a URL. What it says on standard error goes to this process's.
    pub fn get(&self, url: &str, access: &Access, bound: Bound) -> Result<Vec<u8>> {
        let serves = |schemes: &[String]| schemes.iter().any(|scheme| has_scheme(url, scheme));
        let getter = self.manifest.getters.iter().find(|(schemes, _)| serves(schemes));
        let mut command = self.command(getter.and_then(|(_, program)| program.as_ref()), &self.folder)?;
        command.args([&access.cert_file, &access.key_file, &access.ca_file]).arg(url);
        command.env("HELM_PLUGIN_USERNAME", &access.username).env("HELM_PLUGIN_PASSWORD", &access.password);
        command.env("HELM_PLUGIN_PASS_CREDENTIALS_ALL", access.pass_credentials.to_string());
        let output = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().and_then(|child| bound.output(child));
        let (status, output) = output.map_err(|cause| self.cannot_run(&command, cause))?;
        if status.success() { Ok(output) } else { Err(self.fault(format_args!("exited with error ({status})"))) }
    }

    /// `event` is `install`, `update` or `delete`.
    pub(crate) fn run_hook(&self, event: &str) -> Result<()> {
        let Some(program) = self.manifest.hooks.get(event) else { return Ok(()) };
        let mut command = self.command(program.as_ref(), Path::new(""))?;
        if command.stdin(Stdio::null()).status().map_err(|cause| self.cannot_run(&command, cause))?.success() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Plugin, format!("plugin {event} hook for {:?} exited with error", self.name())))
    }

    pub(crate) fn check_runtime(&self) -> Result<()> {
        if self.manifest.is_wasm {
            return Err(
                self.fault(format_args!("is a Wasm plugin (runtime {WASM}), and rk runs only subprocess plugins"))
            );
        }
        Ok(())
    }

    /// The same plugin, after its folder has been moved or linked.
    pub(crate) fn moved_to(self, folder: PathBuf) -> Self {
        Self { folder, ..self }
    }

    /// The name of its archive, which Helm keeps beside its folder.
    pub(crate) fn archive_name(&self) -> String {
        format!("{}-{}.tgz", self.name(), self.version())
    }

    /// A program's relative path starts at `base`.
    fn command(&self, program: Option<&Program>, base: &Path) -> Result<Command> {
        self.check_runtime()?;
        let program = program.ok_or_else(|| self.fault("has no command for this machine"))?;
        let mut variables = self.variables.clone();
        variables.insert("HELM_PLUGIN_NAME".into(), self.name().into());
        variables.insert("HELM_PLUGIN_DIR".into(), self.folder.clone().into());
        let (name, arguments) = program.words(&|name| variables.get(name).cloned().or_else(|| std::env::var_os(name)));
        let mut command = Command::new(base.join(name));
        command.args(arguments).envs(variables);
        Ok(command)
    }

    fn cannot_run(&self, command: &Command, cause: io::Error) -> Error {
        self.fault(format_args!("failed to run {}: {cause}", command.get_program().display())).caused_by(cause)
    }

    fn fault(&self, what: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Plugin, format!("plugin {:?} {what}", self.name()))
    }
}

fn has_scheme(url: &str, scheme: &str) -> bool {
    url.split_once(':').is_some_and(|(own, _)| own.eq_ignore_ascii_case(scheme))
}

// The variables may hold a token.
impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugin").field("name", &self.name()).field("folder", &self.folder).finish_non_exhaustive()
    }
}
