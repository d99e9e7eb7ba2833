//! TOML for templates, in the layout of the Go library that Helm uses.

use rk_template::{Error, Map, Value};
use serde_json::Value as Json;

type Table = serde_json::Map<String, Json>;

pub(super) fn decode(text: &[u8]) -> Result<Value, String> {
    let table = toml::from_slice(text).map_err(|cause| format!("toml: {}", cause.message()))?;
    Ok(convert(&toml::Value::Table(table)))
}

fn convert(value: &toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => Value::Int64(*number),
        toml::Value::Float(number) => (*number).into(),
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => Vec::from_iter(items.iter().map(convert)).into(),
        toml::Value::Table(table) => Map::from_iter(table.iter().map(|(key, it)| (key.as_str(), convert(it)))).into(),
    }
}

pub(super) fn encode(value: &Value) -> Result<String, Error> {
    let mut out = String::new();
    match value.to_json()? {
        Json::Null if value.as_map().is_some() => {}
        Json::Null => return Err(Error::new("toml: cannot encode nil")),
        Json::Object(table) => write_table(&mut out, &table, &[])?,
        list if is_table_list(&list) => return Err(Error::new("toml: top-level values must be Go maps or structs")),
        other => out = inline(&other)?,
    }
    Ok(out)
}

fn is_table_list(value: &Json) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Json::is_object))
}

/// The plain values, and then those that need a header.
fn entries(table: &Table) -> Vec<(&String, &Json)> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, value)| (value.is_object() || is_table_list(value), *key));
    entries
}

fn write_table(out: &mut String, table: &Table, path: &[String]) -> Result<(), Error> {
    let indent = "  ".repeat(path.len());
    for (key, value) in entries(table).into_iter().filter(|(_, value)| !value.is_null()) {
        if !value.is_object() && !is_table_list(value) {
            *out += &format!("{indent}{} = {}\n", bare_or_quoted(key), inline(value)?);
            continue;
        }
        let inner = [path, &[bare_or_quoted(key)]].concat();
        let (tables, header) = match value {
            Json::Array(items) => (items.as_slice(), format!("{indent}[[{}]]\n", inner.join("."))),
            _ => (std::slice::from_ref(value), format!("{indent}[{}]\n", inner.join("."))),
        };
        for table in tables.iter().filter_map(Json::as_object) {
            if !out.is_empty() && (path.is_empty() || value.is_array()) {
                out.push('\n');
            }
            *out += &header;
            write_table(out, table, &inner)?;
        }
    }
    Ok(())
}

fn inline(value: &Json) -> Result<String, Error> {
    Ok(match value {
        Json::Null => return Err(Error::new("toml: cannot encode array with nil element")),
        Json::String(text) => quoted(text),
        Json::Number(number) if number.is_f64() => {
            let text = Value::from(number.as_f64().unwrap_or_default()).print()?.to_string();
            if text.contains(['.', 'e']) { text } else { text + ".0" }
        }
        Json::Bool(_) | Json::Number(_) => value.to_string(),
        Json::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Result<Vec<_>, _>>()?.join(", ")),
        Json::Object(table) => {
            let entry = |(key, value): (&String, _)| Ok(format!("{} = {}", bare_or_quoted(key), inline(value)?));
            let written = entries(table).into_iter().filter(|(_, value)| !value.is_null()).map(entry);
            let written = written.collect::<Result<Vec<_>, Error>>()?.join(", ");
            // Helm writes the comma before it sees that only nulls follow.
            let stray_comma = !written.is_empty() && entries(table).last().is_some_and(|(_, value)| value.is_null());
            format!("{{{written}{}}}", if stray_comma { ", " } else { "" })
        }
    })
}

fn bare_or_quoted(key: &str) -> String {
    let is_bare =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    if is_bare { key.to_owned() } else { quoted(key) }
}

/// TOML's escapes are JSON's, but it has no raw DEL.
fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('\x7f', "\\u007f")
}
