//! The release's own namespace.

use rk_apply::Manifest;
use serde_json::json;

use crate::change::Verb;
use crate::run::{Locked, Run};
use crate::{Deployment, Error, ErrorKind, Result};

/// `locked` is `None` in a dry run. A user who may not look is taken to have one.
pub(super) async fn is_missing(run: &Run, deployment: &Deployment, verb: Verb, locked: Option<Locked>) -> Result<bool> {
    match locked {
        Some(Locked::NoNamespace) => Ok(true),
        Some(Locked::Yes) => Ok(false),
        _ if verb != Verb::Install || !deployment.create_namespace => Ok(false),
        _ => Ok(matches!(run.cluster.collection("v1", "Namespace").await?.get(run.namespace()).await, Ok(None))),
    }
}

pub(super) fn manifest(run: &Run) -> Result<Manifest> {
    let metadata = json!({"name": run.namespace(), "labels": {"name": run.namespace()}});
    Ok(Manifest::from_value(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))?)
}

pub(super) async fn create(run: &Run, deployment: &Deployment, is_server_side: bool) -> Result<()> {
    if !deployment.create_namespace {
        return Err(Error::new(ErrorKind::NotFound, format!("namespaces {:?} not found", run.namespace()))
            .hint("pass --create-namespace"));
    }
    run.create_missing([manifest(run)?].into_iter().collect(), is_server_side).await.map(drop)
}
