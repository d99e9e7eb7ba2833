//! The values that an upgrade takes over by Helm's rules. The warnings about those that it loses name only keys.

use rk_chart::{Chart, Release, Render, Values, values_key};
use rk_core::{Diagnostic, Remedy, Segment, hint};
use serde_json::Value;

use crate::error::Result;
use crate::event::Events;
use crate::options::Reuse;
use crate::record::{Inputs, Record};

const MOST_NAMED: usize = 20;

/// The `given` chart and values, with what they take over from `base`.
pub(super) fn over(base: &Record, given: Inputs, reuse: Reuse, events: &Events) -> Result<Inputs> {
    let Inputs { chart, mut values } = given;
    let has_values = values.merged().as_object().is_some_and(|values| !values.is_empty());
    let (chart, warning) = match reuse {
        Reuse::Nothing => (chart, None),
        Reuse::Auto if has_values => (chart, dropped_values(base, &values)),
        Reuse::Auto | Reuse::Given => {
            values.add_beneath(base.given_values()?);
            (chart, None)
        }
        Reuse::All => {
            let reusing = Chart::clone(&chart).with_defaults(base.values_without_stand_ins()?);
            values.add_beneath(base.given_values()?);
            let warning = hidden_defaults(base, &chart, &reusing, &values);
            (reusing.into(), warning)
        }
    };
    if let Some(warning) = warning {
        events.warn(warning);
    }
    Ok(Inputs { chart, values })
}

/// An upgrade that is given any value takes none from the release.
fn dropped_values(base: &Record, values: &Values) -> Option<Diagnostic> {
    let mut dropped = Vec::new();
    compare(&base.values().ok()?, Some(values.merged()), &mut Vec::new(), &mut |path, _, now| {
        if now.is_none() {
            dropped.push(values_key(path));
        }
    });
    let message =
        format!("this upgrade drops values that revision {} was given: {}", base.revision(), listed(&dropped)?);
    Some(Diagnostic::new(message).with_hint(hint![
        Remedy::ResetThenReuseValues,
        " keeps them, and ",
        Remedy::ResetValues,
        " drops them without this warning"
    ]))
}

/// `reusing` is the `chart` with the release's values in place of its defaults.
fn hidden_defaults(base: &Record, chart: &Chart, reusing: &Chart, values: &Values) -> Option<Diagnostic> {
    let release = Release::new(base.name(), base.namespace()).ok()?;
    let [fresh, reused] = [chart, reusing].map(|chart| Render::new(chart, values, release.clone()).values().ok());
    let mut hidden = Vec::new();
    compare(&fresh?, Some(&reused?), &mut Vec::new(), &mut |path, default, used| {
        // As text, since a record does not tell an integer from a whole float.
        if !default.is_null() && used.is_none_or(|used| rk_yaml::to_json(used) != rk_yaml::to_json(default)) {
            hidden.push(values_key(path));
        }
    });
    let message = format!("reusing the values hides new or changed defaults of the chart: {}", listed(&hidden)?);
    Some(Diagnostic::new(message).with_hint(hint![
        Remedy::ResetThenReuseValues,
        " takes the new defaults, and keeps the values that were given"
    ]))
}

/// Visits each leaf of `ours` with what `theirs` has in its place, or in place of a map above it.
fn compare(
    ours: &Value,
    theirs: Option<&Value>,
    path: &mut Vec<Segment>,
    visit: &mut impl FnMut(&[Segment], &Value, Option<&Value>),
) {
    // A map of nothing but nulls may be an unquoted password in braces, so its keys are not named.
    let is_leaf = |value: &Value| value.as_object().is_none_or(|map| map.values().all(Value::is_null));
    for (key, value) in ours.as_object().into_iter().flatten() {
        let other = theirs.and_then(|theirs| theirs.get(key));
        path.push(key.as_str().into());
        match other {
            Some(Value::Object(_)) if value.is_object() && is_leaf(value) => {}
            None | Some(Value::Object(_)) if !is_leaf(value) => compare(value, other, path, visit),
            _ => visit(path, value, other),
        }
        path.pop();
    }
}

fn listed(keys: &[String]) -> Option<String> {
    let (named, others) = keys.split_at(keys.len().min(MOST_NAMED));
    match (named.len(), others.len()) {
        (0, _) => None,
        (_, 0) => Some(named.join(", ")),
        (_, more) => Some(format!("{} and {more} more", named.join(", "))),
    }
}
