//! Files that other programs read and write at the same time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rk_yaml::Bound;

use crate::{Error, ErrorKind, Result, limits};

pub(crate) const INDEX: Bound = Bound(limits::INDEX_BYTES as usize);
pub(crate) const ARCHIVE: Bound = Bound(limits::ARCHIVE_BYTES as usize);
pub(crate) const DOCUMENT: Bound = Bound(limits::DOCUMENT_BYTES as usize);
pub(crate) const KEYRING: Bound = Bound(limits::KEYRING_BYTES as usize);
pub(crate) const PLUGIN: Bound = Bound(limits::PLUGIN_BYTES as usize);

/// The content of a file that may be missing.
pub(crate) fn read_optional(file: &Path, bound: Bound) -> Result<Option<Vec<u8>>> {
    match bound.file(file) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", file, cause)),
    }
}

pub(crate) fn read(file: &Path, bound: Bound) -> Result<Vec<u8>> {
    bound.file(file).map_err(|cause| Error::io("read", file, cause))
}

/// What is in a folder, sorted. A folder that is missing is empty.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = match listed {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        listed => listed.map_err(|cause| Error::io("read", folder, cause))?,
    };
    paths.sort();
    Ok(paths)
}

pub(crate) fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, cause))
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether a name that came from elsewhere stays in the folder that it is joined to.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// Readers see the old content or the new. A link of that name is replaced, not followed.
pub(crate) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    // Unlike a plain temporary file, this one gets the permissions that the umask allows.
    let partial = tempfile::Builder::new().make_in(folder_of(file), |path| File::create_new(path));
    let written = partial.and_then(|mut partial| {
        partial.write_all(bytes)?;
        partial.persist(file).map(drop).map_err(|failure| failure.error)
    });
    written.map_err(|cause| Error::io("write", file, cause))
}

/// Waits for any write of the repository list or the logins to finish, and holds back the next until the guard is dropped.
///
/// Those files hold passwords, and are written through a temporary copy. A program that exits on a signal calls this
/// first, so that no copy is left behind.
pub fn pause_settings_writes() -> MutexGuard<'static, ()> {
    static DRAFTING: Mutex<()> = Mutex::new(());
    DRAFTING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The right to change a file of settings, by Helm's rule: `flock` on its name with the extension `.lock`.
pub(crate) struct Lock {
    file: PathBuf,
    _held: File,
}

impl Lock {
    pub(crate) fn take(file: &Path) -> Result<Self> {
        const PAUSE: Duration = Duration::from_millis(20);
        make_folder(folder_of(file))?;
        let path = file.with_extension("lock");
        let failed = |cause| Error::io("lock", &path, cause);
        let held = File::options().create(true).append(true).open(&path).or_else(|cause| {
            // Another user's lock file can be locked all the same.
            File::open(&path).map_err(|_| failed(cause))
        })?;
        let started = Instant::now();
        loop {
            match held.try_lock() {
                Ok(()) => return Ok(Self { file: file.to_owned(), _held: held }),
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
                Err(TryLockError::WouldBlock) if started.elapsed() < limits::LOCKING => std::thread::sleep(PAUSE),
                Err(TryLockError::WouldBlock) => {
                    let message = format!("another program has held {} for {:?}", path.display(), limits::LOCKING);
                    return Err(Error::new(ErrorKind::Io, message));
                }
            }
        }
    }

    /// A new file is private, and so is one with a password. An old one keeps its owner, and otherwise its
    /// permissions. A link to it stays a link.
    pub(crate) fn write(&self, bytes: &[u8], has_password: bool) -> Result<()> {
        let _drafting = pause_settings_writes();
        let file = fs::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone());
        let old = file.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // Scripts name `/dev/null` for no settings, which must never be renamed over.
            return fs::write(&file, bytes).map_err(|cause| Error::io("write", &self.file, cause));
        }
        let written = tempfile::NamedTempFile::new_in(folder_of(&file)).and_then(|mut partial| {
            if let Some(old) = old {
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    // Only root may do this, and only root would otherwise lock the owner out.
                    let _ = fchown(partial.as_file(), Some(old.uid()), Some(old.gid()));
                }
                if !has_password {
                    partial.as_file().set_permissions(old.permissions())?;
                }
            }
            partial.write_all(bytes)?;
            partial.as_file().sync_all()?;
            match partial.persist(&file) {
                // A file that is mounted into a container cannot be renamed over.
                Err(failure) if failure.error.kind() == io::ErrorKind::ResourceBusy => {
                    if has_password {
                        fs::set_permissions(&file, failure.file.as_file().metadata()?.permissions())?;
                    }
                    fs::write(&file, bytes)
                }
                outcome => outcome.map(drop).map_err(|failure| failure.error),
            }
        });
        written.map_err(|cause| Error::io("write", &self.file, cause))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn settings_never_replace_what_is_no_plain_file() {
        let folder = tempfile::tempdir().unwrap();
        let special = folder.path().join("special");
        let _socket = std::os::unix::net::UnixListener::bind(&special).unwrap();
        assert!(Lock::take(&special).unwrap().write(b"{}", false).is_err());
        assert!(!special.is_file());
    }
}
