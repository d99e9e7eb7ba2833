//! The templates in a declaration, which tell an app or its account's Job where the provider is.

use rk_core::Segment;
use rk_template::{MissingKey, Numbers};
use serde_json::Value;

use crate::error::Result;

const SHARED_FIELDS: [&str; 11] =
    ["Host", "Port", "Ports", "Services", "Secret", "Secrets", "Release", "Namespace", "Version", "Image", "Values"];
const ACCOUNT_FIELDS: [&str; 3] = ["Database", "User", "Secret"];

/// Whom the templates are filled in for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    App,
    AppWithAccount,
    Job,
}

/// What is wrong with one template.
pub(super) struct Fault {
    /// Within what was checked or filled in.
    pub(super) path: Vec<Segment>,
    pub(super) problem: String,
}

/// `data` has `Shared` and `Release`, and may have `Account`.
pub(super) fn fill(values: &Value, data: &Value) -> Result<Value, Fault> {
    let data = rk_template::Value::from_json(data, Numbers::Int64OrFloat64);
    each_text(values, &mut Vec::new(), &|text| {
        // One action alone keeps its type, so that a port stays a number.
        let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|it| !it.contains("{{"));
        let typed = inner.and_then(|action| render(&format!("{{{{ ({action}) | toJson }}}}"), &data).ok());
        match typed.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(value) => Ok(value),
            None => render(text, &data).map(Value::from).map_err(|why| {
                let is_of_values = text.contains(".Shared.Values");
                let note = if is_of_values { "; .Shared.Values lacks the provider's secrets" } else { "" };
                format!("cannot be filled in: {why}{note}")
            }),
        }
    })
}

/// Finds the faults that need no provider.
pub(super) fn check(values: &Value, reader: Reader) -> Result<(), Fault> {
    let check = |text: &str| {
        parse(text).map_err(|why| format!("is not a template: {why}"))?;
        for (object, known) in [("Shared", &SHARED_FIELDS[..]), ("Account", &ACCOUNT_FIELDS)] {
            if let Some(field) = fields_of(object, text).into_iter().find(|field| !known.contains(field)) {
                return Err(format!("reads .{object}.{field}, but there are only {}", known.join(", ")));
            }
        }
        match reader {
            Reader::App if !fields_of("Account", text).is_empty() => {
                Err("reads .Account, but the dependency has no `account`".into())
            }
            Reader::AppWithAccount if fields_of("Shared", text).iter().any(|it| it.starts_with("Secret")) => {
                Err("reads the provider's Secrets, which an app with an account does not get; use .Account.Secret"
                    .into())
            }
            _ => Ok(Value::Null),
        }
    };
    each_text(values, &mut Vec::new(), &check).map(drop)
}

/// Whether a template within `value` names `field`, such as `.Account`.
pub(super) fn reads(value: &Value, field: &str) -> bool {
    let names =
        |action: &str| action.match_indices(field).any(|(at, _)| !action[..at].ends_with(char::is_alphanumeric));
    match value {
        Value::Object(fields) => fields.values().any(|inner| reads(inner, field)),
        Value::Array(items) => items.iter().any(|item| reads(item, field)),
        Value::String(text) => text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next()).any(names),
        _ => false,
    }
}

/// The fields that the actions in `text` name after `.object`, unless that is itself a field of something.
fn fields_of<'t>(object: &str, text: &'t str) -> Vec<&'t str> {
    let (start, mut fields) = (format!(".{object}."), Vec::new());
    for action in text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next()) {
        for (at, _) in action.match_indices(&start).filter(|(at, _)| !action[..*at].ends_with(char::is_alphanumeric)) {
            fields.extend(action[at + start.len()..].split(|c: char| !c.is_alphanumeric()).next());
        }
    }
    fields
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
