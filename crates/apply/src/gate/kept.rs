//! The gate's verdicts, as data and in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Occasion;
use crate::{Diagnostic, ObjectId, Owner};

/// An object that the [`Gate`](crate::Gate) kept from being deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub(super) id: ObjectId,
    pub(super) occasion: Occasion,
    pub(super) reason: Reason,
}

/// Why an object was kept. It displays as a clause, such as `it is bound to a volume`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// Another release or set has it.
    Taken(Owner),
    /// It has a keep mark, given here as `KEY: VALUE`.
    Marked(String),
    /// The run is taking back its own work, and did not create it.
    NotCreated,
    /// An inventory names it, but others wrote all of its fields.
    NotWritten,
    /// It is a PVC or a volume that is bound.
    Bound,
    /// The garbage collector would delete PVCs along with it.
    OwnsPvcs,
    /// The run that is taken back created it, and it has taken over this older object.
    Adopted(ObjectId),
    /// It is a Secret or ConfigMap that this Pod or workload refers to.
    UsedBy(ObjectId),
    /// It is cluster-scoped, and the prune is confined to a namespace.
    ClusterScoped,
    /// It is the Namespace or the CRD of this object, which stays.
    Holds(ObjectId),
    /// What the gate has to know cannot be read, for this cause.
    Unknown(String),
    /// A rule of the caller's keeps it, for the reason in this clause.
    Other(String),
}

impl Reason {
    /// For a rule that needs the live object, where the user may not read it.
    pub fn unreadable() -> Self {
        Self::Unknown("it cannot be read".into())
    }
}

impl Kept {
    /// The object.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// Why it was kept.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// The command that deletes it all the same.
    pub fn hint(&self) -> String {
        let spares_them = matches!(&self.reason, Reason::Adopted(other) if other.namespace().is_some());
        self.id.how_to_delete() + if spares_them { " --cascade=orphan" } else { "" }
    }

    pub(crate) fn warning(&self) -> Diagnostic {
        Diagnostic::new(self.to_string()).with_hint(self.hint())
    }
}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fate = match self.occasion {
            Occasion::Prune => "is not pruned",
            Occasion::Recreate => "is not recreated",
            _ => "is kept",
        };
        write!(f, "{} {fate}: {}", self.id, self.reason)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Taken(owner) => write!(f, "it belongs to {owner}"),
            Self::Marked(mark) => write!(f, "it has the keep mark {mark}"),
            Self::NotCreated => f.write_str("this run did not create it"),
            Self::NotWritten => f.write_str("the inventory names it, but others wrote all of its fields"),
            Self::Bound => f.write_str("it is bound, and its volume may hold data"),
            Self::OwnsPvcs => f.write_str("it owns PVCs, which would be deleted with it"),
            Self::Adopted(other) => write!(f, "it has taken over {other}, which was there before"),
            Self::Other(why) => f.write_str(why),
            Self::UsedBy(user) => write!(f, "{user} still refers to it"),
            Self::ClusterScoped => f.write_str("it is cluster-scoped, and no allowlist names its kind"),
            Self::Holds(other) => write!(f, "it still holds {other}"),
            Self::Unknown(cause) => write!(f, "rk cannot tell what would be lost: {cause}"),
        }
    }
}
