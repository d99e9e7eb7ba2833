//! Lays the charts' defaults under the given values.
//!
//! The maps are shared references, as in Go, because that shows: from two levels below `global`, a chart and its
//! subcharts hold the same maps, and each sees what the others add.

use rk_template::{Map, Value};

use super::Member;
use crate::{Error, ErrorKind, Result, Warning, WarningKind};

/// What a null does to the default beneath it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nulls {
    /// Both vanish, and so does a default that is itself null.
    Delete,
    /// It hides the default and stays, to delete another one later.
    Keep,
}

/// Completes `values` with the defaults of `member` and of all below it.
pub(super) fn fill(member: &Member, values: &Map, nulls: Nulls, warnings: &mut Vec<Warning>) -> Result<()> {
    fill_from(&|member| member.defaults(), member, values, nulls, warnings)
}

/// Like [`fill`], with what `defaults` gives for each member.
pub(super) fn fill_from(
    defaults: &dyn Fn(&Member) -> Map,
    member: &Member,
    values: &Map,
    nulls: Nulls,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    for (key, default) in defaults(member).iter() {
        let is_subchart = || member.children.iter().any(|child| key == child.name);
        match (values.get(&key), &default) {
            (None, _) if nulls == Nulls::Keep => values.insert(key, default),
            (None, Value::Nil) => {}
            (None, _) => {
                default.as_map().into_iter().for_each(remove_nulls);
                values.insert(key, default);
            }
            (Some(Value::Nil), _) if nulls == Nulls::Delete => drop(values.remove(&key)),
            (Some(Value::Map(given)), Value::Map(default)) if nulls == Nulls::Keep || is_subchart() => {
                underlay(&given, default, Nulls::Keep);
            }
            (Some(Value::Map(given)), Value::Map(default)) => {
                remove_nulls(default);
                underlay(&given, default, Nulls::Delete);
            }
            (Some(Value::Map(_)), Value::Nil) => {}
            (Some(Value::Map(_)), _) => {
                let message = format!("{key} is a map, but its default in {} is not", member.name);
                warnings.push(Warning::new(WarningKind::TypeMismatch, message));
            }
            (Some(_), _) => {}
        }
    }
    for child in &member.children {
        let Value::Map(scope) = values.get(child.name).unwrap_or_else(|| Map::new().into()) else {
            let message =
                format!("the value {0} must be a map, since it holds the values of the subchart {0}", child.name);
            return Err(Error::new(ErrorKind::Values, message));
        };
        values.insert(child.name, scope.clone());
        pass_globals(values, &scope);
        fill_from(defaults, child, &scope, nulls, warnings)?;
    }
    Ok(())
}

/// Adds to `top` what only `beneath` has, at every depth.
pub(super) fn underlay(top: &Map, beneath: &Map, nulls: Nulls) {
    let mut hidden = Vec::new();
    for (key, weaker) in beneath.iter() {
        match (top.get(&key), &weaker) {
            (None, _) => top.insert(key, weaker),
            (Some(Value::Nil), Value::Nil) => {}
            (Some(Value::Nil), _) if nulls == Nulls::Delete => drop(top.remove(&key)),
            (Some(Value::Nil), _) => hidden.push(key),
            (Some(Value::Map(stronger)), Value::Map(weaker)) => underlay(&stronger, weaker, nulls),
            (Some(_), _) => {}
        }
    }
    hidden.into_iter().for_each(|key| beneath.insert(key, Value::Nil));
}

/// The parent's globals win, except where one side has a map and the other has not.
fn pass_globals(parent: &Map, child: &Map) {
    let globals = |values: &Map| values.get("global").map_or(Some(Map::new()), |found| found.as_map().cloned());
    let (Some(inherited), Some(own)) = (globals(parent), globals(child)) else { return };
    for (key, value) in inherited.iter() {
        match (&value, own.get(&key)) {
            (Value::Map(map), None) => own.insert(key, Map::from_iter(map.iter())),
            (Value::Map(map), Some(Value::Map(weaker))) => {
                let merged = Map::from_iter(map.iter());
                underlay(&merged, &weaker, Nulls::Keep);
                own.insert(key, merged);
            }
            (Value::Map(_), Some(_)) | (_, Some(Value::Map(_))) => {}
            _ => own.insert(key, value),
        }
    }
    child.insert("global", own);
}

fn remove_nulls(map: &Map) {
    let mut nulls = Vec::new();
    for (key, value) in map.iter() {
        match value {
            Value::Nil => nulls.push(key),
            Value::Map(inner) => remove_nulls(&inner),
            _ => {}
        }
    }
    // From the end, so that no removal moves the nulls after it.
    nulls.iter().rev().for_each(|key| drop(map.remove(key)));
}
