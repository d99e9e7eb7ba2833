//! A chart's files, which can be looked at even if they make no chart.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind, File, Result, limits, load};

pub(super) enum Tree {
    Folder(PathBuf),
    Archive(Vec<File>),
}

impl Tree {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let is_archive = !path.is_dir() && [".tgz", ".tar.gz"].iter().any(|ending| shown.ends_with(ending));
        let failed = |action: &str, cause: &dyn fmt::Display| {
            Error::new(ErrorKind::Chart, format!("unable to {action}: {shown}: {cause}"))
        };
        let tree = if is_archive {
            let archive = std::fs::File::open(path).map_err(|cause| failed("open tarball", &cause))?;
            Self::Archive(load::unpack(&shown, archive).map_err(|cause| failed("extract tarball", &cause))?)
        } else {
            Self::Folder(path.to_owned())
        };
        tree.is_folder("Chart.yaml")
            .map(|_| tree)
            .ok_or_else(|| failed("check Chart.yaml file in chart", &"it has none"))
    }

    /// `None` if there is nothing of that name.
    pub(super) fn is_folder(&self, name: &str) -> Option<bool> {
        match self {
            Self::Folder(root) => root.join(name).metadata().ok().map(|found| found.is_dir()),
            Self::Archive(files) => files.iter().find_map(|file| match file.name.strip_prefix(name)? {
                "" => Some(false),
                rest => rest.starts_with('/').then_some(true),
            }),
        }
    }

    pub(super) fn read(&self, name: &str) -> Result<File> {
        let unfit = || Error::new(ErrorKind::Chart, format!("{name} is not a regular file within the size limit"));
        match self {
            Self::Archive(files) => files.iter().rfind(|file| file.name == name).cloned().ok_or_else(unfit),
            Self::Folder(root) => {
                let path = root.join(name);
                path.metadata().ok().filter(|it| it.is_file() && it.len() <= limits::FILE_BYTES).ok_or_else(unfit)?;
                Ok(File::new(name.to_owned(), std::fs::read(&path).map_err(|cause| Error::io(&path, cause))?))
            }
        }
    }

    /// Helm names a folder by its absolute path.
    pub(super) fn shown(&self, path: &Path) -> String {
        let absolute = match self {
            Self::Folder(_) => std::path::absolute(path).ok(),
            Self::Archive(_) => None,
        };
        absolute.as_deref().unwrap_or(path).components().collect::<PathBuf>().display().to_string()
    }
}
