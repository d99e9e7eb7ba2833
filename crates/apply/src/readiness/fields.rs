//! A custom resource's phases, flags and counts, judged by their names.

use serde_json::Value;

use super::conditions::Assent;
use super::verdict::{Checked, Readiness, require};
use super::words::{self, Tone, is_among};
use crate::json;

const PHASES: [&str; 4] = ["phase", "state", "status", "health"];
const FLAGS: [&str; 4] = ["ready", "healthy", "available", "readyToUse"];
/// Each count of what is up, and the count that it must reach.
const COUNTS: [(&str, &str); 12] = [
    ("readyReplicas", "replicas"),
    ("availableReplicas", "replicas"),
    ("updatedReplicas", "replicas"),
    ("updatedReadyReplicas", "replicas"),
    ("updatedAvailableReplicas", "replicas"),
    ("readyInstances", "instances"),
    ("readyMembers", "members"),
    ("readyNodes", "nodes"),
    ("availableNodes", "expectedNodes"),
    ("currentHealthy", "expectedMachines"),
    ("numberReady", "desiredNumberScheduled"),
    ("updatedNumberScheduled", "desiredNumberScheduled"),
];

/// Whether objects of this kind run to an end, so that `Running` is not the goal.
fn is_task(object: &Value) -> bool {
    let name = words::split(json::text(object, &["kind"]));
    name.last().is_some_and(|last| is_among(last, "backup experiment job restore run snapshot workflow"))
        && !name.iter().any(|word| is_among(word, "cron scheduled"))
}

/// Judges the `text` of the phase `name`.
pub(super) fn phase(object: &Value, name: &str, text: &str) -> Result<Assent, Readiness> {
    match words::tone(text) {
        Tone::Good => Ok(Assent::Partial),
        Tone::Running if !is_task(object) => Ok(Assent::Partial),
        Tone::Unfamiliar => Ok(Assent::Silent),
        _ => {
            let why = ["message", "reason", "error"].into_iter().find_map(|key| object["status"][key].as_str());
            let why = why.filter(|why| !why.is_empty()).map(|why| format!(": {why}")).unwrap_or_default();
            Err(Readiness::Progressing(format!("its {name} is {text}{why}")))
        }
    }
}

/// The fields that speak for the whole object.
pub(super) fn main(object: &Value) -> Result<Assent, Readiness> {
    let (status, mut assent) = (&object["status"], Assent::Silent);
    for name in PHASES {
        // The word may be one level down, as in `health: {status: Healthy}`.
        let nested = || PHASES.into_iter().find_map(|inner| status[name][inner].as_str());
        if let Some(text) = status[name].as_str().or_else(nested) {
            assent = assent.max(phase(object, name, text)?);
        }
    }
    for name in FLAGS.into_iter().filter(|name| status[name].is_boolean()) {
        require(status[name] == true, || format!("its status has {name}: false"))?;
        assent = Assent::Partial;
    }
    Ok(assent)
}

/// The fields that count where there is no condition `Ready`. `counts_ready` tells that the kind has `readyReplicas`,
/// which a status leaves out while it is zero.
pub(super) fn lesser(object: &Value, assent: Assent, counts_ready: bool) -> Checked {
    let status = &object["status"];
    for (key, value) in json::entries(status, &[]) {
        let name = words::split(key);
        if let ([first, .., last], Some(text)) = (name.as_slice(), value.as_str().or(value["state"].as_str()))
            && PHASES.contains(&last.as_str())
            && !is_among(first, "desired last previous target")
        {
            phase(&Value::Null, key, text)?;
        }
    }
    for error in [&status["error"], &status["error"]["message"], &status["errorMessage"], &status["failureMessage"]] {
        let error = error.as_str().unwrap_or_default();
        require(error.is_empty() || assent > Assent::Silent, || error.into())?;
    }
    counts(status, &object["spec"], counts_ready)?;
    // Parts such as racks or pools have counts of their own.
    let parts = json::entries(status, &[]).map(|(_, part)| part);
    for part in parts.flat_map(|part| json::entries(part, &[]).map(|(_, inner)| inner).chain([part])) {
        counts(part, &Value::Null, false)?;
    }
    Ok(())
}

fn counts(status: &Value, spec: &Value, counts_ready: bool) -> Checked {
    for (up, all) in COUNTS {
        // A count of zero is left out. Where only a target is named for it, that target shows that it exists.
        let is_implied = (counts_ready && up == "readyReplicas") || all.starts_with("expected");
        let count = status[up].as_i64().or(is_implied.then_some(0));
        if let Some((count, wanted)) = count.zip(spec[all].as_i64().or(status[all].as_i64())) {
            require(count >= wanted, || format!("{up} is {count} of {wanted}"))?;
        }
    }
    for (key, text) in json::entries(status, &[]).filter_map(|(key, value)| Some((key, value.as_str()?))) {
        require(!is_short(text) || !(key == "ready" || key.ends_with("eplicas")), || format!("its {key} is {text}"))?;
    }
    let (replicas, updated) = (status["replicas"].as_i64(), status["updatedReplicas"].as_i64());
    require(replicas.zip(updated).is_none_or(|(all, new)| all <= new), || "old replicas have yet to go".into())
}

/// Whether the text is like `2/3`.
pub(super) fn is_short(text: &str) -> bool {
    let counts = text.split_once('/').and_then(|(up, all)| up.parse::<u64>().ok().zip(all.parse().ok()));
    counts.is_some_and(|(up, all)| up < all)
}
