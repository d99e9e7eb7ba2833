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
/// A field whose change raises the generation and restarts nothing.
const HARMLESS: &str = "minReadySeconds";
const REMOVE: &str = "$deleteFromPrimitiveList/finalizers";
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

/// The value of [`HARMLESS`] by which a hold raises the generation of `set`.
fn raised(set: &Value) -> Value {
    set["spec"][HARMLESS].as_i64().unwrap_or(0).saturating_add(1).into()
}

fn is_seen(set: &Value) -> bool {
    set["status"]["observedGeneration"].as_i64() >= set["metadata"]["generation"].as_i64()
}

/// Whether the hold is still on, and the controller knows.
pub(super) fn is_in_force(now: &Value) -> bool {
    has_finalizer(now, FINALIZER) && !deletes_pvcs(now) && is_seen(now)
}

fn has_finalizer(set: &Value, name: &str) -> bool {
    json::items(set, &["metadata", "finalizers"]).iter().any(|it| it == name)
}

/// The body of a patch that adds or removes the finalizer, by `directive`. The UID keeps it off any other StatefulSet
/// of the name.
fn patch_of(set: &Value, directive: &str, policy: &str) -> Value {
    let mut patch = json!({"metadata": {"uid": set["metadata"]["uid"], directive: [FINALIZER]}});
    if deletes_pvcs(set) {
        patch["spec"] = json!({POLICY: {"whenDeleted": policy}});
    }
    patch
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
        self.until(UNSEEN, is_seen).await?;
        let mut now = self.patch(&patch_of(set, "finalizers", "Retain")).await?;
        // The controller writes a status by name, so the one there may be the last of a StatefulSet that this one has
        // replaced. Only a generation beyond it can show that the controller has seen the hold.
        let doubted = now["status"]["observedGeneration"].as_i64();
        while now["metadata"]["generation"].as_i64() <= doubted {
            for seconds in [raised(&now), now["spec"][HARMLESS].clone()] {
                now = self
                    .patch(&json!({"metadata": {"uid": set["metadata"]["uid"]}, "spec": {HARMLESS: seconds}}))
                    .await?;
            }
        }
        self.until(UNSEEN, is_seen).await
    }

    /// For a StatefulSet that is not deleted after all. It fails if the delete of a killed run has arrived since.
    pub(super) async fn take_off(&self, set: &Value) -> Result<(), Fault> {
        let attempt = || async {
            let Some(now) = self.api.get(self.at).await?.filter(|it| it.meta.deletion_timestamp.is_none()) else {
                return Err(Fault::foreseen(410, "Gone", "it has been deleted meanwhile".into(), Vec::new()));
            };
            let mut patch = patch_of(set, REMOVE, "Delete");
            // A run may have ended between the two patches that raise the generation. Any other value is someone else's.
            if now.without_managed_fields()?["spec"][HARMLESS] == raised(set) {
                patch["spec"][HARMLESS] = set["spec"][HARMLESS].clone();
            }
            json::set_resource_version(&mut patch, &now.meta.resource_version);
            self.api.patch(self.at, STRATEGIC, api::body(&patch), self.write).await.map(drop)
        };
        persistently(attempt).await
    }

    /// For a StatefulSet that is being deleted: frees what the garbage collector has missed, and lets it go.
    pub(super) async fn let_go(&self, set: &Value) -> Result<(), Fault> {
        self.until("the garbage collector has not freed its Pods", |now| !has_finalizer(now, "orphan")).await?;
        // The controller writes a status by name, so a late one would land on the new StatefulSet and make that look seen.
        // It may also write none, once the revisions are freed.
        match (Hold { patience: TIME_FOR_LAST_STATUS, ..*self }).until("", is_seen).await {
            Err(fault) if fault.code() != Some(408) => return Err(fault),
            _ => {}
        }
        for resource in DEPENDENTS.into_iter().filter_map(|[api_version, kind]| Resource::builtin(api_version, kind)) {
            let filter = Filter::all(&resource.into(), self.at.namespace).metadata_only();
            persistently(|| self.free(&filter, &set["metadata"]["uid"])).await?;
        }
        match self.patch(&json!({"metadata": {"uid": set["metadata"]["uid"], REMOVE: [FINALIZER]}})).await {
            Err(fault) if fault.code() != Some(404) => Err(fault),
            _ => Ok(()),
        }
    }

    /// A user who may not list Pods or revisions has to rely on the garbage collector for those, but never for PVCs.
    async fn free(&self, filter: &Filter, owner: &Value) -> Result<(), Fault> {
        let dependents = match self.api.list(filter).await {
            Err(fault) if fault.code() == Some(403) && filter.resource.kind != "PersistentVolumeClaim" => return Ok(()),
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

    async fn patch(&self, patch: &Value) -> Result<Value, Fault> {
        persistently(|| self.api.patch(self.at, STRATEGIC, api::body(patch), self.write))
            .await?
            .without_managed_fields()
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
