use std::collections::HashMap;

use rk_core::split_api_version;
use serde::{Deserialize, Serialize};

use crate::{Manifest, ObjectId};

/// Objects by name, in whichever API version. It can be filled from manifests, whose scope is not known yet.
///
/// ```
/// use rk_apply::{Manifests, ObjectSet};
///
/// let manifests = Manifests::parse("app.yaml", b"{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}")?;
/// let set = ObjectSet::of(manifests.iter(), "shop");
/// assert!(manifests.iter().all(|manifest| set.has_manifest(manifest, "shop") && !set.has_manifest(manifest, "blog")));
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObjectSet {
    by_name: HashMap<String, Vec<Member>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Member {
    group: String,
    kind: String,
    /// `None` for an object that is known to be cluster-scoped.
    namespace: Option<String>,
}

impl ObjectSet {
    /// The objects of `manifests`. Those that name no namespace are in `namespace`, unless they are cluster-scoped.
    pub fn of<'m>(manifests: impl IntoIterator<Item = &'m Manifest>, namespace: &str) -> Self {
        let mut set = Self::default();
        for manifest in manifests {
            set.add_manifest(manifest, namespace);
        }
        set
    }

    /// Adds an object. The core group is the empty string.
    pub fn add(&mut self, group: &str, kind: &str, namespace: Option<&str>, name: &str) {
        let member = Member { group: group.into(), kind: kind.into(), namespace: namespace.map(Into::into) };
        self.by_name.entry(name.into()).or_default().push(member);
    }

    /// Adds the object of `manifest`, which is in `namespace` unless it names another.
    pub fn add_manifest(&mut self, manifest: &Manifest, namespace: &str) {
        let (group, _) = split_api_version(manifest.api_version());
        let namespace = manifest.namespace().unwrap_or(namespace);
        self.add(group, manifest.kind(), Some(namespace), manifest.name().unwrap_or_default());
    }

    /// Whether it has the object.
    pub fn has(&self, id: &ObjectId) -> bool {
        self.find(id.group(), id.kind(), id.namespace(), id.name())
    }

    /// Whether it has the object of `manifest`, which is in `namespace` unless it names another.
    pub fn has_manifest(&self, manifest: &Manifest, namespace: &str) -> bool {
        let (group, _) = split_api_version(manifest.api_version());
        let namespace = manifest.namespace().unwrap_or(namespace);
        self.find(group, manifest.kind(), Some(namespace), manifest.name().unwrap_or_default())
    }

    fn find(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> bool {
        self.by_name.get(name).into_iter().flatten().any(|member| {
            let is_there = member.namespace.as_deref().zip(namespace).is_none_or(|(own, other)| own == other);
            member.group == group && member.kind == kind && is_there
        })
    }
}

impl<'i> Extend<&'i ObjectId> for ObjectSet {
    fn extend<I: IntoIterator<Item = &'i ObjectId>>(&mut self, ids: I) {
        for id in ids {
            self.add(id.group(), id.kind(), id.namespace(), id.name());
        }
    }
}

impl<'i> FromIterator<&'i ObjectId> for ObjectSet {
    fn from_iter<I: IntoIterator<Item = &'i ObjectId>>(ids: I) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }
}
