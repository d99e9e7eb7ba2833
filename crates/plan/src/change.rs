//! What a plan applies.

use serde::{Deserialize, Serialize};

/// A reviewed change of either kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// An apply.
    Manifests(Box<rk_apply::Reviewed>),
    /// An install or an upgrade.
    Release(Box<rk_release::Reviewed>),
}

impl Change {
    /// The release's namespace, or that of objects whose manifests name none.
    pub fn namespace(&self) -> &str {
        match self {
            Self::Manifests(reviewed) => reviewed.namespace(),
            Self::Release(reviewed) => reviewed.namespace(),
        }
    }

    /// What makes it confidential, if anything does. Any of a release's values may be a password.
    pub(crate) fn confidential_part(&self) -> Option<&'static str> {
        match self {
            Self::Manifests(reviewed) => reviewed.holds_a_secret().then_some("a Secret"),
            Self::Release(_) => Some("a release"),
        }
    }
}

impl From<rk_apply::Reviewed> for Change {
    fn from(reviewed: rk_apply::Reviewed) -> Self {
        Self::Manifests(reviewed.into())
    }
}

impl From<rk_release::Reviewed> for Change {
    fn from(reviewed: rk_release::Reviewed) -> Self {
        Self::Release(reviewed.into())
    }
}
