//! What a caller says about a prune.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ObjectId, Selector};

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
    pub(crate) scope: Scope,
    is_spared: Option<Arc<Spared>>,
    pub(crate) dissolves: bool,
    /// Selects the Pods and StatefulSets whose Secrets and ConfigMaps stay.
    pub(crate) pod_selector: Option<String>,
    pub(crate) is_replanned: bool,
}

type Spared = dyn Fn(&ObjectId) -> bool + Send + Sync;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Scope {
    ApplySet { parent: String, namespace: Option<String> },
    Labelled { selector: Selector, kinds: Vec<(String, String)>, has_allowlist: bool },
    Listed(Vec<ObjectId>),
}

impl Prune {
    pub(crate) fn of(scope: Scope) -> Self {
        Self { scope, is_spared: None, dissolves: false, pod_selector: None, is_replanned: false }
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

    /// The objects of an inventory that the caller keeps, such as in the status of its own custom resource. No label
    /// is written. [`Plan::inventory`](crate::Plan::inventory) and [`Report::inventory`](crate::Report::inventory) give
    /// the next one. An object stays if others wrote all of its fields.
    pub fn listed(inventory: impl IntoIterator<Item = ObjectId>) -> Self {
        Self::of(Scope::Listed(inventory.into_iter().collect()))
    }

    /// Names objects that the run never deletes, by the prune or by a rollback. They are applied like any other, but
    /// join no ApplySet.
    #[must_use]
    pub fn sparing(self, is_spared: impl Fn(&ObjectId) -> bool + Send + Sync + 'static) -> Self {
        Self { is_spared: Some(Arc::new(is_spared)), ..self }
    }

    /// Keeps the Secrets and ConfigMaps that the manifests' workloads refer to, or the live Pods and StatefulSets that
    /// match the label `selector`.
    #[must_use]
    pub fn keeping_what_pods_use(self, selector: &str) -> Self {
        Self { pod_selector: Some(selector.into()), ..self }
    }

    /// Lets a request without manifests delete the whole set, and then an ApplySet's parent.
    #[must_use]
    pub fn dissolving(self) -> Self {
        Self { dissolves: true, ..self }
    }

    /// For a plan that is executed without being shown to anyone: the prune is planned again after the writes and the
    /// wait. It may then delete more than [`Plan::prunes`](crate::Plan::prunes) names, since the writes can bring the
    /// right to list a kind, or replace the last Pod that used a Secret. A plan that was serialised never does.
    #[must_use]
    pub fn replanned_after_writes(self) -> Self {
        Self { is_replanned: true, ..self }
    }

    pub(crate) fn is_apply_set(&self) -> bool {
        matches!(self.scope, Scope::ApplySet { .. })
    }

    pub(crate) fn spares(&self, id: &ObjectId) -> bool {
        self.is_spared.as_ref().is_some_and(|is_spared| is_spared(id))
    }

    /// Whether its scope is all there is to it.
    pub(crate) fn is_plain(&self) -> bool {
        self.is_spared.is_none() && !self.dissolves && self.pod_selector.is_none()
    }
}

impl fmt::Debug for Prune {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prune").field("scope", &self.scope).field("dissolves", &self.dissolves).finish_non_exhaustive()
    }
}
