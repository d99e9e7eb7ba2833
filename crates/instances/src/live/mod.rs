//! What a namespace has now, and what follows from it.

mod fields;
mod guards;
mod instance;
mod order;
mod preview;

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

pub use instance::Instance;
pub(crate) use preview::Order;
pub use preview::{Action, Change, Preview};

use crate::json::{items, name_of, text};
use crate::{labels, stateful_set};

type ByName = BTreeMap<String, Value>;

/// The objects of one namespace that bear on its instances.
///
/// Without Pods, each instance is taken to be as its StatefulSet says.
#[derive(Clone, Default)]
pub struct Live {
    sets: ByName,
    services: ByName,
    pods: Option<ByName>,
    claims: Option<ByName>,
    revisions: ByName,
    /// By kind.
    others: BTreeMap<String, ByName>,
    volumes_may_grow: bool,
}

fn by_name(objects: impl IntoIterator<Item = Value>) -> ByName {
    objects.into_iter().map(|object| (name_of(&object).to_owned(), object)).collect()
}

impl Live {
    /// A namespace with these StatefulSets, rk's or not.
    pub fn new(stateful_sets: impl IntoIterator<Item = Value>) -> Self {
        Self { sets: by_name(stateful_sets), ..Self::default() }
    }

    /// Adds its Services.
    #[must_use]
    pub fn services(self, services: impl IntoIterator<Item = Value>) -> Self {
        Self { services: by_name(services), ..self }
    }

    /// Adds its Pods.
    #[must_use]
    pub fn pods(self, pods: impl IntoIterator<Item = Value>) -> Self {
        Self { pods: Some(by_name(pods)), ..self }
    }

    /// Adds its PersistentVolumeClaims.
    #[must_use]
    pub fn claims(self, claims: impl IntoIterator<Item = Value>) -> Self {
        Self { claims: Some(by_name(claims)), ..self }
    }

    /// Adds its ControllerRevisions, which tell what the Pods of an unfinished rollout were made from.
    #[must_use]
    pub fn revisions(self, revisions: impl IntoIterator<Item = Value>) -> Self {
        Self { revisions: by_name(revisions), ..self }
    }

    /// Adds objects of the other kinds that a cluster makes, such as ConfigMaps. Each must have its `kind`.
    #[must_use]
    pub fn others(mut self, objects: impl IntoIterator<Item = Value>) -> Self {
        for object in objects {
            self.others.entry(text(&object["kind"]).into()).or_default().insert(name_of(&object).into(), object);
        }
        self
    }

    pub(crate) fn other(&self, kind: &str, name: &str) -> Option<&Value> {
        self.others.get(kind)?.get(name)
    }

    /// One of the PVCs that exist for `set`, also those of instances that are stopped or were scaled away.
    pub(crate) fn a_claim_of(&self, set: &Value) -> Option<String> {
        let prefixes: Vec<_> = stateful_set::claim_prefixes(set).collect();
        let Some(claims) = &self.claims else {
            // For a user who may not list PVCs, a live StatefulSet is the evidence.
            return prefixes.first().filter(|_| self.sets.contains_key(name_of(set))).map(|it| format!("{it}-0"));
        };
        let is_own =
            |name: &str| stateful_set::split_ordinal(name).is_some_and(|(of, _)| prefixes.iter().any(|it| it == of));
        claims.iter().find(|(name, claim)| is_own(name) && !is_terminating(claim)).map(|(name, _)| name.clone())
    }

    /// One of the PVCs that any StatefulSet of the component has made.
    pub(crate) fn a_claim_labelled(&self, cluster: &str, component: &str) -> Option<String> {
        let is_own = |claim: &Value| {
            labels::cluster_of(claim) == Some(cluster) && labels::label(claim, labels::COMPONENT) == component
        };
        let mut claims = self.claims.iter().flatten();
        claims.find(|(_, claim)| is_own(claim) && !is_terminating(claim)).map(|(name, _)| name.clone())
    }

    pub(crate) fn sets_of<'l>(&'l self, cluster: &'l str) -> impl Iterator<Item = &'l Value> {
        self.sets.values().filter(move |set| cluster_of_set(set) == Some(cluster))
    }

    /// Has [`admit`](Self::admit) let a volume claim template ask for more storage.
    #[must_use]
    pub fn growing_volumes(self, volumes_may_grow: bool) -> Self {
        Self { volumes_may_grow, ..self }
    }

    fn pod(&self, name: &str) -> Option<&Value> {
        self.pods.as_ref()?.get(name)
    }

    fn claim(&self, name: &str) -> Option<&Value> {
        self.claims.as_ref()?.get(name)
    }

    /// The ordinals of a set's instances, and of Pods that it has yet to remove.
    fn ordinals(&self, set: &Value) -> Vec<u64> {
        let prefix = name_of(set);
        let named_alike = self.pods.iter().flat_map(|pods| pods.range(format!("{prefix}-")..format!("{prefix}.")));
        let own =
            named_alike.filter(|(_, pod)| selects(set, pod)).filter_map(|(name, _)| stateful_set::split_ordinal(name));
        let mut ordinals: Vec<_> = own.filter(|(of, _)| *of == prefix).map(|(_, ordinal)| ordinal).collect();
        ordinals.extend(stateful_set::ordinals(set));
        ordinals.sort_unstable();
        ordinals.dedup();
        ordinals
    }
}

impl fmt::Debug for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live").field("stateful_sets", &self.sets.keys()).finish_non_exhaustive()
    }
}

/// The cluster whose instances a StatefulSet runs. A StatefulSet that was an ordinary object of the input has none.
fn cluster_of_set(set: &Value) -> Option<&str> {
    let is_rendered = set["spec"]["selector"]["matchLabels"][labels::TEMPLATE].is_string();
    if is_rendered { labels::cluster_of(set) } else { None }
}

fn selects(set: &Value, pod: &Value) -> bool {
    let wanted = set["spec"]["selector"]["matchLabels"].as_object();
    wanted.into_iter().flatten().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
}

fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

fn is_ready(pod: &Value) -> bool {
    let says_ready = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
    !is_terminating(pod) && items(&pod["status"]["conditions"]).iter().any(says_ready)
}
