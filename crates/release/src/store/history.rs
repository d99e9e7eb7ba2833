//! The revisions of one release. Their labels are read for all of them, and their records only as needed.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rk_apply::{Cluster, Holder, ObjectSet};

use super::encoding::{Encoded, Encoding};
use super::head::{ABANDONED, FAILED_BEFORE_UNINSTALL, HOLDER, Head, annotation, label, name_of, revision_of};
use super::objects::{Needed, Store};
use crate::error::{Error, ErrorKind, Result};
use crate::id::{ReleaseId, check_name};
use crate::record::{Record, Status};
use crate::state::{LastThatWorked, Lock, Past, Revision, Revisions};

pub(crate) struct History {
    store: Store,
    release: ReleaseId,
    lock: Lock,
    /// Who holds the release's Lease, if this run does.
    holder: Option<String>,
    /// The oldest first.
    heads: Vec<Head>,
    parts: Vec<ObjectMeta>,
    records: BTreeMap<u32, Result<Record>>,
    /// For writes that are expected later.
    encodings: Vec<Encoding>,
}

impl History {
    pub(crate) async fn read(cluster: &Cluster, release: &ReleaseId) -> Result<Self> {
        let name = &release.name;
        check_name(name)?;
        let store = Store::open(&cluster.in_namespace(&release.namespace), release.driver).await?;
        let (all, likely) = (format!("owner in (helm,rk),name={name}"), format!("name={name},status!=superseded"));
        let (listed, records) = futures::try_join!(store.list_metadata(&all), store.read(&likely))?;
        let (parts, listed) = listed.into_iter().partition(|it| label(it, "owner") == Some("rk"));
        let mut history = Self {
            store,
            release: release.clone(),
            lock: Lock::NotAsked,
            holder: None,
            heads: Head::all(listed),
            parts,
            records: BTreeMap::new(),
            encodings: Vec::new(),
        };
        history.learn(records);
        Ok(history)
    }

    pub(crate) fn release(&self) -> &ReleaseId {
        &self.release
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// Has unfinished revisions name their run if it holds the Lease, so that a later run can tell that it has died.
    pub(crate) fn write_under(&mut self, lock: Lock, holder: &Holder) {
        self.lock = lock;
        self.holder = (lock == Lock::Held).then(|| holder.identity().to_owned());
    }

    /// What came of asking for the release's Lease.
    pub(crate) fn lock(&self) -> Lock {
        self.lock
    }

    /// The release's state, as far as it has been read.
    pub(crate) fn revisions(&self) -> Revisions {
        let revision = |head: &Head| {
            let record = self.records.get(&head.revision);
            let past = match record {
                None => Past::Unread,
                Some(Ok(record)) if record.was_uninstalled() => Past::Uninstalled,
                Some(Ok(record)) if record.has_failed() => Past::Failed,
                Some(_) => Past::Deployed,
            };
            Revision {
                number: head.revision,
                status: head.status,
                was_leased: annotation(&head.metadata, HOLDER).is_some(),
                abandoned: annotation(&head.metadata, ABANDONED)
                    .map(Status::named)
                    .or_else(|| record?.as_ref().ok()?.abandoned()),
                failed_before_uninstall: annotation(&head.metadata, FAILED_BEFORE_UNINSTALL).is_some(),
                past,
            }
        };
        self.heads.iter().map(revision).collect()
    }

    /// That of the object that holds a revision. It tells the revision from a later one with the same number.
    pub(crate) fn uid(&self, revision: u32) -> Option<&str> {
        self.heads.iter().find(|head| head.revision == revision)?.metadata.uid.as_deref()
    }

    /// For a dry run, which stores nothing: goes on as if the revision had been marked as left by a dead run.
    pub(crate) fn presume_abandoned(&mut self, revision: u32) {
        let Some(head) = self.heads.iter_mut().find(|head| head.revision == revision) else { return };
        let unfinished = std::mem::replace(&mut head.status, Status::Failed);
        if let Some(Ok(record)) = self.records.get_mut(&revision) {
            record.abandon(unfinished);
        }
    }

    /// The same as if it had been deleted.
    pub(crate) fn presume_deleted(&mut self, revision: u32) {
        self.heads.retain(|head| head.revision != revision);
    }

    /// For a dry run that takes the release's name to be free.
    pub(crate) fn presume_empty(self) -> Self {
        Self { heads: Vec::new(), ..self }
    }

    /// A revision's record, with its manifest and values even if they are stored in parts.
    pub(crate) async fn record(&mut self, revision: u32) -> Result<Record> {
        let name = self.release.name.clone();
        if !self.records.contains_key(&revision) {
            let records = self.store.read(&format!("name={name},version={revision}")).await?;
            self.learn(records);
        }
        let missing =
            || Error::new(ErrorKind::NotFound, format!("release: not found: {name:?} has no revision {revision}"));
        let record = self.records.get_mut(&revision).ok_or_else(missing)?.as_mut().map_err(|error| error.clone())?;
        self.store.restore(record, Needed::ManifestAndValues).await?;
        Ok(record.clone())
    }

    /// The same with the chart's files, if they are to be had.
    pub(crate) async fn whole_record(&mut self, revision: u32) -> Result<Record> {
        let mut record = self.record(revision).await?;
        self.store.restore(&mut record, Needed::ChartFilesToo).await?;
        Ok(record)
    }

    pub(crate) async fn latest_record(&mut self) -> Result<Record> {
        let latest = self.heads.last().ok_or_else(|| self.release.not_found())?;
        self.record(latest.revision).await
    }

    /// The last revision before the latest that was deployed. One that cannot be read is taken to have been.
    pub(crate) async fn last_that_worked(&mut self) -> Option<u32> {
        loop {
            match self.revisions().last_that_worked() {
                LastThatWorked::Is(revision) => return Some(revision),
                LastThatWorked::Unknown => return None,
                LastThatWorked::Read(revision) if self.record(revision).await.is_err() => return Some(revision),
                LastThatWorked::Read(_) => {}
            }
        }
    }

    /// Starts to compress a record as it is expected to be written. If it is written otherwise, only the work is lost.
    pub(crate) fn encode_ahead(&mut self, record: Record) {
        if self.lock != Lock::NotAsked && !self.encodings.iter().any(|encoding| encoding.is_of(&record)) {
            self.encodings.push(Encoding::start(record));
        }
    }

    /// The same for a stored revision that is expected to be superseded.
    pub(crate) fn expect_to_supersede(&mut self, record: &Record) {
        let mut superseded = record.clone();
        superseded.supersede();
        self.encode_ahead(superseded);
    }

    /// Stores a new revision, whole or not at all.
    pub(crate) async fn create(&mut self, record: &mut Record) -> Result<()> {
        let encoded = self.encode(record).await?;
        let created = self.store.create(record, encoded, self.holder.as_deref()).await;
        self.note(record);
        if created.is_err() && record.stored.is_some() {
            self.refresh_parts().await?;
            self.delete(&[record.revision]).await?;
        }
        created
    }

    /// Stores a revision's new state.
    pub(crate) async fn update(&mut self, record: &mut Record) -> Result<()> {
        let encoded = self.encode(record).await?;
        self.store.update(record, encoded, self.holder.as_deref()).await?;
        self.note(record);
        Ok(())
    }

    pub(crate) async fn supersede(&mut self, revisions: Vec<u32>) -> Result<()> {
        for revision in revisions {
            match self.record(revision).await {
                Ok(mut record) => {
                    record.supersede();
                    self.update(&mut record).await?;
                }
                Err(error) if error.kind() == ErrorKind::Corrupt => {
                    if let Some(head) = self.heads.iter_mut().find(|head| head.revision == revision) {
                        head.status = Status::Superseded;
                        self.store.relabel(head).await?;
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Deletes some revisions, their parts first.
    pub(crate) async fn delete(&mut self, revisions: &[u32]) -> Result<()> {
        let is_going = |object: &&ObjectMeta| revision_of(object).is_some_and(|it| revisions.contains(&it));
        for objects in [Vec::from_iter(&self.parts), self.heads.iter().map(|head| &head.metadata).collect()] {
            try_join_all(objects.into_iter().filter(is_going).map(|object| self.store.delete(object))).await?;
        }
        self.heads.retain(|head| !revisions.contains(&head.revision));
        Ok(())
    }

    /// Deletes every record. The latest goes last, so that a run that is killed leaves a release to uninstall again.
    pub(crate) async fn purge(&mut self) -> Result<()> {
        // Parts that this run made are not among those that it listed.
        if self.records.values().flatten().any(|record| record.reduced.is_some()) {
            self.refresh_parts().await?;
        }
        let (parts, revisions) = (std::mem::take(&mut self.parts), self.revisions().numbers());
        let (older, latest) = revisions.split_at(revisions.len().saturating_sub(1));
        // Were the last success to go before its predecessors, a rerun would delete what it had kept of theirs.
        let in_effect = self.revisions().in_effect();
        let (recent, past): (Vec<_>, Vec<_>) = older.iter().partition(|revision| in_effect.contains(revision));
        self.delete(&past).await?;
        self.delete(&recent).await?;
        try_join_all(parts.iter().map(|part| self.store.delete(part))).await?;
        self.delete(latest).await
    }

    /// The objects that hold the records and their parts.
    pub(crate) fn objects(&self) -> ObjectSet {
        let mut objects = ObjectSet::default();
        for metadata in self.heads.iter().map(|head| &head.metadata).chain(&self.parts) {
            objects.add("", self.release.driver.kind(), metadata.namespace.as_deref(), name_of(metadata));
        }
        objects
    }

    async fn encode(&mut self, record: &Record) -> Result<Encoded> {
        let encoding = match self.encodings.iter().position(|encoding| encoding.is_of(record)) {
            Some(at) => self.encodings.swap_remove(at),
            None => Encoding::start(record.clone()),
        };
        encoding.result().await
    }

    async fn refresh_parts(&mut self) -> Result<()> {
        self.parts = self.store.list_metadata(&format!("owner=rk,name={}", self.release.name)).await?;
        Ok(())
    }

    /// Takes in what this run has stored.
    fn note(&mut self, record: &Record) {
        if let Some(head) = record.stored.clone().and_then(Head::of) {
            self.learn(vec![(head, Ok(record.clone()))]);
        }
    }

    /// The labels and the records are not read at one moment, so a record overrules what its labels said.
    fn learn(&mut self, records: Vec<(Head, Result<Record>)>) {
        for (head, record) in records {
            self.records.insert(head.revision, record);
            match self.heads.binary_search_by_key(&head.revision, |known| known.revision) {
                Ok(at) => self.heads[at] = head,
                Err(at) => self.heads.insert(at, head),
            }
        }
    }
}
