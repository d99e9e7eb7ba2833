//! The list of repositories: `repositories.yaml`.

use std::path::Path;

use rk_yaml::Bound;
use serde_json::{Value as Json, json};

use crate::client::side_by_side;
use crate::disk::{self, Lock};
use crate::json::{items, text};
use crate::repository::not_a_repository;
use crate::web::address;
use crate::{Access, Client, Error, ErrorKind, Event, Repository, Result};

/// A repository as an entry of the file.
impl Repository {
    /// A token may stand as the user's name, or in the URL.
    fn has_password(&self) -> bool {
        !self.access.password.is_empty() || !self.access.username.is_empty() || address::shown(&self.url) != self.url
    }

    fn read(entry: &Json) -> Self {
        // Helm matches keys in any case.
        let field = |name: &str| {
            let found = entry.as_object().and_then(|all| all.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));
            found.map(|(_, value)| text(value)).unwrap_or_default()
        };
        let access = Access::new()
            .login(field("username"), field("password"))
            .ca_file(field("caFile"))
            .identity(field("certFile"), field("keyFile"))
            .insecure(field("insecure_skip_tls_verify") == "true")
            .pass_credentials(field("pass_credentials_all") == "true");
        Self { name: field("name"), url: field("url"), access }
    }

    /// Keeps the fields of `entry` that are not known here.
    fn write(&self, entry: &mut Json) {
        let access = &self.access;
        let known = [
            ("name", json!(self.name)),
            ("url", json!(self.url)),
            ("username", json!(access.username)),
            ("password", json!(access.password)),
            ("caFile", json!(access.ca_file.to_string_lossy())),
            ("certFile", json!(access.cert_file.to_string_lossy())),
            ("keyFile", json!(access.key_file.to_string_lossy())),
            ("insecure_skip_tls_verify", json!(access.insecure)),
            ("pass_credentials_all", json!(access.pass_credentials)),
        ];
        let mut fields = entry.as_object_mut().map(std::mem::take).unwrap_or_default();
        for (name, value) in known {
            fields.retain(|key, _| !key.eq_ignore_ascii_case(name));
            fields.insert(name.to_owned(), value);
        }
        *entry = fields.into();
    }
}

/// The file as it was written.
struct List {
    rest: Json,
    entries: Vec<Json>,
}

impl List {
    fn read(file: &Path) -> Result<Self> {
        let broken = |cause: Error| cause.context(format_args!("cannot read {}", file.display()));
        let bytes = disk::read_optional(file, Bound::INPUT)?.unwrap_or_default();
        let read =
            rk_yaml::skim(&bytes, &|_, _| true).map_err(|cause| broken(Error::yaml(ErrorKind::Settings, &cause)));
        let rest = match read? {
            Json::Null => json!({"apiVersion": "", "generated": "0001-01-01T00:00:00Z"}),
            given => given,
        };
        let list = &rest["repositories"];
        let entries: Vec<_> = items(list).iter().filter(|entry| !entry.is_null()).cloned().collect();
        if !rest.is_object() || !(list.is_null() || list.is_array()) || !entries.iter().all(Json::is_object) {
            return Err(broken(Error::new(ErrorKind::Settings, "it must have a list of maps under `repositories`")));
        }
        Ok(Self { rest, entries })
    }

    fn write(mut self, lock: &Lock) -> Result<()> {
        let has_password = self.entries.iter().any(|entry| Repository::read(entry).has_password());
        self.rest["repositories"] = self.entries.into();
        lock.write(rk_yaml::to_yaml(&self.rest).as_bytes(), has_password)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.entries.iter().position(|entry| Repository::read(entry).name == name)
    }

    /// Whether just this one is there. It is an error if another has its name.
    fn has(&self, repository: &Repository) -> Result<bool> {
        match self.position(&repository.name) {
            Some(at) if Repository::read(&self.entries[at]) != *repository => {
                let name = &repository.name;
                let message = format!("repository name ({name}) already exists, please specify a different name");
                Err(Error::new(ErrorKind::NameTaken, message))
            }
            found => Ok(found.is_some()),
        }
    }
}

impl Client {
    /// The repositories in the list.
    pub fn repositories(&self) -> Result<Vec<Repository>> {
        Ok(List::read(self.locations.repository_config())?.entries.iter().map(Repository::read).collect())
    }

    /// Downloads a repository's index, and puts it in the list. It is `false` if it was there with the same settings.
    ///
    /// One of the same name and other settings is an error, unless `replace` is set.
    pub fn add(&self, repository: &Repository, replace: bool) -> Result<bool> {
        let file = self.locations.repository_config();
        self.cached(repository, "index.yaml")?;
        // Helm writes the file in place, so even reading takes the lock.
        let locked_list = || Lock::take(file).and_then(|lock| Ok((lock, List::read(file)?)));
        let (_, list) = locked_list()?;
        if !replace && list.has(repository)? {
            return Ok(false);
        }
        // Others get their turn meanwhile, so that a slow server does not make them time out.
        let index = self.download_index(repository).map_err(|cause| cause.context(not_a_repository(repository)))?;
        let (lock, mut list) = locked_list()?;
        if !replace && list.has(repository)? {
            return Ok(false);
        }
        self.cache_index(repository, &index)?;
        let at = list.position(&repository.name).unwrap_or(list.entries.len());
        list.entries.resize(list.entries.len().max(at + 1), Json::Null);
        repository.write(&mut list.entries[at]);
        list.write(&lock).map(|()| true)
    }

    /// Takes a repository out of the list, and its index out of the cache.
    pub fn remove(&self, name: &str) -> Result<()> {
        let file = self.locations.repository_config();
        let lock = Lock::take(file)?;
        let mut list = List::read(file)?;
        if list.position(name).is_none() {
            let absent = format!("no repo named {name:?} found");
            let message = if list.entries.is_empty() { "no repositories configured" } else { &absent };
            return Err(Error::new(ErrorKind::UnknownRepository, message));
        }
        list.entries.retain(|entry| Repository::read(entry).name != name);
        list.write(&lock)?;
        self.forget_index(&Repository::new(name, ""))
    }

    /// Downloads the indexes side by side, and returns each repository where that failed, with the cause. Those keep
    /// their old index.
    pub fn refresh<'r>(&self, repositories: &'r [Repository]) -> Vec<(&'r Repository, Error)> {
        self.tell(Event::Refreshing(repositories));
        let outcomes = side_by_side(repositories, |it| self.cache_index(it, &self.download_index(it)?));
        let mut failed = Vec::new();
        for (repository, outcome) in repositories.iter().zip(outcomes) {
            self.tell(Event::Refreshed { repository, failure: outcome.as_ref().err() });
            failed.extend(outcome.err().map(|cause| (repository, cause)));
        }
        failed
    }
}
