//! Keeps a provider's data when the provider goes.

use rk_apply::{Collection, ErrorKind, Manifest};
use serde_json::Value;

use crate::run::Run;
use crate::{MANAGER, Result};

const POLICY: &str = "persistentVolumeClaimRetentionPolicy";

/// A StatefulSet may be set to take its claims along. This lifts that, and frees the claims that it owns.
pub(crate) async fn retain_claims(run: &Run, set: &Manifest) -> Result<()> {
    let takes_claims = |set: &Value| set["spec"][POLICY]["whenDeleted"] == "Delete";
    let cluster = run.cluster.in_namespace(set.namespace().unwrap_or(run.namespace()));
    let sets = cluster.collection("apps/v1", "StatefulSet").await?;
    let Some(live) = sets.get(set.name().unwrap_or_default()).await? else { return Ok(()) };
    let uid = live["metadata"]["uid"].clone();
    if takes_claims(&live) {
        edit(&sets, live, |set| set["spec"][POLICY]["whenDeleted"] = "Retain".into()).await?;
    } else if !takes_claims(set.value()) {
        return Ok(());
    }
    let claims = cluster.collection("v1", "PersistentVolumeClaim").await?;
    let free = |claim: &mut Value| {
        let owners = claim.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut);
        owners.into_iter().for_each(|owners| owners.retain(|owner| owner["uid"] != uid));
    };
    for claim in claims.list("").await? {
        edit(&claims, claim, free).await?;
    }
    Ok(())
}

/// Controllers write these objects all the time, so the change starts over from what they left.
async fn edit(objects: &Collection, mut live: Value, change: impl Fn(&mut Value)) -> Result<()> {
    const ATTEMPTS: u32 = 20;
    let mut attempt = 1;
    loop {
        let mut changed = live.clone();
        change(&mut changed);
        if changed == live {
            return Ok(());
        }
        match objects.replace(&changed, MANAGER).await {
            Err(error) if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::NotFound) && attempt < ATTEMPTS => {}
            result => return Ok(result.map(drop)?),
        }
        let name = live["metadata"]["name"].as_str().unwrap_or_default();
        let Some(now) = objects.get(name).await? else { return Ok(()) };
        (live, attempt) = (now, attempt + 1);
    }
}
