//! Why a kind could not be found.

use crate::transport::TransportError;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum DiscoveryError {
    /// The server has no such kind. From `preferred`, `api_version` is the group alone.
    #[error("no matches for kind {kind:?} in {} {api_version:?}", if *.any_version { "group" } else { "version" })]
    NotServed { api_version: String, kind: String, any_version: bool, hint: Option<String> },
    #[error("the server doesn't have a resource type {name:?}")]
    UnknownName { name: String, hint: Option<String> },
    /// The API is registered, but the server behind it does not answer.
    #[error("the API {api_version:?} is registered but unavailable")]
    Unavailable { api_version: String, hint: String },
    /// A status other than success, or a body that is not the document asked for.
    #[error("cannot read {path} from the server: {reason}")]
    Unreadable { path: String, status: u16, reason: String },
    #[error(transparent)]
    Transport(#[from] TransportError),
}

impl DiscoveryError {
    pub(super) fn unavailable(group: &str, version: &str) -> Self {
        let service = format!("{version}.{group}");
        let hint = format!("the APIService {service:?} says why; the Pods behind it may be down");
        Self::Unavailable { api_version: rk_core::api_version(group, version), hint }
    }

    pub(crate) fn hint(&self) -> Option<&str> {
        match self {
            Self::NotServed { hint, .. } | Self::UnknownName { hint, .. } => hint.as_deref(),
            Self::Unavailable { hint, .. } => Some(hint),
            Self::Unreadable { status: 401, .. } => Some("you must be logged in: the server rejected the credentials"),
            Self::Unreadable { .. } => None,
            Self::Transport(error) => error.hint(),
        }
    }
}
