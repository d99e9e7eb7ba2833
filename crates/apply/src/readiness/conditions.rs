//! A custom resource's conditions, judged by their names.

use serde_json::Value;

use super::verdict::{Readiness, describe, is_behind, require};
use super::words::{self, is_among};
use crate::json;

/// What a part of a status says in the object's favour, if nothing in it speaks against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Assent {
    Silent,
    /// Something is as it should be.
    Partial,
    /// The condition `Ready` is true, which sums up all the lesser signs.
    Whole,
}

/// When true, these outweigh even a true `Ready`.
const ALARMS: &str = "degraded error failed failure fallback haserrors invalid unhealthy \
    issuing rollingupdate updating upgrading";
/// When false, these do.
const ESSENTIALS: &str = "synced healthy accepted programmed resolvedrefs";
/// A true condition whose name ends in one of these is bad news.
const TROUBLE: &str = "degraded error errored errors failed failure invalid missing orphan unavailable unhealthy";
/// The same for the start of its name.
const NEGATIONS: &str = "error invalid not partially";
const BUSY: &str = "creating deploying initializing installing pending progress progressing provisioning reconciling \
    updating upgrading";
/// Routes, gateways and their policies report in these lists what each controller or listener made of them.
const NESTED: [&str; 4] = ["parents", "ancestors", "listeners", "ingress"];

#[derive(Clone, Copy)]
pub(super) struct Leniency {
    /// A phase says that all is well, so a step whose outcome is unknown was not needed.
    pub(super) has_good_phase: bool,
    /// It asks for no replicas, so none can be available.
    pub(super) is_scaled_to_zero: bool,
}

pub(super) fn check(object: &Value, leniency: Leniency) -> Result<Assent, Readiness> {
    let own = list(json::items(object, &["status", "conditions"]), leniency)?;
    if own == Assent::Whole {
        return Ok(own);
    }
    let mut assent = own;
    for key in NESTED {
        let reports = json::items(object, &["status", key]).iter().filter_map(|it| it["conditions"].as_array());
        // A controller leaves its report on a parent that the object no longer names.
        let (old, current): (Vec<_>, Vec<_>) = reports.partition(|report| are_behind(object, *report));
        for report in if current.is_empty() { old } else { current } {
            require(!report.is_empty(), || format!("one of its {key} has no conditions yet"))?;
            assent = assent.max(list(report, leniency)?.min(Assent::Partial));
        }
    }
    Ok(assent)
}

/// Whether only the conditions name a generation, and none of them the latest.
pub(super) fn all_are_behind(object: &Value) -> bool {
    let nested = NESTED.into_iter().flat_map(|key| json::items(object, &["status", key]));
    let all = nested.chain([&object["status"]]).flat_map(|it| json::items(it, &["conditions"]));
    is_behind(object, &object["status"]).is_none() && are_behind(object, all)
}

fn are_behind<'v>(object: &Value, conditions: impl IntoIterator<Item = &'v Value>) -> bool {
    conditions.into_iter().filter_map(|condition| is_behind(object, condition)).min() == Some(true)
}

/// Some controllers write a boolean where the convention has a string.
pub(super) fn truth(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())
}

fn list(conditions: &[Value], leniency: Leniency) -> Result<Assent, Readiness> {
    // Some controllers append, so the last condition of a type is the one that holds.
    let ready = conditions.iter().rfind(|it| json::text(it, &["type"]).eq_ignore_ascii_case("ready"));
    let objection = |condition| Err(Readiness::Progressing(describe(condition)));
    if let Some(ready) = ready.filter(|ready| truth(&ready["status"]) != Some(true)) {
        return objection(ready);
    }
    let mut assent = if ready.is_some() { Assent::Whole } else { Assent::Silent };
    for (position, condition) in conditions.iter().enumerate() {
        if conditions[position + 1..].iter().any(|later| later["type"] == condition["type"]) {
            continue;
        }
        let (name, holds) = (words::split(json::text(condition, &["type"])), truth(&condition["status"]));
        let (Some(first), Some(last), whole) = (name.first(), name.last(), name.concat()) else { continue };
        let objects = match holds {
            Some(true) if is_among(&whole, ALARMS) || last == "updating" => true,
            // Some kinds are complete when they have ended, well or not.
            Some(true) if whole.starts_with("complete") && json::text(condition, &["reason"]).ends_with("Failed") => {
                true
            }
            Some(false) if is_among(&whole, ESSENTIALS) => true,
            _ if ready.is_some() => false,
            _ if whole == "progressing" => is_under_way(condition, holds),
            _ if is_among(last, TROUBLE) || is_among(first, NEGATIONS) || is_among(last, BUSY) => holds == Some(true),
            _ if whole == "available" && leniency.is_scaled_to_zero => false,
            // An autoscaler or a schedule is not active while it has nothing to do.
            _ if is_among(last, "active enabled up") => false,
            _ if words::is_good(last) || whole.ends_with("uptodate") => {
                assent = assent.max(Assent::Partial);
                holds == Some(false) || (holds.is_none() && !leniency.has_good_phase)
            }
            _ => false,
        };
        if objects {
            return objection(condition);
        }
    }
    Ok(assent)
}

/// A Deployment's `Progressing` is true once it is done, and many operators' while they are not. The reason tells.
fn is_under_way(progressing: &Value, holds: Option<bool>) -> bool {
    let reason = json::text(progressing, &["reason"]);
    match holds {
        Some(true) => !words::split(reason).last().is_some_and(|word| words::is_good(word)),
        Some(false) => words::tone(reason) == words::Tone::Bad && !reason.starts_with("Not"),
        None => progressing["status"] == "Unknown",
    }
}
