//! Processes and folders that cannot outlive this process.
//!
//! Destructors do not run for statics, nor after Ctrl-C or a kill. So the cleaning is left to small shell processes
//! that wait for the end of a pipe, which the kernel closes however this process ends.

use std::ffi::OsStr;
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

/// Leaves a watcher on the pipe that arrives as stdin, then becomes the program. Descriptor 4 holds the folder.
const LAUNCH: &str = r#"
exec 3<&0 4>&1 <"$1" >>"$2" 2>>"$3"
shift 3
(read -r _ <&3; kill -KILL 0) &
exec "$@" 3<&-
"#;

/// A temporary folder. It is removed once this value and every process started in it are gone.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    hold: Option<PipeWriter>,
    janitor: Child,
}

/// The files that stand for a process's standard streams. Output is appended.
#[derive(Clone, Copy, Debug)]
pub struct Streams<'p> {
    /// What it reads.
    pub stdin: &'p Path,
    /// Where its output goes.
    pub stdout: &'p Path,
    /// Where its messages go.
    pub stderr: &'p Path,
}

impl Folder {
    /// Makes a folder that only this user can enter.
    pub fn new(prefix: &str) -> io::Result<Self> {
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(prefix).permissions(owner_only).tempdir()?;
        let (released, hold) = io::pipe()?;
        let janitor = shell(r#"read -r _; rm -rf -- "$1""#)
            .arg(folder.path())
            .stdin(released)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { path: folder.keep(), hold: Some(hold), janitor })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a program in this folder with an empty environment, after `prepare` has added to its command.
    pub fn start(
        &self,
        program: impl AsRef<OsStr>,
        streams: Streams,
        prepare: impl FnOnce(&mut Command),
    ) -> io::Result<Process> {
        let mut command = shell(LAUNCH);
        command.args([streams.stdin, streams.stdout, streams.stderr]).arg(program).current_dir(&self.path).env_clear();
        prepare(&mut command);
        let hold = self.hold.as_ref().expect("only `drop` takes it").try_clone()?;
        Ok(Process(command.stdin(Stdio::piped()).stdout(hold).spawn()?))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.hold = None;
        let _ = self.janitor.wait();
    }
}

/// A running program. Dropping it kills the program and all that it started.
#[derive(Debug)]
pub struct Process(Child);

impl Process {
    /// Its process id.
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    /// Kills it, and waits until it is gone.
    pub fn kill(&mut self) {
        self.0.stdin = None;
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// In a process group of its own, a script is out of Ctrl-C's reach, and `kill 0` reaches only what it started.
fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "sh"]).process_group(0);
    command
}
