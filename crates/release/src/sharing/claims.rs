//! Keeps a provider's data when the provider goes.

use rk_apply::Manifests;
use serde_json::Value;

use crate::run::Run;
use crate::{MANAGER, Result};

/// A StatefulSet may be set to take its claims along. This lifts that, and frees the claims that it owns.
pub(crate) async fn retain_claims(run: &Run, objects: &Manifests) -> Result<()> {
    const POLICY: &str = "persistentVolumeClaimRetentionPolicy";
    for object in objects.iter().filter(|object| object.kind() == "StatefulSet") {
        let cluster = run.cluster.in_namespace(object.namespace().unwrap_or(run.namespace()));
        let sets = cluster.collection("apps/v1", "StatefulSet").await?;
        let Some(mut set) = sets.get(object.name().unwrap_or_default()).await? else { continue };
        if set["spec"][POLICY]["whenDeleted"] == "Delete" {
            set["spec"][POLICY]["whenDeleted"] = "Retain".into();
            // Its controller writes the status all the time.
            set["metadata"]["resourceVersion"] = "".into();
            sets.replace(&set, MANAGER).await?;
        } else if object.value()["spec"][POLICY]["whenDeleted"] != "Delete" {
            continue;
        }
        let claims = cluster.collection("v1", "PersistentVolumeClaim").await?;
        for mut claim in claims.list("").await? {
            let is_ours = |owner: &Value| owner["uid"] == set["metadata"]["uid"];
            if let Some(owners) =
                claim["metadata"]["ownerReferences"].as_array_mut().filter(|all| all.iter().any(is_ours))
            {
                owners.retain(|owner| !is_ours(owner));
                claim["metadata"]["resourceVersion"] = "".into();
                claims.replace(&claim, MANAGER).await?;
            }
        }
    }
    Ok(())
}
