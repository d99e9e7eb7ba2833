//! The server's discovery documents, in the aggregated format and the older one.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{DiscoveryError, Resource, resource};
use crate::transport::{Call, Connection, Reply, Url, printable};

const TIMEOUT: Duration = Duration::from_secs(32);
/// The server and its listing disagree for a moment while a CRD comes or goes.
const PAUSES_TO_AGREE: [Duration; 3] = [Duration::ZERO, Duration::from_millis(50), Duration::from_millis(300)];
const AGGREGATED_OR_PLAIN: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// What one version of one group serves.
pub(crate) struct GroupVersion {
    pub(super) group: String,
    pub(super) version: String,
    pub(super) entries: Vec<Entry>,
    /// What subresources answer with, such as `Scale`.
    pub(super) subresource_kinds: Vec<String>,
    /// False if the server behind it does not answer, in which case it may have other kinds than `entries`.
    pub(super) available: bool,
}

pub(super) struct Entry {
    pub(super) resource: Arc<Resource>,
    pub(super) singular: String,
    pub(super) short_names: Vec<String>,
    pub(super) categories: Vec<String>,
    /// Its objects can be listed and deleted, unlike those that are only computed.
    pub(super) is_stored: bool,
}

impl GroupVersion {
    pub(super) fn new(group: &str, version: &str, listed: Option<Vec<Listed>>, available: bool) -> Self {
        let all = || listed.iter().flatten();
        let subresources = all().filter(|it| it.name.contains('/')).chain(all().flat_map(|it| &it.subresources));
        let subresource_kinds = subresources.map(|it| it.kind().to_owned()).filter(|kind| !kind.is_empty()).collect();
        let entry = |listed: Listed| {
            let kind = listed.kind().to_owned();
            let namespaced = listed.namespaced || listed.scope == "Namespaced";
            let is_stored = ["list", "delete"].iter().all(|verb| listed.verbs.iter().flatten().any(|it| it == verb));
            let (group, version, plural) = (group.to_owned(), version.to_owned(), listed.name);
            (!plural.contains('/') && !kind.is_empty()).then(|| Entry {
                resource: Resource { group, version, kind, plural, namespaced }.into(),
                is_stored,
                singular: listed.singular_name,
                short_names: listed.short_names.unwrap_or_default(),
                categories: listed.categories.unwrap_or_default(),
            })
        };
        let entries = listed.into_iter().flatten().filter_map(entry).collect();
        Self { group: group.to_owned(), version: version.to_owned(), entries, subresource_kinds, available }
    }

    pub(super) fn find(&self, kind: &str) -> Option<Arc<Resource>> {
        self.entries.iter().find(|entry| entry.resource.kind == kind).map(|entry| entry.resource.clone())
    }
}

/// A resource in either format.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Listed {
    #[serde(alias = "resource")]
    name: String,
    #[serde(alias = "singularResource")]
    singular_name: String,
    short_names: Option<Vec<String>>,
    categories: Option<Vec<String>>,
    kind: String,
    namespaced: bool,
    response_kind: Option<ResponseKind>,
    scope: String,
    subresources: Vec<Listed>,
    verbs: Option<Vec<String>>,
}

impl Listed {
    fn kind(&self) -> &str {
        self.response_kind.as_ref().map_or(&self.kind, |response| &response.kind)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResponseKind {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    resources: Option<Vec<Listed>>,
    freshness: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    name: String,
    metadata: Value,
    versions: Vec<Version>,
    preferred_version: Version,
}

/// What a group version's own URL answers.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceList {
    kind: String,
    resources: Option<Vec<Listed>>,
}

/// `/api` or `/apis`.
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Root {
    #[serde(rename = "APIGroupDiscoveryList")]
    Aggregated { items: Option<Vec<Group>> },
    #[serde(rename = "APIGroupList")]
    Groups { groups: Option<Vec<Group>> },
    #[serde(rename = "APIVersions")]
    Core { versions: Vec<String> },
}

/// What `/api` or `/apis` lists, with groups and versions in the server's order of preference.
pub(crate) enum Listing {
    Complete(Vec<Arc<GroupVersion>>),
    /// Groups and versions only: each has to be asked for its resources.
    Names(Vec<(String, String)>),
}

impl Listing {
    /// The one of the two that would list `group`.
    pub(crate) async fn with_group(connection: &Connection, group: &str) -> Result<Self, DiscoveryError> {
        listing(connection, if group.is_empty() { "api" } else { "apis" }).await
    }

    fn has_version(&self, group: &str, version: &str) -> bool {
        match self {
            Self::Complete(all) => all.iter().any(|it| it.group == group && it.version == version),
            Self::Names(all) => all.iter().any(|it| it.0 == group && it.1 == version),
        }
    }

    /// False only if the server says that it does not serve `resource`.
    pub(crate) async fn may_have(&self, connection: &Connection, resource: &Resource) -> Result<bool, DiscoveryError> {
        let Resource { group, version, plural, .. } = resource;
        let may_have = |it: &GroupVersion| !it.available || it.entries.iter().any(|it| it.resource.plural == *plural);
        Ok(match self {
            Self::Complete(all) => all.iter().any(|it| it.group == *group && it.version == *version && may_have(it)),
            Self::Names(_) => {
                self.has_version(group, version) && may_have(&group_version(connection, group, version).await?)
            }
        })
    }
}

pub(super) async fn listing(connection: &Connection, root: &str) -> Result<Listing, DiscoveryError> {
    let url = Url::root().segment(root);
    let body = fetch(connection, &url, AGGREGATED_OR_PLAIN).await?;
    let mut complete = Vec::new();
    let mut names = Vec::new();
    match decode(&url, &body)? {
        Root::Aggregated { items } => {
            for Group { metadata, versions, .. } in items.into_iter().flatten() {
                let group = metadata["name"].as_str().unwrap_or_default();
                for Version { version, resources, freshness } in versions {
                    complete.push(GroupVersion::new(group, &version, resources, freshness != "Stale").into());
                }
            }
            return Ok(Listing::Complete(complete));
        }
        Root::Groups { groups } => {
            for Group { name, mut versions, preferred_version, .. } in groups.into_iter().flatten() {
                versions.sort_by_key(|listed| listed.version != preferred_version.version);
                names.extend(versions.into_iter().map(|listed| (name.clone(), listed.version)));
            }
        }
        Root::Core { versions } => names.extend(versions.into_iter().map(|version| (String::new(), version))),
    }
    Ok(Listing::Names(names))
}

/// A version that the server does not have comes back with no entries.
pub(super) async fn group_version(
    connection: &Connection,
    group: &str,
    version: &str,
) -> Result<GroupVersion, DiscoveryError> {
    let url = resource::under(Url::root(), group, version);
    let mut pauses = PAUSES_TO_AGREE.into_iter();
    loop {
        let reply = ask(connection, &url, "application/json").await?;
        match reply.status {
            // This may be a gateway's page. Only the server's listing can confirm it.
            404 if Listing::with_group(connection, group).await?.has_version(group, version) => {
                match pauses.next().filter(|_| reply.is_plain_not_found()) {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => return Err(foreign(&url, reply.status)),
                }
            }
            404 => return Ok(GroupVersion::new(group, version, None, true)),
            503 if !group.is_empty() => return Err(DiscoveryError::unavailable(group, version)),
            _ => return resource_list(group, version, &body_of(&url, reply)?),
        }
    }
}

/// The same in one request, for a caller that waits for the version. Any answer but its resources is an error.
pub(super) async fn poll(connection: &Connection, group: &str, version: &str) -> Result<GroupVersion, DiscoveryError> {
    let url = resource::under(Url::root(), group, version);
    resource_list(group, version, &fetch(connection, &url, "application/json").await?)
}

fn resource_list(group: &str, version: &str, body: &[u8]) -> Result<GroupVersion, DiscoveryError> {
    let url = resource::under(Url::root(), group, version);
    let ResourceList { kind, resources } = decode(&url, body)?;
    if resources.is_none() && kind != "APIResourceList" {
        return Err(foreign(&url, 200));
    }
    Ok(GroupVersion::new(group, version, resources, true))
}

fn foreign(url: &Url, status: u16) -> DiscoveryError {
    let reason = format!("the answer is not that of an API server (status {status})");
    DiscoveryError::Unreadable { path: url.to_string(), status, reason }
}

pub(super) async fn fetch(connection: &Connection, url: &Url, accept: &'static str) -> Result<Bytes, DiscoveryError> {
    body_of(url, ask(connection, url, accept).await?)
}

async fn ask(connection: &Connection, url: &Url, accept: &'static str) -> Result<Reply, DiscoveryError> {
    Ok(connection.send(Call::get(url.clone()).accept(accept).default_timeout(TIMEOUT)).await?)
}

fn body_of(url: &Url, reply: Reply) -> Result<Bytes, DiscoveryError> {
    if reply.is_success() {
        return Ok(reply.body);
    }
    let status: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let reason = status["message"].as_str().map_or_else(|| format!("it answered {}", reply.status), printable);
    Err(DiscoveryError::Unreadable { path: url.to_string(), status: reply.status, reason })
}

pub(super) fn decode<T: DeserializeOwned>(url: &Url, body: &[u8]) -> Result<T, DiscoveryError> {
    serde_json::from_slice(body).map_err(|error| DiscoveryError::Unreadable {
        path: url.to_string(),
        status: 200,
        reason: printable(&format!("the answer is not that of an API server ({error})")),
    })
}
