//! A repository's `index.yaml`, on its server and in the cache.

mod read;
mod write;

use std::path::PathBuf;

pub(crate) use self::read::{Entry, Index, Scope, parse_range};
pub use self::write::Indexer;
use crate::web::address;
use crate::{Client, Error, ErrorKind, Repository, Result, disk, limits};

/// An index that has been checked, and the bytes that the server sent.
pub(crate) struct Downloaded {
    pub(crate) index: Index,
    bytes: Vec<u8>,
}

impl Client {
    pub(crate) fn download_index(&self, repository: &Repository) -> Result<Downloaded> {
        let url = address::resolve(&address::parse(&repository.url)?, "index.yaml")?;
        let name = address::shown(url.as_str());
        let bytes = self.get(&url, &repository.access, &[("accept-encoding", "gzip")], limits::INDEX_BYTES)?;
        let index = Index::read(&bytes, Scope::All).map_err(|cause| cause.context(format_args!("{name} is broken")))?;
        index.warning(&name).into_iter().for_each(|warning| self.warn(warning));
        Ok(Downloaded { index, bytes })
    }

    pub(crate) fn cache_index(&self, repository: &Repository, downloaded: &Downloaded) -> Result<()> {
        // Helm completes the names of charts from this list.
        let names: String = downloaded.index.charts.keys().map(|name| format!("{name}\n")).collect();
        disk::make_folder(self.locations.repository_cache())?;
        disk::replace(&self.cached(repository, "charts.txt")?, names.as_bytes())?;
        disk::replace(&self.cached(repository, "index.yaml")?, &downloaded.bytes)
    }

    pub(crate) fn cached_index(&self, repository: &Repository, scope: Scope) -> Result<Index> {
        let file = self.cached(repository, "index.yaml")?;
        let read = |bytes: Vec<u8>| {
            Index::read(&bytes, scope).map_err(|cause| cause.context(format_args!("{} is broken", file.display())))
        };
        let name = if repository.is_listed() { repository.name.clone() } else { repository.to_string() };
        let unusable = |cause: Error| cause.context(format_args!("no cached index of {name}"));
        disk::read(&file, disk::INDEX).and_then(read).map_err(|cause| unusable(cause).of_kind(ErrorKind::StaleIndex))
    }

    pub(crate) fn forget_index(&self, repository: &Repository) -> Result<()> {
        // A name that is a path never had anything in the cache.
        for file in ["charts.txt", "index.yaml"].iter().filter_map(|kind| self.cached(repository, kind).ok()) {
            match std::fs::remove_file(&file) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => Err(Error::io("remove", &file, cause)),
                _ => Ok(()),
            }?;
        }
        Ok(())
    }

    /// The path of one of a repository's files in the cache.
    pub(crate) fn cached(&self, repository: &Repository, kind: &str) -> Result<PathBuf> {
        let name = &repository.name;
        let file = format!("{name}-{kind}");
        let fault = match name.contains('/') {
            true => "contains '/', please specify a different name without '/'",
            false if name.is_empty() || !disk::is_plain_name(&file) => "cannot be part of a file's name",
            false => return Ok(self.locations.repository_cache().join(file)),
        };
        Err(Error::new(ErrorKind::Argument, format!("repository name ({name}) {fault}")))
    }
}
