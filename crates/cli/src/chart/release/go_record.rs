//! A record as the template of `get all --template` sees it: with the names and types of Go's fields.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use rk_release::Record;
use rk_template::{Engine, Numbers, Value};
use serde_json::{Value as Json, json};

use super::print::of_chart;
use super::time;

/// The text fields that a record leaves out when they are empty.
const INFO_TEXTS: [&str; 2] = ["Description", "Notes"];
const METADATA_TEXTS: [&str; 6] = ["AppVersion", "Description", "Home", "Icon", "KubeVersion", "Type"];

pub(super) fn filled(template: &str, record: &Record, labels: &BTreeMap<String, String>) -> Result<String> {
    let mut release = with_go_names(serde_json::from_str(&record.to_json())?);
    release["Labels"] = json!(labels);
    fill_in(&mut release, [("Hooks", json!([])), ("Config", json!({})), ("Manifest", json!(""))]);
    fill_in(&mut release["Info"], INFO_TEXTS.map(|field| (field, json!(""))));
    if release["Chart"].is_object() {
        fill_in(&mut release["Chart"]["Metadata"], METADATA_TEXTS.map(|field| (field, json!(""))));
        (release["Chart"]["Name"], release["Chart"]["AppVersion"]) =
            (of_chart(record, "name").into(), of_chart(record, "appVersion").into());
    }
    let data = Value::from_json(&json!({"Release": release}), Numbers::Int64OrFloat64);
    let info = ["Release", "Info"].iter().try_fold(data.clone(), |value, key| value.as_map()?.get(key));
    for (field, time) in [("FirstDeployed", record.first_deployed()), ("LastDeployed", record.last_deployed())] {
        if let Some((info, time)) = info.as_ref().and_then(Value::as_map).zip(time::zoned(time)) {
            info.insert(field, Value::from(&time));
        }
    }
    let mut engine = Engine::new();
    let printed = engine.parse("all", template).and_then(|()| engine.renderer().render("all", &data));
    Ok(printed.map_err(|cause| anyhow!("--template failed: {}", cause.message()))?.to_string())
}

fn fill_in<const N: usize>(object: &mut Json, empty: [(&str, Json); N]) {
    if let Some(fields) = object.as_object_mut() {
        for (field, value) in empty {
            fields.entry(field).or_insert(value);
        }
    }
}

fn with_go_names(value: Json) -> Json {
    let capitalised =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    let renamed = |(key, value): (String, Json)| match key.as_str() {
        "config" | "values" | "annotations" => (capitalised(&key), value),
        "apiVersion" => ("APIVersion".to_owned(), value),
        _ => (key.split(['_', '-']).map(capitalised).collect(), with_go_names(value)),
    };
    match value {
        Json::Object(fields) => fields.into_iter().map(renamed).collect(),
        Json::Array(items) => items.into_iter().map(with_go_names).collect(),
        other => other,
    }
}
