//! The Secrets or ConfigMaps that hold the records.

mod history;
mod parts;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_apply::{Cluster, Collection};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::history::{Head, History};
use crate::record::numbers;
use crate::{Error, ErrorKind, MANAGER, Record, Result, Status, blocking};

/// On a pending record: the Lease holder that made it. Helm's own records have none, and Helm's updates drop it.
const HOLDER: &str = "release.rk/holder";
const UPDATE_ATTEMPTS: usize = 5;

/// Where records are kept, as `HELM_DRIVER` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Driver {
    /// In Secrets.
    #[default]
    Secret,
    /// In ConfigMaps, where anyone who may read those sees the release's Secrets.
    ConfigMap,
}

impl Driver {
    fn kind(self) -> &'static str {
        match self {
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Store {
    objects: Collection,
    driver: Driver,
}

impl Store {
    pub(crate) async fn open(cluster: &Cluster, driver: Driver) -> Result<Self> {
        Ok(Self { objects: cluster.collection("v1", driver.kind()).await?.brief_answers(), driver })
    }

    pub(crate) fn in_namespace(&self, namespace: Option<&str>) -> Self {
        Self { objects: self.objects.in_namespace(namespace), driver: self.driver }
    }

    /// What the labels say of the records that match `selector`, by namespace, name and revision.
    pub(crate) async fn heads(&self, selector: &str) -> Result<Vec<Head>> {
        let listed = self.objects.list_metadata(&format!("owner=helm,{selector}")).await?;
        Ok(Head::all(listed))
    }

    /// The records that match `selector`. One that cannot be read fails alone.
    pub(crate) async fn read(&self, selector: &str) -> Result<Vec<(Head, Result<Record>)>> {
        let objects = self.objects.list(&format!("owner=helm,{selector}")).await?;
        let decode = |mut object: Value| {
            let head = Head::of(object["metadata"].take())?;
            let (driver, for_error) = (self.driver, head.clone());
            Some(async move { (head, blocking(move || decode(driver, for_error, &object)).await) })
        };
        let mut records = futures::future::join_all(objects.into_iter().filter_map(decode)).await;
        records.sort_by(|(a, _), (b, _)| a.key().cmp(&b.key()));
        Ok(records)
    }

    /// Stores a new revision. Of two runs with the same number, only one succeeds.
    pub(crate) async fn create(&self, record: &mut Record, holder: Option<&str>) -> Result<()> {
        let name = format!("sh.helm.release.v1.{}.v{}", record.name, record.revision);
        record.object = json!({"name": name, "annotations": {}});
        let (object, parts) = self.object_of(record, "createdAt", holder).await?;
        let stored = self.objects.create(&object, MANAGER).await.map_err(|error| match error.kind() {
            rk_apply::ErrorKind::AlreadyExists => {
                let message =
                    format!("release: already exists: another run has just made revision {}", record.revision);
                Error::new(ErrorKind::Busy, message)
            }
            _ => Error::from(error).during("cannot store the release"),
        })?;
        note_stored(record, stored);
        self.create_parts(record, parts).await
    }

    /// Stores a revision's new status. It fails if someone else has changed the status since it was read.
    pub(crate) async fn update(&self, record: &mut Record, holder: Option<&str>) -> Result<()> {
        let mut attempts = 1;
        loop {
            let (object, parts) = self.object_of(record, "modifiedAt", holder).await?;
            self.create_parts(record, parts).await?;
            match self.objects.replace(&object, MANAGER).await {
                Ok(stored) => {
                    note_stored(record, stored);
                    return Ok(());
                }
                Err(error) if is_stale(&error) && attempts < UPDATE_ATTEMPTS => self.catch_up(record).await?,
                Err(error) => {
                    return Err(Error::from(error).during(format!("cannot store revision {}", record.revision)));
                }
            }
            attempts += 1;
        }
    }

    async fn catch_up(&self, record: &mut Record) -> Result<()> {
        let now = self.objects.get(record.object["name"].as_str().unwrap_or_default()).await?.unwrap_or_default();
        let [was, is] = [&record.object, &now["metadata"]].map(|it| (&it["uid"], it["labels"]["status"].as_str()));
        if was != is {
            let fate = is.1.map_or("removed".to_owned(), |status| format!("marked as {status}"));
            let message = format!("another run has taken the release over: revision {} was {fate}", record.revision);
            return Err(Error::new(ErrorKind::Busy, message));
        }
        note_stored(record, now);
        Ok(())
    }

    /// The record's object, and the parts that it newly needs.
    async fn object_of(&self, record: &mut Record, stamp: &str, holder: Option<&str>) -> Result<(Value, Vec<Vec<u8>>)> {
        let mut copy = record.clone();
        let (text, parts, reduced) = blocking(move || {
            let (text, parts) = parts::fit(&mut copy)?;
            Ok((text, parts, copy.reduced))
        })
        .await?;
        record.reduced = reduced;

        let mut labels: BTreeMap<_, _> = record.user_labels();
        let own = [
            ("name", record.name.clone()),
            ("owner", "helm".to_owned()),
            ("status", record.status().to_string()),
            ("version", record.revision.to_string()),
            (stamp, jiff::Timestamp::now().as_second().to_string()),
        ];
        labels.extend(own.map(|(key, value)| (key.to_owned(), value)));
        let mut metadata = record.object.clone();
        metadata["labels"] = json!(labels);
        let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
        annotations.remove(HOLDER);
        annotations.extend(record.integers.clone().map(|text| (numbers::ANNOTATION.to_owned(), text.into())));
        let is_unfinished = record.status().is_pending() || record.status() == Status::Uninstalling;
        annotations.extend(holder.filter(|_| is_unfinished).map(|holder| (HOLDER.to_owned(), holder.into())));
        metadata["annotations"] = annotations.into();

        let mut object = json!({"apiVersion": "v1", "kind": self.driver.kind(), "metadata": metadata});
        if self.driver == Driver::Secret {
            object["type"] = "helm.sh/release.v1".into();
        }
        object["data"]["release"] = if self.driver == Driver::Secret { STANDARD.encode(text) } else { text }.into();
        Ok((object, parts))
    }

    /// Deletes a record or a part, whatever has become of its content.
    async fn delete(&self, metadata: &Value) -> Result<()> {
        Ok(self.objects.delete(&json!({"name": metadata["name"], "uid": metadata["uid"]})).await?)
    }
}

fn is_stale(error: &rk_apply::Error) -> bool {
    matches!(error.kind(), rk_apply::ErrorKind::Conflict | rk_apply::ErrorKind::NotFound)
}

fn note_stored(record: &mut Record, mut object: Value) {
    attach(record, object["metadata"].take());
}

fn attach(record: &mut Record, mut metadata: Value) {
    metadata.as_object_mut().map(|fields| fields.remove("managedFields"));
    record.labels = serde_json::from_value(metadata["labels"].clone()).unwrap_or_default();
    record.integers = metadata["annotations"][numbers::ANNOTATION].as_str().map(Into::into);
    record.object = metadata;
}

fn decode(driver: Driver, head: Head, object: &Value) -> Result<Record> {
    let data = object["data"]["release"].as_str().unwrap_or_default();
    let text = if driver == Driver::Secret { STANDARD.decode(data).unwrap_or_default() } else { data.into() };
    let decoded = Record::decode(&text).and_then(|record| match (&record.name, record.revision) {
        (name, revision) if (name, revision) == (&head.name, head.revision) => Ok(record),
        (name, revision) => Err(format!("it holds revision {revision} of {name:?}")),
    });
    let mut record = decoded.map_err(|why| head.corrupt(driver, &why))?;
    // A record that was restored into another namespace belongs there now.
    record.namespace = head.namespace;
    attach(&mut record, head.metadata);
    Ok(record)
}
