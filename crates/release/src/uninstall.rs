use rk_apply::{Deletion, DryRun, Entry, Manifest, ObjectSet, Request};

use crate::change::supersede;
use crate::dropping::Dropped;
use crate::hooks::{Hooks, warn_of_leftovers};
use crate::inventory::Inventory;
use crate::record::now;
use crate::recovery::{self, Unleased};
use crate::run::{Run, limit, succeeded};
use crate::store::History;
use crate::{Error, ErrorKind, Record, Removal, Result, Status, objects, sharing};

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

pub(crate) async fn uninstall(run: &Run, removal: &Removal) -> Result<Vec<Kept>> {
    let mut history = match removal.dry_run {
        true => run.history().await?,
        // Nothing of a pending revision outlasts an uninstall, so its run need not be known to be dead.
        false => recovery::open(run, Unleased::TakeOver, removal.timeout).await?.0,
    };
    remove(run, &mut history, removal).await
}

/// For a run that has opened the release.
pub(crate) async fn remove(run: &Run, history: &mut History, removal: &Removal) -> Result<Vec<Kept>> {
    let offers = sharing::Offers::here(run).await?;
    let Some(latest) = history.latest().cloned() else {
        // An install may have been killed between its provider and its own record.
        if !removal.dry_run {
            sharing::leave_all(run, &offers, &[], removal).await?;
        }
        return Err(run.not_found());
    };
    if latest.status == Status::Uninstalled {
        if removal.keep_history {
            return Err(Error::new(ErrorKind::Refused, format!("the release named {:?} is already deleted", run.name)));
        }
        return if removal.dry_run { Ok(Vec::new()) } else { history.purge().await.map(|()| Vec::new()) };
    }
    let mut record = history.record(latest.revision).await?;
    let offer = sharing::guard_removal(run, &offers, &record, removal).await?;
    let inventory = Inventory::of(run, Inventory::records(run, history, true).await?).await?;
    let mut going = if removal.keep_history { ObjectSet::default() } else { history.objects() };
    going.add("coordination.k8s.io", "Lease", Some(run.namespace()), &run.own_lease().1);
    let keeps_data = offer.as_ref().is_some_and(|offer| offer.is_made);
    let dropped = Dropped::all(run, &inventory).keep_data(keeps_data).only(removal.undoes.as_ref()).along_with(going);
    if removal.dry_run {
        return dropped.preview(run, |request| request.dry_run(DryRun::Client)).await.map(|_| Vec::new());
    }

    let Removal { timeout, wait, .. } = *removal;
    let hooks = |event| Hooks { run, event, is_server_side: true, timeout, awaits_deletion: wait };
    run.check().await?;
    record.info.deleted = Some(now());
    record.conclude(Status::Uninstalling, "Deletion in progress (or silently failed)");
    run.update(history, &mut record).await?;
    if removal.hooks
        && let Err(error) = hooks("pre-delete").fire(history, &mut record).await
    {
        return Err(run.update(history, &mut record).await.err().into_iter().fold(error, Error::and));
    }

    let deletion = Deletion::default().cascade(removal.cascade).wait(wait).timeout(limit(timeout));
    let configure = |request: Request| request.deletion(deletion.clone());
    // The release's own Namespace has to last as long as the records and the hooks do.
    let is_home = |object: &Manifest| (object.kind(), object.name()) == ("Namespace", Some(run.namespace()));
    let (home, dropped) = dropped.split(is_home);
    // The records stay until all is done, so that the same command can finish the job.
    let unfinished = |error: Error| error.hint("the release is left as uninstalling; run the uninstall again");
    let report = dropped.delete(run, configure).await.map_err(unfinished)?;
    run.check_locks().await?;
    Error::unless_none(report.entries().iter().filter_map(Entry::error)).and(run.check().await).map_err(unfinished)?;
    // Objects that linger past the wait are on their way out, and need no record.
    let mut late = Vec::from_iter(report.errors().iter().map(Error::from));
    if removal.hooks {
        late.extend(hooks("post-delete").fire(history, &mut record).await.err());
    }
    sharing::leave_all(run, &offers, &inventory.records, removal).await.map_err(unfinished)?;

    let kept = kept(&record);
    if removal.keep_history {
        supersede(run, history, history.with(Status::Deployed)).await?;
        let description = if removal.description.is_empty() { "Uninstallation complete" } else { &removal.description };
        record.conclude(Status::Uninstalled, description);
        run.update(history, &mut record).await?;
    } else {
        if history.has_made_parts() {
            history.refresh_parts().await?;
        }
        history.purge().await?;
    }
    if let Some(offer) = offer {
        offer.delete(run).await?;
    }
    warn_of_leftovers(run, &inventory.records).await;
    if !home.is_empty() {
        run.unlock().await;
        late.extend(home.delete(run, configure).await.and_then(succeeded).err());
    }
    Error::unless_none(late).map(|()| kept).map_err(|error| error.during("the release is uninstalled, but"))
}

fn kept(record: &Record) -> Vec<Kept> {
    let pieces = objects::pieces(record.manifest()).filter(|piece| piece.text.contains("resource-policy"));
    let objects = pieces.filter_map(|piece| piece.parse().ok()).flatten();
    let kept = objects.filter(|object| objects::is_kept(&object.value()["metadata"]));
    let mut kept =
        Vec::from_iter(kept.map(|it| Kept { kind: it.kind().into(), name: it.name().unwrap_or_default().into() }));
    let rank = |kind: &str| LISTING_ORDER.split(' ').position(|known| known == kind).unwrap_or(usize::MAX);
    kept.sort_by_cached_key(|it| (rank(&it.kind), it.kind.clone()));
    kept
}
