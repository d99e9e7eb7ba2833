//! KYAML: the part of YAML that uses braces, brackets and double quotes, so that indentation means nothing.

use serde_json::Value;
use unicode_general_category::get_general_category;

use super::json::number_text;
use super::yaml_string::escaped;
use crate::scalar::{Scalar, is_timestamp};

/// A document as `kubectl -o kyaml` prints it.
///
/// ```
/// let value = serde_json::json!({"name": "no", "on": [{"port": 80}]});
/// assert_eq!(rk_yaml::to_kyaml(&value), "---\n{\n  name: \"no\",\n  \"on\": [{\n    port: 80,\n  }],\n}\n");
/// ```
pub fn to_kyaml(value: &Value) -> String {
    format!("---\n{}\n", layout(value, ""))
}

/// `margin` is the indentation of the line on which the value starts.
fn layout(value: &Value, margin: &str) -> String {
    let inner = format!("{margin}  ");
    let line = |text: String| format!("{inner}{text},\n");
    match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Number(number) => number_text(number),
        Value::String(text) if text.contains('\n') => folded(text, &inner),
        Value::String(text) => format!("\"{}\"", text.chars().map(spelling).collect::<String>()),
        // Brackets share the lines of the braces within them.
        Value::Array(items) if items.iter().all(|item| item.is_object() || item.is_array()) => {
            format!("[{}]", items.iter().map(|item| layout(item, margin)).collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            format!("[\n{}{margin}]", items.iter().map(|item| line(layout(item, &inner))).collect::<String>())
        }
        Value::Object(map) if map.is_empty() => "{}".into(),
        Value::Object(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_unstable_by_key(|(name, _)| *name);
            let lines = entries.iter().map(|(name, value)| line(format!("{}: {}", key(name), layout(value, &inner))));
            format!("{{\n{}{margin}}}", lines.collect::<String>())
        }
    }
}

/// One line of the document for each line of `text`, joined by escaped line breaks.
fn folded(text: &str, margin: &str) -> String {
    let line = |line: &str| {
        // A parser drops the white space at the start of a line, up to a backslash.
        let start = if line.starts_with([' ', '\t']) { '\\' } else { ' ' };
        format!("{margin}{start}{}\\\n", line.chars().map(spelling).collect::<String>())
    };
    format!("\"\\\n{}{margin}\"", text.split_inclusive('\n').map(line).collect::<String>())
}

fn key(name: &str) -> String {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_word = name.starts_with(is_letter)
        && name.ends_with(is_letter)
        && name.chars().all(|c| is_letter(c) || matches!(c, '-' | '.' | '/'));
    if is_word && !is_ambiguous(name) {
        return name.into();
    }
    format!("\"{}\"", name.chars().map(spelling).collect::<String>().replace('\t', r"\t"))
}

/// Whether some parser may take this word for something other than a string.
fn is_ambiguous(word: &str) -> bool {
    let lower = word.to_lowercase();
    Scalar::typed(&lower).is_some()
        || matches!(lower.as_str(), "t" | "f")
        || lower.replace('_', "").parse::<f64>().is_ok()
        || is_timestamp(word)
}

fn spelling(character: char) -> String {
    let is_unseen = get_general_category(character).abbreviation().starts_with(['C', 'Z']);
    if matches!(character, ' ' | '\t') || !is_unseen && !matches!(character, '"' | '\\') {
        return character.into();
    }
    // The digits of an escape are in lower case here, unlike in other YAML.
    let mut escape = escaped(character).into_owned();
    escape[2..].make_ascii_lowercase();
    escape
}
