//! The block layout of `kubectl -o yaml`.
//!
//! libyaml's emitter is not used: it prints characters above U+FFFF as they are, where kubectl escapes them, and that
//! changes both the style of a string and where its lines fold.

use serde_json::{Number, Value};

use super::json::number_text;
use super::yaml_string::{self, Page};
use super::{Layout, key_order};
use crate::number::Decimal;

const INDENT: usize = 2;

/// YAML as `kubectl -o yaml` prints it, with its order of keys, its choice of quotes and its folding at 80 columns.
///
/// ```
/// let value = serde_json::json!({"a10": ["on", 1.5], "a9": "two\nlines\n"});
/// assert_eq!(rk_yaml::to_yaml(&value), "a9: |\n  two\n  lines\na10:\n- \"on\"\n- 1.5\n");
/// ```
pub fn to_yaml(value: &Value) -> String {
    write_document(value, Layout::Classic)
}

/// YAML as Helm's `toYamlPretty` prints it: lists are indented, no line is folded, and a float stays a float.
///
/// ```
/// let value = serde_json::json!({"sizes": [1_000_000, 1e6]});
/// assert_eq!(rk_yaml::to_yaml_pretty(&value), "sizes:\n  - 1000000\n  - 1e+06\n");
/// ```
pub fn to_yaml_pretty(value: &Value) -> String {
    write_document(value, Layout::Pretty)
}

fn write_document(value: &Value, layout: Layout) -> String {
    let mut page = Page::new(layout);
    write_node(&mut page, value, 0);
    page.start_line(0);
    page.into_text()
}

/// Writes `value` at the cursor. Its further lines start at column `indent`.
fn write_node(page: &mut Page, value: &Value, indent: usize) {
    match value {
        Value::Null => page.write("null"),
        Value::Bool(flag) => page.write(if *flag { "true" } else { "false" }),
        Value::Number(number) => page.write(&yaml_number(number, page.layout)),
        Value::String(text) => yaml_string::write_value(page, text, indent.max(INDENT)),
        Value::Array(items) if items.is_empty() => page.write("[]"),
        Value::Object(map) if map.is_empty() => page.write("{}"),
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    page.start_line(indent);
                }
                page.write("- ");
                write_node(page, item, indent + INDENT);
            }
        }
        Value::Object(map) => {
            for (position, (key, item)) in key_order::sorted(map, page.layout).into_iter().enumerate() {
                if position > 0 {
                    page.start_line(indent);
                }
                write_entry(page, key, item, indent);
            }
        }
    }
}

fn write_entry(page: &mut Page, key: &str, value: &Value, indent: usize) {
    if !yaml_string::is_simple_key(key) {
        page.write("? ");
        yaml_string::write_value(page, key, indent + INDENT);
        page.start_line(indent);
        page.write(": ");
        return write_node(page, value, indent + INDENT);
    }
    yaml_string::write_simple_key(page, key);
    page.write(":");
    let inner = if value.is_array() && page.layout == Layout::Classic { indent } else { indent + INDENT };
    match value {
        Value::Array(items) if !items.is_empty() => page.start_line(inner),
        Value::Object(map) if !map.is_empty() => page.start_line(inner),
        _ => page.write(" "),
    }
    write_node(page, value, inner);
}

/// kubectl prints JSON and converts that, so a float whose JSON looks like an integer becomes one.
fn yaml_number(number: &Number, layout: Layout) -> String {
    if layout == Layout::Pretty
        && number.is_f64()
        && let Some(float) = number.as_f64()
    {
        return Decimal::of(float).general();
    }
    let json = number_text(number);
    match (json.parse::<i64>(), number.as_f64()) {
        (Ok(integer), _) => integer.to_string(),
        (_, Some(float)) if json.parse::<u64>().is_err() => Decimal::of(float).general(),
        _ => json,
    }
}
