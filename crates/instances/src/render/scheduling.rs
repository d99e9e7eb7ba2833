//! Tolerations, and v1alpha1's short form of affinity.

use serde_json::{Value, json};

use crate::document::Field;
use crate::json::{drop_empty, text};
use crate::labels;

pub(crate) fn is_same_toleration(one: &Value, other: &Value) -> bool {
    // An operator that is left out means Equal.
    let is_equal = |toleration: &Value| matches!(text(&toleration["operator"]), "" | "Equal");
    ["key", "value", "effect"].iter().all(|key| text(&one[key]) == text(&other[key]))
        && (one["operator"] == other["operator"] || (is_equal(one) && is_equal(other)))
        && one["tolerationSeconds"] == other["tolerationSeconds"]
}

/// The `affinity` and `topologySpreadConstraints` that a short form stands for, among the Pods labelled `peers`.
pub(crate) fn spelt_out(short: &Field<'_>, peers: &Value) -> [(&'static str, Value); 2] {
    let is_required = short.get("podAntiAffinity").text() == "Required";
    let apart = |key: &Field<'_>| json!({"topologyKey": key.value, "labelSelector": {"matchLabels": peers}});
    let terms: Vec<_> = short.get("topologyKeys").items().iter().map(apart).collect();

    let evenly =
        json!({"maxSkew": 1, "whenUnsatisfiable": if is_required { "DoNotSchedule" } else { "ScheduleAnyway" }});
    let spread = terms.iter().map(|term| labels::merged(term, &evenly)).collect();
    let (mut required, preferred) = match is_required {
        true => (terms, Vec::new()),
        false => (Vec::new(), terms.iter().map(|term| json!({"weight": 100, "podAffinityTerm": term})).collect()),
    };
    if short.get("tenancy").text() == "DedicatedNode" {
        let any_instance = json!({"matchLabels": {labels::MANAGED_BY: labels::MANAGER}});
        required.push(json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": any_instance}));
    }

    let mut affinity = json!({"podAntiAffinity": {REQUIRED: required, PREFERRED: preferred}});
    drop_empty(&mut affinity["podAntiAffinity"], &[REQUIRED, PREFERRED]);
    drop_empty(&mut affinity, &["podAntiAffinity"]);
    let one_of = |(key, values): (&str, Field<'_>)| json!({"key": key, "operator": "In", "values": values.text().split(',').collect::<Vec<_>>()});
    let nodes: Vec<_> = short.get("nodeLabels").entries().into_iter().map(one_of).collect();
    if !nodes.is_empty() {
        affinity["nodeAffinity"] = json!({REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": nodes}]}});
    }
    [("affinity", affinity), ("topologySpreadConstraints", spread)]
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
