//! Why a request gave no object.

use std::fmt;

use rk_merge::MergeError;
use serde::Deserialize;

use super::FieldConflict;
use crate::discovery::{DiscoveryError, Resource};
use crate::transport::{Reply, TransportError};

/// The most of a reply that is shown when it is not a Status, such as a proxy's error page.
const LONGEST_PLAIN_MESSAGE: usize = 500;

/// Why a request gave no object. Its `Display` has the server's words, which may quote a Secret's values.
#[derive(Clone)]
pub enum Fault {
    /// The server answered with an error.
    Refused(Box<Status>),
    /// No complete answer came.
    Transport(TransportError),
    /// The kind could not be found.
    Discovery(DiscoveryError),
    /// The answer is malformed, or is not the API server's own. The text says why.
    Unreadable(String),
}

/// The server's account of a refusal. It may quote a Secret's values, so it has no `Debug`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    /// The HTTP status.
    pub code: u16,
    /// The server's word for it, such as `AlreadyExists`.
    pub reason: String,
    /// The server's sentence.
    pub message: String,
    /// What it is about.
    pub details: Details,
    #[serde(skip)]
    conflicts: Vec<FieldConflict>,
    #[serde(skip)]
    follows_failure: bool,
    /// The body was no Status, so a gateway may have sent it.
    #[serde(skip)]
    pub is_page: bool,
}

/// The object and the fields that a [`Status`] is about.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The object's name.
    pub name: String,
    /// The plural of its kind.
    pub kind: String,
    /// One for each field at fault.
    pub causes: Vec<Cause>,
}

/// What is wrong with one field.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// The server's word for it, such as `FieldValueInvalid`.
    pub reason: String,
    /// The server's sentence.
    pub message: String,
    /// The field's path.
    pub field: String,
}

impl Status {
    /// Server-side apply answers a manifest that does not fit the schema with a 500.
    pub fn is_typed_patch_failure(&self) -> bool {
        self.code == 500 && self.message.contains("failed to create typed patch object")
    }

    /// Whether the request or the stored object would exceed the server's limit.
    pub fn is_too_large(&self) -> bool {
        self.code == 413
            || (self.code == 500 && (self.message.contains("too large") || self.message.contains("ResourceExhausted")))
    }
}

impl Fault {
    /// The reply at its word. [`Api::refusal`](super::Api::refusal) first checks whose it is.
    pub(super) fn refusal(reply: &Reply) -> Self {
        let mut status: Status = serde_json::from_slice(&reply.body).unwrap_or_default();
        (status.code, status.follows_failure) = (reply.status, reply.follows_failure);
        status.is_page = !reply.is_status();
        let conflicts = status.details.causes.iter().filter(|cause| cause.reason == "FieldManagerConflict");
        status.conflicts = conflicts.map(|cause| FieldConflict::parse(&cause.field, &cause.message)).collect();
        if status.message.is_empty() {
            let body: String =
                String::from_utf8_lossy(&reply.body).trim().chars().take(LONGEST_PLAIN_MESSAGE).collect();
            status.message = format!("the server answered {}: {body}", reply.status);
        }
        Self::Refused(Box::new(status))
    }

    /// An answer that is not the API server's own. It says nothing about the object, so it has no code.
    pub fn foreign(status: u16) -> Self {
        Self::Unreadable(format!(
            "it has the status {status} but is not the API server's own; a gateway may have sent it"
        ))
    }

    /// For a request about the object `name`, or with `None` a list. A gateway that is built like an API server sends
    /// a Status too, but about something of its own, such as a cluster that it does not know.
    pub(super) fn unless_about_another(self, name: Option<&str>) -> Self {
        let is_about_another = self.status().is_some_and(|status| {
            // An aggregated server may put the namespace before the name.
            let named = status.details.name.rsplit('/').next().unwrap_or_default();
            status.code == 404 && !named.is_empty() && Some(named) != name
        });
        if is_about_another && !self.is_missing_namespace() { Self::foreign(404) } else { self }
    }

    /// A refusal that was foreseen here, in the form that the server gives its own.
    pub fn foreseen(code: u16, reason: &str, message: String, causes: Vec<Cause>) -> Self {
        let details = Details { causes, ..Details::default() };
        Self::Refused(Box::new(Status { code, reason: reason.into(), message, details, ..Status::default() }))
    }

    /// The refusal that the server gives for an object that does not exist.
    pub fn not_found(resource: &Resource, name: &str) -> Self {
        let dot = if resource.group.is_empty() { "" } else { "." };
        let message = format!("{}{dot}{} {name:?} not found", resource.plural, resource.group);
        let details = Details { name: name.into(), kind: resource.plural.clone(), causes: Vec::new() };
        Self::Refused(Box::new(Status { code: 404, reason: "NotFound".into(), message, details, ..Status::default() }))
    }

    /// The refusal that the server gives for an object with these faults.
    pub fn invalid(causes: Vec<Cause>) -> Self {
        Self::foreseen(422, "Invalid", String::new(), causes)
    }

    /// The refusal that the server gives for a server-side apply with these conflicts.
    pub fn conflicting(conflicts: Vec<FieldConflict>) -> Self {
        Self::Refused(Box::new(Status { code: 409, reason: "Conflict".into(), conflicts, ..Status::default() }))
    }

    /// An answer that cannot be decoded.
    pub fn unreadable(error: serde_json::Error) -> Self {
        // A message about data would quote it.
        Self::Unreadable(if error.is_data() { "it is not a Kubernetes object".into() } else { error.to_string() })
    }

    /// The server's account, if this is a refusal.
    pub fn status(&self) -> Option<&Status> {
        match self {
            Self::Refused(status) => Some(status),
            _ => None,
        }
    }

    /// The HTTP status, if this is a refusal.
    pub fn code(&self) -> Option<u16> {
        self.status().map(|status| status.code)
    }

    /// The server's word for the refusal, or else what went wrong.
    pub fn reason(&self) -> String {
        self.status()
            .map(|status| status.reason.clone())
            .filter(|reason| !reason.is_empty())
            .unwrap_or_else(|| self.to_string())
    }

    /// The same, as the answer to a request that was sent again and may have taken effect before.
    pub(super) fn after_failure(mut self) -> Self {
        if let Self::Refused(status) = &mut self {
            status.follows_failure = true;
        }
        self
    }

    /// Whether it is a conflict that the same request may have caused, when it was first sent.
    pub fn may_be_self_inflicted(&self) -> bool {
        self.status().is_some_and(|status| status.code == 409 && status.follows_failure)
    }

    /// Whether a create found the name taken.
    pub fn is_already_exists(&self) -> bool {
        self.status().is_some_and(|status| status.reason == "AlreadyExists")
    }

    /// Whether a 404 is about the URL's kind, and not about an object of it.
    pub fn is_unserved(&self) -> bool {
        match self {
            Self::Refused(status) => status.code == 404 && status.details.name.is_empty(),
            Self::Discovery(error) => matches!(error, DiscoveryError::NotServed { .. }),
            _ => false,
        }
    }

    /// Whether a 404 is about the object's namespace.
    pub fn is_missing_namespace(&self) -> bool {
        self.status().is_some_and(|status| status.code == 404 && status.details.kind == "namespaces")
    }

    /// Whether the server could not decode the object, or found it invalid.
    pub fn is_about_the_content(&self) -> bool {
        matches!(self.code(), Some(400 | 422)) || self.status().is_some_and(Status::is_typed_patch_failure)
    }

    /// The fields of a server-side apply that other managers own.
    pub fn field_conflicts(&self) -> impl Iterator<Item = &FieldConflict> {
        self.status().into_iter().flat_map(|status| &status.conflicts)
    }

    /// Whether the connection dropped when the write may already have been on its way.
    pub fn was_cut(&self) -> bool {
        matches!(self, Self::Transport(error) if error.may_have_arrived())
    }

    /// Whether a write that ended in this may have taken effect all the same.
    pub fn leaves_doubt(&self) -> bool {
        self.was_cut()
            || matches!(self, Self::Unreadable(_))
            || self.status().is_some_and(|it| it.code >= 500 && !it.is_typed_patch_failure() && !it.is_too_large())
    }

    /// Whether no other request can work either.
    pub fn is_fatal(&self) -> bool {
        match self {
            Self::Transport(error) | Self::Discovery(DiscoveryError::Transport(error)) => error.is_unreachable(),
            Self::Discovery(DiscoveryError::Unreadable { status, .. }) => *status == 401,
            _ => self.code() == Some(401),
        }
    }
}

impl From<TransportError> for Fault {
    fn from(error: TransportError) -> Self {
        Self::Transport(error)
    }
}

impl From<MergeError> for Fault {
    fn from(error: MergeError) -> Self {
        Self::foreseen(422, "Invalid", error.to_string(), Vec::new())
    }
}

impl From<DiscoveryError> for Fault {
    fn from(error: DiscoveryError) -> Self {
        Self::Discovery(error)
    }
}

/// Leaves out the server's words, which may quote a Secret's values.
impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(status) => f.debug_tuple("Refused").field(&status.code).field(&status.reason).finish(),
            Self::Transport(error) => f.debug_tuple("Transport").field(error).finish(),
            Self::Discovery(error) => f.debug_tuple("Discovery").field(error).finish(),
            Self::Unreadable(why) => f.debug_tuple("Unreadable").field(why).finish(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(status) => f.write_str(&status.message),
            Self::Transport(error) => error.fmt(f),
            Self::Discovery(error) => error.fmt(f),
            Self::Unreadable(why) => write!(f, "the server's answer cannot be read: {why}"),
        }
    }
}

impl std::error::Error for Fault {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Transport(error) => error.source(),
            Self::Discovery(error) => error.source(),
            Self::Refused(_) | Self::Unreadable(_) => None,
        }
    }
}
