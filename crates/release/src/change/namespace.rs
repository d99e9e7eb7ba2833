//! The release's own namespace.

use rk_apply::{Cluster, DryRun, Manifest};
use rk_core::{Remedy, hint};
use serde_json::json;

use crate::error::{Error, ErrorKind, Result};
use crate::state::{Action, Lock};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Namespace {
    /// It exists, or is taken to.
    Present,
    /// It is missing, and may not be created.
    Missing,
    ToCreate,
    /// A read has to tell whether it is missing.
    ToLookFor {
        may_create: bool,
    },
}

impl Namespace {
    /// What asking for the Lease has shown.
    pub(crate) fn after(lock: Lock, action: Action, may_create: bool, dry_run: DryRun) -> Self {
        match lock {
            Lock::NoNamespace if may_create => Self::ToCreate,
            Lock::NoNamespace => Self::Missing,
            Lock::NotAsked | Lock::Forbidden if action == Action::Install && may_create => {
                Self::ToLookFor { may_create: true }
            }
            Lock::NotAsked if action == Action::Install && dry_run == DryRun::Server => {
                Self::ToLookFor { may_create: false }
            }
            _ => Self::Present,
        }
    }

    /// A user who may not look is taken to have the namespace.
    pub(super) async fn looked_up(self, cluster: &Cluster) -> Result<Self> {
        let Self::ToLookFor { may_create } = self else { return Ok(self) };
        match cluster.collection("v1", "Namespace").await?.get(cluster.namespace()).await {
            Ok(None) => Ok(if may_create { Self::ToCreate } else { Self::Missing }),
            _ => Ok(Self::Present),
        }
    }
}

pub(super) fn missing(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("namespaces {name:?} not found"))
        .hint(hint!["pass ", Remedy::CreateNamespace])
}

pub(super) fn manifest(name: &str) -> Result<Manifest> {
    let metadata = json!({"name": name, "labels": {"name": name}});
    Ok(Manifest::from_value(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))?)
}
