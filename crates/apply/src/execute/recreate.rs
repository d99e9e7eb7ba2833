//! The requests that take an object away and bring one back.

use std::time::Duration;

use rk_client::api::{self, Address, Api, Fault, Live, Validation, Write, persistently};
use rk_merge::PatchFormat;
use serde_json::{Value, json};

use crate::strategy::ROLLBACK_MANAGER;
use crate::{Deletion, Error, Interrupt, decide, explain, json, wait};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Deletes this incarnation of the object, and waits until it is gone.
pub(super) async fn remove(api: &Api, deletion: &Deletion, old: &Live) -> Result<(), Error> {
    let delete = || async {
        match api.delete(Address::of(old), json!({"uid": old.meta.uid}), deletion, false).await {
            Err(fault) if fault.code() == Some(404) => Ok(None),
            other => other,
        }
    };
    let lingering = persistently(delete).await.map_err(|fault| explain::fault(&fault, &old.id()))?;
    // Stopping between the delete and the create would lose the object.
    let (never, timeout) = (Interrupt::new(), deletion.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let waited = wait::until_gone(api, &never, lingering.into_iter().collect(), Some(timeout), &mut |_| ()).await;
    waited.map_err(|error| {
        error.with_hint("the object is being deleted, and has not been created anew: run again once it is gone")
    })
}

/// Creates an object again as it last was, with the same owners for its fields.
pub(super) async fn restore(api: &Api, write: Write<'_>, old: &Live) -> Result<(), Fault> {
    if has_finished(old)? {
        let why = format!("the old {} had finished, and bringing it back would run it again", old.id().kind());
        return Err(Fault::foreseen(409, "Conflict", why, Vec::new()));
    }
    let (at, mut object) = (Address::of(old), decide::without_identity(old.value()?));
    let owners = json::remove(&mut object, json::MANAGED_FIELDS).unwrap_or_default();
    leave_out_generated_selector(&mut object);
    create(api, at, &object, Write { manager: ROLLBACK_MANAGER, ..write }).await?;
    give_back(api, at, &owners).await
}

fn has_finished(live: &Live) -> Result<bool, Fault> {
    let (object, id) = (live.without_managed_fields()?, live.id());
    let is_end = |it: &Value| it["status"] == "True" && (it["type"] == "Complete" || it["type"] == "Failed");
    Ok(match id.group_kind() {
        ("batch", "Job") => json::items(&object, &["status", "conditions"]).iter().any(is_end),
        ("", "Pod") => matches!(json::text(&object, &["status", "phase"]), "Succeeded" | "Failed"),
        _ => false,
    })
}

/// Makes `owners` the object's managed fields.
pub(super) async fn give_back(api: &Api, at: Address<'_>, owners: &Value) -> Result<(), Fault> {
    let attempt = || async {
        match api.get(at).await? {
            Some(live) => set_owners(api, &live, owners.clone()).await.map(drop),
            None => Ok(()),
        }
    };
    persistently(attempt).await
}

/// The server derives a Job's selector and some labels from its UID, and refuses those of another.
fn leave_out_generated_selector(job: &mut Value) {
    if job["apiVersion"] != "batch/v1" || job["kind"] != "Job" || job["spec"]["manualSelector"] == true {
        return;
    }
    json::remove(job, &["spec", "selector"]);
    for label in ["controller-uid", "batch.kubernetes.io/controller-uid"] {
        json::remove(job, &["metadata", "labels", label]);
        json::remove(job, &["spec", "template", "metadata", "labels", label]);
    }
}

pub(super) async fn create(api: &Api, at: Address<'_>, object: &Value, write: Write<'_>) -> Result<Live, Fault> {
    let send = || api.create(at, api::body(object), write);
    match send().await {
        Err(fault) if fault.leaves_doubt() || (fault.code() == Some(409) && !fault.is_already_exists()) => {
            match persistently(send).await {
                Err(again) if again.is_already_exists() && fault.leaves_doubt() => api.get(at).await?.ok_or(again),
                other => other,
            }
        }
        other => other,
    }
}

/// A merge patch by the rollback's manager. It fails with a conflict if the object is no longer `live`.
pub(super) async fn patch_back(api: &Api, live: &Live, mut body: Value) -> Result<Live, Fault> {
    json::set_resource_version(&mut body, &live.meta.resource_version);
    let write = Write {
        manager: ROLLBACK_MANAGER,
        validation: Validation::Ignore,
        dry_run: false,
        subresource: None,
        is_brief: false,
    };
    api.patch(Address::of(live), PatchFormat::Merge.content_type(), api::body(&body), write).await
}

pub(super) async fn set_owners(api: &Api, live: &Live, entries: Value) -> Result<Live, Fault> {
    // The server takes an empty list to mean no change.
    let entries = if entries.as_array().is_some_and(|it| !it.is_empty()) { entries } else { json!([{}]) };
    patch_back(api, live, json!({"metadata": {"managedFields": entries}})).await
}
