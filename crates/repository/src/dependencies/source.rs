//! Where each dependency comes from, and in which version.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use rk_chart::Chart;
use rk_template::{Constraint, Version};
use serde_json::Value as Json;

use crate::index::{Entry, Index, Scope, parse_range};
use crate::json::text;
use crate::registry::{Reference, is_reference};
use crate::web::address;
use crate::{Access, Client, Error, ErrorKind, Repository, Result, Wanted};

/// One entry of `Chart.yaml` or of the lock file. It displays without credentials.
pub(super) struct Need {
    pub(super) name: String,
    range: String,
    /// As it was written, or the URL that an alias stands for.
    pub(super) repository: String,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// It lies in this `charts/` already.
    Vendored(PathBuf),
    Folder(PathBuf),
    Registry(String),
    Repository(Repository),
}

pub(super) struct Choice {
    pub(super) version: String,
    pub(super) supply: Supply,
}

pub(super) enum Supply {
    Present,
    Pack(PathBuf, Box<Chart>),
    Pull(Box<Wanted>),
    Download(Box<(Repository, Entry)>),
}

impl Need {
    pub(super) fn read(entry: &Json, folder: &Path, listed: &[Repository]) -> Result<Self> {
        let [name, range, mut repository] = ["name", "version", "repository"].map(|key| text(&entry[key]));
        let alias = repository.strip_prefix('@').or(repository.strip_prefix("alias:"));
        let is_meant =
            |it: &&Repository| alias.map_or_else(|| address::are_same(&it.url, &repository), |n| it.name == n);
        let source = if repository.is_empty() {
            Source::Vendored(folder.join("charts"))
        } else if let Some(path) = repository.strip_prefix("file://") {
            Source::Folder(folder.join(path))
        } else if is_reference(&repository) {
            Source::Registry(format!("{}/{name}", repository.trim_end_matches('/')))
        } else if let Some(known) = listed.iter().find(is_meant) {
            repository = if alias.is_some() { known.url.clone() } else { repository };
            Source::Repository(known.clone())
        } else if repository.contains("://") {
            address::parse(&repository).map_err(|cause| cause.context(format_args!("dependency {name:?}")))?;
            Source::Repository(Repository::unlisted(&repository))
        } else {
            let form = if alias.is_some() { "" } else { ", which is neither a URL nor an alias such as @stable" };
            let message = format!("no repository definition for {repository}{form}");
            return Err(Error::new(ErrorKind::UnknownRepository, message));
        };
        Ok(Self { name, range, repository, source })
    }

    fn constraint(&self) -> Result<Constraint> {
        parse_range(&self.range).map_err(|cause| cause.context(format_args!("dependency {:?}", self.name)))
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} (repository {:?}, version {:?})", self.name, address::shown(&self.repository), self.range)
    }
}

pub(super) struct Finder<'a> {
    client: &'a Client,
    access: &'a Access,
    /// By the repository's name.
    indexes: BTreeMap<&'a str, Index>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(client: &'a Client, access: &'a Access, needs: &'a [Need]) -> Result<Self> {
        let names: Vec<_> = needs.iter().map(|need| need.name.as_str()).collect();
        let (mut indexes, mut registries) = (BTreeMap::new(), BTreeSet::new());
        for need in needs {
            match &need.source {
                Source::Repository(it) if !indexes.contains_key(it.name.as_str()) => {
                    indexes.insert(it.name.as_str(), client.cached_index(it, Scope::Only(&names))?);
                }
                Source::Registry(reference) => drop(registries.insert(Reference::parse(reference)?.host)),
                _ => {}
            }
        }
        if access.has_login() && registries.len() > 1 {
            let hosts = Vec::from_iter(registries).join(" and ");
            let message = format!("one login was given, but the dependencies are in the registries {hosts}");
            return Err(Error::new(ErrorKind::Denied, message));
        }
        Ok(Self { client, access, indexes })
    }

    /// The newest version in the range, if there is any.
    pub(super) fn newest(&self, need: &Need) -> Result<Option<Choice>> {
        let range = need.constraint()?;
        let fits = |chart: &Chart| chart.metadata().version().parse().is_ok_and(|version| range.matches(&version));
        Ok(match &need.source {
            Source::Vendored(charts) => {
                let is_there = vendored(charts, &need.name)?.iter().any(fits);
                // Helm locks the range here, not the version.
                is_there.then(|| Choice { version: need.range.clone(), supply: Supply::Present })
            }
            Source::Folder(folder) if !folder.is_dir() => {
                return Err(Error::new(ErrorKind::NotFound, format!("directory {} not found", folder.display())));
            }
            Source::Folder(folder) => Some(Chart::load(folder)?).filter(fits).map(|chart| Choice {
                version: chart.metadata().version().to_owned(),
                supply: Supply::Pack(folder.clone(), chart.into()),
            }),
            Source::Registry(reference) => {
                let version = match need.range.parse::<Version>() {
                    Ok(_) => Some(need.range.clone()),
                    Err(_) => {
                        let tags = self.client.tags(Reference::parse(reference)?, self.access)?;
                        tags.iter().find(|tag| range.matches(tag)).map(Version::to_string)
                    }
                };
                let wanted = |version| Wanted::new(reference).version(version).access(self.access.clone());
                version.map(|version| Choice { supply: Supply::Pull(wanted(version.clone()).into()), version })
            }
            Source::Repository(repository) => self.in_index(repository, need, |entry| range.matches(&entry.version)),
        })
    }

    /// The version that a lock file names.
    pub(super) fn pinned(&self, need: &Need) -> Result<Choice> {
        let choice = match (&need.source, need.range.parse::<Version>()) {
            // `1.2` is a range, but here it is the version that was spelt so.
            (Source::Repository(repository), Ok(version)) => self
                .in_index(repository, need, |entry| entry.version.original() == need.range)
                .or_else(|| self.in_index(repository, need, |entry| entry.version == version)),
            _ => self.newest(need)?,
        };
        choice.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("the locked version of {need} is not there")))
    }

    fn in_index(&self, repository: &Repository, need: &Need, fits: impl Fn(&Entry) -> bool) -> Option<Choice> {
        let versions = self.indexes.get(repository.name.as_str())?.versions(&need.name);
        let entry = versions.iter().find(|entry| !entry.urls.is_empty() && fits(entry))?;
        let mut repository = repository.clone();
        repository.access.plain_http = self.access.plain_http;
        let version = entry.version.original().to_owned();
        Some(Choice { version, supply: Supply::Download((repository, entry.clone()).into()) })
    }
}

/// The charts of a name in `charts/`: its folder, or else those packed or in other folders.
fn vendored(charts: &Path, name: &str) -> Result<Vec<Chart>> {
    let own = charts.join(name);
    if own.is_dir() {
        return Ok(vec![Chart::load(own)?]);
    }
    let all = crate::disk::list(charts)?.into_iter().filter_map(|path| Chart::load(path).ok());
    let found: Vec<_> = all.filter(|chart| chart.metadata().name() == name).collect();
    if found.is_empty() {
        let message = format!("directory {} not found, and the dependency names no repository", own.display());
        return Err(Error::new(ErrorKind::NotFound, message));
    }
    Ok(found)
}
