//! Keeps the PVCs of a StatefulSet whose retention policy would take them along.

use rk_apply::{Cluster, Collection, Manifest};
use rk_core::{Diagnostic, ObjectId};
use serde_json::Value;

use crate::error::Result;
use crate::event::Events;
use crate::marks::MANAGER;

const PVC: &str = "PersistentVolumeClaim";
const POLICY: &str = "persistentVolumeClaimRetentionPolicy";

/// A live StatefulSet that would take its PVCs along.
pub(super) struct Owner {
    id: ObjectId,
    live: Value,
    sets: Collection,
    pvcs: Collection,
}

impl Owner {
    /// `set` is the release's manifest of the StatefulSet `id`.
    pub(super) async fn find(cluster: &Cluster, set: &Manifest, id: &ObjectId) -> Result<Option<Self>> {
        let takes_pvcs = |set: &Value| set["spec"][POLICY]["whenDeleted"] == "Delete";
        let cluster = cluster.in_namespace(id.namespace().unwrap_or_default());
        let sets = cluster.collection("apps/v1", "StatefulSet").await?;
        let Some(live) = sets.get(id.name()).await? else { return Ok(None) };
        // The manifest counts too, since a run that was killed may have lifted the policy and not yet freed the PVCs.
        if !takes_pvcs(&live) && !takes_pvcs(set.value()) {
            return Ok(None);
        }
        Ok(Some(Self { id: id.clone(), live, sets, pvcs: cluster.collection("v1", PVC).await? }))
    }

    pub(super) async fn warn_of_pvcs(&self, events: &Events) -> Result<()> {
        for pvc in self.pvcs.list("").await? {
            let metadata = &pvc["metadata"];
            if metadata["ownerReferences"].as_array().into_iter().flatten().any(|owner| self.is(owner)) {
                let pvc = ObjectId::new("v1", PVC, self.id.namespace(), metadata["name"].as_str().unwrap_or_default());
                events.warn(
                    Diagnostic::new(format!("{pvc} is kept: it may hold data, though {} goes", self.id))
                        .with_hint(pvc.how_to_delete()),
                );
            }
        }
        Ok(())
    }

    /// Lifts the policy, and takes the StatefulSet out of its PVCs' owners.
    pub(super) async fn free_pvcs(&self) -> Result<()> {
        edit(&self.sets, self.live.clone(), |set| set["spec"][POLICY]["whenDeleted"] = "Retain".into()).await?;
        let free = |pvc: &mut Value| {
            if let Some(Value::Array(owners)) = pvc.pointer_mut("/metadata/ownerReferences") {
                owners.retain(|owner| !self.is(owner));
            }
        };
        // The PVCs are listed only now, since the controller went on adopting them until the policy was lifted.
        for pvc in self.pvcs.list("").await? {
            edit(&self.pvcs, pvc, free).await?;
        }
        Ok(())
    }

    fn is(&self, reference: &Value) -> bool {
        reference["uid"] == self.live["metadata"]["uid"]
    }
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
            Err(error)
                if matches!(error.kind(), rk_apply::ErrorKind::Conflict | rk_apply::ErrorKind::NotFound)
                    && attempt < ATTEMPTS => {}
            result => return Ok(result.map(drop)?),
        }
        let name = live["metadata"]["name"].as_str().unwrap_or_default();
        let Some(now) = objects.get(name).await? else { return Ok(()) };
        (live, attempt) = (now, attempt + 1);
    }
}
