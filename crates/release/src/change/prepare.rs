//! All that can be found out about a change before its first write.

use rk_apply::{Manifests, ObjectSet, Plan};
use rk_core::{Remedy, hint};

use super::draft::{Dependents, Draft};
use super::writes::Writes;
use crate::dropping::{Dropped, Restraint};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::record::Record;
use crate::state::Action;
use crate::{hooks, manifest};

/// A draft that has passed every check that needs no write.
pub(crate) struct Change {
    /// In the release's namespace, and tracing its rendering.
    pub(super) engine: Engine,
    pub(super) draft: Draft,
    pub(super) dependents: Dependents,
    pub(super) writes: Writes,
    pub(super) plan: Plan,
    pub(super) dropped: Dropped,
}

impl Change {
    pub(crate) async fn prepare(engine: &Engine, draft: Draft, dependents: Dependents) -> Result<Self> {
        let mut engine = engine.in_namespace(&draft.release().namespace);
        if let Some(rendering) = &draft.rendering {
            engine = engine.tracing(rendering);
        }
        let prepared = Self::check(engine.clone(), draft, dependents).await;
        engine.traced(prepared).await
    }

    async fn check(engine: Engine, mut draft: Draft, dependents: Dependents) -> Result<Self> {
        draft.history.encode_ahead(draft.record.clone());
        let writes = Writes::of(&engine, &draft).await?;
        let planned = async {
            checked_plan(&engine, &draft, &writes).await.map_err(|error| match draft.action {
                Action::Install => error.during("unable to continue with install"),
                Action::Upgrade => error.during("unable to continue with update"),
                Action::Rollback => error,
            })
        };
        let (plan, namespace) = futures::try_join!(planned, draft.namespace.looked_up(engine.cluster()))?;
        let restraint = Restraint { keeps_data: dependents.need_dropped_data, only: draft.undoes.clone() };
        let dropped = Dropped::by(&draft.record, plan.steps(), draft.release(), &draft.inventory, restraint).await?;
        let dropped = dropped.held_to(draft.approval());
        Ok(Self { engine, draft: Draft { namespace, ..draft }, dependents, writes, plan, dropped })
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn draft(&self) -> &Draft {
        &self.draft
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(crate) fn install_only(&self) -> &Manifests {
        &self.writes.install_only
    }

    /// For a change that was reviewed earlier: fails if it is stale, and otherwise tells how many objects are to change.
    pub(crate) async fn check_approved(&self) -> Result<usize> {
        let (crds, objects, dropped) = futures::join!(
            self.draft.crds.check(&self.engine, self.draft.approval()),
            self.engine.cluster().check(&self.plan),
            self.dropped.check(&self.engine),
        );
        let checks = [crds, objects.map_err(Error::from), dropped];
        Error::unless_none(checks.iter().filter_map(|check| check.clone().err()))?;
        Ok(checks.into_iter().flatten().sum())
    }

    pub(crate) fn dropped(&self) -> &Manifests {
        self.dropped.objects()
    }
}

async fn checked_plan(engine: &Engine, draft: &Draft, writes: &Writes) -> Result<Plan> {
    let plan = writes.checked_plan(engine, &draft.ownership(), draft.crds.to_write(), draft.approval()).await?;
    if !draft.allows_other_chart {
        refuse_another_chart(&draft.record, &draft.inventory.records, &plan)?;
    }
    // An automatic rollback restores what it can.
    if draft.undoes.is_some() {
        return Ok(plan);
    }
    if draft.rollout.hooks {
        hooks::refuse_taken(engine, draft.release(), &draft.record, draft.action).await?;
    }
    // A preview has the server dry-run every write in any case, and a review has done so.
    if !draft.rollout.is_dry_run() && draft.approved.is_none() && !draft.may_delete_in_a_hook() {
        Error::unless_none(engine.cluster().immutable_changes(&plan).await)?;
    }
    Ok(plan)
}

/// Such an upgrade is most likely an install under a name that is taken, and would delete all of another app.
fn refuse_another_chart(next: &Record, in_effect: &[Record], plan: &Plan) -> Result<()> {
    let new = next.chart_name();
    let old = in_effect.first().map_or(new, Record::chart_name);
    if old == new {
        return Ok(());
    }
    // A failed revision of the new chart is no sign that the change was meant.
    let of_old = in_effect.iter().filter(|record| record.chart_name() != new);
    let objects: Manifests = of_old.flat_map(|record| manifest::readable_objects(record.manifest())).collect();
    let owned = ObjectSet::of(objects.iter(), next.namespace());
    if objects.is_empty() || plan.steps().iter().any(|step| owned.has(step.id())) {
        return Ok(());
    }
    let message = format!(
        "the release {:?} has the chart {old:?}, and {new:?} shares no object with it, so all of them would be deleted",
        next.name
    );
    Err(Error::new(ErrorKind::Refused, message)
        .hint(hint!["choose another release name, or pass ", Remedy::AllowOtherChart]))
}
