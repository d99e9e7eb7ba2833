//! Holds a custom resource against a CRD's schema that the server does not have yet.

use regex::Regex;
use rk_client::api::Cause;
use rk_merge::Path;
use serde_json::{Map, Value};

use crate::json;

const UNKNOWN_FIELD: &str = "unknown field";

/// Something that the server would object to, in its words.
pub(super) struct Finding {
    pub(super) path: Path,
    message: String,
}

impl Finding {
    pub(super) fn is_unknown_field(&self) -> bool {
        self.message == UNKNOWN_FIELD
    }
}

impl From<Finding> for Cause {
    fn from(Finding { path, message }: Finding) -> Self {
        Self { field: path.to_string(), message, ..Self::default() }
    }
}

/// Fills in the schema's defaults, drops the fields that it lacks, and gives what the server would object to.
pub(super) fn conform(schema: &Value, object: &mut Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    check(schema, object, &Path::default(), &mut findings);
    findings
}

fn check(schema: &Value, value: &mut Value, path: &Path, findings: &mut Vec<Finding>) {
    if value.is_null() && schema["nullable"] == true {
        return;
    }
    if let Some(objection) = wrong_type(schema, value) {
        return note(findings, path, objection);
    }
    match value {
        Value::Object(fields) => check_fields(schema, fields, path, findings),
        Value::Array(items) if schema["items"].is_object() => {
            for (index, item) in items.iter_mut().enumerate() {
                check(&schema["items"], item, &path.clone().index(index), findings);
            }
        }
        _ => {}
    }
    for rules in [schema].into_iter().chain(json::items(schema, &["allOf"])) {
        objections(rules, value).into_iter().for_each(|objection| note(findings, path, objection));
        let required = json::items(rules, &["required"]).iter().filter_map(Value::as_str);
        for missing in required.filter(|key| value.is_object() && value.get(key).is_none()) {
            note(findings, &path.clone().key(missing), "Required value".into());
        }
    }
}

fn note(findings: &mut Vec<Finding>, path: &Path, message: String) {
    findings.push(Finding { path: path.clone(), message });
}

fn check_fields(schema: &Value, fields: &mut Map<String, Value>, path: &Path, findings: &mut Vec<Finding>) {
    let schema_of =
        |key: &str| [&schema["properties"][key], &schema["additionalProperties"]].into_iter().find(|it| it.is_object());
    fields.retain(|key, value| !value.is_null() || schema_of(key).is_none_or(|field| field["nullable"] == true));
    for (key, field) in json::entries(schema, &["properties"]) {
        if let Some(default) = field.get("default") {
            fields.entry(key).or_insert_with(|| default.clone());
        }
    }

    let is_resource = path.segments().is_empty() || schema["x-kubernetes-embedded-resource"] == true;
    let keeps_unknown =
        schema["x-kubernetes-preserve-unknown-fields"] == true || schema["additionalProperties"] == true;
    fields.retain(|key, value| {
        match schema_of(key) {
            _ if is_resource && matches!(key.as_str(), "apiVersion" | "kind" | "metadata") => {}
            Some(field) => check(field, value, &path.clone().key(key), findings),
            None if keeps_unknown => {}
            None => {
                note(findings, &path.clone().key(key), UNKNOWN_FIELD.into());
                return false;
            }
        }
        true
    });
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let actual = json::type_name(value);
    let wanted =
        if schema["x-kubernetes-int-or-string"] == true { "integer,string" } else { schema["type"].as_str()? };
    let fits = wanted.split(',').any(|wanted| wanted == actual || (wanted, actual) == ("number", "integer"));
    (!fits).then(|| format!("Invalid value: {actual:?}: must be of type {wanted}"))
}

/// What the schema's rules on this value itself have against it.
fn objections(schema: &Value, value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    if let Some(allowed) = schema["enum"].as_array().filter(|allowed| !allowed.contains(value)) {
        let allowed: Vec<_> = allowed.iter().map(Value::to_string).collect();
        found.push(format!("Unsupported value: {value}: supported values: {}", allowed.join(", ")));
    }
    let measured = match value {
        Value::Number(number) => number.as_f64().map(|size| (size, "minimum", "maximum")),
        Value::String(text) => Some((text.chars().count() as f64, "minLength", "maxLength")),
        Value::Array(items) => Some((items.len() as f64, "minItems", "maxItems")),
        Value::Object(fields) => Some((fields.len() as f64, "minProperties", "maxProperties")),
        _ => None,
    };
    if let Some((size, least, most)) = measured {
        for (bound, sign, exclusive) in [(least, -1.0, "exclusiveMinimum"), (most, 1.0, "exclusiveMaximum")] {
            let excess = schema[bound].as_f64().map(|limit| (size - limit) * sign);
            if excess.is_some_and(|excess| excess > 0.0 || (excess == 0.0 && schema[exclusive] == true)) {
                found.push(format!("Invalid value: {size} is beyond the schema's {bound} of {}", schema[bound]));
            }
        }
    }
    // A pattern that only Go can read is left to the server.
    if let Some((text, pattern)) = value.as_str().zip(schema["pattern"].as_str())
        && Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
    {
        found.push(format!("Invalid value: {value}: should match '{pattern}'"));
    }
    if let Some(items) = value.as_array() {
        found.extend(duplicate(schema, items));
    }
    found
}

fn duplicate(schema: &Value, items: &[Value]) -> Option<String> {
    let keys = json::items(schema, &["x-kubernetes-list-map-keys"]);
    let identity = |item: &Value| match schema["x-kubernetes-list-type"].as_str() {
        Some("set") => Some(item.clone()),
        Some("map") => Some(keys.iter().filter_map(Value::as_str).map(|key| (key, item[key].clone())).collect()),
        _ => None,
    };
    let mut seen = std::collections::HashSet::new();
    items.iter().map_while(identity).find(|id| !seen.insert(id.clone())).map(|id| format!("Duplicate value: {id}"))
}
