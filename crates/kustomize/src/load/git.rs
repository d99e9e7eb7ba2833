//! Checks out one commit with the user's `git`, which knows their credentials and proxies.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::address::Address;

/// A Git hook sets these, and they would turn each command on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

pub(super) fn check_out(address: &Address) -> Result<TempDir, String> {
    let folder = tempfile::Builder::new().prefix("rk-base-").tempdir().map_err(|error| error.to_string())?;
    let reference = if address.reference.is_empty() { "HEAD" } else { &address.reference };
    let steps: [&[&str]; 5] = [
        &["init", "--quiet"],
        // Submodules may have URLs relative to this.
        &["remote", "add", "--", "origin", &address.url],
        &["fetch", "--quiet", "--depth=1", "--", "origin", reference],
        &["checkout", "--quiet", "FETCH_HEAD"],
        &["submodule", "update", "--quiet", "--init", "--recursive"],
    ];
    for step in steps {
        if step[0] != "submodule" || address.submodules && folder.path().join(".gitmodules").exists() {
            let outcome =
                run(step, folder.path(), address.timeout).map_err(|error| format!("cannot run git: {error}"))?;
            outcome.map_err(|said| rk_core::without_credentials_in(&said))?;
        }
    }
    Ok(folder)
}

/// The inner error is what git said.
fn run(arguments: &[&str], folder: &Path, timeout: Duration) -> io::Result<Result<(), String>> {
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new("git");
    command.args(arguments).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?);
    let mut child = REPOSITORY_VARIABLES.iter().fold(&mut command, |command, name| command.env_remove(name)).spawn()?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if start.elapsed() < timeout => std::thread::sleep(Duration::from_millis(2)),
            None => {
                child.kill()?;
                child.wait()?;
                return Ok(Err(format!(
                    "git {} took over {timeout:?}; add `timeout=SECONDS` to the query",
                    arguments[0]
                )));
            }
        }
    };
    if status.success() {
        return Ok(Ok(()));
    }
    let mut said = Vec::new();
    log.rewind()?;
    log.take(4096).read_to_end(&mut said)?;
    Ok(Err(format!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&said).trim())))
}
