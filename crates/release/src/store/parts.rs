//! The further objects of a record that is too large for one.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use rk_apply::Collection;
use serde_json::{Value, json};

use super::encoding::{Index, PART_BYTES};
use crate::error::{Error, Result};
use crate::id::Driver;
use crate::marks::MANAGER;
use crate::record::{Content, Record, gzip};
use crate::task::blocking;

const KEY: &str = "part";

/// The record owns its parts, so that they go with it when Helm deletes it.
pub(super) async fn create(
    objects: &Collection,
    driver: Driver,
    record: &Record,
    parts: Vec<(String, Vec<u8>)>,
) -> Result<()> {
    let own = record.stored.clone().unwrap_or_default();
    let owner = OwnerReference {
        api_version: "v1".into(),
        kind: driver.kind().into(),
        name: own.name.unwrap_or_default(),
        uid: own.uid.unwrap_or_default(),
        ..OwnerReference::default()
    };
    let labels = [("owner", "rk".to_owned()), ("name", record.name.clone()), ("version", record.revision.to_string())];
    let labels = BTreeMap::from(labels.map(|(key, value)| (key.to_owned(), value)));
    for (name, part) in parts {
        let metadata = ObjectMeta {
            name: Some(name),
            labels: Some(labels.clone()),
            owner_references: Some(vec![owner.clone()]),
            ..ObjectMeta::default()
        };
        let data = Some([(KEY.to_owned(), ByteString(part))].into());
        let object = match driver {
            Driver::Secret => json!(Secret { metadata, data, ..Secret::default() }),
            Driver::ConfigMap => json!(ConfigMap { metadata, binary_data: data, ..ConfigMap::default() }),
        };
        let mut stored = objects.create(&object, MANAGER).await;
        // Such a part was left by an earlier release of this name, whose record it would follow.
        if stored.as_ref().is_err_and(|error| error.kind() == rk_apply::ErrorKind::AlreadyExists) {
            stored = objects.replace(&object, MANAGER).await;
        }
        stored.map_err(|error| Error::from(error).during("cannot store a part of the release"))?;
    }
    Ok(())
}

/// The inner error says why the parts make no content.
pub(super) async fn read(objects: &Collection, driver: Driver, index: &Index) -> Result<Result<Content, String>> {
    let mut packed = Vec::new();
    for number in 0..index.count.min(gzip::MOST_UNPACKED_BYTES as usize / PART_BYTES) {
        let name = index.name_of_part(number);
        match objects.get(&name).await?.and_then(|object| bytes_of(driver, object)) {
            Some(part) => packed.extend(part),
            None => return Ok(Err(format!("its part {name} is missing"))),
        }
    }
    blocking(move || Ok(gzip::decompress(&packed).and_then(|json| Content::from_json(&json)))).await
}

fn bytes_of(driver: Driver, part: Value) -> Option<Vec<u8>> {
    let data = match driver {
        Driver::Secret => serde_json::from_value::<Secret>(part).ok()?.data,
        Driver::ConfigMap => serde_json::from_value::<ConfigMap>(part).ok()?.binary_data,
    };
    Some(data?.remove(KEY)?.0)
}
