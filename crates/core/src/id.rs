use std::fmt;

use serde::{Deserialize, Serialize};

/// Which object something is about. It prints as kubectl names objects: `deployment.apps/web`.
///
/// It serialises as `{apiVersion, kind, namespace, name}`, which is also how Kubernetes refers to objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Reference", into = "Reference")]
pub struct ObjectId {
    group: String,
    version: String,
    kind: String,
    namespace: Option<String>,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    api_version: String,
    kind: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    name: String,
}

impl ObjectId {
    /// `namespace` is `None` for a cluster-scoped object.
    pub fn new(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        let (group, version) = split_api_version(api_version);
        Self {
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            namespace: namespace.map(Into::into),
            name: name.into(),
        }
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// The API version within the group.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The group and version, as manifests spell them.
    pub fn api_version(&self) -> String {
        api_version(&self.group, &self.version)
    }

    /// The kind, as manifests spell it.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The namespace; `None` for a cluster-scoped object.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The name; empty while the server has yet to generate it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind and group as kubectl prints them: `deployment.apps`, `service`.
    pub fn type_name(&self) -> String {
        let kind = self.kind.to_lowercase();
        if self.group.is_empty() { kind } else { format!("{kind}.{}", self.group) }
    }

    /// The shell command that deletes the object.
    pub fn delete_command(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into);
        let namespace = self.namespace().map(|name| format!(" -n {}", quoted(name))).unwrap_or_default();
        format!("kubectl delete {}{namespace}", quoted(&self.to_string()))
    }

    /// The hint that goes with a warning that the object was kept.
    pub fn how_to_delete(&self) -> String {
        format!("to delete it all the same: {}", self.delete_command())
    }

    /// The API group and the kind, which together name a type in all its versions.
    pub fn group_kind(&self) -> (&str, &str) {
        (&self.group, &self.kind)
    }

    /// What is the same in every API version of one object.
    #[must_use]
    pub fn without_version(&self) -> Self {
        Self { version: String::new(), ..self.clone() }
    }

    /// Whether it is a Namespace.
    pub fn is_namespace(&self) -> bool {
        self.group_kind() == ("", "Namespace")
    }

    /// Whether it is a CustomResourceDefinition.
    pub fn is_crd(&self) -> bool {
        self.group_kind() == ("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether deleting it deletes other objects along with it, whoever made them.
    pub fn is_container(&self) -> bool {
        self.is_namespace() || self.is_crd()
    }

    /// Whether it is a Secret.
    pub fn is_secret(&self) -> bool {
        self.group.is_empty() && self.kind.eq_ignore_ascii_case("Secret")
    }

    /// The id of another object of the same kind and namespace.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() { "<unknown>" } else { &self.name };
        write!(f, "{}/{name}", self.type_name())
    }
}

impl From<Reference> for ObjectId {
    fn from(reference: Reference) -> Self {
        Self::new(&reference.api_version, &reference.kind, reference.namespace.as_deref(), &reference.name)
    }
}

impl From<ObjectId> for Reference {
    fn from(id: ObjectId) -> Self {
        Self { api_version: id.api_version(), kind: id.kind, namespace: id.namespace, name: id.name }
    }
}

/// A group and a version as manifests spell them: `apps/v1`, or `v1` for the core group.
pub fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

/// The group and the version in an `apiVersion`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
