//! Which kinds a server has, where they live and what their schemas are.
//!
//! Everything that is learnt belongs to the connection, so plans that run side by side share their requests. None of them
//! takes an answer that was asked for before it began, since a CRD may have come, changed or gone since then. Only
//! schemas outlast that, in memory and on disk, because only they come with a hash that tells when they are stale.

mod catalog;
mod documents;
mod error;
mod memo;
mod openapi;
mod resource;
mod server;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures::future::join_all;
use rk_schemas::Schema;

use catalog::Catalog;
use documents::GroupVersion;
pub(crate) use documents::Listing;
pub use error::DiscoveryError;
use memo::Memo;
pub use resource::Resource;
pub use server::Server;

use crate::transport::{Connection, lock, printable};

/// What one server serves, as of a moment or later. Clones have the same moment.
#[derive(Clone)]
pub struct Discovery {
    connection: Connection,
    shared: Arc<Shared>,
    own: Arc<Own>,
}

/// What all users of a connection have learnt.
#[derive(Default)]
struct Shared {
    group_versions: Memo<(String, String), Arc<GroupVersion>>,
    listings: Memo<&'static str, Vec<Arc<GroupVersion>>>,
    index: Memo<(), Arc<openapi::Index>>,
    /// Each with the hash of the document that it was read from.
    schemas: Mutex<HashMap<Resource, (String, Schema)>>,
}

struct Own {
    since: Mutex<Instant>,
    /// These have megabytes, so they are not kept for the life of the connection.
    documents: Memo<String, Option<openapi::Document>>,
    schemas: Memo<Resource, Schema>,
}

impl Discovery {
    /// As of now: it takes no answer that was asked for earlier.
    pub fn new(connection: Connection) -> Self {
        let own = Own { since: Instant::now().into(), documents: Memo::default(), schemas: Memo::default() };
        Self { shared: connection.learnt(), connection, own: own.into() }
    }

    fn since(&self) -> Instant {
        *lock(&self.own.since)
    }

    /// Finds a manifest's kind. A built-in one costs no request, and so may turn out not to be served.
    pub async fn resolve(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>, DiscoveryError> {
        if let Some(builtin) = rk_schemas::builtin(api_version, kind) {
            return Ok(Arc::new(builtin.into()));
        }
        let is_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains('/');
        match api_version.split_once('/') {
            None if is_name(api_version) => self.served("", api_version, kind).await,
            Some((group, version)) if is_name(group) && is_name(version) => self.served(group, version, kind).await,
            _ => Err(not_served(api_version, kind, false, Some("apiVersion must be GROUP/VERSION, or v1".to_owned()))),
        }
    }

    /// Tells a 404 for a kind that is not served from one for a missing object or namespace.
    pub async fn confirm_served(&self, resource: &Resource) -> Result<(), DiscoveryError> {
        self.served(&resource.group, &resource.version, &resource.kind).await.map(drop)
    }

    /// The kinds that one API version is seen to serve, for a caller that waits for more. None is no proof of absence.
    pub async fn kinds(&self, group: &str, version: &str) -> Result<Vec<String>, DiscoveryError> {
        match documents::poll(&self.connection, group, version).await {
            Ok(served) => Ok(served.entries.iter().map(|entry| entry.resource.kind.clone()).collect()),
            Err(DiscoveryError::Transport(error)) if error.is_unreachable() => Err(error.into()),
            Err(_) => Ok(Vec::new()),
        }
    }

    /// Finds a kind at the version that the server prefers among those that have it.
    pub async fn preferred(&self, group: &str, kind: &str) -> Result<Arc<Resource>, DiscoveryError> {
        let catalog = Catalog(self.listing(if group.is_empty() { "api" } else { "apis" }).await?);
        if let Some(resource) = catalog.0.iter().filter(|it| it.group == group).find_map(|it| it.find(kind)) {
            return Ok(resource);
        }
        Err(match catalog.unavailable().find(|served| served.group == group) {
            Some(served) => DiscoveryError::unavailable(group, &served.version),
            None => not_served(group, kind, true, Some(catalog.hint(group, kind))),
        })
    }

    /// Finds a kind by any name that `kubectl get` takes, such as `deploy` or `hpa.v2.autoscaling`.
    pub async fn by_user_name(&self, text: &str) -> Result<Arc<Resource>, DiscoveryError> {
        let catalog = self.catalog().await?;
        catalog.by_user_name(text).ok_or_else(|| {
            if let Some(served) = catalog.unavailable().find(|it| text.ends_with(&format!(".{}", it.group))) {
                return DiscoveryError::unavailable(&served.group, &served.version);
            }
            let down: Vec<_> = catalog.unavailable().map(|it| rk_core::api_version(&it.group, &it.version)).collect();
            let hint = format!("it may belong to an API that is unavailable: {}", down.join(", "));
            DiscoveryError::UnknownName { name: text.to_owned(), hint: (!down.is_empty()).then(|| printable(&hint)) }
        })
    }

    /// The kinds of a category such as `all`, or else the one kind of [this name](Self::by_user_name).
    pub async fn by_user_name_or_category(&self, text: &str) -> Result<Vec<Arc<Resource>>, DiscoveryError> {
        let members = self.catalog().await?.in_category(text);
        Ok(if members.is_empty() { vec![self.by_user_name(text).await?] } else { members })
    }

    /// The schema that the server publishes. It is unknown if there is none, as for a second after a kind is defined.
    pub async fn cluster_schema(&self, resource: &Resource) -> Result<Schema, DiscoveryError> {
        let since = self.since();
        self.own.schemas.get(resource.clone(), since, || self.read_schema(resource, since)).await
    }

    async fn read_schema(&self, resource: &Resource, since: Instant) -> Result<Schema, DiscoveryError> {
        let Self { connection, shared, own } = self;
        let index = shared.index.get((), since, || async { openapi::index(connection).await.map(Arc::new) }).await?;
        if let Some((hash, schema)) = lock(&shared.schemas).get(resource)
            && openapi::hash(&index, &resource.group, &resource.version) == Some(hash)
        {
            return Ok(schema.clone());
        }
        let fetch = || openapi::document(connection, &index, &resource.group, &resource.version);
        let Some(document) = own.documents.get(resource.api_version(), since, fetch).await? else {
            return Ok(Schema::unknown());
        };
        let schema = openapi::schema(&document.body, resource).map_err(|error| DiscoveryError::Unreadable {
            path: format!("the OpenAPI document of {:?}", resource.api_version()),
            status: 200,
            reason: printable(&error.to_string()),
        })?;
        if let (Some(hash), Some(schema)) = (document.hash, &schema) {
            lock(&shared.schemas).insert(resource.clone(), (hash, schema.clone()));
        }
        Ok(schema.unwrap_or_else(Schema::unknown))
    }

    /// Moves its moment to now, so that kinds defined since are found.
    pub fn forget(&self) {
        *lock(&self.own.since) = Instant::now();
    }

    async fn served(&self, group: &str, version: &str, kind: &str) -> Result<Arc<Resource>, DiscoveryError> {
        if let Some(resource) = self.group_version(group, version).await?.find(kind) {
            return Ok(resource);
        }
        let hint = self.catalog().await.ok().map(|catalog| catalog.hint(group, kind));
        Err(not_served(&rk_core::api_version(group, version), kind, false, hint))
    }

    async fn group_version(&self, group: &str, version: &str) -> Result<Arc<GroupVersion>, DiscoveryError> {
        let fetch = || async { documents::group_version(&self.connection, group, version).await.map(Arc::new) };
        self.shared.group_versions.get((group.to_owned(), version.to_owned()), self.since(), fetch).await
    }

    async fn catalog(&self) -> Result<Catalog, DiscoveryError> {
        let (core, groups) = futures::try_join!(self.listing("api"), self.listing("apis"))?;
        Ok(Catalog([core, groups].concat()))
    }

    async fn listing(&self, root: &'static str) -> Result<Vec<Arc<GroupVersion>>, DiscoveryError> {
        let fetch = || async {
            // Others take this answer for as new as the request, so none of its parts may be older.
            let now = Self::new(self.connection.clone());
            match documents::listing(&self.connection, root).await? {
                Listing::Complete(listing) => Ok(listing),
                Listing::Names(names) => {
                    join_all(names.into_iter().map(|name| now.listed(name))).await.into_iter().collect()
                }
            }
        };
        self.shared.listings.get(root, self.since(), fetch).await
    }

    /// One broken API must not hide the others.
    async fn listed(&self, (group, version): (String, String)) -> Result<Arc<GroupVersion>, DiscoveryError> {
        match self.group_version(&group, &version).await {
            Err(DiscoveryError::Transport(error)) if error.is_unreachable() => Err(error.into()),
            Err(_) => Ok(GroupVersion::new(&group, &version, None, false).into()),
            served => served,
        }
    }
}

fn not_served(api_version: &str, kind: &str, any_version: bool, hint: Option<String>) -> DiscoveryError {
    let hint = hint.as_deref().map(printable);
    DiscoveryError::NotServed { api_version: api_version.to_owned(), kind: kind.to_owned(), any_version, hint }
}
