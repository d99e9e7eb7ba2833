//! What a review showed, in the form in which a later run is held to it.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use rk_client::api::Live;
use rk_core::{ObjectId, Place};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The changes that were reviewed, and the live objects that they rest on.
///
/// An [approved](crate::Request::approved) request makes these changes and no others. It serialises with the changed
/// fields' values, **those of Secrets included**.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Approval {
    pub(crate) cluster: ClusterId,
    objects: Arc<[Arc<Expected>]>,
    positions: Arc<HashMap<ObjectId, usize>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    cluster: ClusterId,
    objects: Arc<[Arc<Expected>]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ClusterId {
    /// The server's URL and a digest of its CA.
    pub(crate) address: String,
    /// That of the Namespace `kube-system`, if the user may read it.
    pub(crate) uid: Option<String>,
}

/// One object as the review found it, and what was to become of it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Expected {
    pub(crate) id: ObjectId,
    /// `None` if it did not exist.
    pub(crate) uid: Option<String>,
    pub(crate) fate: Fate,
    /// The run itself may take it away and create it anew.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_be_new: bool,
    /// That of a custom resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) generation: Option<i64>,
    /// The result was worked out without the server, and so lacks its defaults.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_predicted: bool,
    /// While this stays the same, so does the write's result, and the server need not be asked again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) basis: Option<String>,
    /// Those that change. A delete has all but the metadata and the status.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fate {
    Stay,
    Create,
    Update,
    Recreate,
    Delete,
}

/// A scalar, or a list without keys. Null stands for a field that is not there.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) path: String,
    pub(crate) before: Value,
    pub(crate) after: Value,
    /// The manifest has it. Otherwise it is removed, or falls back to its default.
    pub(crate) is_stated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<Place>,
}

impl Approval {
    /// Of two entries for one object, the last stands.
    pub(crate) fn new(cluster: ClusterId, objects: Arc<[Arc<Expected>]>) -> Self {
        let positions = objects.iter().enumerate().map(|(at, object)| (object.id.without_version(), at)).collect();
        Self { cluster, objects, positions: Arc::new(positions) }
    }

    /// For the time after a hook that deletes objects so that they can be created anew: their absence is expected.
    #[must_use]
    pub fn expecting_deletions(&self) -> Self {
        let lenient = |object: &Arc<Expected>| Arc::new(Expected { may_be_new: true, ..Expected::clone(object) });
        Self { objects: self.objects.iter().map(lenient).collect(), ..self.clone() }
    }

    pub(crate) fn get(&self, id: &ObjectId) -> Option<&Expected> {
        Some(self.objects.get(*self.positions.get(&id.without_version())?)?)
    }

    pub(crate) fn deletes(&self) -> impl Iterator<Item = &Expected> {
        self.objects.iter().map(Arc::as_ref).filter(|object| object.fate == Fate::Delete)
    }

    /// Whether the review showed this very object with this fate, and not another of its name.
    pub(crate) fn shows(&self, live: &Live, fate: Fate) -> bool {
        self.get(&live.id()).is_some_and(|object| object.fate == fate && object.is(live))
    }
}

impl Expected {
    pub(crate) fn is(&self, live: &Live) -> bool {
        self.uid.as_ref() == Some(&live.meta.uid)
    }
}

impl ClusterId {
    /// The UID goes first, since one cluster can have many addresses, and a new one can take over an old one's.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.uid.as_ref().zip(other.uid.as_ref()).map_or(self.address == other.address, |(one, other)| one == other)
    }
}

impl From<Stored> for Approval {
    fn from(Stored { cluster, objects }: Stored) -> Self {
        Self::new(cluster, objects)
    }
}

impl From<Approval> for Stored {
    fn from(Approval { cluster, objects, .. }: Approval) -> Self {
        Self { cluster, objects }
    }
}

impl fmt::Debug for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Approval").field("objects", &self.objects.len()).finish_non_exhaustive()
    }
}
