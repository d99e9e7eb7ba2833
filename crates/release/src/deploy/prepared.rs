//! A deployment between its checks and its writes.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_apply::{DryRun, Entry, Manifests, ObjectSet, Plan};

use super::{Draft, Intent, Job, Tracer, base, namespace};
use crate::change::{Change, Verb};
use crate::definitions::{self, Survey};
use crate::inventory::Inventory;
use crate::ownership::Foreign;
use crate::run::Run;
use crate::sharing::{self, Arrangement, Offers};
use crate::store::History;
use crate::{Deployment, Error, ErrorKind, Record, Removal, Result, Rollout, Status, objects, rollback, uninstall};

/// It has passed every check that needs no write. Its futures are boxed, since providers are deployed within them.
pub(crate) struct Prepared {
    run: Run,
    deployment: Deployment,
    history: History,
    pub(crate) change: Change,
    /// Unless what has to be written first would outdate it.
    plan: Option<Plan>,
    pub(super) lacks_namespace: bool,
    definitions: Survey,
    offers: Offers,
    arrangement: Arrangement,
    pub(super) tracer: Arc<Tracer>,
}

impl Prepared {
    pub(crate) fn new<'a>(run: &'a Run, deployment: &'a Deployment, intent: Intent) -> BoxFuture<'a, Result<Self>> {
        Self::make(run, deployment, intent).boxed()
    }

    async fn make(run: &Run, deployment: &Deployment, intent: Intent) -> Result<Self> {
        // Not dropped halfway, which could leave a Lease behind.
        let (opened, server) = futures::join!(base::open(run, deployment, intent), run.server());
        let ((mut history, locked), _) = (opened?, server?);
        let base = base::find(run, deployment, intent, &mut history).await?;
        let in_effect = Inventory::records(run, &mut history, true).await?;
        let verb = if base.is_some() { Verb::Upgrade } else { Verb::Install };
        // It will be written again, as superseded.
        base.iter().filter(|_| deployment.rollout.dry_run == DryRun::None).for_each(Record::deflate_meanwhile);

        let (chart, values) = base::reused(run, deployment, base.as_ref())?;
        let arrangement = Arrangement::decide(run, deployment, (&chart, &values), &in_effect).await?;
        let job = Job::new(deployment, run.namespace(), chart, values)?.after(in_effect.clone());
        let job = if verb == Verb::Upgrade { job.upgrade(true, history.next_revision()) } else { job };
        let (Draft { mut record, definitions, tracer, .. }, inventory, offers) =
            futures::try_join!(job.draft(run, Some(&arrangement)), Inventory::of(run, in_effect), Offers::here(run))?;
        record.revision = history.next_revision();
        if let Some(base) = &base {
            base::follow(&mut record, base, deployment, &mut history).await;
        }
        if deployment.rollout.dry_run == DryRun::None {
            record.deflate_meanwhile();
        }
        let is_provider = sharing::guard_change(run, &offers, &record, &deployment.rollout).await?;

        let mut change = Change::new(verb, record, inventory, deployment.effective_rollout()).await?;
        let (done, doing) =
            if verb == Verb::Install { ("Install complete", "install") } else { ("Upgrade complete", "update") };
        change.description = if deployment.description.is_empty() { done } else { &deployment.description }.into();
        (change.base, change.is_provider) = (base.map(|base| base.revision), is_provider);
        let foundations = definitions.to_write();
        let has_foundations = !foundations.is_empty();
        change.foreign = if deployment.take_ownership { Foreign::Adopt } else { Foreign::Refuse };
        let checked = async {
            let plan = change.check(run, foundations).await?;
            if !deployment.allow_other_chart {
                refuse_another_chart(run, &change, &plan)?;
            }
            change.check_writes(run, &plan).await.map(|()| plan)
        };
        let checked =
            checked.map(|plan| plan.map_err(|error| error.during(format!("unable to continue with {doing}"))));
        let (plan, lacks_namespace) =
            futures::try_join!(checked, namespace::is_missing(run, deployment, verb, locked))?;
        // Definitions take seconds and can change how live objects read, but a create rests on no live object.
        let only_creates = plan.steps().iter().all(|step| step.intent() == rk_apply::Intent::Create);
        let stands = !lacks_namespace && (only_creates || !has_foundations);
        let (run, deployment, plan) = (run.clone(), deployment.clone(), stands.then_some(plan));
        Ok(Self { run, deployment, history, change, plan, lacks_namespace, definitions, offers, arrangement, tracer })
    }

    /// Has the server dry-run every write, those of new providers too.
    pub(crate) fn rehearse(&mut self, is_for_diff: bool) -> BoxFuture<'_, Result<Vec<Entry>>> {
        async move {
            let mut entries = Vec::new();
            for provider in self.arrangement.new_providers() {
                entries.extend(provider.rehearse(is_for_diff).await?);
            }
            let mut foundations = Manifests::default();
            if self.lacks_namespace && self.deployment.create_namespace {
                foundations.extend([namespace::manifest(&self.run)?]);
            }
            // With these, objects are judged by the schemas that they will meet.
            foundations.append(self.definitions.to_write());
            let updated = self.definitions.rehearse_updates(&self.run, is_for_diff).await?;
            entries.extend(self.change.rehearse(&self.run, foundations, &updated, is_for_diff).await?);
            entries.extend(updated);
            entries.extend(sharing::rehearse_leaving(&self.run, &self.change.record).await?);
            self.definitions.conclude().await;
            Ok(entries)
        }
        .boxed()
    }

    pub(crate) fn commit(self) -> BoxFuture<'static, Result<Record>> {
        self.write().boxed()
    }

    async fn write(self) -> Result<Record> {
        let Self { run, deployment, mut history, mut change, plan, mut definitions, offers, arrangement, .. } = self;
        let (run, timeout) = (&run, deployment.rollout.timeout);
        run.check().await?;
        definitions::write(run, &definitions, change.record.is_server_side()).await?;

        let providers = arrangement.into_providers();
        let joined = sharing::references(&providers);
        let begun = async {
            sharing::register(run, providers).await?;
            let uninstalled = history.latest().filter(|it| it.status == Status::Uninstalled).map(|it| it.revision);
            change.begin(run, &mut history).await?;
            Ok::<_, Error>(uninstalled)
        };
        let uninstalled = match begun.await {
            Ok(uninstalled) => uninstalled,
            Err(error) => {
                let undone = sharing::settle_all(&run.uninterrupted(), joined, timeout).await;
                return Err(undone.err().into_iter().fold(error, Error::and));
            }
        };
        if !joined.is_empty() {
            run.unlock_others().await;
        }
        if let Some(revision) = uninstalled
            && let Ok(mut replaced) = history.record(revision).await
        {
            replaced.conclude(Status::Superseded, "superseded by new release");
            run.update(&mut history, &mut replaced).await.unwrap_or_else(|error| run.warn_of(&error));
        }

        let result = change.finish(run, &mut history, plan).await;
        definitions.conclude().await;
        match result {
            Ok(()) => sharing::leave_others(run, &offers, &change.inventory.records, &change.record, timeout).await?,
            Err(error) if deployment.rollback_on_failure && error.kind() != ErrorKind::Busy => {
                return Err(error.and(undo(&run.uninterrupted(), &mut history, &change).await));
            }
            Err(error) => return Err(error),
        }
        Ok(change.record)
    }
}

/// Such an upgrade is most likely an install under a name that is taken, and would delete all of another app.
fn refuse_another_chart(run: &Run, change: &Change, plan: &Plan) -> Result<()> {
    let name = |record: &Record| record.chart_metadata()["name"].as_str().unwrap_or_default().to_owned();
    let (records, new) = (&change.inventory.records, name(&change.record));
    let Some(old) = records.first().map(name).filter(|old| *old != new) else { return Ok(()) };
    // A failed revision of the new chart is no sign that the change was meant.
    let of_old = records.iter().filter(|record| name(record) != new);
    let objects: Manifests =
        of_old.flat_map(|it| objects::pieces(it.manifest())).flat_map(|it| it.parse()).flatten().collect();
    let owned = ObjectSet::of(objects.iter(), run.namespace());
    if objects.is_empty() || plan.steps().iter().any(|step| owned.has(step.id())) {
        return Ok(());
    }
    let message = format!(
        "the release {:?} has the chart {old:?}, and {new:?} shares no object with it, so all of them would be deleted",
        run.name
    );
    Err(Error::new(ErrorKind::Refused, message).hint("choose another release name, or pass --allow-other-chart"))
}

/// Takes a failed change back, and says how that went.
async fn undo(run: &Run, history: &mut History, change: &Change) -> Error {
    let Rollout { hooks, timeout, .. } = change.rollout;
    if change.is_past_return {
        let message = "the release is not rolled back: objects that it dropped are deleted, and cannot be brought back";
        return Error::new(ErrorKind::Refused, message).hint("run the same command again to finish");
    }
    let (done, result) = if change.verb == Verb::Install {
        let removal = Removal::default().hooks(hooks).timeout(timeout).wait(true);
        let removal = Removal { undoes: Some(change.created.clone()), ..removal };
        ("uninstalled", uninstall::remove(run, history, &removal).await.map(drop))
    } else {
        let Some(revision) = rollback::last_that_worked(history).await else {
            return Error::new(ErrorKind::NotFound, "unable to find a previously successful release to roll back to");
        };
        let rollout = change.rollout.clone().history_max(0).cleanup_on_fail(false).check_first(false);
        let (rollout, undoes) = (rollout.move_dependencies(true), Some(change.created.clone()));
        ("rolled back", rollback::roll_back(run, history, revision, &rollout, undoes).await.map(drop))
    };
    match result {
        Ok(()) => {
            let message =
                format!("release {} failed, and has been {done} due to rollback-on-failure being set", run.name);
            Error::new(ErrorKind::Cluster, message)
        }
        Err(error) => error.during(format!("an error occurred while the release was being {done}")),
    }
}
