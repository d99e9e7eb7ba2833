//! Finds what a new object has taken over, and what taking that object back would therefore destroy.

use futures::FutureExt;
use rk_client::api::{Api, Fault, Filter, Live, persistently};
use rk_client::discovery::Resource;
use serde_json::Value;

use super::pvcs::owns_a_bound_pvc;
use crate::gate::{Gate, Kept, Reason};
use crate::{ObjectId, ObjectSet, crd, json, volumes};

const PVC: [&str; 2] = ["v1", "PersistentVolumeClaim"];
const POD: [&str; 2] = ["v1", "Pod"];
const REPLICA_SET: [&str; 2] = ["apps/v1", "ReplicaSet"];
const PROVISIONER: &str = "volume.kubernetes.io/storage-provisioner";

/// The verdict on an object that a failed run has created. `None` for any other delete.
pub(super) async fn verdict(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    let created = gate.taken_back()?;
    let reason = match objection(&api.apart(), created, live).boxed().await {
        // A user who may not look at Pods or PVCs must still be able to take a run back.
        Err(fault) if fault.code() == Some(403) => None,
        Err(fault) => Some(Reason::Unknown(fault.to_string())),
        Ok(reason) => reason,
    };
    reason.map(|reason| gate.keep(&live.id(), reason))
}

async fn objection(api: &Api, created: &ObjectSet, live: &Live) -> Result<Option<Reason>, Fault> {
    let (id, object) = (live.id(), live.without_managed_fields()?);
    let born = json::text(&object, &["metadata", "creationTimestamp"]);
    let was_there = |other: &Live| is_older(other, born) && !created.has(&other.id());
    let adopted = |other: Option<ObjectId>| other.map(Reason::Adopted);
    let dependents = match id.group_kind() {
        ("", "PersistentVolumeClaim") => return Ok(adopted(static_volume(&object).filter(|it| !created.has(it)))),
        ("apps", "Deployment") => REPLICA_SET,
        ("apps", "StatefulSet" | "DaemonSet" | "ReplicaSet") | ("", "ReplicationController") => POD,
        _ if crd::is_custom(&id.api_version(), id.kind()) => {
            return Ok(owns_a_bound_pvc(api, live, &was_there).await?.then_some(Reason::OwnsPvcs));
        }
        _ => return Ok(None),
    };
    // The policy tells, since the controller may not have marked the PVCs as its own yet.
    if policy(&object, "whenDeleted") == "Delete"
        && let Some(pvc) = pvcs_of(api, live).await?.into_iter().find(was_there)
    {
        return Ok(adopted(Some(pvc.id())));
    }
    let is_owned = |other: &Live| {
        let metadata = other.metadata().unwrap_or_default();
        json::items(&metadata, &["ownerReferences"]).iter().any(|it| it["uid"] == *live.meta.uid)
    };
    Ok(adopted(list(api, dependents, &id).await?.iter().find(|it| is_owned(it) && was_there(it)).map(Live::id)))
}

/// A PVC from before the write that made `after`, which a return to the replicas of `before` would delete.
pub(crate) async fn lost_by_scaling_back(api: &Api, before: &Value, after: &Live) -> Result<Option<ObjectId>, Fault> {
    if policy(before, "whenScaled") != "Delete" {
        return Ok(None);
    }
    let written = after.value()?;
    let end = |set: &Value| {
        set["spec"]["ordinals"]["start"]
            .as_u64()
            .unwrap_or(0)
            .saturating_add(set["spec"]["replicas"].as_u64().unwrap_or(1))
    };
    let added = end(before)..end(&written);
    let times = json::items(&written, json::MANAGED_FIELDS).iter().map(|entry| json::text(entry, &["time"]));
    let Some(time) = times.max().filter(|_| !added.is_empty()) else { return Ok(None) };
    let ordinal = |pvc: &Live| pvc.meta.name.rsplit_once('-')?.1.parse().ok();
    let is_lost = |pvc: &&Live| is_older(pvc, time) && ordinal(pvc).is_some_and(|it| added.contains(&it));
    match pvcs_of(&api.apart(), after).await {
        Err(fault) if fault.code() == Some(403) => Ok(None),
        pvcs => Ok(pvcs?.iter().find(is_lost).map(Live::id)),
    }
}

fn policy<'v>(set: &'v Value, when: &str) -> &'v str {
    json::text(set, &["spec", "persistentVolumeClaimRetentionPolicy", when])
}

/// The server writes all times in one form, so they compare as texts.
fn is_older(live: &Live, time: &str) -> bool {
    live.metadata().is_ok_and(|metadata| json::text(&metadata, &["creationTimestamp"]) < time)
}

/// The volume of a bound PVC, unless it was made for that PVC. Once released, it is deleted or binds no other.
fn static_volume(pvc: &Value) -> Option<ObjectId> {
    let is_static = pvc["status"]["phase"] == "Bound" && pvc["metadata"]["annotations"][PROVISIONER].is_null();
    let name = pvc["spec"]["volumeName"].as_str().filter(|_| is_static)?;
    Some(ObjectId::new("v1", "PersistentVolume", None, name))
}

async fn pvcs_of(api: &Api, set: &Live) -> Result<Vec<Live>, Fault> {
    let (templates, mut pvcs) = (volumes::sizes(&set.without_managed_fields()?), list(api, PVC, &set.id()).await?);
    pvcs.retain(|pvc| volumes::size_for(&pvc.meta.name, &set.meta.name, &templates).is_some());
    Ok(pvcs)
}

async fn list(api: &Api, [api_version, kind]: [&str; 2], beside: &ObjectId) -> Result<Vec<Live>, Fault> {
    let Some(resource) = Resource::builtin(api_version, kind) else { return Ok(Vec::new()) };
    let filter = Filter::all(&resource.into(), beside.namespace()).metadata_only();
    Ok(persistently(|| api.list(&filter)).await?.items)
}
