//! The release's own namespace.

use rk_apply::{Cluster, Manifest};
use serde_json::json;

use crate::error::Result;
use crate::options::Spec;
use crate::state::{Action, Lock};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Namespace {
    /// It exists, or is taken to.
    Present,
    /// It is missing, and may not be created.
    Missing,
    ToCreate,
    /// It is to be created if a read finds it missing.
    ToLookFor,
}

impl Namespace {
    /// What asking for the Lease has shown. `lock` is `None` in a dry run.
    pub(crate) fn after(lock: Option<Lock>, action: Action, spec: &Spec) -> Self {
        match lock {
            Some(Lock::NoNamespace) if spec.create_namespace => Self::ToCreate,
            Some(Lock::NoNamespace) => Self::Missing,
            None | Some(Lock::Forbidden) if action == Action::Install && spec.create_namespace => Self::ToLookFor,
            _ => Self::Present,
        }
    }

    /// A user who may not look is taken to have the namespace.
    pub(super) async fn looked_up(self, cluster: &Cluster) -> Result<Self> {
        if self != Self::ToLookFor {
            return Ok(self);
        }
        match cluster.collection("v1", "Namespace").await?.get(cluster.namespace()).await {
            Ok(None) => Ok(Self::ToCreate),
            _ => Ok(Self::Present),
        }
    }
}

pub(super) fn manifest(name: &str) -> Result<Manifest> {
    let metadata = json!({"name": name, "labels": {"name": name}});
    Ok(Manifest::from_value(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))?)
}
