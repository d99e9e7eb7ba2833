//! Go's escapers for HTML, JavaScript and URLs.

use crate::render::Functions;
use crate::text::{is_printable, runes};
use crate::{Result, Value, format};

pub(super) fn register(functions: &mut Functions) {
    functions.add_printing("html", |arguments: &[Value]| joined(arguments).map(|text| html(&text)));
    functions.add_printing("js", |arguments: &[Value]| joined(arguments).map(|text| javascript(&text)));
    functions.add_printing("urlquery", |arguments: &[Value]| joined(arguments).map(|text| query(&text)));
}

fn joined(arguments: &[Value]) -> Result<Vec<u8>> {
    let printable = |value: &Value| if value.is_nil() { "<no value>".into() } else { value.clone() };
    format::sprint(&arguments.iter().map(printable).collect::<Vec<_>>())
}

fn html(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            0 => out.extend("\u{fffd}".bytes()),
            b'"' => out.extend(b"&#34;"),
            b'\'' => out.extend(b"&#39;"),
            b'&' => out.extend(b"&amp;"),
            b'<' => out.extend(b"&lt;"),
            b'>' => out.extend(b"&gt;"),
            _ => out.push(byte),
        }
    }
    out
}

fn javascript(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for (rune, bytes) in runes(text) {
        match rune {
            '\\' | '\'' | '"' => out.extend([b'\\', rune as u8]),
            _ if rune == '\x7f' || (is_printable(rune) && !"<>&=".contains(rune)) => out.extend_from_slice(bytes),
            _ => out.extend(format!("\\u{:04X}", u32::from(rune)).bytes()),
        }
    }
    out
}

fn query(text: &[u8]) -> Vec<u8> {
    percent_encode(text, b" ").into_iter().map(|byte| if byte == b' ' { b'+' } else { byte }).collect()
}

/// Leaves letters, digits, `-_.~` and the bytes in `kept`.
pub(super) fn percent_encode(text: &[u8], kept: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for byte in text {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(byte) || kept.contains(byte) {
            out.push(*byte);
        } else {
            out.extend(format!("%{byte:02X}").bytes());
        }
    }
    out
}
