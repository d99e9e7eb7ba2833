//! The templates in a declaration's `values`, which tell an app where its provider is.

use rk_core::Segment;
use rk_template::{MissingKey, Numbers};
use serde_json::Value;

use crate::error::Result;

const SHARED_FIELDS: [&str; 9] =
    ["Host", "Port", "Ports", "Services", "Secret", "Secrets", "Release", "Namespace", "Version"];

/// What is wrong with one template.
pub(super) struct Fault {
    /// From the declaration's `values` key.
    pub(super) path: Vec<Segment>,
    pub(super) problem: String,
}

/// `data` has `Shared` and `Release`.
pub(super) fn fill(values: &Value, data: &Value) -> Result<Value, Fault> {
    let data = rk_template::Value::from_json(data, Numbers::Int64OrFloat64);
    each_text(values, &mut vec!["values".into()], &|text| {
        // One action alone keeps its type, so that a port stays a number.
        let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|it| !it.contains("{{"));
        let typed = inner.and_then(|action| render(&format!("{{{{ ({action}) | toJson }}}}"), &data).ok());
        match typed.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(value) => Ok(value),
            None => render(text, &data).map(Value::from).map_err(|why| format!("cannot be filled in: {why}")),
        }
    })
}

/// Finds the faults that need no provider.
pub(super) fn check(values: &Value) -> Result<(), Fault> {
    let check = |text: &str| {
        parse(text).map_err(|why| format!("is not a template: {why}"))?;
        let mut fields =
            text.split(".Shared.").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
        match fields.find(|field| !SHARED_FIELDS.contains(field)) {
            Some(field) => Err(format!("reads .Shared.{field}, but there are only {}", SHARED_FIELDS.join(", "))),
            None => Ok(Value::Null),
        }
    };
    each_text(values, &mut vec!["values".into()], &check).map(drop)
}

type Fill<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

fn each_text(value: &Value, path: &mut Vec<Segment>, fill: Fill<'_>) -> Result<Value, Fault> {
    let mut inner = |step: Segment, value: &Value| {
        path.push(step);
        let filled = each_text(value, path, fill);
        path.pop();
        filled
    };
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| Ok((key.clone(), inner(key.as_str().into(), it)?))).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| inner(index.into(), item)).collect(),
        Value::String(text) => fill(text).map_err(|problem| Fault { path: path.clone(), problem }),
        other => Ok(other.clone()),
    }
}

fn parse(text: &str) -> Result<rk_template::Engine, String> {
    let mut engine = rk_template::Engine::new();
    engine.missing_key(MissingKey::Error).parse("value", text).map_err(|cause| cause.message().to_owned())?;
    Ok(engine)
}

fn render(text: &str, data: &rk_template::Value) -> Result<String, String> {
    let engine = parse(text)?;
    let output = engine.renderer().render("value", data).map_err(|cause| cause.message().to_owned())?;
    Ok(output.to_string())
}
