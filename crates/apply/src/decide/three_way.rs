//! A merge against the manifests that the caller kept of its earlier writes.

use rk_merge::Patch;
use rk_schemas::Schema;
use serde_json::Value;

use super::decision::{Action, Body, Decision, Undecided};
use super::{handover, merge, new_object};
use crate::json;
use crate::policy::Policy;
use crate::snapshot::Snapshot;
use crate::target::Target;

pub(super) fn action(policy: &Policy, snapshot: &Snapshot, decision: &mut Decision) -> Result<Action, Undecided> {
    let Some(live) = decision.live_value()? else {
        return Ok(Action::Create(Body::of(&new_object(policy, &decision.target))));
    };
    let mut desired = decision.target.desired();
    let mut previous = previous_states(policy, &decision.target);
    for key in handover::kept_string_data(policy, &decision.target.id) {
        for state in &mut previous {
            json::remove(state, &["stringData", &key]);
        }
    }
    merge::leave_out_what_is_not_ours(policy, snapshot, decision, &mut desired, &mut previous, &live)?;

    let target = &decision.target;
    let is_builtin = target.builtin_schema().is_some();
    if previous.is_empty() || (is_builtin && previous.len() == 1) {
        let (patch, schema) = merge::patch(policy, snapshot, target, &desired, previous.first(), &live)?;
        return Ok(Action::patch(&patch, schema));
    }
    let mut merged = live.clone();
    for state in &previous {
        let (patch, schema) = match is_builtin {
            true => merge::patch(policy, snapshot, target, &desired, Some(state), &merged)?,
            false => (Patch::between(state, &desired), Schema::unknown()),
        };
        merged = patch.apply_to(&schema, &merged).map_err(|error| merge::refusal(target, error))?;
    }
    Ok(Action::patch(&Patch::between(&live, &merged), Schema::unknown()))
}

/// The distinct states that the object was given.
fn previous_states(policy: &Policy, target: &Target) -> Vec<Value> {
    let mut states = Vec::new();
    for manifest in policy.strategy.previous.of_object(&target.id, &policy.namespace.name) {
        let mut state = Target { manifest: manifest.clone(), ..target.clone() }.desired();
        json::map_at(&mut state, &[]).insert("apiVersion".into(), target.id.api_version().into());
        if !states.contains(&state) {
            states.push(state);
        }
    }
    states
}
