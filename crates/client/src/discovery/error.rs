//! Why a kind could not be found.

use rk_core::Hint;

use crate::transport::TransportError;

/// Why a kind could not be found.
#[derive(Clone, Debug, thiserror::Error)]
pub enum DiscoveryError {
    /// The server has no such kind. From `preferred`, `api_version` is the group alone.
    #[error("no matches for kind {kind:?} in {} {api_version:?}", if *.any_version { "group" } else { "version" })]
    NotServed {
        /// Where the kind was looked for.
        api_version: String,
        /// The kind.
        kind: String,
        /// Every version of the group was searched.
        any_version: bool,
        /// What may have been meant.
        hint: Option<String>,
    },
    /// No kind has this plural, singular or short name.
    #[error("the server doesn't have a resource type {name:?}")]
    UnknownName {
        /// The name as it was given.
        name: String,
        /// Why the kind may exist all the same.
        hint: Option<String>,
    },
    /// The API is registered, but the server behind it does not answer.
    #[error("the API {api_version:?} is registered but unavailable")]
    Unavailable {
        /// The API.
        api_version: String,
        /// Where to look for the cause.
        hint: String,
    },
    /// A status other than success, or a body that is not the document asked for.
    #[error("cannot read {path} from the server: {reason}")]
    Unreadable {
        /// The document.
        path: String,
        /// The HTTP status of the answer.
        status: u16,
        /// What is wrong with the answer.
        reason: String,
    },
    /// No complete answer came.
    #[error(transparent)]
    Transport(#[from] TransportError),
}

impl DiscoveryError {
    pub(super) fn unavailable(group: &str, version: &str) -> Self {
        let service = format!("{version}.{group}");
        let hint = format!("the APIService {service:?} says why; the Pods behind it may be down");
        Self::Unavailable { api_version: rk_core::api_version(group, version), hint }
    }

    /// What to do about it, if there is a likely cure.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::NotServed { hint, .. } | Self::UnknownName { hint, .. } => hint.as_ref().map(Hint::from),
            Self::Unavailable { hint, .. } => Some(hint.into()),
            Self::Unreadable { status: 401, .. } => {
                Some("you must be logged in: the server rejected the credentials".into())
            }
            Self::Unreadable { .. } => None,
            Self::Transport(error) => error.hint(),
        }
    }
}
