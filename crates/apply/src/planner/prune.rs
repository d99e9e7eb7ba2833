//! Plans the deletes of a prune.

use rk_client::api::Live;

use super::Planner;
use crate::decide::{self, Action};
use crate::observe;
use crate::plan::Pruning;
use crate::prune::{Applied, Set, is_a_strangers};
use crate::{Gate, Manifest, ObjectId, Occasion, Prune, Reason, Step};

impl Planner {
    pub(super) async fn pruning(&self, set: Set, prune: Prune, steps: &[Step]) -> Pruning {
        let mut applied = Applied::default();
        for step in steps {
            applied.add(step.id(), step.decision().and_then(|it| it.found.live()));
        }
        let members = self.observer.members(&set, &applied, &self.policy.namespace).await;
        let (exempt, leaving): (Vec<_>, Vec<_>) = members.live.into_iter().partition(|live| prune.spares(&live.id()));

        let manifests: Vec<_> = steps.iter().map(|step| (step.id(), step.manifest())).collect();
        let mut gate = self.prune_gate(&set, prune.pod_selector.as_deref(), &leaving, &applied, &manifests).await;
        let mut decisions: Vec<_> = leaving.iter().map(|live| decide::prune(&gate, live)).collect();
        // A Namespace or CRD goes last, so it is judged as if the rest were gone.
        let going = decisions.iter().filter(|it| matches!(it.action, Action::Delete)).map(|it| &it.target.id);
        gate.going.extend(going.filter(|id| !id.is_container()));
        for (decision, live) in decisions.iter_mut().zip(&leaving) {
            if decision.kept.is_none()
                && let Some(kept) = observe::container(&self.observer.api, &gate, live).await
            {
                decision.keep(Some(kept));
            }
        }
        Pruning {
            set,
            steps: decisions.into_iter().map(Step::decided).collect(),
            failures: members.failures,
            exempt: exempt.iter().map(Live::id).collect::<Vec<_>>().iter().collect(),
            pod_selector: prune.pod_selector.clone(),
            again: (prune.is_replanned && self.policy.approval.is_none() && !self.policy.for_review).then_some(prune),
        }
    }

    /// The gate for members that are `leaving`. `pod_selector` selects the Pods whose Secrets and ConfigMaps stay.
    pub(crate) async fn prune_gate(
        &self,
        set: &Set,
        pod_selector: Option<&str>,
        leaving: &[Live],
        applied: &Applied,
        manifests: &[(&ObjectId, &Manifest)],
    ) -> Gate {
        let occasion = if manifests.is_empty() { Occasion::Uninstall } else { Occasion::Prune };
        let mut gate = Gate::new(occasion, self.policy.deleter());
        if leaving.is_empty() {
            return gate;
        }
        // When a whole set goes, so does its parent, which is then no reason to keep the Namespace that it is in.
        let is_going = |parent: &&ObjectId| {
            manifests.is_empty() && leaving.iter().all(|live| live.id() != **parent && gate.judge_live(live).is_none())
        };
        let (going, staying): (Vec<_>, Vec<_>) = set.parent().map(|parent| &parent.id).into_iter().partition(is_going);
        gate = gate.staying(applied.ids().chain(staying).cloned().collect());
        gate.going.extend(going);
        gate.is_confined = set.is_confined();
        if matches!(set, Set::Listed(_)) {
            let manager = self.policy.strategy.manager.clone();
            gate = gate.recognising(move |it| is_a_strangers(it.live?, &manager).then_some(Reason::NotWritten));
        }
        if let Some(selector) = pod_selector {
            for (id, manifest) in manifests {
                gate.references.add(id, &manifest.object());
            }
            let going: Vec<_> = leaving.iter().filter(|live| gate.judge_live(live).is_none()).collect();
            let is_replaced = |live: &Live| applied.has(live);
            observe::add_references(&mut gate.references, &self.observer.api, selector, &going, is_replaced).await;
        }
        gate
    }
}
