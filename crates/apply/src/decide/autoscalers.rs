//! Whether an autoscaler controls a workload's replicas.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::OnceCell;

use super::Decision;
use crate::api::{Fault, Filter};
use crate::input::{Manifest, Manifests};
use crate::run::Run;
use crate::transport::lock;
use crate::{ObjectId, json};
use rk_core::split_api_version;

const REFERENCE: [&str; 2] = ["spec", "scaleTargetRef"];

/// The `scaleTargetRef` of each autoscaler in a namespace.
type References = Result<Vec<Value>, Fault>;

pub(crate) struct Autoscalers {
    /// Whatever in the input scales something: HorizontalPodAutoscalers, and the custom resources that make them.
    incoming: Vec<Manifest>,
    live: Mutex<HashMap<String, Arc<OnceCell<References>>>>,
}

impl Autoscalers {
    pub(crate) fn of(manifests: &Manifests) -> Self {
        let incoming =
            manifests.iter().filter(|manifest| manifest.rare_field(&REFERENCE).is_object()).cloned().collect();
        Self { incoming, live: Mutex::default() }
    }

    /// Asked when a manifest drops `replicas`, which would otherwise fall back to one.
    pub(super) async fn control(&self, run: &Run, decision: &mut Decision, live: &Value) -> bool {
        let id = decision.target.id.clone();
        let Some(namespace) = id.namespace() else { return false };
        let is_beside = |it: &&Manifest| it.namespace().unwrap_or(run.api.connection.namespace()) == namespace;
        if self.incoming.iter().filter(is_beside).any(|manifest| names(reference(manifest.value()), &id)) {
            return true;
        }
        let listed = Arc::clone(lock(&self.live).entry(namespace.into()).or_default());
        match listed.get_or_init(|| list(run, namespace)).await {
            Ok(references) => references.iter().any(|reference| names(reference, &id)),
            Err(fault) if fault.is_unserved() => false,
            Err(fault) => {
                // A user who may not look gets kubectl's result, unless an autoscaler left its trace.
                let keeps = fault.code() != Some(403) || was_scaled_by_the_control_plane(live);
                let result = if keeps { "keeps its live count" } else { "falls back to the default count" };
                decision
                    .warn(format!("{id} no longer sets replicas and {result}; autoscalers cannot be listed: {fault}"));
                keeps
            }
        }
    }
}

async fn list(run: &Run, namespace: &str) -> References {
    let resource = run.discovery.resolve("autoscaling/v2", "HorizontalPodAutoscaler").await?;
    let autoscalers = run.api.list(&Filter::all(&resource, Some(namespace))).await?.items;
    autoscalers.iter().map(|live| Ok(reference(&live.value()?).clone())).collect()
}

fn reference(autoscaler: &Value) -> &Value {
    json::at(autoscaler, &REFERENCE)
}

fn names(reference: &Value, id: &ObjectId) -> bool {
    let is_of_group = reference["apiVersion"].as_str().is_none_or(|version| split_api_version(version).0 == id.group());
    is_of_group && reference["name"] == id.name() && reference["kind"].as_str().unwrap_or("Deployment") == id.kind()
}

fn was_scaled_by_the_control_plane(live: &Value) -> bool {
    let entries = json::items(live, &["metadata", "managedFields"]);
    entries.iter().any(|entry| entry["subresource"] == "scale" && entry["manager"] == "kube-controller-manager")
}
