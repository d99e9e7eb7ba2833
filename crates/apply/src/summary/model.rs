//! The parts of a summary.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ObjectId;

/// An object that changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Object {
    /// Which object it is.
    #[serde(flatten)]
    pub id: ObjectId,
    /// What is done to it.
    pub action: Action,
    /// The fields that change. An object that is created or deleted lists none.
    pub changes: Vec<Change>,
    /// What follows from them.
    pub effects: Vec<Effect>,
}

/// What is done to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It does not exist yet.
    Create,
    /// It is changed in place.
    Update,
    /// It is deleted and created anew.
    Recreate,
    /// It is deleted.
    Delete,
}

/// One field before and after. Null stands for a field that is not there.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The field, spelt as a [`FieldPath`](crate::FieldPath) is. Items of a list without keys go by position.
    pub path: String,
    /// Its value now.
    pub before: Value,
    /// Its value after the run.
    pub after: Value,
}

/// A consequence of an object's changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// The workload restarts its Pods.
    Restart {
        /// The fields that cause it.
        paths: Vec<String>,
    },
    /// What someone else wrote is changed or removed.
    Overwrite {
        /// Their field manager.
        manager: String,
        /// The fields.
        paths: Vec<String>,
    },
    /// The role allows something that it did not.
    Grant {
        /// What may be done.
        verbs: Vec<String>,
        /// To which resources, such as `deployments.apps`, or URLs.
        resources: Vec<String>,
        /// To which objects of them; to all if it is empty.
        names: Vec<String>,
    },
}

/// An object that is left as it is, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// Which object it is.
    #[serde(flatten)]
    pub id: ObjectId,
    /// The cause, in words.
    pub reason: String,
}

/// A hook that runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// When it runs, such as `pre-upgrade`.
    pub event: String,
    /// Its object's kind.
    pub kind: String,
    /// Its object's name.
    pub name: String,
}

/// Changes that are the same in each of some objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group<'s> {
    /// The objects.
    pub objects: Vec<&'s Object>,
    /// What changes in each.
    pub changes: Vec<&'s Change>,
}

/// Whether `path` is the field `outer`, or lies within it.
pub(crate) fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
