//! Temporary folders for objects that may be Secrets. Only their owner can read them, and no signal leaves one behind.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::quit::{folders, quit_cleanly};

/// A folder that is removed when this is dropped, with whatever another program has put in it.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub(crate) fn new(prefix: &str) -> io::Result<Self> {
        quit_cleanly();
        let mut folders = folders();
        let path = tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir()?.keep();
        folders.push(path.clone());
        Ok(Self(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let (path, _held) = (self.0.join(name), folders());
        File::options().write(true).create(true).truncate(true).mode(0o600).open(&path)?.write_all(text.as_bytes())?;
        Ok(path)
    }

    /// Leaves the folder for the user.
    pub(crate) fn keep(self) {
        folders().retain(|folder| *folder != self.0);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for folder in folders().extract_if(.., |folder| *folder == self.0) {
            // There is nobody to tell, and nothing else to try.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
