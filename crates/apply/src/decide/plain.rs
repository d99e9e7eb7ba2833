//! The strategies that merge nothing: create, replace, delete and set-last-applied.

use rk_core::{Remedy, hint};
use rk_merge::{Patch, PatchFormat};
use rk_schemas::Schema;
use serde_json::json;

use super::decision::{Action, Body, Decision};
use super::new_object::{new_object, replacement, with_saved_config};
use crate::policy::Policy;
use crate::target::Found;
use crate::{Error, ErrorKind, explain, json, last_applied};

pub(super) fn replace(policy: &Policy, Decision { target, found, .. }: &Decision) -> Action {
    if policy.strategy.recreate {
        return Action::Recreate(Body::of(&replacement(policy, target)));
    }
    if policy.strategy.create_missing && matches!(found, Found::Absent) {
        return Action::Create(Body::of(&new_object(policy, target)));
    }
    let mut object = with_saved_config(policy, target);
    if let Some(live) = found.live()
        && target.stated_version().is_none()
    {
        json::set_resource_version(&mut object, &live.meta.resource_version);
    }
    Action::Replace(Body::of(&object))
}

pub(super) fn delete(policy: &Policy, decision: &mut Decision) -> Result<Action, Error> {
    if matches!(decision.found, Found::Absent) {
        let ignores = policy.strategy.ignore_not_found;
        return if ignores { Ok(Action::Keep) } else { Err(explain::not_found(&decision.target)) };
    }
    let Some(gate) = &policy.gate else { return Ok(Action::Delete) };
    let live = decision.live_value()?;
    if let Some((membership, live)) = policy.membership.as_ref().zip(live.as_ref())
        && !membership.covers(live)
    {
        return Ok(Action::Keep);
    }
    decision.kept = gate.judge(&decision.target.id, live.as_ref(), &decision.target.manifest.object());
    Ok(if decision.kept.is_some() { Action::Keep } else { Action::Delete })
}

pub(super) fn set_last_applied(policy: &Policy, decision: &Decision) -> Result<Action, Error> {
    let target = &decision.target;
    let live = decision.live_value()?.ok_or_else(|| explain::not_found(target))?;
    let annotation = last_applied::encode(&target.desired());
    match last_applied::text(&live) {
        Some(stored) if stored == annotation => Ok(Action::Keep),
        None if !policy.strategy.save_config => {
            let message = format!("no last-applied-configuration annotation found on resource: {}", target.id);
            let hint = hint!["to create the annotation, run the command with ", Remedy::CreateAnnotation];
            Err(Error::new(ErrorKind::NotFound, message).about(&target.id).at(target.start()).with_hint(hint))
        }
        _ => {
            let body = json!({"metadata": {"annotations": {last_applied::ANNOTATION: annotation}}});
            Ok(Action::annotating_patch(&Patch::new(PatchFormat::Merge, body), Schema::unknown()))
        }
    }
}
