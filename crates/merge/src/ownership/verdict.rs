//! The answer of a local conflict check.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{FieldPath, ManagerEntry, Operation, OwnershipError};

/// Whether the server would refuse an apply for the sake of other managers.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It would not. It may still find the result invalid.
    Clear,
    /// It would, for these conflicts, which are sorted by field. A field with several owners has one for each.
    Conflicts(Vec<Conflict>),
    /// Only the server can tell, for this reason.
    Unknown(OwnershipError),
}

/// A field that an apply would change, and one manager who owns it.
///
/// The values may be a Secret's. They are left out of `Debug`, and whoever shows them must mask them.
#[derive(Clone, PartialEq)]
pub struct Conflict {
    pub(super) path: FieldPath,
    pub(super) owner: Arc<ManagerEntry>,
    pub(super) live: Option<Value>,
    pub(super) wanted: Option<Value>,
}

impl Conflict {
    /// The field.
    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// The owner's name.
    pub fn manager(&self) -> &str {
        self.owner.manager()
    }

    /// How the owner wrote.
    pub fn operation(&self) -> Operation {
        self.owner.operation()
    }

    /// The API version in which the owner wrote.
    pub fn api_version(&self) -> &str {
        self.owner.api_version()
    }

    /// When the owner last changed the object, as in RFC 3339.
    pub fn time(&self) -> Option<&str> {
        self.owner.time()
    }

    /// The subresource through which the owner wrote, if any.
    pub fn subresource(&self) -> Option<&str> {
        self.owner.subresource()
    }

    /// The value in the live object. There is none if the owner set a value that the server does not store.
    pub fn live(&self) -> Option<&Value> {
        self.live.as_ref()
    }

    /// The value in the manifest.
    pub fn wanted(&self) -> Option<&Value> {
        self.wanted.as_ref()
    }
}

impl fmt::Debug for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conflict")
            .field("path", &self.path)
            .field("manager", &self.manager())
            .field("operation", &self.operation())
            .field("subresource", &self.subresource())
            .finish_non_exhaustive()
    }
}
