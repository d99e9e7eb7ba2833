//! Client-side apply: a three-way merge against the last-applied annotation.

use rk_core::{Remedy, hint};
use serde_json::Value;

use super::decision::{Action, Body, Decision, Undecided};
use super::new_object::{annotated, finished};
use super::{merge, server_side};
use crate::last_applied::{self, ANNOTATION};
use crate::policy::Policy;
use crate::snapshot::Snapshot;
use crate::target::Target;
use crate::{Error, ErrorKind};

pub(super) fn action(policy: &Policy, snapshot: &Snapshot, decision: &mut Decision) -> Result<Action, Undecided> {
    let Some(stored) = decision.found.live().cloned() else {
        let Some(object) = annotated(&decision.target) else { return too_big(policy, snapshot, decision) };
        return Ok(Action::Create(Body::of(&finished(policy, object))));
    };
    let mut desired = decision.target.desired();
    let annotation = last_applied::prepare(&mut desired);
    let content = stored.without_managed_fields().map_err(|fault| decision.fail(&fault))?;
    let is_same_manifest = last_applied::text(&content) == Some(&annotation);
    // With the same manifest as last time, nothing is dropped, so it does not matter who owns what.
    let needs_owners = !is_same_manifest || desired["metadata"].get("managedFields").is_some();
    let live = if needs_owners { stored.value().map_err(|fault| decision.fail(&fault))? } else { content };
    let mut previous = if is_same_manifest { None } else { previous(policy, snapshot, &decision.target, &live)? };
    if !last_applied::fits(&annotation, &desired, previous.as_ref(), Some(&live)) {
        return too_big(policy, snapshot, decision);
    }
    if last_applied::text(&live).is_none_or(str::is_empty) && !policy.is_offline && !policy.for_diff {
        let id = &decision.target.id;
        let effect = match previous {
            Some(_) => "fields are removed by what was applied server-side",
            None => "no field is removed until the next apply",
        };
        decision.warn(format!("resource {id} is missing the {ANNOTATION} annotation, which is being added: {effect}"));
    }

    let rewrites_annotation = !is_same_manifest && !policy.for_diff;
    if rewrites_annotation {
        last_applied::set(&mut desired, annotation);
        // The annotation is always ours to overwrite.
        if let Some((previous, text)) = previous.as_mut().zip(last_applied::text(&live)) {
            last_applied::set(previous, text);
        }
    }
    merge::leave_out_what_is_not_ours(policy, snapshot, decision, &mut desired, previous.as_mut_slice(), &live)?;

    let previous = if is_same_manifest { Some(&desired) } else { previous.as_ref() };
    let (patch, schema) = merge::patch(policy, snapshot, &decision.target, &desired, previous, &live)?;
    Ok(if rewrites_annotation { Action::annotating_patch(&patch, schema) } else { Action::patch(&patch, schema) })
}

fn too_big(policy: &Policy, snapshot: &Snapshot, decision: &mut Decision) -> Result<Action, Undecided> {
    // The mark stands in for the annotation, by which a prune by label knows what was applied.
    if let Ok(marked) = decision.target.manifest.clone().edited(last_applied::mark_as_oversize) {
        decision.target.manifest = marked;
    }
    let action = server_side::in_place_of_client_side(policy, snapshot, decision)?;
    if !matches!(action, Action::Keep) {
        let id = &decision.target.id;
        decision.warn(format!("{id} is too big for the last-applied annotation, so it is applied server-side"));
    }
    Ok(action)
}

/// What the previous apply wrote, be it a client-side or a server-side one.
fn previous(policy: &Policy, snapshot: &Snapshot, target: &Target, live: &Value) -> Result<Option<Value>, Undecided> {
    match last_applied::manifest(live) {
        Ok(None) => server_side::previously_applied(policy, snapshot, target, live),
        Ok(previous) => Ok(previous),
        Err(_) => {
            let message = format!("the live object's {ANNOTATION} annotation is not a JSON object");
            let hint = hint![Remedy::SetLastApplied, " with the manifest that was applied last repairs it"];
            Err(Error::new(ErrorKind::Invalid, message).naming(&target.id).at(target.start()).with_hint(hint).into())
        }
    }
}
