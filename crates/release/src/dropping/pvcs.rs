//! Keeps the PVCs of a StatefulSet whose retention policy would take them along.

use rk_apply::{Collection, ErrorKind, Manifest, ObjectId};
use serde_json::Value;

use crate::run::Run;
use crate::{Diagnostic, MANAGER, Result};

const POLICY: &str = "persistentVolumeClaimRetentionPolicy";

/// Lifts the policy of `set`, frees the PVCs that it owns, and names them. A dry run only names them.
pub(super) async fn retain(run: &Run, set: &Manifest, id: &ObjectId, is_dry: bool) -> Result<()> {
    let takes_pvcs = |set: &Value| set["spec"][POLICY]["whenDeleted"] == "Delete";
    let cluster = run.cluster.in_namespace(id.namespace().unwrap_or_default());
    let sets = cluster.collection("apps/v1", "StatefulSet").await?;
    let Some(live) = sets.get(id.name()).await? else { return Ok(()) };
    // A run that was killed may have lifted the policy and not yet freed the PVCs.
    if !takes_pvcs(&live) && !takes_pvcs(set.value()) {
        return Ok(());
    }
    let uid = live["metadata"]["uid"].clone();
    let pvcs = cluster.collection("v1", "PersistentVolumeClaim").await?;
    let is_owned =
        |pvc: &Value| pvc["metadata"]["ownerReferences"].as_array().into_iter().flatten().any(|it| it["uid"] == uid);
    for pvc in pvcs.list("").await?.iter().filter(|pvc| is_owned(pvc)) {
        // The server takes no name of a PVC or a namespace that a shell would have to quote.
        let [name, namespace] = ["name", "namespace"].map(|key| pvc["metadata"][key].as_str().unwrap_or_default());
        let warning = format!("persistentvolumeclaim/{name} is kept: it may hold data, though {id} goes");
        let hint = format!("to delete it all the same: kubectl delete persistentvolumeclaim/{name} -n {namespace}");
        run.warn(Diagnostic::from(warning).hint(hint));
    }
    if is_dry {
        return Ok(());
    }

    edit(&sets, live, |set| set["spec"][POLICY]["whenDeleted"] = "Retain".into()).await?;
    let free = |pvc: &mut Value| {
        if let Some(owners) = pvc.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut) {
            owners.retain(|owner| owner["uid"] != uid);
        }
    };
    // Listed again, since the controller went on adopting PVCs until the policy was lifted.
    for pvc in pvcs.list("").await? {
        edit(&pvcs, pvc, free).await?;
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
