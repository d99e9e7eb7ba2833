//! The server's OpenAPI v3 documents, kept on disk under the hash that the server gives each.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;

use bytes::Bytes;
use percent_encoding::utf8_percent_encode;
use rk_schemas::Schema;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::documents::{decode, fetch};
use super::{DiscoveryError, Resource, resource};
use crate::transport::{Connection, RESERVED, Url};

/// A new layout of the files gets a new number, so that versions of rk can share a cache.
const FOLDER: &str = "openapi-1";
const JSON: &str = "application/json";

/// The hash, if any, of each document that the server has, by its path below `/openapi/v3`.
pub(super) type Index = HashMap<String, Option<String>>;

#[derive(Clone)]
pub(super) struct Document {
    pub(super) body: Bytes,
    /// `None` unless the server gave it under this hash.
    pub(super) hash: Option<String>,
}

pub(super) fn hash<'i>(index: &'i Index, group: &str, version: &str) -> Option<&'i String> {
    index.get(&resource::under(Url::root(), group, version).to_string())?.as_ref()
}

fn root() -> Url {
    Url::root().segment("openapi").segment("v3")
}

pub(super) async fn index(connection: &Connection) -> Result<Index, DiscoveryError> {
    let index: Value = match fetch(connection, &root(), JSON).await {
        Err(DiscoveryError::Unreadable { status: 404, .. }) => Value::Null,
        body => decode(&root(), &body?)?,
    };
    let hash = |link: &Value| Some(link["serverRelativeURL"].as_str()?.split_once("?hash=")?.1.to_owned());
    Ok(index["paths"].as_object().into_iter().flatten().map(|(path, link)| (format!("/{path}"), hash(link))).collect())
}

/// The document of a group version, or `None` if the server has none.
pub(super) async fn document(
    connection: &Connection,
    index: &Index,
    group: &str,
    version: &str,
) -> Result<Option<Document>, DiscoveryError> {
    let Some(hash) = index.get(&resource::under(Url::root(), group, version).to_string()) else { return Ok(None) };
    let url = resource::under(root(), group, version);
    if let Some(hash) = hash {
        let name = format!("{}_{}", utf8_percent_encode(group, RESERVED), utf8_percent_encode(version, RESERVED));
        let slot = connection.cache_dir().map(|dir| Slot { folder: dir.join(FOLDER), name, hash: hash.clone() });
        if let Some(slot) = &slot
            && let Some(body) = slot.read().await
        {
            return Ok(Some(Document { body, hash: Some(hash.clone()) }));
        }
        match fetch(connection, &url.clone().query("hash", hash), JSON).await {
            // The document has changed since the index was read.
            Err(DiscoveryError::Unreadable { status: 301 | 404, .. }) => {}
            outcome => {
                let body = outcome?;
                // A gateway's page must not stand in for the document in later runs.
                if let Some(slot) = slot
                    && serde_json::from_slice(&body).is_ok_and(|it: Outline<'_>| !it.components.schemas.is_empty())
                {
                    slot.keep(body.clone()).await;
                }
                return Ok(Some(Document { body, hash: Some(hash.clone()) }));
            }
        }
    }
    match fetch(connection, &url, JSON).await {
        Err(DiscoveryError::Unreadable { status: 404, .. }) => Ok(None),
        outcome => Ok(Some(Document { body: outcome?, hash: None })),
    }
}

/// One file for each group version, so the cache does not grow as documents change. Its first line holds the server's
/// hash and a checksum of the rest.
struct Slot {
    folder: PathBuf,
    name: String,
    hash: String,
}

impl Slot {
    fn first_line(&self, body: &[u8]) -> String {
        let mut checksum = flate2::Crc::new();
        checksum.update(body);
        format!("{} {:08x}\n", self.hash, checksum.sum())
    }

    async fn read(&self) -> Option<Bytes> {
        let mut body = Bytes::from(tokio::fs::read(self.folder.join(&self.name)).await.ok()?);
        let first_line = body.split_to(body.iter().position(|&byte| byte == b'\n')? + 1);
        (first_line == self.first_line(&body)).then_some(body)
    }

    async fn keep(self, body: Bytes) {
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || self.write(&body)).await {
            log::debug!("an OpenAPI document was not cached: {error}");
        }
    }

    fn write(&self, body: &[u8]) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(self.first_line(body).as_bytes())?;
        draft.write_all(body)?;
        draft.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}

/// A document of which the bulk is still text.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline<'a> {
    #[serde(borrow)]
    paths: BTreeMap<String, Operations<'a>>,
    components: Components<'a>,
}

#[derive(Deserialize)]
struct Operations<'a> {
    #[serde(borrow)]
    patch: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Components<'a> {
    #[serde(borrow)]
    schemas: BTreeMap<String, &'a RawValue>,
}

/// Builds values only for the types that the kind leads to: a document has megabytes, and a kind needs a small part.
pub(super) fn schema(document: &[u8], resource: &Resource) -> serde_json::Result<Option<Schema>> {
    let Outline { paths, components: Components { schemas: mut unread } } = serde_json::from_slice(document)?;
    let quoted_kind = Value::from(resource.kind.as_str()).to_string();
    let names_kind = |text: &RawValue| text.get().contains(&quoted_kind);

    let mut wanted: Vec<String> =
        unread.iter().filter(|(_, it)| names_kind(it)).map(|(name, _)| name.clone()).collect();
    let mut schemas = Map::new();
    while let Some(name) = wanted.pop() {
        let Some(text) = unread.remove(&name) else { continue };
        let references = text.get().split("\"#/components/schemas/").skip(1);
        wanted.extend(references.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        schemas.insert(name, serde_json::from_str(text.get())?);
    }
    let mut patches = Map::new();
    for (path, operations) in paths {
        if let Some(patch) = operations.patch.filter(|patch| names_kind(patch)) {
            patches.insert(path, json!({"patch": serde_json::from_str::<Value>(patch.get())?}));
        }
    }
    let mut part = json!({"components": {}});
    (part["paths"], part["components"]["schemas"]) = (patches.into(), schemas.into());
    Ok(Schema::from_openapi(&part, &resource.group, &resource.version, &resource.kind))
}
