//! Remembers that a chart's `crds/` matched the cluster, and in which state each CRD was then.
//!
//! Sending a few large CRDs costs the server more than all the rest of an upgrade. Their metadata tells whether
//! they have changed since. rk uses this cache only to decide whether to warn.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use rk_apply::Cluster;
use rk_chart::Definition;
use serde_json::Value;

use crate::manifest::CRD;

const FOLDER: &str = "definitions-1";

pub(super) type State = u64;

/// The generation counts every change of the spec.
pub(super) fn state(metadata: &Value) -> State {
    hash(["uid", "generation", "labels", "annotations"].map(|field| metadata[field].to_string()))
}

fn hash(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

pub(super) struct Memo(PathBuf);

impl Memo {
    pub(super) fn of(cluster: &Cluster, files: &[Definition]) -> Option<Self> {
        if files.is_empty() {
            return None;
        }
        let folder = cluster.cache_dir()?.join(FOLDER);
        let contents: Vec<_> = files.iter().map(Definition::data).collect();
        Some(Self(folder.join(format!("{:016x}", hash(contents)))))
    }

    pub(super) async fn holds(&self, cluster: &Cluster) -> bool {
        let checked = async {
            let states: Vec<State> = serde_json::from_slice(&std::fs::read(&self.0).ok()?).ok()?;
            let crds = cluster.collection("apiextensions.k8s.io/v1", CRD).await.ok()?.lagging(true);
            let live: HashSet<_> = crds.list_metadata("").await.ok()?.iter().map(state).collect();
            Some(states.iter().all(|state| live.contains(state)))
        };
        checked.await == Some(true)
    }

    /// Keeps the states, if every object has one. A cache that cannot be written, or is cut short, is only slower.
    pub(super) fn remember(&self, states: impl IntoIterator<Item = Option<State>>) {
        let Some(states) = states.into_iter().collect::<Option<Vec<_>>>() else { return };
        let text = Value::from(states).to_string();
        let _ = self.0.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&self.0, text));
    }
}
