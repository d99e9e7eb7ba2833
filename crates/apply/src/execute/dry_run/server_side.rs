//! A server's dry run of a server-side apply.
//!
//! A dry run cannot build on an earlier one, so the outcome of several requests is worked out here and sent as one
//! patch. Where the other requests make no difference to the object, the answer to the plain apply stands.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_client::api::{Fault, Live};
use rk_merge::Patch;

use crate::execute::applier::{Applier, Basis};
use crate::json::{self, MANAGED_FIELDS};
use crate::predict::{self, Defaults};

pub(super) fn apply<'a>(applier: &'a Applier<'a>, live: Option<&'a Live>) -> BoxFuture<'a, Result<Live, Fault>> {
    match live {
        Some(live) => update(applier, live).boxed(),
        None => applier.send(Basis::Unknown).boxed(),
    }
}

async fn update(applier: &Applier<'_>, live: &Live) -> Result<Live, Fault> {
    let Applier { how, desired, target, .. } = applier;
    let plain = applier.send(Basis::Read(live)).await;
    let is_all = |plain: &Live| {
        let adopts = |object| how.adopted(desired, &object).is_some();
        how.handover.is_none() && !plain.value().is_ok_and(adopts)
    };
    // Only an object that is invalid can be cured by a handover.
    let is_final = |fault: &Fault| how.handover.is_none() || fault.code() != Some(422);
    if plain.as_ref().map_or_else(is_final, is_all) {
        return plain;
    }
    let mut stored = live.value()?;
    let Ok(mut result) = predict::all_requests(how, desired, &stored, Defaults::Go) else { return plain };
    json::remove(&mut stored, MANAGED_FIELDS);
    let entries = json::remove(&mut result, MANAGED_FIELDS).unwrap_or_default();
    let mut patched = applier.patch(Patch::between(&stored, &result).body()).await?.value()?;

    let content = json::content(patched.clone());
    if plain.as_ref().is_ok_and(|plain| plain.value().is_ok_and(|plain| json::content(plain) == content)) {
        return plain;
    }
    json::set_managed_fields(&mut patched, entries);
    Live::new(Arc::clone(&target.resource), &patched)
}
