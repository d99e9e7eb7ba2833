//! Which refusals of a write pass if the object is planned again.

use rk_client::api::Fault;

use crate::Strategy;
use crate::decide::{Action, Decision};
use crate::strategy::Verb;

/// Whether reading the object again may lead to a write that works. A lost answer is for the caller to judge.
pub(super) fn is_stale(strategy: &Strategy, decision: &Decision, fault: &Fault) -> bool {
    match fault.code() {
        Some(409) if fault.is_already_exists() => strategy.verb != Verb::Create,
        Some(409) if matches!(decision.action, Action::Create(_) | Action::Delete) => true,
        Some(409) => fault.field_conflicts().next().is_none() && !is_outdated(decision),
        Some(404) => decision.found.live().is_some() && strategy.subresource.is_none(),
        _ => false,
    }
}

/// Whether the manifest names a resource version that the object has left behind for good.
fn is_outdated(Decision { target, found, .. }: &Decision) -> bool {
    target.stated_version().is_some_and(|stated| found.live().is_none_or(|live| live.meta.resource_version != stated))
}

/// Whether the server refused the change as such, so that only a new object can have it.
pub(super) fn cannot_change(fault: &Fault) -> bool {
    fault.code() == Some(422) || (fault.code() == Some(409) && fault.field_conflicts().next().is_none())
}

/// Whether the fault leaves doubt, and is not a webhook's: admission comes before storage.
pub(super) fn may_have_been_stored(fault: &Fault) -> bool {
    let is_admission =
        |message: &str| message.contains("failed calling webhook") || message.starts_with("admission webhook");
    fault.leaves_doubt() && !fault.status().is_some_and(|status| is_admission(&status.message))
}
