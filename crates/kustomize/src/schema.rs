//! What kustomize knows of kinds: which have no namespace, and which lists merge by a key.
//!
//! Its knowledge is that of Kubernetes 1.21. That is rk's table, less what has been added since.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use rk_core::split_api_version;
use serde_json::Value;

/// Each group, with its versions, its kinds in a namespace, and its kinds outside one.
const KINDS: [[&str; 4]; 21] = [
    [
        "",
        "v1",
        "Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "ComponentStatus Namespace Node PersistentVolume",
    ],
    ["admissionregistration.k8s.io", "v1 v1beta1", "", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"],
    ["apiextensions.k8s.io", "v1 v1beta1", "", "CustomResourceDefinition"],
    ["apiregistration.k8s.io", "v1 v1beta1", "", "APIService"],
    ["apps", "v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""],
    ["autoscaling", "v1 v2beta1 v2beta2", "HorizontalPodAutoscaler", ""],
    ["batch", "v1 v1beta1", "CronJob", ""],
    ["batch", "v1", "Job", ""],
    ["certificates.k8s.io", "v1 v1beta1", "", "CertificateSigningRequest"],
    ["coordination.k8s.io", "v1 v1beta1", "Lease", ""],
    ["discovery.k8s.io", "v1 v1beta1", "EndpointSlice", ""],
    ["extensions", "v1beta1", "Ingress", ""],
    ["flowcontrol.apiserver.k8s.io", "v1beta1", "", "FlowSchema PriorityLevelConfiguration"],
    ["networking.k8s.io", "v1 v1beta1", "Ingress", "IngressClass"],
    ["networking.k8s.io", "v1", "NetworkPolicy", ""],
    ["node.k8s.io", "v1 v1beta1", "", "RuntimeClass"],
    ["policy", "v1 v1beta1", "PodDisruptionBudget", ""],
    ["policy", "v1beta1", "", "PodSecurityPolicy"],
    ["rbac.authorization.k8s.io", "v1 v1beta1", "Role RoleBinding", "ClusterRole ClusterRoleBinding"],
    ["scheduling.k8s.io", "v1 v1beta1", "", "PriorityClass"],
    ["storage.k8s.io", "v1 v1beta1", "", "CSIDriver CSINode StorageClass VolumeAttachment"],
];

/// Lists that did not merge by a key in 1.21, with the end of the name of the type that has them.
const LATER_LISTS: [(&str, &str); 7] = [
    (".PodSpec", "resourceClaims"),
    (".PodSpec", "schedulingGates"),
    (".PodStatus", "hostIPs"),
    (".PodStatus", "resourceClaimStatuses"),
    (".EphemeralContainer", "ports"),
    (".MutatingWebhook", "matchConditions"),
    (".ValidatingWebhook", "matchConditions"),
];

const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";

/// Whether the kind has no namespace. `None` if kustomize does not know it.
fn builtin_scope(api_version: &str, kind: &str) -> Option<bool> {
    let (group, version) = split_api_version(api_version);
    let has = |words: &str, word| words.split(' ').any(|it| it == word);
    let mut rows = KINDS.iter().filter(|row| row[0] == group && has(row[1], version));
    rows.find(|row| has(row[2], kind) || has(row[3], kind)).map(|row| has(row[3], kind))
}

#[derive(Default)]
pub(crate) struct Schemas {
    /// From the first `openapi` field of the build.
    custom: Option<Custom>,
    /// A custom schema replaces the built-in one, unless that was needed before.
    builtin_needed: Cell<bool>,
}

struct Custom {
    document: Value,
    /// The name of each kind's definition.
    kinds: HashMap<(String, String), String>,
    cluster_scoped: HashSet<(String, String)>,
}

/// A position in a schema.
#[derive(Clone, Copy)]
pub(crate) enum Type<'s> {
    Builtin(rk_schemas::Node<'static>),
    Custom { document: &'s Value, schema: &'s Value },
}

impl Schemas {
    pub(crate) fn has_custom(&self) -> bool {
        self.custom.is_some()
    }

    /// Takes an OpenAPI v2 document.
    pub(crate) fn set_custom(&mut self, document: Value) {
        let type_of = |it: &Value| {
            let group = it["group"].as_str().unwrap_or_default();
            Some((rk_core::api_version(group, it["version"].as_str()?), it["kind"].as_str()?.to_owned()))
        };
        let members = |name| document[name].as_object().into_iter().flatten();
        let mut kinds = HashMap::new();
        for (name, definition) in members("definitions") {
            let types = definition[GROUP_VERSION_KIND].as_array().into_iter().flatten().filter_map(type_of);
            kinds.extend(types.map(|kind| (kind, name.clone())));
        }
        let served = |namespaced: bool| -> HashSet<_> {
            let paths = members("paths").filter(|(path, _)| path.contains("namespaces/{namespace}") == namespaced);
            paths.filter_map(|(_, path)| type_of(&path["get"][GROUP_VERSION_KIND])).collect()
        };
        let cluster_scoped = &served(false) - &served(true);
        self.custom = Some(Custom { document, kinds, cluster_scoped });
    }

    pub(crate) fn is_cluster_scoped(&self, api_version: &str, kind: &str) -> bool {
        builtin_scope(api_version, kind).unwrap_or_else(|| match &self.custom {
            Some(custom) => custom.cluster_scoped.contains(&(api_version.to_owned(), kind.to_owned())),
            None => {
                self.builtin_needed.set(true);
                false
            }
        })
    }

    pub(crate) fn of_kind(&self, api_version: &str, kind: &str) -> Option<Type<'_>> {
        static BUILTIN: LazyLock<Vec<OnceLock<rk_schemas::Schema>>> =
            LazyLock::new(|| rk_schemas::builtins().map(|_| OnceLock::new()).collect());
        match &self.custom {
            None => self.builtin_needed.set(true),
            Some(Custom { document, kinds, .. }) => match kinds.get(&(api_version.to_owned(), kind.to_owned())) {
                Some(name) => return Some(Type::Custom { document, schema: &document["definitions"][name] }),
                None if !self.builtin_needed.get() => return None,
                None => {}
            },
        }
        builtin_scope(api_version, kind)?;
        // The beta versions of those days merge as their successors do. Any kind will do for the metadata alone.
        let group = split_api_version(api_version).0;
        let find = |group, kind| {
            rk_schemas::builtins().zip(&*BUILTIN).find(|(it, _)| it.group() == group && it.kind() == kind)
        };
        let (known, schema) = find(group, kind).or_else(|| find("", "ConfigMap"))?;
        Some(Type::Builtin(schema.get_or_init(|| known.schema()).root()))
    }
}

impl<'s> Type<'s> {
    pub(crate) fn field(self, name: &str) -> Option<Self> {
        match self {
            Self::Builtin(node) => {
                let is_it = |(owner, list): &(&str, &str)| {
                    *list == name && node.type_name().is_some_and(|it| it.ends_with(owner))
                };
                node.declared_field(name).filter(|_| !LATER_LISTS.iter().any(is_it)).map(Self::Builtin)
            }
            Self::Custom { document, schema } => {
                Self::resolved(document, schema["properties"].get(name).or_else(|| schema.get("additionalProperties"))?)
            }
        }
    }

    pub(crate) fn item(self) -> Option<Self> {
        match self {
            Self::Builtin(node) => Some(Self::Builtin(node.item())),
            Self::Custom { document, schema } => {
                Self::resolved(document, schema.get("items").filter(|_| schema["type"] == "array")?)
            }
        }
    }

    /// The fields that identify the items of a list that merges, which are none for a list of scalars.
    pub(crate) fn merge_keys(self) -> Option<Vec<&'s str>> {
        match self {
            Self::Builtin(node) => {
                node.merges_on_patch().then(|| node.list_keys().iter().map(String::as_str).collect())
            }
            Self::Custom { schema, .. } => {
                schema["x-kubernetes-patch-strategy"].as_str()?.split(',').find(|strategy| *strategy == "merge")?;
                Some(match schema["x-kubernetes-list-map-keys"].as_array() {
                    Some(keys) => keys.iter().filter_map(Value::as_str).collect(),
                    None => Vec::from_iter(schema["x-kubernetes-patch-merge-key"].as_str()),
                })
            }
        }
    }

    fn resolved(document: &'s Value, schema: &'s Value) -> Option<Self> {
        let target = |schema: &&'s Value| document.pointer(schema["$ref"].as_str()?.strip_prefix('#')?);
        // References may form a circle.
        let schema = std::iter::successors(Some(schema), target).take(32).find(|it| it.get("$ref").is_none())?;
        schema.is_object().then_some(Self::Custom { document, schema })
    }
}
