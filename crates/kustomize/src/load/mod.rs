//! Finds the folders and files that a kustomization names, and keeps it within its own.

mod address;
mod git;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use rk_core::without_credentials;
use rk_yaml::Bound;
use tempfile::TempDir;

pub(crate) use self::address::{Address, is_url};
use crate::error::{ErrorKind, Fault, Result, nearest};
use crate::options::Options;
use crate::origin::Origin;
use crate::provenance::{Provenance, clean};

/// A kustomization's folder.
#[derive(Clone)]
pub(crate) struct Folder {
    /// Absolute, and without links.
    pub(crate) path: PathBuf,
    /// As messages call it.
    pub(crate) shown: String,
    pub(crate) provenance: Provenance,
    /// The Git checkout that it lies in, with its URL. Nothing outside that can be named.
    checkout: Option<(PathBuf, String)>,
}

impl Folder {
    /// What messages call a file or folder in this one.
    pub(crate) fn show(&self, name: &str) -> String {
        if is_url(name) {
            return without_credentials(name);
        }
        let path = if name.starts_with('/') { clean(name) } else { clean(&format!("{}/{name}", self.shown)) };
        self.checkout.as_ref().map_or(path.clone(), |(_, url)| format!("{url}//{path}"))
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.checkout.is_some()
    }
}

pub(crate) struct Loader<'a> {
    options: &'a Options<'a>,
    /// By URL, ref and whether submodules were fetched.
    checkouts: HashMap<(String, String, bool), TempDir>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(options: &'a Options<'a>) -> Self {
        Self { options, checkouts: HashMap::new() }
    }

    pub(crate) fn root(&mut self, target: &Path) -> Result<Folder> {
        if let Some(address) = target.to_str().and_then(Address::parse) {
            let folder = self.remote(&address, None)?;
            return Ok(Folder { provenance: Provenance::default(), ..folder });
        }
        let shown = target.to_string_lossy();
        let path = directory(target).map_err(|error| unreadable(None, &shown, target, error))?;
        Ok(Folder { path, shown: clean(&shown), provenance: Provenance::default(), checkout: None })
    }

    /// The base or component that `parent` calls `name`.
    pub(crate) fn folder(&mut self, parent: &Folder, name: &str, origin: Origin) -> Result<Folder> {
        if let Some(address) = Address::parse(name) {
            return self.remote(&address, Some(origin));
        }
        let joined = PathBuf::from(clean(&parent.path.join(name).to_string_lossy()));
        let path = directory(&joined).map_err(|error| unreadable(Some(origin), &parent.show(name), &joined, error))?;
        if name.starts_with('/') {
            return Err(Fault::new(origin, "the path of a base must be relative"));
        }
        if parent.checkout.as_ref().is_some_and(|(checkout, _)| !path.starts_with(checkout)) {
            return Err(Fault::new(origin, format!("the base {name:?} lies outside its Git repository")));
        }
        let (shown, provenance) = (clean(&format!("{}/{name}", parent.shown)), parent.provenance.join(name));
        Ok(Folder { path, shown, provenance, checkout: parent.checkout.clone() })
    }

    /// Where a file is, if `folder` may read it.
    pub(crate) fn locate(&self, folder: &Folder, name: &str, origin: Option<Origin>) -> Result<PathBuf> {
        let joined = PathBuf::from(clean(&folder.path.join(name).to_string_lossy()));
        if self.options.unrestricted && !folder.is_remote() {
            return Ok(joined);
        }
        let path = joined.canonicalize().map_err(|error| unreadable(origin, &folder.show(name), &joined, error))?;
        if !path.starts_with(&folder.path) {
            let message = format!("the file {:?} is not in or below {:?}", folder.show(name), folder.show("."));
            let kind = if folder.is_remote() { ErrorKind::Input } else { ErrorKind::Restricted };
            return Err(Fault::new(origin, message).of_kind(kind));
        }
        Ok(path)
    }

    /// The content of a file or a URL.
    pub(crate) fn read(&self, folder: &Folder, name: &str, origin: Option<Origin>) -> Result<Vec<u8>> {
        if is_url(name) {
            let unable = || Fault::new(origin, format!("this build cannot download {}", without_credentials(name)));
            return self.options.download.as_ref().ok_or_else(unable)?(name).map_err(|said| Fault::new(origin, said));
        }
        let path = self.locate(folder, name, origin)?;
        Bound::INPUT.file(&path).map_err(|error| unreadable(origin, &folder.show(name), &path, error))
    }

    fn remote(&mut self, address: &Address, origin: Option<Origin>) -> Result<Folder> {
        let url = address.shown();
        let failed = |cause: String| Fault::new(origin, format!("cannot fetch {url}: {cause}"));
        let key = (address.url.clone(), address.reference.clone(), address.submodules);
        if !self.checkouts.contains_key(&key) {
            self.checkouts.insert(key.clone(), git::check_out(address).map_err(failed)?);
        }
        let checkout = directory(self.checkouts[&key].path()).map_err(|error| failed(error.to_string()))?;
        let path = directory(&checkout.join(&address.folder)).ok().filter(|path| path.starts_with(&checkout));
        let path = path.ok_or_else(|| failed(format!("it has no folder {:?}", address.folder)))?;
        let shown = clean(&address.folder);
        let provenance = Provenance { path: shown.clone(), repo: url.clone(), reference: address.reference.clone() };
        Ok(Folder { path, shown, provenance, checkout: Some((checkout, url)) })
    }
}

fn directory(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    if path.is_dir() {
        Ok(path)
    } else {
        Err(io::Error::other("it is a file, and a kustomization is named by its folder"))
    }
}

fn unreadable(origin: Option<Origin>, shown: &str, path: &Path, error: io::Error) -> Fault {
    let hint = || {
        let siblings = path.parent()?.read_dir().ok()?.flatten();
        let wanted = path.file_name()?.to_str()?;
        let name = nearest(wanted, siblings.filter_map(|entry| entry.file_name().into_string().ok()))?;
        (name != wanted && strsim::osa_distance(&name, wanted) <= 3).then(|| format!("there is {name:?}"))
    };
    Fault::new(origin, format!("cannot read {shown:?}: {error}")).hint(hint()).caused_by(error)
}
