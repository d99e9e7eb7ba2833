//! Reads what `-f` and `-k` name.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, bail};
use rk_apply::{InputError, Manifests};

use crate::flags::Sources;
use crate::kustomize;
use crate::runtime::threads;

const STDIN: &str = "-";

impl Sources {
    pub(crate) fn is_empty(&self) -> bool {
        self.filename.is_empty() && self.kustomize.is_none()
    }

    pub(crate) fn uses_stdin(&self) -> bool {
        self.filename.iter().any(|name| name == STDIN)
    }

    /// All of the input, so that none is written if any is malformed.
    pub(crate) async fn read(&self) -> Result<Manifests> {
        match &self.kustomize {
            Some(_) if !self.filename.is_empty() => bail!("only one of -f or -k can be specified"),
            Some(_) if self.recursive => bail!("the -k flag can't be used with -f or -R"),
            Some(folder) => {
                let (folder, flags) = (folder.clone(), self.building.clone());
                return tokio::task::spawn_blocking(move || kustomize::manifests(&folder, &flags)).await?;
            }
            None if self.filename.is_empty() => bail!("must specify one of -f and -k"),
            None if let Some(flag) = self.building.words().first() => bail!("{flag} needs -k"),
            None if self.filename.iter().filter(|name| *name == STDIN).count() > 1 => {
                bail!("standard input cannot be used for multiple arguments")
            }
            None => {}
        }
        let mut manifests = Manifests::default();
        let mut has_files = false;
        for name in &self.filename {
            let read = if is_url(name) {
                Some(Manifests::parse(&rk_core::without_credentials(name), &rk_apply::download(name).await?)?)
            } else {
                let (name, recursive) = (name.clone(), self.recursive);
                tokio::task::spawn_blocking(move || read_local(&name, recursive, has_files)).await??
            };
            has_files |= read.is_some();
            manifests.append(read.unwrap_or_default());
        }
        Ok(manifests)
    }
}

pub(crate) fn is_url(name: &str) -> bool {
    name.starts_with("http://") || name.starts_with("https://")
}

/// `None` for a folder without manifests, which is no error beside other input.
fn read_local(name: &str, recursive: bool, has_other_input: bool) -> Result<Option<Manifests>> {
    if name == STDIN {
        return Ok(Some(Manifests::read_from("STDIN", io::stdin().lock())?));
    }
    let files = match rk_apply::find_files(name, recursive) {
        Err(error) if error.is_empty_folder() && has_other_input => return Ok(None),
        files => files?,
    };
    let mut manifests = Manifests::default();
    for read in read_side_by_side(&files) {
        manifests.append(read?);
    }
    Ok(Some(manifests))
}

/// The files' objects in order, at least up to the first file that fails.
fn read_side_by_side(files: &[PathBuf]) -> Vec<Result<Manifests, InputError>> {
    let next = AtomicUsize::new(0);
    let results: Vec<_> = files.iter().map(|_| OnceLock::new()).collect();
    let work = || {
        while let Some(position) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < files.len()) {
            if results[position].get_or_init(|| Manifests::read_file(&files[position])).is_err() {
                next.store(files.len(), Ordering::Relaxed);
            }
        }
    };
    // Waiting for a named pipe would hold back the error of a file before it.
    let readers = if files.len() > 1 && files.iter().all(|file| file.is_file()) { threads() } else { 1 };
    thread::scope(|scope| {
        for _ in 1..readers.min(files.len()) {
            // Without another thread, this one reads them all.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    results.into_iter().map_while(OnceLock::into_inner).collect()
}
