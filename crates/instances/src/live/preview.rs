//! What the StatefulSet controller will do to each Pod once a change is written.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use serde_json::Value;

use super::{Live, cluster_of_set, fields, is_ready, is_terminating, selects};
use crate::json::{items, name_of};
use crate::labels;
use crate::problem::{Error, Problem};
use crate::stateful_set::{claim_names, ordinals, pod_name, split_ordinal};

/// What happens to an instance's Pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Action {
    /// It goes on running.
    Keep,
    /// There is none, and one is made.
    Create,
    /// It is deleted, and another takes its name and its PVCs.
    Recreate,
    /// It is deleted.
    Delete,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Keep => "keep",
            Self::Create => "create",
            Self::Recreate => "recreate",
            Self::Delete => "delete",
        })
    }
}

/// One instance's part in a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    name: String,
    action: Action,
    cause: String,
    step: Option<usize>,
}

impl Change {
    /// The instance's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What happens to it.
    pub fn action(&self) -> Action {
        self.action
    }

    /// The fields that cause it, without their values. It is empty for a Pod that has nothing to change.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// In which of the [steps](Preview::steps) it happens, from 1. `None` if there are none, or if the Pod is kept.
    pub fn step(&self) -> Option<usize> {
        self.step
    }
}

/// Which StatefulSets are written only once others are ready.
#[derive(Clone, Debug, Default)]
pub(crate) struct Order {
    /// Those that each has to wait for.
    pub(crate) after: BTreeMap<String, Vec<String>>,
    /// Those that replace Pods which are ready now.
    pub(crate) rolling: Vec<String>,
    /// Whether instances are pruned, which must not happen while a Pod is being replaced.
    pub(crate) prunes_meanwhile: bool,
    pub(crate) steps: Vec<Vec<String>>,
}

/// What a change does to one cluster's instances.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    changes: Vec<Change>,
    left_behind: Vec<String>,
    warnings: Vec<Problem>,
    pub(crate) order: Order,
}

impl Preview {
    /// One for each instance before or after, by StatefulSet and ordinal.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The PVCs that are left without an instance. If the whole cluster goes, this includes those of earlier instances.
    pub fn left_behind(&self) -> &[String] {
        &self.left_behind
    }

    /// The StatefulSets of each step of the rollout. A step is ready before the next begins. There are none if all can be
    /// written at once, nor in a preview from [`Live::preview`], which does not know the cluster's limits.
    pub fn steps(&self) -> &[Vec<String>] {
        &self.order.steps
    }

    pub(super) fn set_order(&mut self, order: Order) {
        for change in self.changes.iter_mut().filter(|change| change.action != Action::Keep) {
            let set = split_ordinal(&change.name).map(|(set, _)| set);
            let position = order.steps.iter().position(|step| step.iter().any(|name| Some(name.as_str()) == set));
            change.step = position.map(|position| position + 1);
        }
        self.order = order;
    }

    /// Rollouts that will not go on by themselves.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }
}

/// A StatefulSet before and after. At least one side exists.
#[derive(Clone, Copy, Default)]
struct Sides<'v> {
    old: Option<&'v Value>,
    new: Option<&'v Value>,
}

impl Live {
    /// What happens to the instances of `cluster`, given this namespace's StatefulSets as they will be `written`, and
    /// those that will be `removed`. The written ones must have the server's defaults, as its dry run gives them.
    ///
    /// # Errors
    ///
    /// If Kubernetes would delete a PVC along with what goes.
    pub fn preview(&self, cluster: &str, written: &[Value], removed: &[Value]) -> Result<Preview, Error> {
        let is_own = |set: &&Value| cluster_of_set(set) == Some(cluster);
        let mut sets: BTreeMap<&str, Sides<'_>> = BTreeMap::new();
        for set in self.sets.values().filter(is_own) {
            let stays = removed.iter().all(|other| name_of(other) != name_of(set));
            sets.insert(name_of(set), Sides { old: Some(set), new: stays.then_some(set) });
        }
        written.iter().filter(is_own).for_each(|set| sets.entry(name_of(set)).or_default().new = Some(set));

        let mut preview = Preview::default();
        let (mut released, mut used) = (BTreeSet::new(), HashSet::new());
        for sides in sets.values() {
            let before = sides.old.map(|old| self.ordinals(old)).unwrap_or_default();
            let after = sides.new.map_or(0..0, ordinals);
            let Some(set) = sides.new.or(sides.old) else { continue };
            for ordinal in before.iter().copied().chain(after.clone()).collect::<BTreeSet<_>>() {
                let (action, cause) = match sides.new {
                    Some(new) if after.contains(&ordinal) => self.fate(sides.old, new, ordinal),
                    _ => (Action::Delete, count_change(*sides)),
                };
                preview.changes.push(Change { name: pod_name(set, ordinal), action, cause, step: None });
            }
            if let Some(old) = sides.old {
                let claims = before.iter().flat_map(|ordinal| mounted_claims(old, *ordinal));
                // Until its controller has seen a StatefulSet, its claims may appear at any moment.
                let is_unknown = self.claims.is_none() || !is_observed(old);
                released.extend(claims.filter(|name| is_unknown || self.claim(name).is_some()));
            }
            used.extend(after.flat_map(|ordinal| mounted_claims(set, ordinal)));
            preview.warnings.extend(sides.new.and_then(|new| self.blockage(sides.old, new)));
        }
        if sets.values().all(|sides| sides.new.is_none()) {
            let labelled = self.claims.iter().flatten().filter(|(_, claim)| labels::cluster_of(claim) == Some(cluster));
            let is_ephemeral =
                |claim: &Value| items(&claim["metadata"]["ownerReferences"]).iter().any(|it| it["kind"] == "Pod");
            released.extend(labelled.filter(|(_, claim)| !is_ephemeral(claim)).map(|(name, _)| name.clone()));
        }
        preview.left_behind = released.into_iter().filter(|name| !used.contains(name)).collect();

        let ending = preview.changes.iter().filter(|change| matches!(change.action, Action::Delete | Action::Recreate));
        self.check_claims_survive(removed, &ending.map(|change| change.name.clone()).collect())?;
        Ok(preview)
    }

    /// What becomes of an instance that `new` has.
    fn fate(&self, old: Option<&Value>, new: &Value, ordinal: u64) -> (Action, String) {
        let pod = self.pod(&pod_name(new, ordinal));
        let was_declared = old.is_some_and(|old| ordinals(old).contains(&ordinal));
        match pod {
            None if !was_declared => {
                let found: Vec<_> = claim_names(new, ordinal).filter(|name| self.claim(name).is_some()).collect();
                let reuse = if found.is_empty() { String::new() } else { format!("; takes up {}", found.join(", ")) };
                return (Action::Create, count_change(Sides { old, new: Some(new) }) + &reuse);
            }
            None if self.pods.is_some() && old.is_some_and(is_observed) => {
                return (Action::Create, "its Pod does not exist yet".into());
            }
            Some(pod) if is_terminating(pod) => return (Action::Recreate, "its Pod is being deleted".into()),
            Some(pod) if pod["status"]["phase"] == "Failed" || pod["status"]["phase"] == "Succeeded" => {
                return (Action::Recreate, "its Pod has ended".into());
            }
            _ => {}
        }
        match (self.outdated(old, new, pod), restraint(new, ordinal)) {
            (None, _) => (Action::Keep, String::new()),
            (Some(fields), None) => (Action::Recreate, fields),
            (Some(fields), Some(restraint)) => (Action::Keep, format!("{restraint}: {fields}")),
        }
    }

    /// The fields in which a Pod was made from something other than the template of `new`.
    fn outdated(&self, old: Option<&Value>, new: &Value, pod: Option<&Value>) -> Option<String> {
        let revision = pod.map_or("", |pod| labels::label(pod, labels::REVISION));
        let is_latest = |old: &&Value| {
            // A status that is ahead may be that of a deleted StatefulSet of this name.
            let is_settled = old["status"]["observedGeneration"] == old["metadata"]["generation"];
            revision.is_empty() || (is_settled && old["status"]["updateRevision"] == revision)
        };
        let recorded = || self.revisions.get(revision).map(|revision| &revision["data"]);
        let Some(source) = old.filter(is_latest).or_else(recorded) else {
            return Some("its Pod is of an earlier revision".into());
        };
        let changed = fields::between_templates(&source["spec"]["template"], &new["spec"]["template"]);
        (!changed.is_empty()).then(|| changed.join(", "))
    }

    /// An ordered StatefulSet replaces no Pod while one is not ready, even if the change is what that Pod needs.
    fn blockage(&self, old: Option<&Value>, new: &Value) -> Option<Problem> {
        if new["spec"]["podManagementPolicy"] == "Parallel" {
            return None;
        }
        let is_stuck = |ordinal: &u64| {
            let pod = self.pod(&pod_name(new, *ordinal)).filter(|pod| selects(new, pod));
            pod.is_some_and(|pod| {
                !is_ready(pod) && !is_terminating(pod) && self.outdated(old, new, Some(pod)).is_some()
            }) && restraint(new, *ordinal).is_none()
        };
        let pod = pod_name(new, ordinals(new).find(is_stuck)?);
        let message = format!("the Pod {pod} is not ready, and until it is, {} replaces no Pod", name_of(new));
        let hint = "if it cannot become ready as it is, delete it once the StatefulSet is as it should be";
        Some(Problem::new(message, None).with_hint(hint))
    }
}

fn is_observed(set: &Value) -> bool {
    set["status"]["observedGeneration"].as_u64().is_some_and(|generation| generation > 0)
}

/// Why the controller leaves an outdated Pod alone.
pub(super) fn restraint(set: &Value, ordinal: u64) -> Option<&'static str> {
    let strategy = &set["spec"]["updateStrategy"];
    if strategy["type"] == "OnDelete" {
        return Some("outdated until it is deleted");
    }
    let partition = strategy["rollingUpdate"]["partition"].as_u64().unwrap_or(0);
    (ordinal.saturating_sub(ordinals(set).start) < partition).then_some("held back by instanceUpdateStrategy")
}

/// Why instances come or go.
fn count_change(sides: Sides<'_>) -> String {
    let [before, after] = [sides.old, sides.new].map(|set| set.map_or(0..0, ordinals));
    let template = sides.new.or(sides.old).map_or("", |set| labels::label(set, labels::TEMPLATE));
    let field = if template.is_empty() {
        "replicas of the default Pod".into()
    } else {
        format!("instances[{template}].replicas")
    };
    match (before.end - before.start, after.end - after.start) {
        _ if before == after => "an earlier scale-in is under way".into(),
        (from, to) if from == 0 || to == 0 || before.start == after.start => format!("{field}: {from} -> {to}"),
        _ => format!("offlineInstances or ordinals: the first is {}, and was {}", after.start, before.start),
    }
}

/// The claims of an instance's own, and those that its volumes name.
fn mounted_claims(set: &Value, ordinal: u64) -> impl Iterator<Item = String> {
    let volumes = items(&set["spec"]["template"]["spec"]["volumes"]).iter();
    let named = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    claim_names(set, ordinal).chain(named.map(Into::into))
}
