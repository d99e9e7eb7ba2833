//! YAML and JSON for templates. What cannot be read comes back as a value that holds Go's words for the error.

use rk_template::{Element, Engine, Error, ErrorKind, List, Map, Numbers, Value};
use serde_json::{Value as Json, json};

use super::toml;
use crate::limits;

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
        .function("fromToml", |text: &[u8]| or_error_map(from_toml(text)));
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

/// The outer error is a limit, which stops the rendering. The inner one is for the template.
type Decoded = Result<Result<Value, String>, Error>;

fn from_yaml(text: &[u8], for_null: Value, wanted: &str) -> Decoded {
    let unreadable = |cause: &str| Ok(Err(format!("error converting YAML to JSON: {cause}")));
    let Ok(text) = str::from_utf8(text) else { return unreadable("yaml: invalid leading UTF-8 octet") };
    let value = match rk_yaml::read_first(text) {
        Ok(document) => document.map_or(Value::Nil, |document| Value::from_json(document.value(), Numbers::Float64)),
        Err(cause) if cause.lacks_memory() => return Err(Error::limit(format!("cannot read the YAML: {cause}"))),
        Err(cause) => return unreadable(&cause.go_yaml_message()),
    };
    let invalid = |cause| format!("error unmarshaling JSON: while decoding JSON: {cause}");
    Ok(expect(value, for_null, wanted).map_err(invalid))
}

fn from_json(text: &[u8], for_null: Value, wanted: &str) -> Decoded {
    match Value::decode_json(text) {
        Ok(value) => Ok(expect(value, for_null, wanted)),
        Err(cause) if cause.kind() == ErrorKind::Limit => Err(cause),
        Err(cause) => Ok(Err(cause.message().to_owned())),
    }
}

fn from_toml(text: &[u8]) -> Decoded {
    if text.len() > limits::TOML_BYTES {
        return Err(Error::limit(format!("the TOML is longer than the limit of {} MiB", limits::TOML_BYTES >> 20)));
    }
    Ok(toml::decode(text))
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

fn or_error_map(outcome: Decoded) -> Result<Value, Error> {
    Ok(outcome?.unwrap_or_else(|error| Map::from_iter([("Error", error)]).into()))
}

fn or_error_list(outcome: Decoded) -> Result<Value, Error> {
    Ok(outcome?.unwrap_or_else(|error| vec![Value::from(error)].into()))
}
