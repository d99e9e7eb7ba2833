//! The objects that a release may have in the cluster, and their deletion.

use std::collections::HashSet;

use rk_apply::{Entry, Manifest, Manifests, ObjectId, Report, Request, Server, Step, Strategy};
use serde_json::Value;

use crate::objects::{self, Owner};
use crate::run::Run;
use crate::store::History;
use crate::{Error, ErrorKind, Record, Result, Status, blocking, sharing};

/// The kinds of these groups moved to other groups, with their objects.
const DISSOLVED_GROUPS: [&str; 1] = ["extensions"];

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
        if sparing.claims && !sparing.is_dry {
            sharing::retain_claims(run, &doomed).await?;
        }

        let mut plan =
            run.plan(configure(Request::new(doomed).strategy(Strategy::delete().ignore_not_found(true)))).await?;
        let uids: HashSet<_> = sparing.written.iter().filter_map(|entry| uid(&entry.object()?["metadata"])).collect();
        let owner = Owner { name: run.name.clone(), namespace: run.namespace().into() };
        plan.spare(|step| {
            let reason = self.reason_to_spare(run, step, &owner, sparing);
            reason.iter().filter(|it| !it.is_empty()).for_each(|why| run.warn(format!("{} is left: {why}", step.id())));
            reason.is_some() || step.live_metadata().as_ref().and_then(uid).is_some_and(|uid| uids.contains(&uid))
        });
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

fn key_of(id: &ObjectId) -> (&str, &str, Option<&str>, &str) {
    (id.group(), id.kind(), id.namespace(), id.name())
}

fn uid(metadata: &Value) -> Option<String> {
    metadata["uid"].as_str().map(Into::into)
}

/// The kinds of a server.
pub(crate) struct Served<'a> {
    kinds: Vec<(String, &'a str)>,
    unavailable: Vec<String>,
}

impl<'a> Served<'a> {
    pub(crate) fn of(server: &'a Server) -> Self {
        Self { kinds: server.kinds().collect(), unavailable: server.unavailable().collect() }
    }

    pub(crate) fn has(&self, object: &Manifest) -> bool {
        self.kinds.iter().any(|(api_version, kind)| *kind == object.kind() && api_version == object.api_version())
    }

    /// The same object under an API version that is served. `None` if its kind is gone, and its objects with it.
    pub(crate) fn current(&self, object: Manifest) -> Option<Manifest> {
        let group = objects::group(object.api_version());
        if self.has(&object) || self.unavailable.iter().any(|down| objects::group(down) == group) {
            return Some(object);
        }
        let is_heir = |other: &str| match DISSOLVED_GROUPS.contains(&group) {
            true => matches!(other, "apps" | "networking.k8s.io" | "policy"),
            false => other == group,
        };
        let (heir, _) = self.kinds.iter().find(|(it, kind)| *kind == object.kind() && is_heir(objects::group(it)))?;
        object.edited(|value| value["apiVersion"] = heir.as_str().into()).ok()
    }
}

/// Deletes the objects that a failed run created.
pub(crate) async fn delete_created(run: &Run, report: &Report) -> Result<()> {
    let created = report.entries().iter().filter(|entry| entry.outcome() == rk_apply::Outcome::Created);
    let created = created.filter_map(Entry::object).map(Manifest::from_value).collect::<Result<Manifests, _>>()?;
    let request = Request::new(created).strategy(Strategy::delete().ignore_not_found(true));
    run.carry_out(request).await.map(drop).map_err(|error: Error| error.during("cannot clean up"))
}
