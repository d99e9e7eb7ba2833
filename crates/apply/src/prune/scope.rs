//! Which objects a prune is about.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::gate::PART_OF_LABEL;
use crate::input::Selector;
use crate::{ObjectId, json, last_applied};

/// The kinds that kubectl prunes by label unless told otherwise, in its order.
const DEFAULT_KINDS: [(&str, &str); 16] = [
    ("v1", "ConfigMap"),
    ("v1", "Endpoints"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "Pod"),
    ("v1", "ReplicationController"),
    ("v1", "Secret"),
    ("v1", "Service"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("networking.k8s.io/v1", "Ingress"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("v1", "Namespace"),
    ("v1", "PersistentVolume"),
];

/// The set of live objects that the manifests replace. Those of it that they lack are deleted.
///
/// ```
/// use rk_apply::Prune;
///
/// let tracked = Prune::apply_set("shop", Some("deployments"));
/// let labelled = Prune::labelled("app=shop".parse()?, &[("v1", "ConfigMap")]);
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone)]
pub struct Prune {
    pub(super) scope: Scope,
    is_spared: Arc<dyn Fn(&ObjectId) -> bool + Send + Sync>,
    pub(super) dissolves: bool,
    /// Selects the Pods and StatefulSets whose Secrets and ConfigMaps stay.
    pub(super) users: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Scope {
    ApplySet { parent: String, namespace: Option<String> },
    Labelled { selector: Selector, kinds: Vec<(String, String)>, has_allowlist: bool },
}

impl Prune {
    fn of(scope: Scope) -> Self {
        Self { scope, is_spared: Arc::new(|_| false), dissolves: false, users: None }
    }

    /// The members of an ApplySet, which the manifests join.
    ///
    /// `parent` is the name of a Secret, or `RESOURCE[.GROUP]/NAME`. A namespaced one lives in `namespace`, or else in
    /// the namespace that the connection was explicitly given.
    pub fn apply_set(parent: &str, namespace: Option<&str>) -> Self {
        Self::of(Scope::ApplySet { parent: parent.into(), namespace: namespace.map(Into::into) })
    }

    /// The client-side applied objects that match `selector`, in the manifests' namespaces and at cluster scope.
    ///
    /// `kinds` holds API versions and kinds. If it is empty, kubectl's sixteen default kinds are pruned, but no
    /// cluster-scoped one if the connection was explicitly given a namespace.
    pub fn labelled(selector: Selector, kinds: &[(&str, &str)]) -> Self {
        let has_allowlist = !kinds.is_empty();
        let kinds = if has_allowlist { kinds } else { &DEFAULT_KINDS };
        Self::of(Scope::Labelled {
            has_allowlist,
            selector,
            kinds: kinds.iter().map(|(version, kind)| ((*version).into(), (*kind).into())).collect(),
        })
    }

    /// Names objects that the run never deletes, by the prune or by a rollback. They are applied like any other, but
    /// join no ApplySet.
    #[must_use]
    pub fn sparing(self, is_spared: impl Fn(&ObjectId) -> bool + Send + Sync + 'static) -> Self {
        Self { is_spared: Arc::new(is_spared), ..self }
    }

    /// Keeps the Secrets and ConfigMaps that the manifests' workloads refer to, or the live Pods and StatefulSets that
    /// match the label `selector`.
    #[must_use]
    pub fn keeping_what_pods_use(self, selector: &str) -> Self {
        Self { users: Some(selector.into()), ..self }
    }

    /// Lets a request without manifests delete the whole set, and then an ApplySet's parent.
    #[must_use]
    pub fn dissolving(self) -> Self {
        Self { dissolves: true, ..self }
    }

    pub(crate) fn spares(&self, id: &ObjectId) -> bool {
        (self.is_spared)(id)
    }
}

impl fmt::Debug for Prune {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prune").field("scope", &self.scope).field("dissolves", &self.dissolves).finish_non_exhaustive()
    }
}

/// The test of whether a live object is in the set.
pub(crate) enum Membership {
    ApplySet(String),
    Labelled(Selector),
}

impl Membership {
    pub(super) fn selector(&self) -> String {
        match self {
            Self::ApplySet(id) => format!("{PART_OF_LABEL}={id}"),
            Self::Labelled(selector) => selector.to_string(),
        }
    }

    pub(crate) fn covers(&self, object: &Value) -> bool {
        match self {
            Self::ApplySet(id) => json::text(object, &["metadata", "labels", PART_OF_LABEL]) == id,
            Self::Labelled(selector) => {
                selector.matches(object["metadata"].get("labels")) && last_applied::was_applied(object)
            }
        }
    }
}
