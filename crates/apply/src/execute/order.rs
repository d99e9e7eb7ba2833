//! Which writes may go side by side.
//!
//! The input is cut into stretches that keep their order. Within a stretch, objects go rank by rank, and those of
//! one rank together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use crate::crd::{self, defined_kind};
use crate::dependencies::{self, Graph};
use crate::plan::{Intent, Step};
use crate::{ObjectId, json};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    NamespacesAndCrds,
    /// What decides how later objects are admitted or defaulted: quotas, limit ranges, default classes.
    Rules,
    /// A Service that is recreated takes its Endpoints along, so no write to them may be under way.
    Endpoints,
    /// Accounts, roles, bindings, configuration, Services and storage.
    Support,
    /// Workloads, custom resources and all the rest.
    Workload,
}

/// Steps that go side by side.
pub(super) struct Turn {
    pub(super) positions: Vec<usize>,
    /// For deletes: how far down the manifests' own dependencies these are.
    pub(super) depth: usize,
}

/// The steps that write, in turns that run one after the other.
pub(super) fn turns(steps: &[Step]) -> Vec<Turn> {
    let mut stretches = Stretches::default();
    for (position, step) in steps.iter().enumerate().filter(|(_, step)| step.intent() != Intent::Keep) {
        stretches.add(position, step);
    }
    stretches.turns.into_values().map(|positions| Turn { positions, depth: 0 }).collect()
}

/// The same for deletes, which go in reverse. A pruned object has no manifest, so its live annotations count.
pub(super) fn turns_for_deletion(steps: &[Step], is_prune: bool) -> Vec<Turn> {
    let when_live = |step: &Step, key: &str| step.live_metadata()?["annotations"][key].as_str().map(Into::into);
    let graph = Graph::of(steps, if is_prune { when_live } else { dependencies::in_manifest });
    let (depths, is_needed) = graph.map(|it| (it.depths(), it.prerequisites())).unwrap_or_default();
    let deepest = depths.iter().copied().max().unwrap_or(0);
    let mut turns: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let mut entries_so_far: HashMap<ObjectId, usize> = HashMap::new();
    for (position, step) in steps.iter().enumerate().filter(|(_, step)| step.intent() != Intent::Keep) {
        let (repeats, turn) =
            (entries_so_far.entry(step.id().without_version()).or_default(), deletion_turn(step.id()));
        let depth = match turn {
            DeletionTurn::Admission => usize::MAX,
            DeletionTurn::Containers => 0,
            // It must be gone before its operator, even if only that has dependencies.
            DeletionTurn::CustomResources if is_needed.get(position) == Some(&false) => deepest,
            _ => depths.get(position).copied().unwrap_or(0),
        };
        turns.entry((*repeats, Reverse(depth), turn)).or_default().push(position);
        *repeats += 1;
    }
    let turn =
        |((_, Reverse(depth), _), positions)| Turn { positions, depth: if depth == usize::MAX { 0 } else { depth } };
    turns.into_iter().map(turn).collect()
}

/// Dependents go first, and the rights to delete them late.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DeletionTurn {
    /// A webhook that outlived its backend would refuse the other deletes.
    Admission,
    /// Their finalizers need their operator.
    CustomResources,
    Workloads,
    Support,
    Rights,
    Containers,
}

pub(super) fn deletion_turn(id: &ObjectId) -> DeletionTurn {
    match id.group_kind() {
        ("admissionregistration.k8s.io", _) => DeletionTurn::Admission,
        _ if id.is_container() => DeletionTurn::Containers,
        ("rbac.authorization.k8s.io", _) | ("", "ServiceAccount") => DeletionTurn::Rights,
        ("", "Endpoints") => DeletionTurn::Workloads,
        _ if is_support(id) || is_barrier(id) => DeletionTurn::Support,
        _ if crd::is_custom(&id.api_version(), id.kind()) => DeletionTurn::CustomResources,
        _ => DeletionTurn::Workloads,
    }
}

/// Whether an operator could stop working without this object.
pub(super) fn may_be_an_operators(id: &ObjectId) -> bool {
    matches!(id.group_kind(), ("apps", _) | ("", "Pod")) || deletion_turn(id) == DeletionTurn::Rights
}

#[derive(Default)]
struct Stretches<'s> {
    turns: BTreeMap<(usize, Rank), Vec<usize>>,
    current: usize,
    /// The stretch of the latest entry for each object.
    stretch_of: HashMap<ObjectId, usize>,
    /// The namespaces and resources that the current stretch writes to.
    written: HashSet<(Option<&'s str>, &'s str)>,
    first_in_namespace: HashMap<&'s str, usize>,
    first_of_kind: HashMap<(&'s str, &'s str), usize>,
}

impl<'s> Stretches<'s> {
    fn add(&mut self, position: usize, step: &'s Step) {
        let (id, rank) = (step.id(), rank(step));
        let earlier_entry =
            if id.name().is_empty() { None } else { self.stretch_of.get(&id.without_version()).copied() };
        let overrules_earlier = rank == Rank::Rules && self.written.iter().any(|&written| governs(step, written));
        if is_barrier(id) || earlier_entry == Some(self.current) || overrules_earlier {
            self.cut();
        }

        let first_need = match rank {
            Rank::NamespacesAndCrds if earlier_entry.is_some() => None,
            Rank::NamespacesAndCrds if id.is_namespace() => self.first_in_namespace.get(id.name()).copied(),
            Rank::NamespacesAndCrds => self.first_of_kind.get(&defined_kind(step.manifest().value())).copied(),
            _ => None,
        };
        let stretch = first_need.unwrap_or(self.current);
        self.turns.entry((stretch, rank)).or_default().push(position);

        self.stretch_of.insert(id.without_version(), stretch);
        self.written.extend(step.decision().map(|decision| (id.namespace(), decision.target.resource.plural.as_str())));
        self.first_of_kind.entry(id.group_kind()).or_insert(stretch);
        if let Some(namespace) = id.namespace() {
            self.first_in_namespace.entry(namespace).or_insert(stretch);
        }
        if is_barrier(id) {
            self.cut();
        }
    }

    fn cut(&mut self) {
        self.current += 1;
        self.written.clear();
    }
}

/// These change how any later request is handled, and must not touch the earlier ones.
fn is_barrier(id: &ObjectId) -> bool {
    matches!(id.group(), "admissionregistration.k8s.io" | "apiregistration.k8s.io")
}

fn rank(step: &Step) -> Rank {
    let object = || step.manifest().object();
    match step.id().group_kind() {
        // The labels of a namespace that exists decide which Pods it admits.
        ("", "Namespace") if step.intent() == Intent::Update => Rank::Rules,
        _ if step.id().is_namespace() || step.id().is_crd() => Rank::NamespacesAndCrds,
        ("", "ResourceQuota" | "LimitRange") => Rank::Rules,
        (_, "StorageClass" | "IngressClass" | "PriorityClass") if is_default_class(&object()) => Rank::Rules,
        // The control plane deletes a token whose account does not exist.
        ("", "Secret") if object()["type"] == "kubernetes.io/service-account-token" => Rank::Workload,
        ("", "Endpoints") => Rank::Endpoints,
        _ if is_support(step.id()) => Rank::Support,
        _ => Rank::Workload,
    }
}

fn is_support(id: &ObjectId) -> bool {
    match id.group() {
        "" => !matches!(id.kind(), "Pod" | "ReplicationController"),
        "networking.k8s.io" => matches!(id.kind(), "NetworkPolicy" | "IngressClass"),
        group => matches!(group, "rbac.authorization.k8s.io" | "storage.k8s.io" | "scheduling.k8s.io" | "node.k8s.io"),
    }
}

fn is_default_class(class: &Value) -> bool {
    let mut annotations = json::entries(class, &["metadata", "annotations"]);
    class["globalDefault"] == true || annotations.any(|(key, _)| key.ends_with("/is-default-class"))
}

/// Whether admission applies this rule to the objects of a namespace and resource as they are written.
fn governs(rule: &Step, (namespace, resource): (Option<&str>, &str)) -> bool {
    let is_counted =
        || json::entries(&rule.manifest().object(), &["spec", "hard"]).any(|(key, _)| key.contains(resource));
    let consumes = matches!(resource, "pods" | "persistentvolumeclaims");
    match rule.id().kind() {
        "Namespace" => resource == "pods" && namespace == Some(rule.id().name()),
        "PriorityClass" => resource == "pods",
        "StorageClass" => resource == "persistentvolumeclaims",
        "IngressClass" => resource == "ingresses",
        _ => namespace == rule.id().namespace() && (consumes || is_counted()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Manifest;
    use crate::plan::Open;

    /// Each object is `API-VERSION KIND NAME`. Those of a namespaced kind are in `shop`.
    fn steps(objects: &[&str]) -> Vec<Step> {
        let step = |object: &&str| {
            let [api_version, kind, name] = object.split(' ').collect::<Vec<_>>()[..] else { panic!("{object}") };
            let value = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
            let is_namespaced = kind != "Namespace" && kind != "ValidatingWebhookConfiguration";
            let id = ObjectId::new(api_version, kind, is_namespaced.then_some("shop"), name);
            Step::open(&id, &Manifest::from_value(value).unwrap(), Open::Later { may_recreate: false })
        };
        objects.iter().map(step).collect()
    }

    fn positions(turns: Vec<Turn>) -> Vec<Vec<usize>> {
        turns.into_iter().map(|turn| turn.positions).collect()
    }

    const WEBHOOK: &str = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration check";

    #[test]
    fn what_a_workload_needs_is_written_before_it() {
        let steps = steps(&["apps/v1 Deployment a", "v1 Secret a", "v1 Service a", "v1 Namespace shop"]);
        assert_eq!(positions(turns(&steps)), [vec![3], vec![1, 2], vec![0]]);
    }

    #[test]
    fn only_a_namespace_moves_ahead_of_a_webhook() {
        let steps = steps(&["apps/v1 Deployment a", WEBHOOK, "v1 Secret a", "v1 Namespace shop"]);
        assert_eq!(positions(turns(&steps)), [[3], [0], [1], [2]]);
    }

    #[test]
    fn two_manifests_of_one_object_are_never_written_side_by_side() {
        let steps = steps(&["v1 Secret a", "v1 Secret b", "v1 Secret a"]);
        assert_eq!(positions(turns(&steps)), [vec![0, 1], vec![2]]);
    }

    #[test]
    fn a_webhook_is_deleted_first_and_an_operator_outlives_its_custom_resources() {
        let objects =
            ["v1 Namespace shop", "v1 ServiceAccount a", "apps/v1 Deployment a", "example.org/v1 Widget a", WEBHOOK];
        assert_eq!(positions(turns_for_deletion(&steps(&objects), false)), [[4], [3], [2], [1], [0]]);
    }
}
