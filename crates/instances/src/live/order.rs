//! The order of a rollout. Each StatefulSet replaces one Pod at a time and knows nothing of the others, so only the order
//! of the writes keeps a component within its unavailability.
//!
//! The order follows from the live Pods alone. A run that stops leaves nothing that the next could not work out.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::preview::{Order, restraint};
use super::{Action, Live, Preview, is_ready};
use crate::json::name_of;
use crate::labels;
use crate::render::{Cluster, Object};
use crate::stateful_set::{ordinals, pod_name};

/// One StatefulSet's part in a change.
struct Part<'c> {
    name: &'c str,
    component: &'c str,
    is_new: bool,
    /// Writing it takes down a Pod that is ready.
    rolls: bool,
    /// Its controller is replacing Pods already, whatever is written now.
    is_under_way: bool,
    /// How many of its instances are not ready, or yet to come or go.
    unsettled: u64,
}

impl Part<'_> {
    fn can_wait(&self) -> bool {
        self.rolls && !self.is_under_way
    }

    fn is_busy(&self) -> bool {
        self.rolls || self.unsettled > 0
    }
}

impl Live {
    /// Gives `preview` its order. The topology's order of provisioning counts only in a run that `waits` for readiness.
    pub(crate) fn put_in_order(&self, cluster: &Cluster, waits: bool, preview: &mut Preview) {
        let actions: HashMap<_, _> = preview.changes().iter().map(|it| (it.name(), it.action())).collect();
        let sets = cluster.objects().iter().filter(|it| it.kind() == "StatefulSet").map(Object::value);
        let mut parts: Vec<_> = sets.map(|set| self.part(set, &actions)).collect();

        let is_new = |component: &str| parts.iter().all(|it| it.component != component || it.is_new);
        let provisions = waits && cluster.provision_order.iter().skip(1).flatten().any(|it| is_new(it));
        // The two orders may contradict each other. That of updates prevails, since it protects Pods that are serving.
        let updates = cluster.update_order.len() > 1 && parts.iter().any(Part::can_wait);
        let stages = if provisions && !updates { &cluster.provision_order } else { &cluster.update_order };
        let stage = |part: &Part<'_>| stages.iter().position(|stage| stage.iter().any(|it| it == part.component));
        // What is down already goes first: the change may be what it needs, and nothing else may go down meanwhile.
        parts.sort_by_key(|it| (stage(it), it.component, it.can_wait(), it.unsettled == 0, it.name));

        let mut order = Order::default();
        for own in parts.chunk_by(|a, b| a.component == b.component) {
            let allowed = cluster.unavailability.get(own[0].component).copied().unwrap_or(1);
            // `start` is where the current batch begins, and `down` how many Pods that batch has or takes down.
            let (mut start, mut down) = (0, 0);
            for (position, part) in own.iter().enumerate().filter(|(_, part)| part.is_busy()) {
                let weight = part.unsettled.max(1);
                if part.can_wait() && down > 0 && down + weight > allowed {
                    (start, down) = (position, 0);
                }
                down += weight;

                let mut after: Vec<_> = own[..start].iter().collect();
                if part.can_wait() || (provisions && part.is_new) {
                    after.extend(parts.iter().filter(|it| stage(it).is_some() && stage(it) < stage(part)));
                }
                if after.iter().any(|it| it.is_busy()) {
                    order.after.insert(part.name.into(), after.iter().map(|it| it.name.into()).collect());
                }
                order.rolling.extend(part.rolls.then(|| part.name.into()));
            }
            let is_pruned = |set: &&Value| parts.iter().all(|part| part.name != name_of(set));
            let is_own = |set: &Value| {
                super::cluster_of_set(set) == Some(cluster.name())
                    && labels::label(set, labels::COMPONENT) == own[0].component
            };
            order.prunes_meanwhile |= own.iter().any(|it| it.rolls) && self.sets.values().filter(is_pruned).any(is_own);
        }
        order.steps = steps(&parts, &order.after);
        preview.set_order(order);
    }

    fn part<'c>(&self, set: &'c Value, actions: &HashMap<&str, Action>) -> Part<'c> {
        let (name, component) = (name_of(set), labels::label(set, labels::COMPONENT));
        let old = self.sets.get(name);
        let mut part = Part { name, component, is_new: old.is_none(), rolls: false, is_under_way: false, unsettled: 0 };
        let mut all = old.map(|old| self.ordinals(old)).unwrap_or_default();
        all.extend(ordinals(set));
        all.sort_unstable();
        all.dedup();
        // For a user who may not list Pods, the lowest instances are taken to be the ready ones.
        let counted = old.and_then(|old| old["status"]["readyReplicas"].as_u64()).unwrap_or(0);
        for (position, ordinal) in (0..).zip(all) {
            let name = pod_name(set, ordinal);
            let (pod, action) = (self.pod(&name), actions.get(name.as_str()).copied());
            let is_up = if self.pods.is_some() { pod.is_some_and(is_ready) } else { position < counted };
            part.rolls |= is_up && action == Some(Action::Recreate);
            part.unsettled += u64::from(!is_up || action == Some(Action::Delete));
            if let (Some(old), Some(pod)) = (old, pod) {
                part.is_under_way |= restraint(old, ordinal).is_none()
                    && ordinals(old).contains(&ordinal)
                    && old["status"]["observedGeneration"] == old["metadata"]["generation"]
                    && old["status"]["updateRevision"] != labels::label(pod, labels::REVISION);
            }
        }
        part
    }
}

/// The StatefulSets that have something to do, by how many steps precede them. Each of `parts` comes after all that it
/// waits for.
fn steps(parts: &[Part<'_>], after: &BTreeMap<String, Vec<String>>) -> Vec<Vec<String>> {
    let (mut steps, mut step_of): (Vec<Vec<String>>, HashMap<&str, usize>) = Default::default();
    for part in parts.iter().filter(|part| part.is_busy() && !after.is_empty()) {
        let earlier = after.get(part.name).into_iter().flatten().filter_map(|name| step_of.get(name.as_str()));
        let step = earlier.max().map_or(0, |latest| latest + 1);
        step_of.insert(part.name, step);
        steps.resize_with(steps.len().max(step + 1), Vec::new);
        steps[step].push(part.name.into());
    }
    steps
}
