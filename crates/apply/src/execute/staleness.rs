//! Which refusals of a write pass, if the object is planned again or its definition is given time.

use std::time::Duration;

use crate::api::Fault;
use crate::decide::{Action, Decision};
use crate::json;
use crate::run::Run;
use crate::strategy::Verb;

/// How long after its definition was written a kind may be unknown to the server, or be checked by the old schema.
const UNTIL_SERVED: Duration = Duration::from_secs(15);
/// The server establishes definitions one after another.
const PER_DEFINITION: Duration = Duration::from_millis(250);
const UNTIL_SCHEMA_IS_CURRENT: Duration = Duration::from_secs(2);

/// Whether reading the object again may lead to a write that works.
pub(super) fn is_stale(run: &Run, decision: &Decision, fault: &Fault) -> bool {
    let is_plain_create = run.options.strategy.verb == Verb::Create;
    if run.options.interrupt.is_triggered() && !fault.was_cut() {
        return false;
    }
    match fault.code() {
        // Sent again, it could make a second object under another generated name.
        _ if fault.was_cut() => !decision.target.id.name().is_empty() || run.is_dry(),
        Some(409) if fault.is_already_exists() => !is_plain_create,
        Some(409) if matches!(decision.action, Action::Create(_) | Action::Delete) => true,
        Some(409) => fault.field_conflicts().next().is_none() && !is_guarded(decision),
        Some(404) => decision.found.live().is_some() && run.options.strategy.subresource.is_none(),
        _ => false,
    }
}

/// Whether the manifest names a resource version that the object has left behind for good.
fn is_guarded(decision: &Decision) -> bool {
    let guard = json::text(decision.target.manifest.value(), &["metadata", "resourceVersion"]);
    !guard.is_empty() && decision.found.live().is_none_or(|live| live.meta.resource_version != guard)
}

pub(super) fn awaits_its_definition(run: &Run, decision: &Decision, fault: &Fault) -> bool {
    let patience = match fault.code() {
        _ if run.is_dry() || run.options.interrupt.is_triggered() => return false,
        _ if fault.is_unserved() => UNTIL_SERVED + PER_DEFINITION * run.incoming.definitions_written(),
        Some(400 | 422) => UNTIL_SCHEMA_IS_CURRENT,
        Some(500) if matches!(decision.action, Action::ServerSide(_)) => UNTIL_SCHEMA_IS_CURRENT,
        _ => return false,
    };
    run.incoming.defined_since(&decision.target.id).is_some_and(|since| since < patience)
}
