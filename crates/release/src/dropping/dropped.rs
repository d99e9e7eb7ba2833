//! Which objects go, and under which of the gate's rules.

use std::collections::HashSet;

use rk_apply::{
    Approval, Deletion, Entry, Gate, Manifest, Manifests, ObjectSet, Occasion, Outcome, Plan, Request, Step,
};
use rk_core::ObjectId;

use super::pvcs;
use crate::delete_rules::{Why, among, marked_in_manifest, never_written, of_kind};
use crate::engine::{Engine, Preview, gated_deletion, held_to, succeeded};
use crate::error::Result;
use crate::hooks;
use crate::id::ReleaseId;
use crate::inventory::Inventory;
use crate::manifest::{self, CRD};
use crate::record::Record;
use crate::report::Report;
use crate::task::blocking;

/// What an operation leaves beyond what the gate always keeps.
#[derive(Clone, Default)]
pub(crate) struct Restraint {
    /// The PVCs stay, and with them the Secrets that open them, for a later install to find.
    pub(crate) keeps_data: bool,
    /// For the undoing of a failed run: what that run created, which is all that may be deleted.
    pub(crate) only: Option<ObjectSet>,
}

/// Objects that are to go.
#[derive(Clone)]
pub(crate) struct Dropped {
    objects: Manifests,
    gate: Gate,
    /// They find an object that stays, and has only moved to another API group.
    staying_uids: HashSet<String>,
    /// No StatefulSet takes its PVCs along.
    retains_pvcs: bool,
    approval: Option<Approval>,
}

impl Dropped {
    /// All that an uninstall deletes. The objects in `going` go in another way, and so keep no Namespace.
    pub(crate) fn all(release: &ReleaseId, inventory: &Inventory, going: ObjectSet, restraint: Restraint) -> Self {
        let objects = latest_manifests(inventory, ObjectSet::default(), &release.namespace);
        let retains_pvcs = restraint.keeps_data;
        let gate = gate(Occasion::Uninstall, release, inventory, &objects, restraint).going(going);
        Self { objects, gate, staying_uids: HashSet::new(), retains_pvcs, approval: None }
    }

    /// What the revisions in effect have and `next` has not. The plan for `next` has the steps `staying`.
    pub(crate) async fn by(
        next: &Record,
        staying: &[Step],
        release: &ReleaseId,
        inventory: &Inventory,
        restraint: Restraint,
    ) -> Result<Self> {
        let objects = latest_manifests(inventory, staying.iter().map(Step::id).collect(), &release.namespace);
        let mut gate = gate(Occasion::Upgrade, release, inventory, &objects, restraint);
        if !objects.is_empty() {
            let ids: Vec<_> = staying.iter().map(|step| step.id().clone()).collect();
            gate = gate.staying(ids).protecting(among(hooks::names([next], &release.namespace), Why::BecameHook));
        }
        if objects.iter().any(|object| object.kind() == CRD) {
            let next = next.clone();
            let crds = blocking(move || Ok(ObjectSet::of(next.crds()?.iter(), next.namespace()))).await?;
            gate = gate.protecting(among(crds, Why::MovedToCrds));
        }
        let staying_uids = staying.iter().filter_map(|step| step.live_uid().map(Into::into)).collect();
        Ok(Self { objects, gate, staying_uids, retains_pvcs: true, approval: None })
    }

    pub(crate) fn held_to(self, approval: Option<&Approval>) -> Self {
        Self { approval: approval.cloned(), ..self }
    }

    /// Fails if other objects would go than the approved ones, and otherwise tells how many are still to go.
    pub(crate) async fn check(&self, engine: &Engine) -> Result<usize> {
        match self.plan(engine, |request| request).await? {
            Some(plan) => Ok(engine.cluster().check(&plan).await?),
            None => Ok(0),
        }
    }

    pub(crate) fn objects(&self) -> &Manifests {
        &self.objects
    }

    /// Those that `is_first` picks, and the others.
    pub(crate) fn split(&self, is_first: impl Fn(&Manifest) -> bool) -> (Self, Self) {
        let (first, rest): (Vec<_>, Vec<_>) = self.objects.iter().cloned().partition(is_first);
        (
            Self { objects: first.into_iter().collect(), ..self.clone() },
            Self { objects: rest.into_iter().collect(), ..self.clone() },
        )
    }

    /// Those that go before the wait, and the others. While a custom resource that goes has a finalizer, they all go
    /// together after it, since its operator may be among them.
    pub(crate) async fn split_off_those_in_the_way(&self, engine: &Engine) -> Result<(Self, Self)> {
        let (first, rest) = self.split(is_in_the_way);
        let (custom, _) = rest.split(|object| manifest::group(object.api_version()).contains('.'));
        let has_finalizer =
            |step: &Step| step.live_metadata().is_some_and(|metadata| metadata["finalizers"].is_array());
        let may_end_operator = first.objects.iter().any(|object| manifest::group(object.api_version()) == "apps");
        if may_end_operator
            && custom.plan(engine, |it| it).await?.is_some_and(|plan| plan.steps().iter().any(has_finalizer))
        {
            return Ok(self.split(|_| false));
        }
        Ok((first, rest))
    }

    /// Lets the Services that go hand their node ports and cluster IPs to those that `writes` brings.
    pub(crate) async fn let_services_go(&self, engine: &Engine, writes: &mut Plan) -> Result<()> {
        let (services, _) = self.split(|object| (object.api_version(), object.kind()) == ("v1", "Service"));
        if let Some(deletes) = services.plan(engine, |request| request).await? {
            writes.followed_by(&deletes);
        }
        Ok(())
    }

    /// The report may hold failures.
    pub(crate) async fn delete(&self, engine: &Engine, how: Deletion) -> Result<rk_apply::Report> {
        let Some(plan) = self.plan(engine, |request| request.deletion(how)).await? else {
            return Ok(rk_apply::Report::default());
        };
        let stateful_sets = self.stateful_sets(&plan);
        // Executing a plan checks it, but a stale one must not free any PVC before that.
        if !stateful_sets.is_empty() {
            engine.cluster().check(&plan).await?;
        }
        for (object, id) in stateful_sets {
            if let Some(owner) = pvcs::Owner::find(engine.cluster(), object, id).await? {
                owner.warn_of_pvcs(engine.events()).await?;
                owner.free_pvcs().await?;
            }
        }
        Ok(engine.execute(plan).await)
    }

    /// The report may hold failures.
    pub(crate) async fn preview(&self, engine: &Engine, preview: Preview) -> Result<rk_apply::Report> {
        let Some(plan) = self.plan(engine, |request| preview.of(request)).await? else {
            return Ok(rk_apply::Report::default());
        };
        for (object, id) in self.stateful_sets(&plan) {
            if let Some(owner) = pvcs::Owner::find(engine.cluster(), object, id).await? {
                owner.warn_of_pvcs(engine.events()).await?;
            }
        }
        Ok(engine.execute(plan).await)
    }

    /// `None` if nothing is to go.
    async fn plan(&self, engine: &Engine, complete: impl FnOnce(Request) -> Request) -> Result<Option<Plan>> {
        if self.objects.is_empty() {
            return Ok(None);
        }
        let request = held_to(gated_deletion(self.objects.clone(), self.gate.clone()), self.approval.as_ref());
        let mut plan = engine.plan(complete(request)).await?;
        plan.spare(|step| {
            let has_moved = step.live_uid().is_some_and(|uid| self.staying_uids.contains(uid));
            has_moved || step.error().is_some_and(|error| error.kind() == rk_apply::ErrorKind::UnknownKind)
        });
        Ok(Some(plan))
    }

    /// The StatefulSets that go and must leave their PVCs. One whose step is to fail counts, since it may be planned
    /// again and deleted after all.
    fn stateful_sets<'a>(&'a self, plan: &'a Plan) -> Vec<(&'a Manifest, &'a ObjectId)> {
        if !self.retains_pvcs {
            return Vec::new();
        }
        let goes =
            |step: &Step| step.id().group_kind() == ("apps", "StatefulSet") && step.intent() != rk_apply::Intent::Keep;
        self.objects.iter().zip(plan.steps()).filter(|(_, step)| goes(step)).map(|(it, step)| (it, step.id())).collect()
    }
}

/// Each object of the inventory that is not `staying`, as its latest manifest has it, which has the say on its policy.
fn latest_manifests(inventory: &Inventory, staying: ObjectSet, namespace: &str) -> Manifests {
    let (mut seen, mut objects) = (staying, Vec::new());
    for object in inventory.objects.iter().rev() {
        if !seen.has_manifest(object, namespace) {
            seen.add_manifest(object, namespace);
            objects.push(object.clone());
        }
    }
    objects.into_iter().collect()
}

fn gate(
    occasion: Occasion,
    release: &ReleaseId,
    inventory: &Inventory,
    going: &Manifests,
    restraint: Restraint,
) -> Gate {
    let has_pvcs = going.iter().any(|it| it.kind() == "PersistentVolumeClaim" || has_pvc_templates(it));
    let unproven = inventory.unproven(&release.namespace);
    let mut gate = Gate::new(occasion, release.owner()).recognising(never_written(unproven, release.owner()));
    if occasion == Occasion::Uninstall {
        gate = gate.protecting(marked_in_manifest);
    }
    if restraint.keeps_data {
        gate = gate.protecting(of_kind("PersistentVolumeClaim", Why::HoldsData));
    }
    if restraint.keeps_data && has_pvcs {
        gate = gate.protecting(of_kind("Secret", Why::OpensData));
    }
    match restraint.only {
        Some(created) => gate.only_created(created),
        None => gate,
    }
}

fn has_pvc_templates(object: &Manifest) -> bool {
    object.kind() == "StatefulSet" && object.value()["spec"]["volumeClaimTemplates"].get(0).is_some()
}

/// Whether the object could keep its successors from becoming ready, and so goes before the wait. A rollback loses
/// nothing by creating such an object anew.
fn is_in_the_way(object: &Manifest) -> bool {
    match (manifest::group(object.api_version()), object.kind()) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") | ("batch", _) => true,
        ("", "Pod" | "ReplicationController" | "ResourceQuota" | "LimitRange") => true,
        // A webhook or an aggregated API whose workload has gone refuses other requests.
        (group, _) => matches!(group, "admissionregistration.k8s.io" | "apiregistration.k8s.io"),
    }
}

/// Deletes the objects that a failed run created, among those that it has `written`.
pub(crate) async fn delete_created(
    engine: &Engine,
    release: &ReleaseId,
    written: &[Entry],
    report: &mut Report,
) -> Result<()> {
    // A Service that took over from another is the only one left.
    let created = written.iter().filter(|entry| entry.outcome() == Outcome::Created && !entry.has_displaced());
    let created = created.filter_map(Entry::object).map(Manifest::from_value).collect::<Result<Manifests, _>>()?;
    let deleted = async {
        let only = ObjectSet::of(created.iter(), &release.namespace);
        let gate = Gate::new(Occasion::Undo, release.owner()).only_created(only);
        let deleted = engine.apply(gated_deletion(created, gate)).await?;
        report.add_deletes(&deleted);
        succeeded(&deleted)
    };
    deleted.await.map_err(|error| error.during("cannot clean up"))
}
