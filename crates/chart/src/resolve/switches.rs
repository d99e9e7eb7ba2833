//! `condition` and `tags`.

use rk_template::{Map, Value};

use super::table;
use crate::{Dependency, Warning, WarningKind};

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
