//! `condition` and `tags`.

use std::collections::HashSet;

use rk_template::{Map, Numbers, Value};
use serde_json::Value as Json;

use super::table;
use crate::{Chart, Dependency, Warning, WarningKind};

/// Every key that can lie on the way to a condition or a tag.
///
/// Values merge key by key, so dropping all other keys changes no switch. Helm merges all values again for each chart
/// that has dependencies, which is cheap only for these few.
pub(super) struct SwitchKeys<'a>(HashSet<&'a str>);

impl<'a> SwitchKeys<'a> {
    pub(super) fn of(chart: &'a Chart) -> Self {
        let mut keys = HashSet::from(["global", "tags"]);
        let mut pending = vec![chart];
        while let Some(chart) = pending.pop() {
            keys.insert(chart.metadata.name());
            keys.extend(chart.metadata.name().split('.'));
            for dependency in chart.metadata.dependencies() {
                keys.insert(dependency.key());
                keys.extend(dependency.condition.trim().split([',', '.']));
                keys.extend(dependency.tags.iter().map(String::as_str));
            }
            pending.extend(&chart.subcharts);
        }
        Self(keys)
    }

    /// A copy of `values` with only these keys, at every depth.
    pub(super) fn pick(&self, values: &Json) -> Map {
        let entries = values.as_object().into_iter().flatten().filter(|(key, _)| self.0.contains(key.as_str()));
        let convert = |json: &Json| match json {
            Json::Object(_) => self.pick(json).into(),
            _ => Value::from_json(json, Numbers::Float64),
        };
        entries.map(|(key, json)| (key.as_str(), convert(json))).collect()
    }
}

/// The first condition that exists decides. Without one, a dependency is off if a tag is off and none is on.
pub(super) fn is_on(dependency: &Dependency, values: &Map, prefix: &str, warnings: &mut Vec<Warning>) -> bool {
    let mut switch = |path: String, value: Option<Value>| match value? {
        Value::Bool(on) => Some(on),
        Value::Map(_) => None,
        _ => {
            let message = format!("{path} is not true or false, so it does not switch {} on or off", dependency.name);
            warnings.push(Warning::new(WarningKind::InvalidCondition, message));
            None
        }
    };
    let tags = table(values, "tags").unwrap_or_default();
    let by_tags = dependency.tags.iter().filter_map(|tag| switch(format!("tags.{tag}"), tags.get(tag))).max();
    let by_condition = dependency.condition.trim().split(',').filter(|path| !path.is_empty()).find_map(|path| {
        let path = format!("{prefix}{path}");
        let value = match path.rsplit_once('.') {
            Some((parent, key)) => table(values, parent)?.get(key),
            None => values.get(&path),
        };
        switch(path, value)
    });
    by_condition.or(by_tags).unwrap_or(true)
}
