//! A fast path for the schemas that tools generate, which say little more than each value's type.
//!
//! Compiling a schema takes longer than rendering its chart. This only ever says that all is well: whatever it does not
//! know, or finds wrong in the values or in the schema itself, goes to the validator.

use rk_template::Value;
use serde_json::Value as Json;

/// The drafts that agree on every keyword below.
const DRAFTS: [&str; 5] =
    ["schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"];
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Whether `schema` is certainly well formed, and `value` certainly meets it.
pub(super) fn accepts(schema: &Json, value: &Value) -> bool {
    holds(schema, Some(value))
}

/// Without a value, only the schema's form is checked.
fn holds(schema: &Json, value: Option<&Value>) -> bool {
    let Some(keywords) = schema.as_object() else { return schema.as_bool().is_some_and(|all| all || value.is_none()) };
    let (map, list) = (value.and_then(Value::as_map), value.and_then(Value::as_list));
    keywords.iter().all(|(keyword, given)| match (keyword.as_str(), given) {
        ("title" | "description" | "$comment", Json::String(_)) | ("default", _) | ("examples", Json::Array(_)) => true,
        // Hints for forms, which no draft defines.
        ("form" | "hidden" | "render" | "nullable" | "sliderMin" | "sliderMax" | "sliderUnit", _) => true,
        ("$schema", Json::String(url)) => is_known_draft(url),
        ("type", Json::Array(names)) => are_distinct(names) && has_type(names, value),
        ("type", name) => has_type(std::slice::from_ref(name), value),
        ("enum", Json::Array(options)) => {
            let is_value = |option: &Json| {
                value.is_none_or(|it| it.as_string().zip(option.as_str()).is_some_and(|(a, b)| *a == b))
            };
            are_distinct(options) && options.iter().any(is_value)
        }
        ("minimum", Json::Number(least)) => value.and_then(number).is_none_or(|it| Some(it) >= least.as_f64()),
        ("maximum", Json::Number(most)) => value.and_then(number).is_none_or(|it| Some(it) <= most.as_f64()),
        ("required", Json::Array(keys)) => {
            let is_there = |key: &str| map.is_none_or(|map| map.get(key).is_some());
            are_distinct(keys) && keys.iter().all(|key| key.as_str().is_some_and(is_there))
        }
        ("properties", Json::Object(schemas)) => {
            schemas.iter().all(|(key, schema)| holds(schema, map.and_then(|map| map.get(key)).as_ref()))
        }
        ("additionalProperties", others) => {
            let is_listed = |key: &[u8]| str::from_utf8(key).is_ok_and(|key| schema["properties"].get(key).is_some());
            let mut entries = map.iter().flat_map(|map| map.iter());
            holds(others, None) && entries.all(|(key, value)| is_listed(&key) || holds(others, Some(&value)))
        }
        ("oneOf", Json::Array(forms)) if !forms.is_empty() => {
            let may_fit =
                |form: &&Json| !form["type"].is_string() || has_type(std::slice::from_ref(&form["type"]), value);
            let is_the_one =
                || matches!(Vec::from_iter(forms.iter().filter(may_fit))[..], [only] if holds(only, value));
            forms.iter().all(|form| holds(form, None)) && (value.is_none() || is_the_one())
        }
        ("items", each) => holds(each, None) && list.iter().flat_map(|it| it.iter()).all(|it| holds(each, Some(&it))),
        _ => false,
    })
}

fn is_known_draft(url: &str) -> bool {
    let path = url.strip_prefix("http://json-schema.org/").or_else(|| url.strip_prefix("https://json-schema.org/"));
    path.is_some_and(|path| DRAFTS.contains(&path.strip_suffix('#').unwrap_or(path)))
}

/// Whether they are strings that all differ.
fn are_distinct(items: &[Json]) -> bool {
    let mut texts: Vec<_> = items.iter().filter_map(Json::as_str).collect();
    texts.sort_unstable();
    texts.dedup();
    texts.len() == items.len()
}

fn has_type(names: &[Json], value: Option<&Value>) -> bool {
    let fits = |name: &str| match value {
        None => true,
        Some(Value::Nil) => name == "null",
        Some(Value::Bool(_)) => name == "boolean",
        Some(Value::String(_)) => name == "string",
        Some(Value::List(_)) => name == "array",
        Some(Value::Map(_)) => name == "object",
        Some(other) => number(other).is_some_and(|it| name == "number" || name == "integer" && it.fract() == 0.0),
    };
    names.iter().all(|name| name.as_str().is_some_and(|name| TYPES.contains(&name)))
        && names.iter().filter_map(Json::as_str).any(fits)
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Float(float) => Some(float.get()),
        Value::Int64(integer) => Some(*integer as f64),
        _ => None,
    }
}
