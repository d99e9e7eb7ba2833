//! Uninstalls a release, in steps between which a caller can do work of its own.

use rk_apply::{Deletion, Entry, Manifest, ObjectSet};

use crate::dropping::{Dropped, Restraint};
use crate::engine::{Engine, Preview, limit, succeeded};
use crate::error::{Error, Result};
use crate::hooks::{self, Hooks};
use crate::inventory::{self, Inventory, Unreadable};
use crate::locks::Locks;
use crate::manifest;
use crate::options::{ApplyMethod, Removal};
use crate::record::{Record, Status};
use crate::report::Report;
use crate::state::Removable;
use crate::store::History;

/// Helm lists the objects that it keeps in this order, and other kinds after them by name.
const LISTING_ORDER: &str = "ValidatingWebhookConfiguration MutatingWebhookConfiguration APIService Ingress \
    IngressClass Service CronJob Job StatefulSet HorizontalPodAutoscaler Deployment ReplicaSet ReplicationController \
    Pod DaemonSet RoleBinding Role ClusterRoleBinding ClusterRole CustomResourceDefinition PersistentVolumeClaim \
    PersistentVolume StorageClass ConfigMap Secret ServiceAccount PodDisruptionBudget PodSecurityPolicy LimitRange \
    ResourceQuota NetworkPolicy Namespace PriorityClass";

/// An object that an uninstall left, because of its keep policy.
#[derive(Clone, Debug)]
pub struct Kept {
    kind: String,
    name: String,
}

impl Kept {
    /// Its kind.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What an uninstall did.
#[derive(Clone, Debug)]
pub struct Removed {
    pub(crate) kept: Vec<Kept>,
    pub(crate) report: Report,
}

impl Removed {
    /// The objects that have Helm's keep policy, in the order in which Helm lists them.
    pub fn kept(&self) -> &[Kept] {
        &self.kept
    }

    /// What happened to each object.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

/// The latest revision of a release that is to be uninstalled; `None` if only a history is left.
pub(crate) async fn latest(history: &mut History, removal: &Removal) -> Result<Option<Record>> {
    match history.revisions().removable(history.release(), removal)? {
        Removable::Release(latest) => history.record(latest).await.map(Some),
        Removable::History => Ok(None),
    }
}

/// The records stay until [`close_history`](Self::close_history), so that the same command can finish the job.
pub(crate) struct Uninstall<'a> {
    history: &'a mut History,
    removal: &'a Removal,
    /// The latest revision.
    record: Record,
    pub(crate) in_effect: Vec<Record>,
    dropped: Dropped,
    /// Failures that do not keep the release from being uninstalled.
    late: Vec<Error>,
}

impl<'a> Uninstall<'a> {
    pub(crate) async fn prepare(
        engine: &Engine,
        history: &'a mut History,
        record: Record,
        removal: &'a Removal,
        restraint: Restraint,
    ) -> Result<Self> {
        let in_effect = inventory::in_effect(history, Unreadable::Skip, engine.events()).await?;
        let (inventory, release) = (Inventory::of(engine, in_effect).await?, history.release());
        let mut going = if removal.keep_history { ObjectSet::default() } else { history.objects() };
        going.add("coordination.k8s.io", "Lease", Some(&release.namespace), &release.lease_name());
        let dropped = Dropped::all(release, &inventory, going, restraint);
        Ok(Self { history, removal, record, in_effect: inventory.records, dropped, late: Vec::new() })
    }

    /// Has the gate name what it would keep, from reads alone.
    pub(crate) async fn preview(&self, engine: &Engine, report: &mut Report) -> Result<()> {
        report.add_deletes(&self.dropped.preview(engine, Preview::Client).await?);
        Ok(())
    }

    /// Runs the hooks, and deletes all objects but the release's own Namespace.
    pub(crate) async fn delete_objects(&mut self, engine: &Engine, report: &mut Report) -> Result<()> {
        engine.check().await?;
        self.record.begin_uninstall();
        self.history.update(&mut self.record).await?;
        if let Err(error) = self.fire_hooks(engine, "pre-delete", report).await {
            return Err(error.and_unless(self.history.update(&mut self.record).await));
        }

        let (_, objects) = self.home_and_others();
        let deleted = objects.delete(engine, self.deletion()).await.map_err(unfinished)?;
        report.add_deletes(&deleted);
        engine.check_leases().await?;
        Error::unless_none(deleted.entries().iter().filter_map(Entry::error)).map_err(unfinished)?;
        engine.check().await.map_err(unfinished)?;
        // Objects that linger past the wait are on their way out, and need no record.
        self.late.extend(deleted.errors().iter().map(Error::from));
        let post_delete = self.fire_hooks(engine, "post-delete", report).await;
        self.late.extend(post_delete.err());
        Ok(())
    }

    /// Deletes the records, or marks the latest as uninstalled.
    pub(crate) async fn close_history(&mut self) -> Result<()> {
        let Self { history, removal, record, .. } = self;
        if !removal.keep_history {
            return history.purge().await;
        }
        history.supersede(history.revisions().with(Status::Deployed)).await?;
        let description = if removal.description.is_empty() { "Uninstallation complete" } else { &removal.description };
        record.set_status(Status::Uninstalled, description);
        history.update(record).await
    }

    /// Deletes the release's own Namespace if the chart has it. That had to last as long as the records, the hooks and
    /// the Lease.
    pub(crate) async fn finish(mut self, engine: &Engine, locks: &Locks, report: &mut Report) -> Result<Vec<Kept>> {
        let release = self.history.release();
        hooks::warn_of_leftovers(engine, release, &self.in_effect).await;
        let (home, _) = self.home_and_others();
        if !home.objects().is_empty() {
            locks.unlock(release).await;
            let deleted = home.delete(engine, self.deletion()).await.inspect(|deleted| report.add_deletes(deleted));
            self.late.extend(deleted.and_then(|deleted| succeeded(&deleted)).err());
        }
        Error::unless_none(self.late).map_err(|error| error.during("the release is uninstalled, but"))?;
        Ok(kept(&self.record))
    }

    async fn fire_hooks(&mut self, engine: &Engine, event: &'static str, report: &mut Report) -> Result<()> {
        let Removal { hooks, timeout, wait, .. } = *self.removal;
        if !hooks {
            return Ok(());
        }
        let hooks = Hooks { event, method: ApplyMethod::ServerSide, timeout, rules: None, awaits_deletion: wait };
        hooks.fire(engine, self.history, &mut self.record, report).await
    }

    fn home_and_others(&self) -> (Dropped, Dropped) {
        self.dropped.split(|object| (object.kind(), object.name()) == ("Namespace", Some(self.record.namespace())))
    }

    fn deletion(&self) -> Deletion {
        Deletion::default().cascade(self.removal.cascade).wait(self.removal.wait).timeout(limit(self.removal.timeout))
    }
}

/// For a failure between the first delete and [`Uninstall::close_history`].
pub(crate) fn unfinished(error: Error) -> Error {
    error.hint("the release is left as uninstalling; run the uninstall again")
}

fn kept(record: &Record) -> Vec<Kept> {
    let named = |object: Manifest| Kept { kind: object.kind().into(), name: object.name().unwrap_or_default().into() };
    let mut kept: Vec<_> = manifest::kept_objects(record.manifest()).map(named).collect();
    let rank = |kind: &str| LISTING_ORDER.split(' ').position(|known| known == kind).unwrap_or(usize::MAX);
    kept.sort_by_cached_key(|it| (rank(&it.kind), it.kind.clone()));
    kept
}
