//! The copy of the chart in a record. Like Helm's, it has no subcharts, and is never rendered again.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_chart::helm_json::{self, METADATA};
use rk_chart::{Chart, Effective, File};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::json::object;

const NO_TIME: &str = r#""0001-01-01T00:00:00Z""#;

/// `metadata` stands in for that of `effective`.
pub(crate) fn stored_chart(chart: &Chart, effective: &Effective, metadata: &Value) -> String {
    let schema = chart.file("values.schema.json").map(|file| STANDARD.encode(file.data()));
    object([
        ("metadata", helm_json::encode(metadata, METADATA)),
        ("lock", lock(chart).unwrap_or_else(|| "null".into())),
        ("templates", files(chart.templates())),
        ("values", rk_yaml::to_json(effective.defaults())),
        ("schema", json!(schema).to_string()),
        ("schemamodtime", NO_TIME.into()),
        ("files", files(chart.files())),
    ])
}

pub(crate) fn with_annotation(mut metadata: Value, key: &str, text: String) -> Value {
    if !metadata.is_object() {
        metadata = json!({});
    }
    if !metadata["annotations"].is_object() {
        metadata["annotations"] = json!({});
    }
    metadata["annotations"][key] = text.into();
    metadata
}

pub(super) fn defaults(chart: &RawValue) -> serde_json::Result<Value> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Stored {
        values: Value,
    }
    Ok(serde_json::from_str::<Option<Stored>>(chart.get())?.unwrap_or_default().values)
}

/// Helm could not read a record whose lock has the wrong types, so only what has the right ones is kept.
fn lock(chart: &Chart) -> Option<String> {
    let file = chart.file("requirements.lock").or_else(|| chart.file("Chart.lock"))?;
    let lock = rk_yaml::read_first_of_file(file.data()).ok()?.into_documents().pop()?.into_parts().0;
    let text =
        |value: &Value| value.as_str().map_or_else(|| value.as_number().map(ToString::to_string), |it| Some(it.into()));
    let dependency = |entry: &Value| {
        let [name, version, repository] =
            ["name", "version", "repository"].map(|key| text(&entry[key]).unwrap_or_default());
        json!({"name": name, "version": version, "repository": repository})
    };
    let generated =
        text(&lock["generated"]).filter(|time| time.parse::<jiff::Timestamp>().is_ok() && time.contains('T'))?;
    let dependencies: Vec<_> = lock["dependencies"].as_array()?.iter().map(dependency).collect();
    let lock = json!({"generated": generated, "digest": text(&lock["digest"])?, "dependencies": dependencies});
    Some(helm_json::encode(&lock, &["generated", "digest", "dependencies"]))
}

fn files<'a>(files: impl Iterator<Item = &'a File>) -> String {
    let mut text = String::new();
    for file in files {
        text.push(if text.is_empty() { '[' } else { ',' });
        text.extend([r#"{"name":"#, &rk_yaml::to_json(&file.name().into()), r#","data":""#]);
        STANDARD.encode_string(file.data(), &mut text);
        text.push_str(r#""}"#);
    }
    if text.is_empty() { "null".into() } else { text + "]" }
}
