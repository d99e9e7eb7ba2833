//! Reads and writes single records.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rk_apply::{Cluster, Collection};
use serde_json::{Value, json};

use super::encoding::{Encoded, Index, Split};
use super::head::{ABANDONED, FAILED_BEFORE_UNINSTALL, HOLDER, Head, annotation, label, name_of, read_metadata};
use super::parts;
use crate::error::{Error, ErrorKind, Result};
use crate::id::Driver;
use crate::marks::MANAGER;
use crate::record::{Record, Status, numbers};
use crate::task::Task;

const KEY: &str = "release";
const UPDATE_ATTEMPTS: usize = 5;

/// How much of a record that is stored in parts is needed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needed {
    ManifestAndValues,
    /// Nothing fails for want of the chart's files, since nothing is rendered from them.
    ChartFilesToo,
}

#[derive(Clone)]
pub(crate) struct Store {
    objects: Collection,
    driver: Driver,
}

impl Store {
    /// That of the cluster's namespace.
    pub(crate) async fn open(cluster: &Cluster, driver: Driver) -> Result<Self> {
        Ok(Self { objects: cluster.collection("v1", driver.kind()).await?.brief_answers(), driver })
    }

    pub(crate) fn in_namespace(&self, namespace: Option<&str>) -> Self {
        Self { objects: self.objects.in_namespace(namespace), driver: self.driver }
    }

    /// What the labels say of the records that match `selector`, by namespace, name and revision.
    pub(crate) async fn heads(&self, selector: &str) -> Result<Vec<Head>> {
        Ok(Head::all(self.list_metadata(&format!("owner=helm,{selector}")).await?))
    }

    pub(super) async fn list_metadata(&self, selector: &str) -> Result<Vec<ObjectMeta>> {
        Ok(self.objects.list_metadata(selector).await?.into_iter().map(read_metadata).collect())
    }

    /// The records that match `selector`, in the same order. One that cannot be read fails alone.
    pub(crate) async fn read(&self, selector: &str) -> Result<Vec<(Head, Result<Record>)>> {
        let mut decoding = Vec::new();
        for mut object in self.objects.list(&format!("owner=helm,{selector}")).await? {
            let metadata = std::mem::replace(&mut object["metadata"], json!({}));
            let Some(head) = Head::of(read_metadata(metadata)) else { continue };
            let driver = self.driver;
            decoding.push((head.clone(), Task::start(move || decode(driver, head, object))));
        }
        decoding.sort_by(|(a, _), (b, _)| a.key().cmp(&b.key()));
        let mut records = Vec::new();
        for (head, task) in decoding {
            records.push((head, task.result().await));
        }
        Ok(records)
    }

    /// Brings back from its parts what the record's own object lacks.
    pub(super) async fn restore(&self, record: &mut Record, needed: Needed) -> Result<()> {
        let Some(index) = Index::of(&record.content) else { return Ok(()) };
        let corrupt = |why: &str| match record.stored.clone().and_then(Head::of) {
            Some(head) => head.corrupt(self.driver, why),
            None => Error::new(ErrorKind::Corrupt, why),
        };
        let index = index.map_err(corrupt)?;
        if !index.has_manifest && needed == Needed::ManifestAndValues {
            return Ok(());
        }
        match parts::read(&self.objects, self.driver, &index).await? {
            Ok(whole) => record.reduced = Some(std::mem::replace(&mut record.content, whole.into())),
            Err(why) if index.has_manifest => return Err(corrupt(&why)),
            Err(_) => {}
        }
        Ok(())
    }

    /// Stores a new revision. Of two runs with the same number, only one succeeds.
    pub(super) async fn create(&self, record: &mut Record, encoded: Encoded, holder: Option<&str>) -> Result<()> {
        let object = self.object(metadata(record, holder), &encoded.text);
        let stored = self.objects.create(&object, MANAGER).await.map_err(|error| match error.kind() {
            rk_apply::ErrorKind::AlreadyExists => {
                let message =
                    format!("release: already exists: another run has just made revision {}", record.revision);
                Error::new(ErrorKind::Busy, message)
            }
            _ => Error::from(error).during("cannot store the release"),
        })?;
        attach(record, metadata_of(stored));
        self.create_parts(record, encoded.split).await
    }

    /// Stores a revision's new state. It fails if someone else has changed the status since it was read.
    pub(super) async fn update(&self, record: &mut Record, encoded: Encoded, holder: Option<&str>) -> Result<()> {
        self.create_parts(record, encoded.split).await?;
        let mut attempts = 1;
        loop {
            match self.objects.replace(&self.object(metadata(record, holder), &encoded.text), MANAGER).await {
                Ok(stored) => {
                    attach(record, metadata_of(stored));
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

    /// Changes only the status label, for a record that cannot be read. Its bytes stay as they are.
    pub(super) async fn relabel(&self, head: &Head) -> Result<()> {
        if let Some(mut object) = self.objects.get(name_of(&head.metadata)).await? {
            object["metadata"]["labels"]["status"] = head.status.to_string().into();
            self.objects.replace(&object, MANAGER).await?;
        }
        Ok(())
    }

    /// Deletes a record or a part, whatever has become of its content.
    pub(super) async fn delete(&self, metadata: &ObjectMeta) -> Result<()> {
        Ok(self.objects.delete(&json!({"name": metadata.name, "uid": metadata.uid})).await?)
    }

    async fn create_parts(&self, record: &mut Record, split: Option<Split>) -> Result<()> {
        let Some(Split { reduced, parts }) = split else { return Ok(()) };
        record.reduced = Some(reduced);
        parts::create(&self.objects, self.driver, record, parts).await
    }

    /// Takes in a change of the object that left the revision's status as it was, such as a new label.
    async fn catch_up(&self, record: &mut Record) -> Result<()> {
        let was = record.stored.clone().unwrap_or_default();
        let is = self.objects.get(name_of(&was)).await?.map(metadata_of).unwrap_or_default();
        if (&was.uid, label(&was, "status")) != (&is.uid, label(&is, "status")) {
            let fate = label(&is, "status").map_or("removed".to_owned(), |status| format!("marked as {status}"));
            let message = format!("another run has taken the release over: revision {} was {fate}", record.revision);
            return Err(Error::new(ErrorKind::Busy, message));
        }
        attach(record, is);
        Ok(())
    }

    fn object(&self, metadata: ObjectMeta, text: &str) -> Value {
        match self.driver {
            Driver::Secret => json!(Secret {
                metadata,
                type_: Some("helm.sh/release.v1".into()),
                data: Some([(KEY.to_owned(), ByteString(text.into()))].into()),
                ..Secret::default()
            }),
            Driver::ConfigMap => {
                json!(ConfigMap {
                    metadata,
                    data: Some([(KEY.to_owned(), text.into())].into()),
                    ..ConfigMap::default()
                })
            }
        }
    }
}

/// The metadata to write a record with. What others have added to its object stays.
fn metadata(record: &Record, holder: Option<&str>) -> ObjectMeta {
    let (status, stamp) = (record.status(), if record.stored.is_some() { "modifiedAt" } else { "createdAt" });
    let mut labels = record.user_labels();
    let helms = [
        ("name", record.name.clone()),
        ("owner", "helm".to_owned()),
        ("status", status.to_string()),
        ("version", record.revision.to_string()),
        (stamp, jiff::Timestamp::now().as_second().to_string()),
    ];
    labels.extend(helms.map(|(key, value)| (key.to_owned(), value)));

    let stored = record.stored.clone().unwrap_or_default();
    let mut annotations = stored.annotations.unwrap_or_default();
    let is_unfinished = status.is_pending() || status == Status::Uninstalling;
    for (key, value) in [
        (HOLDER, if is_unfinished { holder.map(str::to_owned) } else { None }),
        (ABANDONED, record.abandoned.map(|status| status.to_string())),
        (FAILED_BEFORE_UNINSTALL, record.failed_before_uninstall.then(|| "true".to_owned())),
        (numbers::ANNOTATION, record.integers.clone()),
    ] {
        match value {
            Some(value) => annotations.insert(key.to_owned(), value),
            None => annotations.remove(key),
        };
    }
    let name = stored.name.unwrap_or_else(|| format!("sh.helm.release.v1.{}.v{}", record.name, record.revision));
    ObjectMeta { name: Some(name), labels: Some(labels), annotations: Some(annotations), ..stored }
}

fn is_stale(error: &rk_apply::Error) -> bool {
    matches!(error.kind(), rk_apply::ErrorKind::Conflict | rk_apply::ErrorKind::NotFound)
}

fn metadata_of(mut object: Value) -> ObjectMeta {
    read_metadata(object["metadata"].take())
}

/// Ties a record to the object that holds it.
fn attach(record: &mut Record, metadata: ObjectMeta) {
    record.labels = metadata.labels.clone().unwrap_or_default();
    record.integers = annotation(&metadata, numbers::ANNOTATION).map(Into::into);
    record.stored = Some(metadata);
}

fn decode(driver: Driver, head: Head, object: Value) -> Result<Record> {
    let decoded = Record::decode(&text_of(driver, object).unwrap_or_default());
    let mut record = decoded.map_err(|why| head.corrupt(driver, &why))?;
    if (&record.name, record.revision) != (&head.name, head.revision) {
        return Err(head.corrupt(driver, &format!("it holds revision {} of {:?}", record.revision, record.name)));
    }
    // A record that was restored into another namespace belongs there now.
    record.namespace = head.namespace;
    record.abandoned = annotation(&head.metadata, ABANDONED).map(Status::named);
    record.failed_before_uninstall = annotation(&head.metadata, FAILED_BEFORE_UNINSTALL).is_some();
    attach(&mut record, head.metadata);
    Ok(record)
}

fn text_of(driver: Driver, object: Value) -> Option<Vec<u8>> {
    match driver {
        Driver::Secret => Some(serde_json::from_value::<Secret>(object).ok()?.data?.remove(KEY)?.0),
        Driver::ConfigMap => Some(serde_json::from_value::<ConfigMap>(object).ok()?.data?.remove(KEY)?.into()),
    }
}
