//! The objects that a release may have in the cluster.

use std::collections::HashSet;

use rk_apply::{Manifests, ObjectId, ObjectSet};

use crate::run::Run;
use crate::served::Served;
use crate::store::History;
use crate::{ErrorKind, Record, Result, Status, blocking, objects};

/// What the revisions in effect name: the last that succeeded, and every failed one since.
#[derive(Default)]
pub(crate) struct Inventory {
    /// The oldest first.
    pub(crate) records: Vec<Record>,
    /// Each under an API version that the server has. Those of the oldest revision come first.
    pub(crate) objects: Manifests,
    /// Those that the release is known to have written.
    proven: ObjectSet,
}

impl Inventory {
    /// A record that cannot be read fails this, unless it is `forgiving`. A failed revision never does.
    pub(crate) async fn records(run: &Run, history: &mut History, is_forgiving: bool) -> Result<Vec<Record>> {
        let (mut records, failed) = (Vec::new(), history.with(Status::Failed));
        for revision in history.in_effect() {
            match history.record(revision).await {
                Ok(record) => records.push(record),
                Err(error) if error.kind() == ErrorKind::Corrupt && (is_forgiving || failed.contains(&revision)) => {
                    run.warn_of(&error.during("objects that only this revision has are left in the cluster"));
                }
                Err(error) => return Err(error),
            }
        }
        // It was uninstalled before a later install superseded it.
        records.retain(|record| {
            record.info.deleted.as_deref().is_none_or(str::is_empty) || record.status() != Status::Superseded
        });
        Ok(records)
    }

    pub(crate) async fn of(run: &Run, records: Vec<Record>) -> Result<Self> {
        if records.is_empty() {
            return Ok(Self::default());
        }
        let (run, server) = (run.clone(), run.server().await?.clone());
        blocking(move || {
            let mut objects = Vec::new();
            let mut seen = HashSet::new();
            // Of the same document twice, the first counts.
            for record in &records {
                let is_certain = matches!(record.status(), Status::Deployed | Status::Uninstalling);
                for piece in objects::pieces(record.manifest()).filter(|piece| seen.insert(piece.text)) {
                    match piece.parse() {
                        Ok(parsed) => objects.extend(parsed.into_iter().map(|object| (object, is_certain))),
                        Err(error) => run.warn(format!(
                            "an object of {} in revision {} cannot be read, and is left as it is: {error}",
                            piece.path, record.revision
                        )),
                    }
                }
            }
            let served = Served::of(&server);
            let objects = objects.into_iter().filter(|(object, _)| object.name().is_some());
            let objects: Vec<_> =
                objects.filter_map(|(object, is_certain)| Some((served.current(object)?, is_certain))).collect();
            let proven = objects.iter().filter(|(_, is_certain)| *is_certain).map(|(object, _)| object);
            let proven = ObjectSet::of(proven, run.namespace());
            Ok(Self { records, objects: objects.into_iter().map(|(object, _)| object).collect(), proven })
        })
        .await
    }

    /// Whether the deployed revision has this object.
    pub(crate) fn has(&self, id: &ObjectId) -> bool {
        self.proven.has(id)
    }

    /// The objects that only failed revisions name.
    pub(crate) fn unproven(&self, namespace: &str) -> ObjectSet {
        ObjectSet::of(self.objects.iter().filter(|object| !self.proven.has_manifest(object, namespace)), namespace)
    }

    /// Those of the `revisions` whose records may go before `next` has succeeded. One that alone names an object must
    /// stay, or nothing would ever delete that object.
    pub(crate) fn dispensable(&self, mut revisions: Vec<u32>, next: &Record) -> Vec<u32> {
        let (going, staying): (Vec<_>, Vec<_>) = self.records.iter().partition(|it| revisions.contains(&it.revision));
        if !going.is_empty() {
            let mut named: HashSet<_> = staying.into_iter().chain([next]).flat_map(named_by).collect();
            for record in going.into_iter().rev() {
                let known = named.len();
                named.extend(named_by(record));
                revisions.retain(|revision| *revision != record.revision || named.len() == known);
            }
        }
        revisions
    }
}

fn named_by(record: &Record) -> impl Iterator<Item = [String; 4]> {
    let objects = objects::pieces(record.manifest()).filter_map(|piece| piece.parse().ok()).flatten();
    objects.map(|it| {
        let (namespace, name) = (it.namespace().unwrap_or(record.namespace()), it.name().unwrap_or_default());
        [objects::group(it.api_version()), it.kind(), namespace, name].map(Into::into)
    })
}
