//! Whether a custom resource is ready: by the table of kinds, by its CRD, and by the conventions.

use std::time::Duration;

use serde_json::Value;

use super::conditions::{self, Assent, Leniency};
use super::kinds::{self, Known};
use super::promise::{Promise, Reporting};
use super::verdict::{Checked, NOT_SEEN, Readiness, group_kind, require};
use super::{fields, words};
use crate::json;

/// How long a controller has to write a status that its CRD allows for, but does not describe.
const TIME_TO_REPORT: Duration = Duration::from_secs(2);
/// How long it has to rewrite conditions of an older generation. Some do that only when their value changes.
pub(crate) const LONGEST_DOUBT: Duration = Duration::from_secs(5);
const UNREPORTED: &str = "its controller has not reported on it";

pub(super) fn check(object: &Value, promise: Option<&Promise>, waited: Duration) -> Checked {
    let known = kinds::find(group_kind(object));
    let is_scaled_to_zero = object["spec"]["replicas"] == 0;
    let is_reported = has_content(&object["status"]) || (is_scaled_to_zero && object["status"]["replicas"] == 0);
    if !is_reported {
        let reporting = match (known, promise) {
            (Some(Known::Silent), _) => Reporting::Never,
            (Some(Known::Stated { .. }), _) => Reporting::Promised,
            (None, Some(promise)) => promise.reporting,
            (None, None) if is_passive(object) => Reporting::Never,
            (None, None) => Reporting::Promised,
        };
        let is_due = reporting == Reporting::Promised || (reporting == Reporting::Perhaps && waited < TIME_TO_REPORT);
        return require(!is_due, || UNREPORTED.into());
    }

    let is_stated = matches!(known, Some(Known::Stated { .. }));
    require(!conditions::all_are_behind(object) || (!is_stated && waited >= LONGEST_DOUBT), || NOT_SEEN.into())?;
    if let Some(Known::Stated { ready, failed }) = known {
        if failed.iter().any(|rule| rule.check(object).is_ok()) {
            let unmet = ready.iter().find_map(|rule| rule.check(object).err());
            return Err(Readiness::Failed(unmet.as_ref().and_then(Readiness::reason).unwrap_or("it failed").into()));
        }
        ready.iter().map(|rule| rule.check(object)).reduce(Result::or).unwrap_or(Ok(()))?;
        return conditions::check(object, Leniency { has_good_phase: true, is_scaled_to_zero }).map(drop);
    }

    // A condition comes first, since its message says more than a phase.
    let by_fields = fields::main(object);
    let has_good_phase = by_fields == Ok(Assent::Partial);
    let assent = conditions::check(object, Leniency { has_good_phase, is_scaled_to_zero })?.max(by_fields?);
    if assent == Assent::Whole {
        return Ok(());
    }
    // Crossplane reports that a managed resource is synced before it reports whether that is ready.
    require(!object["spec"]["forProvider"].is_object(), || "it has no condition Ready yet".into())?;
    fields::lesser(object, assent, promise.is_some_and(|promise| promise.counts_ready))?;
    promise.map_or(Ok(()), |promise| promise.check_columns(object, assent))?;
    let has_empty_conditions = object["status"]["conditions"].as_array().is_some_and(Vec::is_empty);
    let may_stay_silent = known.is_some() || promise.is_some_and(|it| it.reporting != Reporting::Promised);
    require(assent > Assent::Silent || !has_empty_conditions || may_stay_silent, || UNREPORTED.into())
}

/// Whether it holds anything but the zero values that a default or an empty struct leaves.
fn has_content(status: &Value) -> bool {
    match status {
        Value::Null => false,
        Value::Bool(_) => true,
        Value::Number(_) => *status != 0,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(has_content),
    }
}

/// Without a CRD to ask: whether the kind's name is that of settings or of a plan, which nothing needs to act on yet.
fn is_passive(object: &Value) -> bool {
    let name = words::split(json::text(object, &["kind"]));
    name.first().is_some_and(|first| first == "cron")
        || name.last().is_some_and(|last| words::is_among(last, "config hook schedule template"))
}
