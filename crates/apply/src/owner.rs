//! Whose an object is, by the marks that releases and ApplySets put on it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json;

pub(crate) const PART_OF_LABEL: &str = "applyset.kubernetes.io/part-of";
pub(crate) const ID_LABEL: &str = "applyset.kubernetes.io/id";
pub(crate) const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// The release or ApplySet that objects belong to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Owner {
    /// Neither.
    Nobody,
    /// The ApplySet of this ID.
    ApplySet(String),
    /// A Helm release.
    Release {
        /// Its name.
        name: String,
        /// Its namespace.
        namespace: String,
    },
}

impl Owner {
    /// The release `name` in `namespace`.
    pub fn release(name: &str, namespace: &str) -> Self {
        Self::Release { name: name.into(), namespace: namespace.into() }
    }

    /// Another release or set that has the object of this `metadata`.
    pub fn rival(&self, metadata: &Value) -> Option<Self> {
        Self::named_in(metadata).find(|owner| owner != self)
    }

    /// Whether the object of this `metadata` carries this owner's marks.
    pub fn has_marked(&self, metadata: &Value) -> bool {
        Self::named_in(metadata).any(|owner| owner == *self)
    }

    pub(crate) fn named_in(metadata: &Value) -> impl Iterator<Item = Self> {
        let annotation = |key| json::at(metadata, &["annotations", key]).as_str();
        let release = annotation(RELEASE_NAME).zip(annotation(RELEASE_NAMESPACE));
        let set = json::at(metadata, &["labels", PART_OF_LABEL]).as_str();
        let release = release.map(|(name, namespace)| Self::release(name, namespace));
        release.into_iter().chain(set.map(|id| Self::ApplySet(id.into())))
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nobody => f.write_str("nobody"),
            Self::ApplySet(id) => write!(f, "the ApplySet {id}"),
            Self::Release { name, namespace } => write!(f, "the release {name:?} in {namespace}"),
        }
    }
}
