//! The gate's verdicts that need reads beyond the object itself.

use futures::FutureExt;
use rk_client::api::{Api, Live};

use super::adoptions;
use super::contents::container;
use super::pvcs::owns_a_bound_pvc;
use crate::gate::{Gate, Kept, Reason};
use crate::{Cascade, Occasion, Owner};

/// The whole verdict on an object that has no manifest.
pub(crate) async fn verdict(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    match gate.judge_live(live) {
        None => by_dependents(api, gate, live).await,
        kept => kept,
    }
}

/// The verdict by what would go along with the object.
pub(crate) async fn by_dependents(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    if live.id().is_container() { container(api, gate, live).await } else { adoptions::verdict(api, gate, live).await }
}

/// The verdict on deleting `old` in order to create it anew.
pub(crate) async fn objection_to_recreating(api: &Api, deleter: Owner, cascade: Cascade, old: &Live) -> Option<Kept> {
    let (gate, orphans) = (Gate::new(Occasion::Recreate, deleter), cascade == Cascade::Orphan);
    match verdict(api, &gate, old).await {
        Some(kept) if orphans && *kept.reason() == Reason::OwnsPvcs => None,
        None if !orphans => match owns_a_bound_pvc(api, old, &|_| true).boxed().await {
            Ok(false) => None,
            Ok(true) => Some(gate.keep(&old.id(), Reason::OwnsPvcs)),
            Err(fault) => Some(gate.keep(&old.id(), Reason::Unknown(fault.to_string()))),
        },
        verdict => verdict,
    }
}
