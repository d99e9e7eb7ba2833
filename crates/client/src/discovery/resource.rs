//! Where the objects of one kind live.

use serde::{Deserialize, Serialize};

use crate::transport::Url;

/// A kind at one version, as the server serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    /// Empty for the core group.
    pub group: String,
    /// The version within the group.
    pub version: String,
    /// The kind, as manifests spell it.
    pub kind: String,
    /// Its name in URLs.
    pub plural: String,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

impl Resource {
    /// A kind that is served at `api_version` under the name `plural`.
    pub fn new(api_version: &str, kind: &str, plural: &str, namespaced: bool) -> Self {
        let (group, version) = rk_core::split_api_version(api_version);
        Self { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), namespaced }
    }

    /// A kind that Kubernetes itself defines. A given server may not serve it.
    pub fn builtin(api_version: &str, kind: &str) -> Option<Self> {
        rk_schemas::builtin(api_version, kind).map(Self::from)
    }

    /// The group and version, as manifests spell them.
    pub fn api_version(&self) -> String {
        rk_core::api_version(&self.group, &self.version)
    }

    /// The objects in one namespace, or with `None` in all. A kind without namespaces ignores the argument.
    pub fn collection(&self, namespace: Option<&str>) -> Url {
        let base = under(Url::root(), &self.group, &self.version);
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => base.segment("namespaces").segment(namespace).segment(&self.plural),
            None => base.segment(&self.plural),
        }
    }

    /// The URL of one object.
    pub fn object(&self, namespace: Option<&str>, name: &str) -> Url {
        self.collection(namespace).segment(name)
    }
}

impl From<&rk_schemas::Kind> for Resource {
    fn from(kind: &rk_schemas::Kind) -> Self {
        Self {
            group: kind.group().to_owned(),
            version: kind.version().to_owned(),
            kind: kind.kind().to_owned(),
            plural: kind.plural().to_owned(),
            namespaced: kind.is_namespaced(),
        }
    }
}

/// Appends `api/VERSION` or `apis/GROUP/VERSION`.
pub(super) fn under(base: Url, group: &str, version: &str) -> Url {
    if group.is_empty() { base.segment("api") } else { base.segment("apis").segment(group) }.segment(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_follow_group_and_scope() {
        let url = |api_version, kind, namespace| {
            Resource::from(rk_schemas::builtin(api_version, kind).unwrap()).object(namespace, "a:b").to_string()
        };
        assert_eq!(url("v1", "Secret", Some("shop")), "/api/v1/namespaces/shop/secrets/a:b");
        assert_eq!(url("apps/v1", "Deployment", Some("shop")), "/apis/apps/v1/namespaces/shop/deployments/a:b");
        assert_eq!(url("v1", "Node", Some("shop")), "/api/v1/nodes/a:b");
    }
}
