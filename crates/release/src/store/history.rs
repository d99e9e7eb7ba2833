//! The revisions of one release. Their labels are read for all of them, and their records only as needed.

use std::collections::BTreeMap;

use rk_apply::ObjectSet;
use serde_json::Value;

use super::{Driver, HOLDER, Store};
use crate::{Error, ErrorKind, Record, Result, Status};

/// What a record's labels say.
#[derive(Clone)]
pub(crate) struct Head {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) revision: u32,
    pub(crate) status: Status,
    pub(super) metadata: Value,
}

impl Head {
    pub(super) fn of(metadata: Value) -> Option<Self> {
        let label = |key: &str| metadata["labels"][key].as_str();
        Some(Self {
            name: label("name")?.into(),
            namespace: metadata["namespace"].as_str()?.into(),
            revision: label("version")?.parse().ok()?,
            status: Status::named(label("status").unwrap_or_default()),
            metadata,
        })
    }

    pub(super) fn all(listed: Vec<Value>) -> Vec<Self> {
        let mut heads: Vec<_> = listed.into_iter().filter_map(Self::of).collect();
        heads.sort_by(|a, b| a.key().cmp(&b.key()));
        heads
    }

    pub(crate) fn key(&self) -> (&str, &str, u32) {
        (&self.namespace, &self.name, self.revision)
    }

    /// Whether the run that left it unfinished held the release's Lease.
    pub(crate) fn was_leased(&self) -> bool {
        self.metadata["annotations"][HOLDER].is_string()
    }

    pub(super) fn corrupt(&self, driver: Driver, why: &str) -> Error {
        let Self { name, namespace, revision, .. } = self;
        let object = format!("{}/{}", driver.kind().to_lowercase(), self.metadata["name"].as_str().unwrap_or_default());
        let message = format!("revision {revision} of {name:?} cannot be read from {object} in {namespace}: {why}");
        Error::new(ErrorKind::Corrupt, message)
            .hint(format!("restore {object} from a backup, or delete it to go on from the other revisions"))
    }
}

pub(crate) struct History {
    pub(crate) store: Store,
    name: String,
    /// The oldest first.
    pub(crate) heads: Vec<Head>,
    parts: Vec<Value>,
    records: BTreeMap<u32, Result<Record>>,
}

impl History {
    /// `name` must be a valid release name, since it goes into a selector.
    pub(crate) async fn read(store: Store, name: &str) -> Result<Self> {
        let (all, likely) = (format!("owner in (helm,rk),name={name}"), format!("name={name},status!=superseded"));
        let listed = async { Ok(store.objects.list_metadata(&all).await?) };
        let (listed, records) = futures::try_join!(listed, store.read(&likely))?;
        let (parts, listed) = listed.into_iter().partition(|it: &Value| it["labels"]["owner"] == "rk");
        let mut history = Self { store, name: name.into(), heads: Head::all(listed), parts, records: BTreeMap::new() };
        history.learn(records);
        Ok(history)
    }

    /// The two lists are not of one moment, so a record overrules what its labels said.
    fn learn(&mut self, records: Vec<(Head, Result<Record>)>) {
        for (head, record) in records {
            self.records.insert(head.revision, record);
            self.set_head(head);
        }
    }

    fn set_head(&mut self, head: Head) {
        match self.heads.binary_search_by_key(&head.revision, |known| known.revision) {
            Ok(at) => self.heads[at] = head,
            Err(at) => self.heads.insert(at, head),
        }
    }

    /// Takes in what this run has stored.
    pub(crate) fn note(&mut self, record: &Record) {
        self.learn(Vec::from_iter(Head::of(record.object.clone()).map(|head| (head, Ok(record.clone())))));
    }

    pub(crate) fn latest(&self) -> Option<&Head> {
        self.heads.last()
    }

    pub(crate) fn next_revision(&self) -> u32 {
        self.latest().map_or(1, |latest| latest.revision.saturating_add(1))
    }

    /// The revisions with this status, the oldest first.
    pub(crate) fn with(&self, status: Status) -> Vec<u32> {
        self.heads.iter().filter(|head| head.status == status).map(|head| head.revision).collect()
    }

    /// The revisions that may have objects in the cluster, the oldest first: the last that succeeded, and all since.
    pub(crate) fn in_effect(&self) -> Vec<u32> {
        let after = |status| self.heads.iter().rposition(|head| head.status == status);
        let since = after(Status::Deployed).or_else(|| after(Status::Superseded)).unwrap_or(0);
        let since = since.max(after(Status::Uninstalled).map_or(0, |at| at + 1));
        self.heads[since..].iter().map(|head| head.revision).collect()
    }

    /// A revision's record, with its manifest and values even if they are stored in parts.
    pub(crate) async fn record(&mut self, revision: u32) -> Result<Record> {
        if !self.records.contains_key(&revision) {
            let records = self.store.read(&format!("name={},version={revision}", self.name)).await?;
            self.learn(records);
        }
        let missing = || {
            Error::new(ErrorKind::NotFound, format!("release: not found: {:?} has no revision {revision}", self.name))
        };
        let record = self.records.get_mut(&revision).ok_or_else(missing)?.as_mut().map_err(|error| error.clone())?;
        self.store.restore(record, false).await?;
        Ok(record.clone())
    }

    /// For a record that cannot be read. Its bytes stay as they are.
    pub(crate) async fn relabel_as_superseded(&mut self, revision: u32) -> Result<()> {
        let Some(head) = self.heads.iter_mut().find(|head| head.revision == revision) else { return Ok(()) };
        head.status = Status::Superseded;
        if let Some(mut object) = self.store.objects.get(head.metadata["name"].as_str().unwrap_or_default()).await? {
            object["metadata"]["labels"]["status"] = head.status.to_string().into();
            self.store.objects.replace(&object, crate::MANAGER).await?;
        }
        Ok(())
    }

    /// The oldest revisions, but not the deployed one, that leave no room for one more within `most`.
    pub(crate) fn surplus(&self, most: usize) -> Vec<u32> {
        let count = if most == 0 { 0 } else { (self.heads.len() + 1).saturating_sub(most) };
        let deployed = self.with(Status::Deployed).pop();
        self.heads.iter().map(|head| head.revision).filter(|revision| Some(*revision) != deployed).take(count).collect()
    }

    /// Deletes every record. The latest goes last, so that a run that is killed leaves a release to uninstall again.
    pub(crate) async fn purge(&mut self) -> Result<()> {
        let parts = std::mem::take(&mut self.parts);
        let revisions: Vec<_> = self.heads.iter().map(|head| head.revision).collect();
        let (older, latest) = revisions.split_at(revisions.len().saturating_sub(1));
        self.delete(older).await?;
        futures::future::try_join_all(parts.iter().map(|part| self.store.delete(part))).await?;
        self.delete(latest).await
    }

    /// The objects that hold the records and their parts.
    pub(crate) fn objects(&self) -> ObjectSet {
        let mut objects = ObjectSet::default();
        for metadata in self.heads.iter().map(|head| &head.metadata).chain(&self.parts) {
            let name = metadata["name"].as_str().unwrap_or_default();
            objects.add("", self.store.driver.kind(), metadata["namespace"].as_str(), name);
        }
        objects
    }

    pub(crate) fn has_made_parts(&self) -> bool {
        self.records.values().flatten().any(|record| record.reduced.is_some())
    }

    /// Parts that this run made are not among those that it listed.
    pub(crate) async fn refresh_parts(&mut self) -> Result<()> {
        self.parts = self.store.objects.list_metadata(&format!("owner=rk,name={}", self.name)).await?;
        Ok(())
    }

    pub(crate) async fn delete(&mut self, revisions: &[u32]) -> Result<()> {
        let is_doomed = |it: &&Value| {
            it["labels"]["version"].as_str().and_then(|it| it.parse().ok()).is_some_and(|it| revisions.contains(&it))
        };
        for objects in [Vec::from_iter(&self.parts), self.heads.iter().map(|head| &head.metadata).collect()] {
            futures::future::try_join_all(objects.into_iter().filter(is_doomed).map(|it| self.store.delete(it)))
                .await?;
        }
        self.heads.retain(|head| !revisions.contains(&head.revision));
        Ok(())
    }
}
