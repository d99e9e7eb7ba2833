//! The objects that a release may have in the cluster, and their deletion.

use std::collections::HashSet;

use rk_apply::{Entry, Manifest, Manifests, ObjectId, Report, Request, Step, Strategy};
use serde_json::Value;

use crate::objects::{self, Owner};
use crate::run::Run;
use crate::served::Served;
use crate::store::History;
use crate::{Error, ErrorKind, Record, Result, Status, blocking, sharing};

/// What the revisions in effect name: the last that succeeded, and every failed one since.
#[derive(Default)]
pub(crate) struct Inventory {
    /// The oldest first.
    pub(crate) records: Vec<Record>,
    /// Each under an API version that the server has, and with whether the release is known to have written it.
    objects: Vec<(Manifest, bool)>,
}

/// Which of an inventory's objects stay.
#[derive(Default)]
pub(crate) struct Sparing<'a> {
    /// What the run has just written.
    pub(crate) written: &'a [Entry],
    /// Volume claims, also those that a StatefulSet would take along.
    pub(crate) claims: bool,
    pub(crate) is_dry: bool,
    /// An uninstall goes by the manifest's policy as well as by the live one.
    pub(crate) by_manifest: bool,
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
            let objects =
                objects.filter_map(|(object, is_certain)| Some((served.current(object)?, is_certain))).collect();
            Ok(Self { records, objects })
        })
        .await
    }

    pub(crate) fn manifests(&self) -> Manifests {
        self.objects.iter().map(|(object, _)| object.clone()).collect()
    }

    /// Whether the deployed revision has this object.
    pub(crate) fn has(&self, run: &Run, id: &ObjectId) -> bool {
        self.objects.iter().any(|(object, is_certain)| *is_certain && objects::names(object, run.namespace(), id))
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

    /// Deletes the objects that are not spared. `configure` completes the request. The report may hold failures.
    pub(crate) async fn delete(
        &self,
        run: &Run,
        sparing: &Sparing<'_>,
        configure: impl FnOnce(Request) -> Request,
    ) -> Result<Report> {
        let written: HashSet<_> = sparing.written.iter().map(|entry| key_of(entry.id())).collect();
        let mut seen = HashSet::new();
        // The latest manifest of an object has the say on its policy.
        let doomed = self.objects.iter().rev().map(|(object, _)| object).filter(|object| {
            let namespace = object.namespace().unwrap_or(run.namespace());
            let key = |namespace| {
                (objects::group(object.api_version()), object.kind(), namespace, object.name().unwrap_or_default())
            };
            let has_policy = sparing.by_manifest && objects::policy(&object.value()["metadata"]).is_some();
            !written.contains(&key(Some(namespace)))
                && !written.contains(&key(None))
                && seen.insert(key(Some(namespace)))
                && !has_policy
        });
        let doomed: Manifests = doomed.cloned().collect();
        if doomed.is_empty() {
            return Ok(Report::default());
        }

        let mut plan = run
            .plan(configure(Request::new(doomed.clone()).strategy(Strategy::delete().ignore_not_found(true))))
            .await?;
        let uids: HashSet<_> = sparing.written.iter().filter_map(|entry| uid(&entry.object()?["metadata"])).collect();
        let owner = Owner { name: run.name.clone(), namespace: run.namespace().into() };
        plan.spare(|step| {
            let reason = self.reason_to_spare(run, step, &owner, sparing);
            reason.iter().filter(|it| !it.is_empty()).for_each(|why| run.warn(format!("{} is left: {why}", step.id())));
            reason.is_some() || step.live_metadata().as_ref().and_then(uid).is_some_and(|uid| uids.contains(&uid))
        });
        if sparing.claims && !sparing.is_dry {
            let goes = |object: &&Manifest| {
                // A step that is to fail may be planned again, and delete after all.
                let mut deletes = plan.steps().iter().filter(|step| step.intent() != rk_apply::Intent::Keep);
                deletes.any(|step| objects::names(object, run.namespace(), step.id()))
            };
            for set in doomed.iter().filter(|object| object.kind() == "StatefulSet").filter(goes) {
                sharing::retain_claims(run, set).await?;
            }
        }
        Ok(run.execute(plan).await)
    }

    /// An empty reason goes without saying.
    fn reason_to_spare(&self, run: &Run, step: &Step, owner: &Owner, sparing: &Sparing<'_>) -> Option<String> {
        if step.error().is_some_and(|error| error.kind() == rk_apply::ErrorKind::UnknownKind) {
            return Some(String::new());
        }
        let is_certain = self.has(run, step.id());
        let Some(metadata) = step.live_metadata() else {
            let is_unread = step.intent() == rk_apply::Intent::Delete;
            return (is_unread && !(is_certain && sparing.by_manifest)).then(|| "it cannot be read".to_owned());
        };
        if let Some(rival) = owner.rival(&metadata) {
            Some(format!("it belongs to the release {rival}"))
        } else if objects::is_kept(&metadata) {
            Some(if sparing.by_manifest { "it has the keep policy in the cluster".into() } else { String::new() })
        } else if sparing.claims && step.id().kind() == "PersistentVolumeClaim" {
            Some("it holds a dependency's data".into())
        } else {
            (!is_certain && !owner.missing_marks(&metadata).is_empty()).then(|| "the release never wrote it".to_owned())
        }
    }
}

fn named_by(record: &Record) -> impl Iterator<Item = [String; 4]> {
    let objects = objects::pieces(record.manifest()).filter_map(|piece| piece.parse().ok()).flatten();
    objects.map(|it| {
        let (namespace, name) = (it.namespace().unwrap_or(record.namespace()), it.name().unwrap_or_default());
        [objects::group(it.api_version()), it.kind(), namespace, name].map(Into::into)
    })
}

fn key_of(id: &ObjectId) -> (&str, &str, Option<&str>, &str) {
    (id.group(), id.kind(), id.namespace(), id.name())
}

fn uid(metadata: &Value) -> Option<String> {
    metadata["uid"].as_str().map(Into::into)
}

/// Deletes the objects that a failed run created.
pub(crate) async fn delete_created(run: &Run, report: &Report) -> Result<()> {
    let created = report.entries().iter().filter(|entry| entry.outcome() == rk_apply::Outcome::Created);
    let created = created.filter_map(Entry::object).map(Manifest::from_value).collect::<Result<Manifests, _>>()?;
    let request = Request::new(created).strategy(Strategy::delete().ignore_not_found(true));
    run.carry_out(request).await.map(drop).map_err(|error: Error| error.during("cannot clean up"))
}
