//! Plugins that are Git checkouts. The `git` program does the work, so the user's keys and helpers apply.

use std::path::Path;
use std::process::{Command, Stdio};

use rk_core::without_credentials_in;
use rk_template::Version;

use crate::error::excerpt;
use crate::index::parse_range;
use crate::web::address;
use crate::{Error, ErrorKind, Result};

/// Clones into an empty folder. `version` is a tag, a branch, a commit, a range of tags, or empty.
pub(super) fn clone(source: &str, version: &str, folder: &Path) -> Result<()> {
    git(folder, &["clone", "--quiet", "--", source, "."])?;
    if !version.is_empty() {
        let absent = format!("requested version {version:?} does not exist for plugin {:?}", address::shown(source));
        let revision = resolve(folder, version)?.ok_or_else(|| Error::new(ErrorKind::NotFound, absent))?;
        git(folder, &["checkout", "--quiet", &revision, "--"])?;
    }
    update_submodules(folder)
}

/// A checkout of a tag or a commit stays where it is.
pub(super) fn update(folder: &Path) -> Result<()> {
    if !folder.join(".git").exists() {
        let message = "cannot get information about plugin source: only a Git checkout can be updated";
        return Err(Error::new(ErrorKind::Plugin, message));
    }
    if !git(folder, &["status", "--porcelain", "--untracked-files=no"])?.is_empty() {
        return Err(Error::new(ErrorKind::Plugin, "plugin repo was modified"));
    }
    if git(folder, &["symbolic-ref", "--quiet", "HEAD"]).is_ok() {
        git(folder, &["pull", "--quiet", "--ff-only"])?;
    }
    update_submodules(folder)
}

fn resolve(folder: &Path, version: &str) -> Result<Option<String>> {
    let exists = |prefix| git(folder, &["rev-parse", "--verify", &format!("{prefix}{version}^{{commit}}")]).is_ok();
    // Git would take it for an option, or read a range such as `^1` in its own way.
    if version.starts_with(|first: char| first.is_ascii_alphanumeric()) && (exists("") || exists("origin/")) {
        return Ok(Some(version.to_owned()));
    }
    let Ok(range) = parse_range(version) else { return Ok(None) };
    let tags = git(folder, &["tag", "--list"])?;
    let newest = tags.lines().filter_map(|tag| tag.parse::<Version>().ok()).filter(|tag| range.matches(tag)).max();
    Ok(newest.map(|tag| format!("tags/{}", tag.original())))
}

fn update_submodules(folder: &Path) -> Result<()> {
    if folder.join(".gitmodules").exists() {
        git(folder, &["submodule", "--quiet", "update", "--init", "--recursive"])?;
    }
    Ok(())
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    // Inside a Git hook these are set, and would point at the user's own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    let failed = |reason: String| Error::new(ErrorKind::Plugin, format!("git {} failed: {reason}", arguments[0]));
    let output = command.current_dir(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| failed(format!("cannot run git: {cause}")).caused_by(cause))?;
    if !output.status.success() {
        return Err(failed(excerpt(&without_credentials_in(&String::from_utf8_lossy(&output.stderr)))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
