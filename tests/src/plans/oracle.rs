//! Whether the step from one state of a namespace to the next is the one that a summary showed. It shares no code with rk.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::api::items;

/// Objects by name.
pub(super) type State = BTreeMap<String, Value>;
type Fields = BTreeMap<String, Value>;

fn flatten(path: &str, value: &Value, fields: &mut Fields) {
    match value {
        Value::Null => {}
        Value::Object(entries) => entries.iter().for_each(|(key, it)| flatten(&format!("{path}.{key}"), it, fields)),
        Value::Array(all) if all.iter().all(|item| item["name"].is_string()) => {
            all.iter().for_each(|item| flatten(&format!("{path}[name={}]", item["name"]), item, fields));
        }
        _ => _ = fields.insert(path.into(), value.clone()),
    }
}

fn fields(object: &Value) -> Fields {
    let mut fields = Fields::new();
    flatten("", object, &mut fields);
    let is_bookkeeping = |path: &str| {
        let counts = path.starts_with(".metadata.labels") || path.starts_with(".metadata.annotations");
        path.starts_with(".status")
            || path.ends_with("last-applied-configuration")
            || (path.starts_with(".metadata") && !counts)
    };
    fields.retain(|path, _| !is_bookkeeping(path));
    fields
}

fn differences(one: &Fields, other: &Fields) -> BTreeMap<String, [Option<Value>; 2]> {
    let paths: BTreeSet<_> = one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).collect();
    paths.into_iter().map(|path| (path.clone(), [one, other].map(|it| it.get(path).cloned()))).collect()
}

/// The object as it was reviewed, with the summary's changes made.
fn promised(reviewed: &Value, shown: &Value) -> Fields {
    let mut promised = fields(reviewed);
    let changes = shown["changes"].as_array().into_iter().flatten();
    // Another order of a list's items is told by their keys.
    for change in changes.filter(|it| !it["after"][0].as_str().is_some_and(|key| key.starts_with('['))) {
        let (path, mut gone) = (change["path"].as_str().unwrap(), Fields::new());
        flatten(path, &change["before"], &mut gone);
        promised.retain(|path, _| !gone.contains_key(path));
        flatten(path, &change["after"], &mut promised);
    }
    promised
}

/// `reviewed` is the state at the review, `found` that before the run, and `left` that after it.
pub(super) fn judge(summary: &Value, manifests: &Value, [reviewed, found, left]: [&State; 3]) -> Result<(), String> {
    let names: BTreeSet<_> = [reviewed, found, left].into_iter().flat_map(State::keys).collect();
    for name in names {
        let shown =
            summary["objects"].as_array().unwrap().iter().find(|it| it["name"] == **name).unwrap_or(&Value::Null);
        let is_planned = !shown.is_null() || items(manifests).iter().any(|it| it["metadata"]["name"] == **name);
        let fail = |what: &str| Err(format!("{name} {what}"));
        let [reviewed, found, left] = [reviewed, found, left].map(|state| state.get(name));
        let uid = |object: Option<&Value>| object.map(|it| it["metadata"]["uid"].clone());
        if is_planned && reviewed.is_some() && found.is_some() && uid(reviewed) != uid(found) {
            return fail("was made anew");
        }
        match (shown["action"].as_str(), reviewed, found, left) {
            (Some("delete"), _, None, None) | (None, _, None, None) | (Some("create"), _, None, Some(_)) => {}
            (Some("delete"), Some(reviewed), Some(found), None) => {
                if differences(&fields(reviewed), &fields(found)).keys().any(|path| !path.starts_with(".metadata")) {
                    return fail("was deleted with other content than the reviewed one");
                }
            }
            (Some("update") | None, Some(reviewed), Some(found), Some(left)) => {
                let (found, left) = (fields(found), fields(left));
                let promised = differences(&fields(reviewed), &promised(reviewed, shown));
                if let Some(change) =
                    differences(&found, &left).iter().find(|(path, it)| promised.get(*path) != Some(it))
                {
                    return fail(&format!("had a change that was not shown: {change:?}"));
                }
                if let Some(change) = promised.iter().find(|(path, [_, after])| left.get(*path) != after.as_ref()) {
                    return fail(&format!("lacks a change that was shown: {change:?}"));
                }
            }
            (Some("create") | None, None, Some(found), Some(left)) if fields(found) == fields(left) => {}
            (action, ..) => return fail(&format!("was shown as {action:?}; found {found:?}, left {left:?}")),
        }
    }
    Ok(())
}
