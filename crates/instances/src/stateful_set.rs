//! The Pods and PVCs that a StatefulSet stands for.

use std::ops::Range;

use serde_json::Value;

use crate::json::{items, name_of};

/// Every instance is named, previewed and listed, so their number needs a bound.
pub(crate) const MOST_REPLICAS: u64 = 10_000;

pub(crate) fn ordinals(set: &Value) -> Range<u64> {
    let start = set["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
    start..start.saturating_add(set["spec"]["replicas"].as_u64().unwrap_or(1).min(MOST_REPLICAS))
}

pub(crate) fn pod_name(set: &Value, ordinal: u64) -> String {
    format!("{}-{ordinal}", name_of(set))
}

/// For each claim template, the name of its PVCs up to the ordinal.
pub(crate) fn claim_prefixes(set: &Value) -> impl Iterator<Item = String> {
    items(&set["spec"]["volumeClaimTemplates"]).iter().map(|claim| format!("{}-{}", name_of(claim), name_of(set)))
}

/// The PVCs that the set's controller makes for an instance.
pub(crate) fn claim_names(set: &Value, ordinal: u64) -> impl Iterator<Item = String> {
    claim_prefixes(set).map(move |prefix| format!("{prefix}-{ordinal}"))
}

/// Splits the name of a Pod or a PVC into what precedes its ordinal, and the ordinal.
pub(crate) fn split_ordinal(name: &str) -> Option<(&str, u64)> {
    let (prefix, ordinal) = name.rsplit_once('-')?;
    Some((prefix, ordinal.parse().ok()?))
}
