//! Keeps a StatefulSet's Pods and PVCs from going with it.
//!
//! An orphaning delete is not enough for that. The garbage collector frees only the dependents that its cache knows, and
//! deletes one that was adopted a moment before. And under the policy `whenDeleted: Delete`, the controller takes a freed
//! PVC back. So that policy is turned off, and a finalizer keeps the StatefulSet until a list shows that it owns nothing.

use std::time::{Duration, Instant};

use rk_client::api::{self, Address, Api, Fault, Filter, Write, backoff, persistently};
use rk_client::discovery::Resource;
use rk_merge::PatchFormat;
use serde_json::{Value, json};

use crate::json;

const FINALIZER: &str = "apply.rk/grow-volumes";
const POLICY: &str = "persistentVolumeClaimRetentionPolicy";
const DEPENDENTS: [[&str; 2]; 3] = [["v1", "PersistentVolumeClaim"], ["v1", "Pod"], ["apps/v1", "ControllerRevision"]];
const TIME_FOR_LAST_STATUS: Duration = Duration::from_secs(5);
const UNSEEN: &str = "its controller has not seen its latest change";
const STRATEGIC: &str = "application/strategic-merge-patch+json";

/// Each of its steps takes the StatefulSet as it was before the hold.
pub(super) struct Hold<'a> {
    pub(super) api: &'a Api,
    pub(super) at: Address<'a>,
    pub(super) write: Write<'a>,
    /// For each wait for a controller.
    pub(super) patience: Duration,
}

fn deletes_pvcs(set: &Value) -> bool {
    set["spec"][POLICY]["whenDeleted"] == "Delete"
}

fn is_seen(set: &Value) -> bool {
    set["status"]["observedGeneration"].as_i64() >= set["metadata"]["generation"].as_i64()
}

fn has_own_status(set: &Value) -> bool {
    set["status"]["observedGeneration"] == set["metadata"]["generation"]
}

pub(super) fn as_if_never_held(mut now: Value, before: &Value) -> Value {
    if let Some(Value::Array(finalizers)) = now.pointer_mut("/metadata/finalizers") {
        finalizers.retain(|name| name != FINALIZER);
    }
    if deletes_pvcs(before) {
        json::map_at(&mut now, &["spec", POLICY]).insert("whenDeleted".into(), "Delete".into());
    }
    json::set_managed_fields(&mut now, json::at(before, json::MANAGED_FIELDS).clone());
    now
}

impl Hold<'_> {
    /// Returns once the controller has seen it, and so takes no PVC back.
    pub(super) async fn put_on(&self, set: &Value) -> Result<(), Fault> {
        // A late status of a StatefulSet that this one has just replaced would make the hold look seen. None can follow
        // a status for exactly this generation, since the controller works on one name at a time.
        if !has_own_status(set) {
            self.until(UNSEEN, is_seen).await?;
            self.briefly_until(has_own_status).await?;
        }
        self.patch(set, "finalizers", deletes_pvcs(set).then_some("Retain")).await?;
        self.until(UNSEEN, is_seen).await
    }

    /// For a StatefulSet that is not deleted after all.
    pub(super) async fn take_off(&self, set: &Value) -> Result<(), Fault> {
        self.patch(set, "$deleteFromPrimitiveList/finalizers", deletes_pvcs(set).then_some("Delete")).await
    }

    /// For one that is being deleted: frees what the garbage collector has missed, and lets it go.
    pub(super) async fn let_go(&self, set: &Value) -> Result<(), Fault> {
        let has_orphaned = |now: &Value| !json::items(now, &["metadata", "finalizers"]).iter().any(|it| it == "orphan");
        self.until("the garbage collector has not freed its Pods", has_orphaned).await?;
        // The controller writes a status by name, so a late one would land on the new StatefulSet and make that look seen.
        // It may also write none, once the revisions are freed.
        self.briefly_until(is_seen).await?;
        for resource in DEPENDENTS.into_iter().filter_map(|[api_version, kind]| Resource::builtin(api_version, kind)) {
            let filter = Filter::all(&resource.into(), self.at.namespace).metadata_only();
            persistently(|| self.free(&filter, &set["metadata"]["uid"])).await?;
        }
        match self.patch(set, "$deleteFromPrimitiveList/finalizers", None).await {
            Err(fault) if fault.code() != Some(404) => Err(fault),
            _ => Ok(()),
        }
    }

    /// A user who may not list a kind has to rely on the garbage collector for it.
    async fn free(&self, filter: &Filter, owner: &Value) -> Result<(), Fault> {
        let dependents = match self.api.list(filter).await {
            Err(fault) if fault.code() == Some(403) => return Ok(()),
            listed => listed?.items,
        };
        for dependent in dependents {
            let metadata = dependent.metadata()?;
            let owners = json::items(&metadata, &["ownerReferences"]);
            let others: Vec<_> = owners.iter().filter(|it| it["uid"] != *owner).collect();
            if others.len() < owners.len() {
                let patch =
                    json!({"metadata": {"ownerReferences": others, "resourceVersion": metadata["resourceVersion"]}});
                self.api
                    .patch(Address::of(&dependent), PatchFormat::Merge.content_type(), api::body(&patch), self.write)
                    .await?;
            }
        }
        Ok(())
    }

    /// `directive` adds the finalizer, or removes it. The UID keeps the patch off any other StatefulSet of the name.
    async fn patch(&self, set: &Value, directive: &str, policy: Option<&str>) -> Result<(), Fault> {
        let mut patch = json!({"metadata": {"uid": set["metadata"]["uid"], directive: [FINALIZER]}});
        if let Some(policy) = policy {
            patch["spec"] = json!({POLICY: {"whenDeleted": policy}});
        }
        persistently(|| self.api.patch(self.at, STRATEGIC, api::body(&patch), self.write)).await.map(drop)
    }

    /// For a status that the controller may never write.
    async fn briefly_until(&self, holds: fn(&Value) -> bool) -> Result<(), Fault> {
        match (Hold { patience: TIME_FOR_LAST_STATUS, ..*self }).until("", holds).await {
            Err(fault) if fault.code() != Some(408) => Err(fault),
            _ => Ok(()),
        }
    }

    async fn until(&self, lack: &str, holds: impl Fn(&Value) -> bool) -> Result<(), Fault> {
        let (started, mut looks) = (Instant::now(), 3);
        while let Some(now) = persistently(|| self.api.get(self.at)).await?
            && !holds(&now.without_managed_fields()?)
        {
            if started.elapsed() > self.patience {
                return Err(Fault::foreseen(408, "Timeout", lack.into(), Vec::new()));
            }
            looks += 1;
            tokio::time::sleep(backoff(looks)).await;
        }
        Ok(())
    }
}
