//! Filling a chart's `charts/` with what it depends on.

mod inventory;
mod lock;
mod source;
mod store;

use std::path::PathBuf;

use serde_json::{Value as Json, json};

pub use self::inventory::{Inventory, Status};
use self::lock::Project;
use self::source::{Finder, Need, Source};
use crate::json::items;
use crate::wanted::Checks;
use crate::web::address;
use crate::{Access, Client, Error, ErrorKind, Event, Keyring, Repository, Result};

/// The dependencies of the chart in a folder. Unless all of them can be had, the folder stays as it was.
///
/// ```no_run
/// use rk_repository::{Client, Dependencies, Locations};
///
/// Dependencies::of("charts/shop").build(&Client::new(Locations::from_environment()))?;
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dependencies {
    folder: PathBuf,
    access: Access,
    refresh: bool,
    checks: Checks,
}

impl Dependencies {
    /// Those of the chart in this folder.
    pub fn of(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), access: Access::new(), refresh: true, checks: Checks::default() }
    }

    /// Sets how to reach registries. With a login, the dependencies may name only one.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// Whether to download the repositories' indexes first, as by default.
    #[must_use]
    pub fn refresh(self, refresh: bool) -> Self {
        Self { refresh, ..self }
    }

    /// Refuses a downloaded dependency unless a key of this keyring has signed it.
    #[must_use]
    pub fn verify(self, keyring: Keyring) -> Self {
        Self { checks: Checks { keyring: Some(keyring), ..self.checks }, ..self }
    }

    /// Fetches the newest version that each declaration allows, and records them in the lock file.
    pub fn update(&self, client: &Client) -> Result<()> {
        let project = Project::open(&self.folder)?;
        if project.declared.is_null() {
            return Ok(());
        }
        project.check_writable()?;
        let listed = client.repositories()?;
        let (resolved, needs) = self.needs(&project.declared, &listed)?;
        for repository in unlisted(&needs) {
            client.getter(&address::parse(&repository.url)?)?;
        }
        self.refresh_indexes(client, &unlisted(&needs));
        self.refresh_indexes(client, &listed);

        let finder = Finder::new(client, &self.access, &needs)?;
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for need in &needs {
            match finder.newest(need)? {
                Some(choice) => found.push((need, choice)),
                None => missing.push(need.to_string()),
            }
        }
        if !missing.is_empty() {
            let (count, missing) = (missing.len(), missing.join(", "));
            let message = format!("can't get a valid version for {count} subchart(s): {missing}");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        store::fill(client, project.folder, &found, &self.checks)?;
        let pin = |(need, choice): &(&Need, source::Choice)| json!({"name": need.name, "repository": need.repository, "version": choice.version});
        project.write_lock(&resolved, found.iter().map(pin).collect())
    }

    /// Fetches the versions in the lock file. Without one, it is [`update`](Self::update).
    pub fn build(&self, client: &Client) -> Result<()> {
        let project = Project::open(&self.folder)?;
        let Some(lock) = project.read_lock()? else { return self.update(client) };
        let listed = client.repositories()?;
        project.check_in_sync(&self.needs(&project.declared, &listed)?.0, &lock)?;
        let (_, needs) = self.needs(&lock.pinned(), &listed)?;
        let unknown: Vec<_> = unlisted(&needs).iter().map(|it| address::shown(&it.url)).collect();
        if !unknown.is_empty() {
            let message = format!("no repository definition for {}", unknown.join(", "));
            return Err(Error::new(ErrorKind::UnknownRepository, message));
        }
        self.refresh_indexes(client, &listed);

        let finder = Finder::new(client, &self.access, &needs)?;
        let found = needs.iter().map(|need| Ok((need, finder.pinned(need)?))).collect::<Result<Vec<_>>>()?;
        store::fill(client, project.folder, &found, &self.checks)
    }

    /// Also returns the list with a URL for each alias of a repository, which is what the lock's digest covers.
    fn needs(&self, list: &Json, listed: &[Repository]) -> Result<(Json, Vec<Need>)> {
        let needs = items(list).iter().map(|it| Need::read(it, &self.folder, listed)).collect::<Result<Vec<_>>>()?;
        let mut resolved = list.clone();
        for (entry, need) in resolved.as_array_mut().into_iter().flatten().zip(&needs) {
            entry["repository"] = need.repository.as_str().into();
        }
        Ok((resolved, needs))
    }

    /// A repository that cannot be reached may not be needed, or its cached index may do.
    fn refresh_indexes(&self, client: &Client, repositories: &[Repository]) {
        if self.refresh && !repositories.is_empty() {
            client.refresh(repositories);
            client.tell(Event::RefreshedAll(repositories));
        }
    }
}

fn unlisted(needs: &[Need]) -> Vec<Repository> {
    let mut all = Vec::new();
    for need in needs {
        match &need.source {
            Source::Repository(it) if !it.is_listed() && !all.contains(it) => all.push(it.clone()),
            _ => {}
        }
    }
    all
}
