//! A control plane, and timed runs of programs against it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use xtask::api::Api;
use xtask::{ControlPlane, Options, User};

pub(super) struct Track {
    pub(super) plane: ControlPlane,
    pub(super) api: Api,
    pub(super) rk: PathBuf,
}

/// What one run cost.
#[derive(Clone, Copy)]
pub(super) struct Lap {
    pub(super) time: Duration,
    pub(super) peak_kib: u64,
}

impl Track {
    pub(super) fn start(rk: &Path) -> Result<Self> {
        let plane = ControlPlane::start(Options::default())?;
        Ok(Self { api: plane.api(User::Admin), plane, rk: rk.to_owned() })
    }

    pub(super) fn create_namespace(&self, name: &str) -> Result<()> {
        self.api.post("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?.ok().map(drop)
    }

    /// Writes a file into the folder where programs start.
    pub(super) fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.plane.folder().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, content)?)
    }

    /// Runs a program, which must exit with `status`, and gives what it printed. It sees none of the user's settings.
    pub(super) fn run(&self, program: &Path, words: &[&str], status: i32) -> Result<(Lap, String)> {
        let home = self.plane.folder();
        let mut command = Command::new("time");
        command.args(["--quiet", "--format=%M", "--output=peak"]).arg(program).args(words);
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", home).env("KUBECONFIG", self.plane.kubeconfig(User::Admin));
        // Into a file, since reading a pipe would take a core from the program.
        command.current_dir(home).stdin(Stdio::null()).stdout(fs::File::create(home.join("output"))?);

        let started = Instant::now();
        let ended = command.output().context("cannot run GNU time")?;
        let time = started.elapsed();
        ensure!(
            ended.status.code() == Some(status),
            "`{} {}` ended with {}:\n{}",
            program.display(),
            words.join(" "),
            ended.status,
            String::from_utf8_lossy(&ended.stderr)
        );
        let peak_kib = fs::read_to_string(home.join("peak"))?.trim().parse().context("GNU time gave no peak memory")?;
        Ok((Lap { time, peak_kib }, fs::read_to_string(home.join("output"))?))
    }
}

/// A folder that the user named, as programs that start elsewhere find it.
pub(super) fn folder(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    ensure!(path.is_dir(), "{} is not a folder", path.display());
    path.canonicalize()?.into_os_string().into_string().ok().context("the folder's path is not UTF-8")
}
