//! YAML and JSON for templates. What cannot be read comes back as a value that holds Go's words for the error.

use rk_template::{Element, Engine, Error, ErrorKind, List, Map, Numbers, Value};
use serde_json::{Value as Json, json};

use super::toml;

const MAP: &str = "map[string]interface {}";
const LIST: &str = "[]interface {}";

pub(super) fn register(engine: &mut Engine) {
    engine
        .function("toYaml", to_yaml)
        .function("mustToYaml", |value: &Value| yaml_document(value).map(without_last_newline))
        .function("toYamlPretty", |value: &Value| or_nothing(to_yaml_pretty(value)))
        .function("toJson", |value: &Value| or_nothing(value.encode_json()))
        .function("mustToJson", Value::encode_json)
        .function("toToml", to_toml)
        .function("mustToToml", toml::encode)
        .function("fromYaml", |text: &[u8]| or_error_map(from_yaml(text, Map::new().into(), MAP)))
        .function("fromYamlArray", |text: &[u8]| or_error_list(from_yaml(text, Vec::<Value>::new().into(), LIST)))
        .function("fromJson", |text: &[u8]| or_error_map(from_json(text, Map::nil().into(), MAP)))
        .function("fromJsonArray", |text: &[u8]| or_error_list(from_json(text, List::nil(Element::Any).into(), LIST)))
        .function("fromToml", |text: &[u8]| or_error_map(toml::decode(text)));
}

pub(super) fn to_yaml(value: &Value) -> Result<String, Error> {
    or_nothing(yaml_document(value).map(without_last_newline))
}

pub(super) fn yaml_document(value: &Value) -> Result<String, Error> {
    Ok(rk_yaml::to_yaml(&value.to_json()?))
}

fn to_yaml_pretty(value: &Value) -> Result<String, Error> {
    let mut json = value.to_json()?;
    empty_for_nil(value, &mut json);
    Ok(without_last_newline(rk_yaml::to_yaml_pretty(&json)))
}

/// `toYamlPretty` does not go through JSON, where a nil map or list is `null`.
fn empty_for_nil(value: &Value, json: &mut Json) {
    match (value, json) {
        (Value::Map(_), json @ Json::Null) => *json = json!({}),
        (Value::List(_), json @ Json::Null) => *json = json!([]),
        (Value::Map(map), Json::Object(members)) => {
            members.iter_mut().for_each(|(key, json)| empty_for_nil(&map.get(key).unwrap_or_default(), json));
        }
        (Value::List(list), Json::Array(items)) => {
            list.iter().zip(items).for_each(|(it, json)| empty_for_nil(&it, json))
        }
        _ => {}
    }
}

/// Helm prints the error in place of the TOML, but fails on nil.
fn to_toml(value: &Value) -> Result<String, Error> {
    match toml::encode(value) {
        Err(error) if error.kind() != ErrorKind::Limit && !matches!(value, Value::Nil) => {
            Ok(error.message().to_owned())
        }
        outcome => outcome,
    }
}

fn without_last_newline(mut text: String) -> String {
    text.truncate(text.strip_suffix('\n').map_or(text.len(), str::len));
    text
}

/// Helm swallows the error. A limit is rk's own, and must not pass for an empty value.
fn or_nothing<T: Default>(outcome: Result<T, Error>) -> Result<T, Error> {
    outcome.or_else(|error| if error.kind() == ErrorKind::Limit { Err(error) } else { Ok(T::default()) })
}

fn from_yaml(text: &[u8], for_null: Value, wanted: &str) -> Result<Value, String> {
    let unreadable = |cause: String| format!("error converting YAML to JSON: {cause}");
    let text = str::from_utf8(text).map_err(|_| unreadable("yaml: invalid leading UTF-8 octet".into()))?;
    let document = rk_yaml::read_first(text).map_err(|cause| unreadable(cause.in_go_words()))?;
    let value = document.map_or(Value::Nil, |document| Value::from_json(document.value(), Numbers::Float64));
    expect(value, for_null, wanted).map_err(|cause| format!("error unmarshaling JSON: while decoding JSON: {cause}"))
}

fn from_json(text: &[u8], for_null: Value, wanted: &str) -> Result<Value, String> {
    expect(Value::decode_json(text).map_err(|cause| cause.message().to_owned())?, for_null, wanted)
}

fn expect(value: Value, for_null: Value, wanted: &str) -> Result<Value, String> {
    let found = match value {
        Value::Nil => return Ok(for_null),
        _ if value.type_name() == wanted => return Ok(value),
        Value::Map(_) => "object",
        Value::List(_) => "array",
        Value::String(_) => "string",
        Value::Bool(_) => "bool",
        _ => "number",
    };
    Err(format!("json: cannot unmarshal {found} into Go value of type {wanted}"))
}

fn or_error_map(outcome: Result<Value, String>) -> Value {
    outcome.unwrap_or_else(|error| Map::from_iter([("Error", error)]).into())
}

fn or_error_list(outcome: Result<Value, String>) -> Value {
    outcome.unwrap_or_else(|error| vec![Value::from(error)].into())
}
