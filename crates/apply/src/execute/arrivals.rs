//! What a run has written that its later objects may need. In a dry run: what it would have.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rk_client::transport::lock;

use crate::crd::defined_kind;
use crate::{Entry, ObjectId, Outcome};

/// Kinds whose absence makes admission refuse the objects that name them.
const PREREQUISITES: [&str; 6] =
    ["Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"];

#[derive(Default)]
pub(super) struct Arrivals {
    /// When each CRD was written, by group and kind.
    defined_at: Mutex<HashMap<(String, String), Instant>>,
    created: Mutex<Vec<ObjectId>>,
}

impl Arrivals {
    pub(super) fn note_written(&self, entry: &Entry) {
        if entry.id.is_crd() {
            let crd = entry.manifest.object();
            let (group, kind) = defined_kind(&crd);
            lock(&self.defined_at).insert((group.into(), kind.into()), Instant::now());
        } else if entry.outcome == Outcome::Created && PREREQUISITES.contains(&entry.id.kind()) {
            lock(&self.created).push(entry.id.clone());
        }
    }

    /// How long ago this run wrote the CRD of the object's kind.
    pub(super) fn defined_since(&self, id: &ObjectId) -> Option<Duration> {
        lock(&self.defined_at).get(&(id.group().to_owned(), id.kind().to_owned())).map(Instant::elapsed)
    }

    pub(super) fn crds_written(&self) -> u32 {
        lock(&self.defined_at).len().try_into().unwrap_or(u32::MAX)
    }

    /// A namespace, account, class or role that this run created.
    pub(super) fn find_created(&self, is_wanted: impl Fn(&ObjectId) -> bool) -> Option<ObjectId> {
        lock(&self.created).iter().find(|id| is_wanted(id)).cloned()
    }
}
