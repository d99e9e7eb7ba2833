//! A merge against the manifests that the caller kept of its earlier writes.

use std::collections::{HashMap, HashSet};

use rk_merge::Patch;
use rk_schemas::Schema;
use serde_json::Value;

use super::{Action, Decision, client_side};
use crate::input::{Manifest, Manifests};
use crate::run::Run;
use crate::target::Target;
use crate::{Error, api, json};
use rk_core::split_api_version;

/// The earlier manifests, by name.
#[derive(Debug, Default)]
pub(crate) struct Previous(HashMap<String, Vec<Manifest>>);

impl Previous {
    pub(crate) fn of(manifests: Manifests) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for manifest in manifests {
            by_name.entry(manifest.name().unwrap_or_default().to_owned()).or_default().push(manifest);
        }
        Self(by_name)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The keys in the `stringData` of this object's manifests.
    pub(super) fn string_data_keys(&self, run: &Run, target: &Target) -> HashSet<String> {
        let states = self.states(run, target);
        states.iter().flat_map(|state| json::entries(state, &["stringData"])).map(|(key, _)| key.clone()).collect()
    }

    /// The distinct states that the object was given.
    fn states(&self, run: &Run, target: &Target) -> Vec<Value> {
        let id = &target.id;
        let is_it = |it: &&Manifest| {
            let namespace = it.namespace().unwrap_or(run.api.connection.namespace());
            (split_api_version(it.api_version()).0, it.kind()) == id.group_kind()
                && id.namespace().is_none_or(|own| own == namespace)
        };
        let mut states = Vec::new();
        for manifest in self.0.get(id.name()).into_iter().flatten().filter(is_it) {
            let mut state = run.desired(&Target { manifest: manifest.clone(), ..target.clone() });
            json::map_at(&mut state, &[]).insert("apiVersion".into(), id.api_version().into());
            if !states.contains(&state) {
                states.push(state);
            }
        }
        states
    }
}

pub(super) async fn action(run: &Run, decision: &mut Decision) -> Result<Action, Error> {
    let Some(live) = decision.live_value()? else {
        return Ok(Action::Create(api::body(&super::new_object(run, &decision.target))));
    };
    let mut desired = run.desired(&decision.target);
    let mut previous = run.options.strategy.previous.states(run, &decision.target);
    for key in run.options.strategy.kept_string_data.string_data_keys(run, &decision.target) {
        for state in &mut previous {
            json::remove(state, &["stringData", &key]);
        }
    }
    client_side::leave_out_what_is_not_ours(run, decision, &mut desired, &mut previous, &live).await;

    let is_builtin = decision.target.builtin_schema().is_some();
    let (patch, schema) = if previous.is_empty() || (is_builtin && previous.len() == 1) {
        client_side::patch(run, decision, &desired, previous.first(), &live).await?
    } else {
        let mut merged = live.clone();
        for state in &previous {
            let (patch, schema) = match is_builtin {
                true => client_side::patch(run, decision, &desired, Some(state), &merged).await?,
                false => (Patch::between(state, &desired), Schema::unknown()),
            };
            merged = patch.apply_to(&schema, &merged).map_err(|error| client_side::refusal(&decision.target, error))?;
        }
        (Patch::between(&live, &merged), Schema::unknown())
    };
    Ok(Action::patch(&patch, schema, false))
}
