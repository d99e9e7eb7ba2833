//! Deletes the objects that a release no longer has. The engine's gate has the last word on each.

mod pvcs;

use std::collections::HashSet;

use rk_apply::{
    Entry, Gate, Intent, Manifest, Manifests, ObjectId, ObjectSet, Occasion, Report, Request, Step, Strategy,
};

use crate::inventory::Inventory;
use crate::run::Run;
use crate::{Record, Result, blocking, hooks, objects};

const CRD: &str = "CustomResourceDefinition";

/// The objects of the revision that is being written.
#[derive(Default)]
pub(crate) struct Staying {
    ids: Vec<ObjectId>,
    /// They find an object that has moved to another API group.
    uids: HashSet<String>,
}

impl Staying {
    pub(crate) fn of(steps: &[Step]) -> Self {
        let ids = steps.iter().map(|step| step.id().clone()).collect();
        Self { ids, uids: steps.iter().filter_map(|step| step.live_uid().map(Into::into)).collect() }
    }
}

/// Objects that are to go.
#[derive(Clone)]
pub(crate) struct Dropped {
    objects: Manifests,
    gate: Gate,
    staying_uids: HashSet<String>,
    /// No StatefulSet takes its PVCs along.
    retains_pvcs: bool,
}

impl Dropped {
    /// All that an uninstall deletes.
    pub(crate) fn all(run: &Run, inventory: &Inventory) -> Self {
        Self::new(run, inventory, Occasion::Uninstall, &[])
    }

    /// What the revisions in effect have and `next` has not.
    pub(crate) async fn by(run: &Run, inventory: &Inventory, next: &Record, staying: &Staying) -> Result<Self> {
        let dropped = Self::new(run, inventory, Occasion::Upgrade, &staying.ids);
        if dropped.objects.is_empty() {
            return Ok(dropped);
        }
        let mut gate = dropped.gate.staying(staying.ids.clone()).hooks(hooks::names([next], run.namespace()));
        if dropped.objects.iter().any(|object| object.kind() == CRD) {
            let next = next.clone();
            gate = gate.crds(blocking(move || Ok(ObjectSet::of(next.crds()?.iter(), next.namespace()))).await?);
        }
        Ok(Self { gate, staying_uids: staying.uids.clone(), ..dropped })
    }

    fn new(run: &Run, inventory: &Inventory, occasion: Occasion, staying: &[ObjectId]) -> Self {
        let namespace = run.namespace();
        let mut seen: ObjectSet = staying.iter().collect();
        let mut objects = Vec::new();
        // The latest manifest of an object has the say on its policy.
        for object in inventory.objects.iter().rev() {
            if !seen.has_manifest(object, namespace) {
                seen.add_manifest(object, namespace);
                objects.push(object.clone());
            }
        }
        let gate = Gate::new(occasion, run.owner()).unproven(inventory.unproven(namespace));
        Self {
            objects: objects.into_iter().collect(),
            gate,
            staying_uids: HashSet::new(),
            retains_pvcs: occasion == Occasion::Upgrade,
        }
    }

    /// Leaves a dependency's data for its next install: the PVCs, and with them the Secrets.
    pub(crate) fn keep_data(self, keeps_pvcs: bool) -> Self {
        let has_pvcs = self.objects.iter().any(|it| it.kind() == "PersistentVolumeClaim" || has_claim_templates(it));
        Self {
            gate: self.gate.keep_pvcs(keeps_pvcs).keep_secrets(keeps_pvcs && has_pvcs),
            retains_pvcs: self.retains_pvcs || keeps_pvcs,
            ..self
        }
    }

    /// For the undoing of a run, which passes what that run created.
    pub(crate) fn only(self, created: Option<&ObjectSet>) -> Self {
        match created {
            Some(created) => Self { gate: self.gate.only_created(created.clone()), ..self },
            None => self,
        }
    }

    /// Names objects that go in another way, and so keep no Namespace.
    pub(crate) fn along_with(self, going: ObjectSet) -> Self {
        Self { gate: self.gate.going(going), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Those that `is_first` picks, and the others.
    pub(crate) fn split(self, is_first: impl Fn(&Manifest) -> bool) -> (Self, Self) {
        let (first, rest): (Vec<_>, Vec<_>) = self.objects.iter().cloned().partition(is_first);
        (
            Self { objects: first.into_iter().collect(), ..self.clone() },
            Self { objects: rest.into_iter().collect(), ..self },
        )
    }

    /// `configure` completes the request. The report may hold failures.
    pub(crate) async fn delete(self, run: &Run, configure: impl FnOnce(Request) -> Request) -> Result<Report> {
        self.carry_out(run, configure, false).await
    }

    /// `dry` makes the request a dry run.
    pub(crate) async fn preview(self, run: &Run, dry: impl FnOnce(Request) -> Request) -> Result<Report> {
        self.carry_out(run, dry, true).await
    }

    async fn carry_out(self, run: &Run, configure: impl FnOnce(Request) -> Request, is_dry: bool) -> Result<Report> {
        if self.objects.is_empty() {
            return Ok(Report::default());
        }
        let mut plan = run.plan(configure(request(self.objects.clone(), self.gate))).await?;
        plan.spare(|step| {
            let has_moved = step.live_uid().is_some_and(|uid| self.staying_uids.contains(uid));
            has_moved || step.error().is_some_and(|error| error.kind() == rk_apply::ErrorKind::UnknownKind)
        });
        for (object, step) in self.objects.iter().zip(plan.steps()) {
            // A step that is to fail may be planned again, and delete after all.
            if self.retains_pvcs
                && step.id().kind() == "StatefulSet"
                && step.id().group() == "apps"
                && step.intent() != Intent::Keep
            {
                pvcs::retain(run, object, step.id(), is_dry).await?;
            }
        }
        Ok(run.execute(plan).await)
    }
}

pub(crate) fn request(objects: Manifests, gate: Gate) -> Request {
    Request::new(objects).strategy(Strategy::delete().ignore_not_found(true)).gate(gate)
}

/// Whether the object could keep its successors from becoming ready, and so goes before the wait. A rollback loses
/// nothing by creating such an object anew.
pub(crate) fn is_in_the_way(object: &Manifest) -> bool {
    match (objects::group(object.api_version()), object.kind()) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") | ("batch", _) => true,
        ("", "Pod" | "ReplicationController" | "ResourceQuota" | "LimitRange") => true,
        // A webhook or an aggregated API whose workload has gone refuses other requests.
        (group, _) => matches!(group, "admissionregistration.k8s.io" | "apiregistration.k8s.io"),
    }
}

fn has_claim_templates(object: &Manifest) -> bool {
    object.kind() == "StatefulSet" && object.value()["spec"]["volumeClaimTemplates"].get(0).is_some()
}

/// Deletes the objects that a failed run created.
pub(crate) async fn delete_created(run: &Run, report: &Report) -> Result<()> {
    let created = report.entries().iter().filter(|entry| entry.outcome() == rk_apply::Outcome::Created);
    let created = created.filter_map(Entry::object).map(Manifest::from_value).collect::<Result<Manifests, _>>()?;
    let deleted = run.carry_out(request(created, Gate::new(Occasion::Undo, run.owner()))).await;
    deleted.map(drop).map_err(|error| error.during("cannot clean up"))
}
