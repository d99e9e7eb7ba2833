//! Builds with this crate and with kustomize itself, and compares.

mod differences;
mod folders;
mod growth;
mod limits;
mod origins;
mod overlays;
mod random;
mod remote;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// What kustomize prints, or why it refuses. Its PATH is empty, so it can run neither git nor Helm.
fn reference(folder: &Path) -> Result<String, String> {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(xtask::programs::KUSTOMIZE.path().unwrap());
    command.arg("build").arg(folder).env_clear().env("HOME", home.path()).env("PATH", home.path());
    let output = command.env("KUBECONFIG", "/dev/null").output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| write(folder.path(), name, content));
    folder
}

fn difference(expected: &str, found: &str) -> String {
    similar::TextDiff::from_lines(expected, found).unified_diff().header("expected", "found").to_string()
}
