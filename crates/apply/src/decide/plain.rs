//! The strategies that merge nothing: create, replace, delete and set-last-applied.

use rk_merge::{Patch, PatchFormat};
use rk_schemas::Schema;
use serde_json::{Value, json};

use super::{Action, Decision};
use crate::plan::Found;
use crate::run::Run;
use crate::target::Target;
use crate::{Error, ErrorKind, api, explain, json, last_applied};

/// The desired object, with a current annotation if one is asked for or the manifest carries an old one.
pub(super) fn with_saved_config(run: &Run, target: &Target) -> Value {
    let mut object = run.desired(target);
    if run.options.strategy.save_config || last_applied::text(&object).is_some_and(|text| !text.is_empty()) {
        let record = last_applied::record(&mut object);
        last_applied::set(&mut object, record);
    }
    object
}

pub(super) fn replace(run: &Run, decision: &Decision) -> Action {
    if run.options.strategy.recreate {
        return Action::Recreate;
    }
    if run.options.strategy.create_missing && matches!(decision.found, Found::Absent) {
        return Action::Create(api::body(&super::new_object(run, &decision.target)));
    }
    let mut object = with_saved_config(run, &decision.target);
    // A version in the manifest is the user's guard against overwriting later changes.
    if let Some(live) =
        decision.found.live().filter(|_| json::text(&object, &["metadata", "resourceVersion"]).is_empty())
    {
        let version = live.meta.resource_version.as_str();
        json::map_at(&mut object, &["metadata"]).insert("resourceVersion".into(), version.into());
    }
    Action::Replace(api::body(&object))
}

pub(super) fn delete(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    if matches!(decision.found, Found::Absent) {
        let ignores = run.options.strategy.ignore_not_found;
        return if ignores { Ok(Action::Keep) } else { Err(explain::not_found(&decision.target)) };
    }
    let Some(gate) = &run.options.gate else { return Ok(Action::Delete) };
    let live = decision.live_value()?;
    if let Some((membership, live)) = run.pruning.as_ref().zip(live.as_ref())
        && !membership.covers(live)
    {
        return Ok(Action::Keep);
    }
    decision.kept = gate.judge(&decision.target.id, live.as_ref(), decision.target.manifest.value());
    Ok(if decision.kept.is_some() { Action::Keep } else { Action::Delete })
}

pub(super) fn set_last_applied(run: &Run, decision: &Decision) -> Result<Action, Error> {
    let target = &decision.target;
    let live = decision.live_value()?.ok_or_else(|| explain::not_found(target))?;
    let record = last_applied::encode(&run.desired(target));
    match last_applied::text(&live) {
        Some(recorded) if recorded == record => Ok(Action::Keep),
        None if !run.options.strategy.save_config => {
            let message = format!("no last-applied-configuration annotation found on resource: {}", target.id);
            let hint = "to create the annotation, run the command with --create-annotation";
            Err(Error::new(ErrorKind::NotFound, message).about(&target.id).at(target.start()).with_hint(hint))
        }
        _ => {
            let body = json!({"metadata": {"annotations": {last_applied::ANNOTATION: record}}});
            Ok(Action::patch(&Patch::new(PatchFormat::Merge, body), Schema::unknown(), true))
        }
    }
}
