//! The programs that tests run: from PATH when they have the pinned version, or else from conda-forge.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

/// The version of the API server and of kubectl that rk is held to.
pub const KUBERNETES_VERSION: &str = "1.34.3";

/// The store behind the API server.
pub const ETCD: Program = Program { name: "etcd", package: "etcd", version: None, version_args: &["--version"] };
/// The API server.
pub const API_SERVER: Program = Program {
    name: "kube-apiserver",
    package: "kubernetes-server",
    version: Some(KUBERNETES_VERSION),
    version_args: &["--version"],
};
/// The built-in controllers.
pub const CONTROLLER_MANAGER: Program = Program { name: "kube-controller-manager", ..API_SERVER };
/// The reference for `rk apply`.
pub const KUBECTL: Program = Program {
    name: "kubectl",
    package: "kubernetes-client",
    version: Some(KUBERNETES_VERSION),
    version_args: &["version", "--client"],
};
/// The reference for `rk kustomize` and `-k`.
pub const KUSTOMIZE: Program =
    Program { name: "kustomize", package: "kustomize", version: Some("5.8.1"), version_args: &["version"] };
/// The reference for `rk chart`.
pub const HELM: Program =
    Program { name: "helm", package: "kubernetes-helm", version: Some("4.2.0"), version_args: &["version", "--short"] };
/// The older Helm, with which rk takes turns as well.
pub const HELM_3: Program = Program { version: Some("3.19.0"), ..HELM };
/// A tool that runs rk as its `helm`.
pub const HELMFILE: Program =
    Program { name: "helmfile", package: "helmfile", version: Some("1.5.2"), version_args: &["--version"] };
/// What cases pick JSON apart with.
pub const JQ: Program = Program { name: "jq", package: "jq", version: None, version_args: &["--version"] };
/// A server on which accounts are made. Its clients are beside it.
pub const POSTGRES: Program =
    Program { name: "postgres", package: "postgresql", version: None, version_args: &["--version"] };
/// What checks the licences.
pub const CARGO_DENY: Program =
    Program { name: "cargo-deny", package: "cargo-deny", version: Some("0.19.0"), version_args: &["--version"] };

/// Everything that the tests need.
pub const ALL: [Program; 10] =
    [ETCD, API_SERVER, CONTROLLER_MANAGER, KUBECTL, KUSTOMIZE, HELM, HELM_3, HELMFILE, JQ, POSTGRES];

/// A program, and the conda-forge package that has it.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    name: &'static str,
    package: &'static str,
    version: Option<&'static str>,
    version_args: &'static [&'static str],
}

impl Program {
    /// The name of its file.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Finds it, and installs it first if need be. `RK_SERVER_VERSION` picks another control plane.
    pub fn path(mut self) -> Result<PathBuf> {
        static FOUND: Mutex<BTreeMap<(&str, Option<&str>), PathBuf>> = Mutex::new(BTreeMap::new());
        static SERVER: LazyLock<Option<String>> = LazyLock::new(|| env::var("RK_SERVER_VERSION").ok());
        if self.package == API_SERVER.package && SERVER.is_some() {
            self.version = SERVER.as_deref();
        }
        let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(path) = found.get(&(self.name, self.version)) {
            return Ok(path.clone());
        }
        let path = on_path(self.name).find(|path| self.is_usable(path)).map_or_else(|| self.install(), Ok)?;
        found.insert((self.name, self.version), path.clone());
        Ok(path)
    }

    fn is_usable(self, path: &Path) -> bool {
        let mut command = Command::new(path);
        command.args(self.version_args).env_clear().env("KUBECONFIG", "/dev/null").stdin(Stdio::null());
        command.output().is_ok_and(|output| {
            let text = String::from_utf8_lossy(&output.stdout);
            let mut words = text.split([' ', '\n', '+']).map(|word| word.trim_start_matches('v'));
            output.status.success() && self.version.is_none_or(|version| words.any(|word| word == version))
        })
    }

    fn install(self) -> Result<PathBuf> {
        let spec = self.version.map_or(self.package.to_owned(), |version| format!("{}={version}", self.package));
        let cache = cache_folder()?;
        let prefix = cache.join(spec.replace('=', "-"));
        let (program, finished) = (prefix.join("bin").join(self.name), prefix.join(".installed"));

        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;
        if finished.exists() && program.exists() {
            return Ok(program);
        }

        let installer = ["micromamba", "mamba", "conda"].into_iter().flat_map(on_path).next().with_context(|| {
            format!(
                "{} {} is not on PATH, and neither is micromamba, mamba or conda to install it from conda-forge. \
                 Put one of them on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
                self.name,
                self.version.unwrap_or("(any version)"),
            )
        })?;
        eprintln!("Installing {spec} from conda-forge into {}", prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix).context("cannot clear away an unfinished installation")?;
        }
        let output = Command::new(&installer)
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .arg(&spec)
            .output()
            .with_context(|| format!("cannot run {}", installer.display()))?;
        ensure!(
            output.status.success() && self.is_usable(&program),
            "{} could not install {spec}:\n{}{}",
            installer.display(),
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        File::create(finished)?;
        Ok(program)
    }
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders
        .into_iter()
        .filter_map(move |folder| std::path::absolute(folder.join(name)).ok())
        .filter(|path| path.is_file())
}

fn cache_folder() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let caches = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(caches.context("set HOME or XDG_CACHE_HOME to say where programs may be installed")?.join("rk/programs"))
}
