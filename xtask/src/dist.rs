//! The release archive: the binary, its completions and manual pages, and the licence.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::cargo;

/// Where each shell looks below a prefix such as `/usr/local`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/rk"),
    ("zsh", "share/zsh/site-functions/_rk"),
    ("fish", "share/fish/vendor_completions.d/rk.fish"),
];

/// Packs the program `rk` into an archive in `folder`, and tells the archive's path.
pub fn pack(rk: &Path, folder: &Path) -> Result<PathBuf> {
    let staging = tempfile::tempdir()?;
    let put = |path: &str, content: Vec<u8>| {
        let path = staging.path().join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content))
    };
    let ask = |arguments: &[&str]| {
        let output = Command::new(rk).args(arguments).current_dir(staging.path()).output()?;
        ensure!(output.status.success(), "rk {arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    for (shell, path) in COMPLETIONS {
        put(path, ask(&["completion", shell])?)?;
    }
    ask(&["manual", "share/man/man1"])?;
    for file in ["LICENSE", "README.md"] {
        put(&format!("share/doc/rk/{file}"), fs::read(cargo::workspace().join(file))?)?;
    }

    let name = format!("rk-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    let path = folder.join(format!("{name}.tar.gz"));
    fs::create_dir_all(folder)?;
    let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_path_with_name(rk, format!("{name}/bin/rk"))?;
    archive.append_dir_all(format!("{name}/share"), staging.path().join("share"))?;
    archive.into_inner()?.finish()?;
    Ok(path)
}
