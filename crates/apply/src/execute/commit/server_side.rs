//! Sends a server-side apply, with the changes of ownership before and after it.
//!
//! Whichever request is the last to arrive, the next run sees from the managed fields what is left to do.

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_client::api::{Fault, Live, Write, backoff};
use serde_json::{Value, json};

use crate::execute::applier::{Applier, Basis};
use crate::json;
use crate::strategy::ANNOTATION_MANAGER;

/// A controller often answers the first apply with a write of its own, and so spoils the adoption that follows.
const ADOPTION_ATTEMPTS: u32 = 8;

pub(super) fn apply<'a>(applier: &'a Applier<'a>, live: Option<&'a Live>) -> BoxFuture<'a, Result<Live, Fault>> {
    async move { leave_client_side(applier, hand_over_and_send(applier, live).await?).await }.boxed()
}

/// Fails with a conflict if the object is no longer `live`.
async fn set_managed_fields(applier: &Applier<'_>, live: &Live, entries: &Value) -> Result<Live, Fault> {
    applier.patch(&json!({"metadata": {"managedFields": entries, "resourceVersion": live.meta.resource_version}})).await
}

async fn hand_over_and_send(applier: &Applier<'_>, live: Option<&Live>) -> Result<Live, Fault> {
    let Some(live) = live else { return applier.send(Basis::Unknown).await };
    let Some(entries) = &applier.how.handover else { return applier.send(Basis::Read(live)).await };
    let handed = set_managed_fields(applier, live, entries).await?;
    let applied = applier.send(Basis::Written(&handed)).await;
    if applied.as_ref().is_err_and(|fault| !fault.leaves_doubt()) {
        // If this fails too, the fields stay handed over, as the next apply would want them.
        let _ = set_managed_fields(applier, &handed, json::at(&live.value()?, json::MANAGED_FIELDS)).await;
    }
    applied
}

/// Ends with the managed fields that kubectl's own migration leaves, so that the two can take turns. It goes by
/// the server's answers, and so needs no right to read.
async fn leave_client_side(applier: &Applier<'_>, mut live: Live) -> Result<Live, Fault> {
    let mut object = live.value()?;
    if let Some(annotated) = applier.how.annotation_alone(&applier.desired, &object) {
        let write = Write { manager: ANNOTATION_MANAGER, ..applier.write };
        live = applier.api.apply(applier.target.address(), &annotated, false, write).await?;
        object = live.value()?;
    }
    let mut attempt = 0;
    while let Some(entries) = applier.how.adopted(&applier.desired, &object) {
        attempt += 1;
        match set_managed_fields(applier, &live, &entries).await {
            // Only this apply removes what the manifest dropped.
            Ok(adopted) => return applier.send(Basis::Written(&adopted)).await,
            Err(fault) if fault.code() == Some(409) && attempt < ADOPTION_ATTEMPTS => {
                tokio::time::sleep(backoff(attempt)).await;
                live = applier.patch(&json!({})).await?;
                object = live.value()?;
            }
            Err(fault) => return Err(fault),
        }
    }
    Ok(live)
}
