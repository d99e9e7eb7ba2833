//! JSON as Go's `encoding/json` prints it.

use serde_json::{Number, Value};

use crate::number::Decimal;

/// Compact JSON as kubectl sends it: keys sorted by their bytes, `<`, `>` and `&` escaped, and no final newline.
///
/// ```
/// let value = serde_json::json!({"b": 1e21, "a": "<x>"});
/// assert_eq!(rk_yaml::to_json(&value), r#"{"a":"\u003cx\u003e","b":1e+21}"#);
/// ```
pub fn to_json(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, None);
    out
}

/// JSON as `kubectl -o json` prints it: like [`to_json`], but indented by four spaces and with a final newline.
///
/// ```
/// let value = serde_json::json!({"a": [], "b": [1]});
/// assert_eq!(rk_yaml::to_json_indented(&value), "{\n    \"a\": [],\n    \"b\": [\n        1\n    ]\n}\n");
/// ```
pub fn to_json_indented(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, Some(0));
    out.push('\n');
    out
}

pub(super) fn number_text(number: &Number) -> String {
    match number.as_f64() {
        Some(float) if number.is_f64() => Decimal::of(float).json(),
        _ => number.to_string(),
    }
}

/// `level` is `None` for the compact layout.
fn write_value(out: &mut String, value: &Value, level: Option<usize>) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => out.push_str(&number_text(number)),
        Value::String(text) => write_string(out, text),
        Value::Array(items) => write_members(out, ['[', ']'], items.iter().map(|item| (None, item)), level),
        Value::Object(map) => {
            let members = map.iter().map(|(key, item)| (Some(key.as_str()), item));
            // They are, unless another crate has switched on serde_json's `preserve_order`.
            if map.keys().is_sorted() {
                return write_members(out, ['{', '}'], members, level);
            }
            let mut members: Vec<_> = members.collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            write_members(out, ['{', '}'], members.into_iter(), level);
        }
    }
}

fn write_members<'a>(
    out: &mut String,
    [opening, closing]: [char; 2],
    members: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    level: Option<usize>,
) {
    let inner = level.map(|level| level + 1);
    let mut empty = true;
    out.push(opening);
    for (key, value) in members {
        if !std::mem::take(&mut empty) {
            out.push(',');
        }
        new_line(out, inner);
        if let Some(key) = key {
            write_string(out, key);
            out.push_str(if level.is_some() { ": " } else { ":" });
        }
        write_value(out, value, inner);
    }
    if !empty {
        new_line(out, level);
    }
    out.push(closing);
}

fn new_line(out: &mut String, level: Option<usize>) {
    if let Some(level) = level {
        out.push('\n');
        out.extend(std::iter::repeat_n("    ", level));
    }
}

fn write_string(out: &mut String, text: &str) {
    let needs_escape = |c| matches!(c, ..' ' | '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
    let mut written = 0;
    out.push('"');
    for (at, character) in text.char_indices().filter(|(_, character)| needs_escape(*character)) {
        out.push_str(&text[written..at]);
        written = at + character.len_utf8();
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str(r"\\"),
            '\u{8}' => out.push_str(r"\b"),
            '\u{c}' => out.push_str(r"\f"),
            '\n' => out.push_str(r"\n"),
            '\r' => out.push_str(r"\r"),
            '\t' => out.push_str(r"\t"),
            other => out.push_str(&format!(r"\u{:04x}", u32::from(other))),
        }
    }
    out.push_str(&text[written..]);
    out.push('"');
}
