//! Names the fields in which two states of a StatefulSet's part differ.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::json::{items, name_of, text};

/// A field of a StatefulSet's `spec` as the server stores it, so that spelling makes no difference.
pub(super) fn stored(field: &str, value: &Value) -> Value {
    let Some(kind) = rk_schemas::builtin("apps/v1", "StatefulSet") else { return value.clone() };
    rk_merge::as_stored(&kind.schema(), &json!({"spec": {field: value}}))["spec"][field].take()
}

/// The differing fields of two Pod templates, as in `containers[db].env[LEVEL]`.
pub(super) fn between_templates(old: &Value, new: &Value) -> Vec<String> {
    let (old, new) = (stored("template", old), stored("template", new));
    ["metadata", "spec"].iter().flat_map(|part| between("", &old[part], &new[part])).collect()
}

/// The differing fields at and below `path`.
pub(super) fn between(path: &str, old: &Value, new: &Value) -> Vec<String> {
    if old == new {
        return Vec::new();
    }
    let is_both = |is: fn(&Value) -> bool| [old, new].into_iter().all(|side| side.is_null() || is(side));
    let mut below = Vec::new();
    if is_both(Value::is_object) && !path.ends_with("affinity") {
        let keys: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
        for key in keys {
            let path = match path {
                _ if key.contains(['.', '/']) => format!("{path}[{key}]"),
                "" => key.clone(),
                _ => format!("{path}.{key}"),
            };
            below.extend(between(&path, &old[key], &new[key]));
        }
    } else if is_both(|list| list.is_array() && items(list).iter().all(|item| !item_name(item).is_empty())) {
        let named =
            |list: &Value, name| items(list).iter().filter(|it| item_name(it) == name).cloned().collect::<Vec<_>>();
        for name in items(old).iter().chain(items(new)).map(item_name).collect::<BTreeSet<_>>() {
            let (item, is_variable) = (format!("{path}[{name}]"), path.ends_with(".env"));
            match (named(old, name).as_slice(), named(new, name).as_slice()) {
                (old, new) if old == new => {}
                ([old], [new]) if !is_variable => below.extend(between(&item, old, new)),
                _ => below.push(item),
            }
        }
    }
    // With nothing below, it is a single value, or only the order changed.
    if below.is_empty() { vec![path.to_owned()] } else { below }
}

fn item_name(item: &Value) -> &str {
    Some(text(&item["name"])).filter(|name| !name.is_empty()).unwrap_or_else(|| name_of(item))
}
