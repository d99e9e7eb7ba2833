//! The ApplySet that holds a cluster's objects, and what is left out of it.

use std::collections::HashSet;

use rk_apply::{Manifest, Manifests, Prune, Request};
use rk_core::ObjectId;

use crate::input::Input;
use crate::labels;
use crate::live::Order;
use crate::problem::{Error, ErrorKind};
use crate::render::Rendered;
use crate::secrets::Secrets;

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// The name of a cluster's ApplySet, in the cluster's namespace.
pub fn set_name(cluster: &str) -> String {
    format!("rk-instances-{cluster}")
}

/// The label selector for the Pods and StatefulSets of all instances.
pub fn selector() -> String {
    format!("{}={}", labels::MANAGED_BY, labels::MANAGER)
}

/// Whether objects of this API group and kind must never be pruned: PVCs and PersistentVolumes, and the Namespaces and
/// CRDs whose deletion could take those along.
pub fn holds_data(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("", "PersistentVolumeClaim" | "PersistentVolume" | "Namespace")
            | ("apiextensions.k8s.io", "CustomResourceDefinition")
    )
}

/// Which cluster of instances something is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClusterId {
    namespace: String,
    name: String,
}

impl ClusterId {
    /// The cluster `name` in `namespace`.
    ///
    /// # Errors
    ///
    /// If no cluster can have that name.
    pub fn new(namespace: &str, name: &str) -> Result<Self, Error> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-') {
            let message =
                format!("{name:?} is not the name of a cluster, which has lower-case letters, digits and hyphens");
            return Err(Error::new(ErrorKind::Input, message));
        }
        Ok(Self { namespace: namespace.into(), name: name.into() })
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// What one cluster's ApplySet is to hold.
#[derive(Debug)]
pub(crate) struct ApplySet {
    pub(crate) cluster: ClusterId,
    manifests: Vec<Manifest>,
    /// The Namespaces that an earlier set of the same input creates.
    earlier_namespaces: Vec<Manifest>,
    /// The kinds and names of objects that join no set: those that several clusters may need, and the generated Secrets,
    /// which must last as long as the PVCs.
    shared: HashSet<(String, String)>,
}

impl ApplySet {
    /// A set that is to hold nothing, and so is deleted.
    pub(crate) fn empty(cluster: ClusterId) -> Self {
        Self { cluster, manifests: Vec::new(), earlier_namespaces: Vec::new(), shared: HashSet::new() }
    }

    /// One set for each rendered cluster, in their order. The input's ordinary objects are written with the first.
    pub(crate) fn all(input: &Input, rendered: &Rendered, secrets: &[Secrets]) -> Result<Vec<Self>, Error> {
        let ordinary = input.ordinary_objects(rendered);
        let identity = |it: &Manifest| (it.kind().to_owned(), it.name().unwrap_or_default().to_owned());
        let mut sets = Vec::new();
        for (cluster, secrets) in rendered.clusters().iter().zip(secrets) {
            let mut set = Self::empty(ClusterId::new(cluster.namespace().unwrap_or_default(), cluster.name())?);
            if rendered.clusters().len() > 1 {
                set.shared = ordinary.iter().map(identity).collect();
            }
            if sets.is_empty() {
                set.manifests.clone_from(&ordinary);
            } else {
                set.earlier_namespaces.extend(ordinary.iter().filter(|it| it.kind() == "Namespace").cloned());
            }
            set.shared.extend(cluster.generated_secrets().map(|name| ("Secret".into(), name.into())));
            set.manifests.extend(input.manifests_of(&secrets.new)?);
            set.manifests.extend(input.manifests_of(cluster.objects())?);
            sets.push(set);
        }
        Ok(sets)
    }

    /// The request that makes the set hold its manifests, and nothing else.
    pub(crate) fn request(&self) -> Request {
        self.pruning(self.manifests.iter().cloned().collect())
    }

    /// The same, but each StatefulSet in `order` is written only once those before it are ready.
    pub(crate) fn request_in_order(&self, order: &Order) -> Result<Request, Error> {
        let namespace = self.cluster.namespace();
        let ordered = |manifest: &Manifest| {
            let is_own = manifest.kind() == "StatefulSet" && manifest.namespace() == Some(namespace);
            let Some(earlier) = manifest.name().filter(|_| is_own).and_then(|name| order.after.get(name)) else {
                return Ok(manifest.clone());
            };
            let references: Vec<_> =
                earlier.iter().map(|it| format!("apps/namespaces/{namespace}/StatefulSet/{it}")).collect();
            let annotated =
                manifest.clone().edited(|set| set["metadata"]["annotations"][DEPENDS_ON] = references.join(",").into());
            annotated.map_err(|error| Error::new(ErrorKind::Input, error.diagnostic().clone()))
        };
        Ok(self.pruning(self.manifests.iter().map(ordered).collect::<Result<_, _>>()?))
    }

    /// The same for a dry run. It also has the earlier sets' Namespaces, which their own dry runs did not create.
    pub(crate) fn request_for_dry_run(&self) -> Request {
        self.pruning(self.earlier_namespaces.iter().chain(&self.manifests).cloned().collect())
    }

    fn pruning(&self, manifests: Manifests) -> Request {
        let shared = self.shared.clone();
        let joins_no_set = move |id: &ObjectId| {
            holds_data(id.group(), id.kind()) || shared.contains(&(id.kind().into(), id.name().into()))
        };
        let prune = Prune::apply_set(&set_name(self.cluster.name()), Some(self.cluster.namespace()))
            .sparing(joins_no_set)
            .keeping_what_pods_use(&selector())
            .replanned_after_writes();
        Request::new(manifests).prune(if self.manifests.is_empty() { prune.dissolving() } else { prune })
    }
}
