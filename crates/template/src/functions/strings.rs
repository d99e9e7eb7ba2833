//! Cutting, joining and quoting. Lengths and positions count bytes.

use bstr::ByteSlice;
use rk_core::MASK;

use super::runtime_error;
use crate::format;
use crate::quote::write_quoted;
use crate::render::Functions;
use crate::text::{runes, trim_space};
use crate::{Element, Error, List, Map, Result, Str, Value, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add("hello", || "Hello!");
    functions.add("trim", |text: &Str| part_of(text, trim_space(text)));
    functions.add("trimAll", trim_all);
    functions.add("trimall", trim_all);
    functions.add("trimPrefix", |prefix: &[u8], text: &Str| part_of(text, text.strip_prefix(prefix).unwrap_or(text)));
    functions.add("trimSuffix", |suffix: &[u8], text: &Str| part_of(text, text.strip_suffix(suffix).unwrap_or(text)));
    functions.add("trunc", trunc);
    functions.add("substr", substr);
    functions.add("repeat", repeat);
    functions.add("contains", |part: &[u8], text: &[u8]| text.contains_str(part));
    functions.add("hasPrefix", |prefix: &[u8], text: &[u8]| text.starts_with(prefix));
    functions.add("hasSuffix", |suffix: &[u8], text: &[u8]| text.ends_with(suffix));
    functions.add("indent", |spaces: i64, text: &[u8]| indent(b"", spaces, text));
    functions.add("nindent", |spaces: i64, text: &[u8]| indent(b"\n", spaces, text));
    functions.add("replace", replace);
    functions.add("plural", |one: &Str, many: &Str, count: i64| if count == 1 { one } else { many }.clone());
    functions.add("split", |separator: &[u8], text: &[u8]| numbered(separator, -1, text));
    functions.add("splitn", numbered);
    functions
        .add("splitList", |separator: &[u8], text: &[u8]| split(separator, usize::MAX, text).map(List::of_strings));
    functions
        .add_printing("quote", |values: &[Value]| spaced(values, |out, value| write_quoted(out, &to_string(value))));
    functions.add_printing("squote", squote);
    functions.add_printing("cat", |values: &[Value]| spaced(values, format::write));
    functions.add_printing("toString", to_string);
    functions.add_printing("toStrings", to_strings);
    functions.add_printing("join", |separator: &[u8], list: &Value| join(&strings_in(list), separator));
    functions.add_printing("sortAlpha", sort_alpha);
}

/// Most cuts cut nothing, and then need no copy.
fn part_of(whole: &Str, part: &[u8]) -> Str {
    if part.len() == whole.len() { whole.clone() } else { part.into() }
}

fn trim_all(unwanted: &[u8], text: &Str) -> Str {
    part_of(text, text.trim_with(|rune| runes(unwanted).any(|(other, _)| other == rune)))
}

/// The cut may fall inside a character. A negative length keeps the end.
fn trunc(length: i64, text: &Str) -> Str {
    let kept = text.len().min(usize::try_from(length.unsigned_abs()).unwrap_or(usize::MAX));
    part_of(text, if length < 0 { &text[text.len() - kept..] } else { &text[..kept] })
}

fn substr(start: i64, end: i64, text: &[u8]) -> Result<Str> {
    let length = text.len() as i64;
    let end = if start >= 0 && !(0..=length).contains(&end) { length } else { end };
    if end < 0 || end > length || start > end {
        return Err(runtime_error(format_args!("slice bounds out of range {MASK}")));
    }
    Ok(text[start.max(0) as usize..end as usize].into())
}

fn repetitions(count: i64) -> Result<usize> {
    usize::try_from(count).map_err(|_| Error::new("strings: negative Repeat count"))
}

fn repeat(count: i64, text: &[u8]) -> Result<Vec<u8>> {
    let count = repetitions(count)?;
    limits::check_bytes(count.saturating_mul(text.len()))?;
    Ok(text.repeat(count))
}

fn indent(prefix: &[u8], spaces: i64, text: &[u8]) -> Result<Vec<u8>> {
    let spaces = repetitions(spaces)?;
    let lines = text.iter().filter(|&&byte| byte == b'\n').count() + 1;
    let length = spaces.saturating_mul(lines).saturating_add(prefix.len() + text.len());
    limits::check_bytes(length)?;
    let mut out = Vec::with_capacity(length);
    out.extend_from_slice(prefix);
    for line in text.split(|&byte| byte == b'\n') {
        out.resize(out.len() + spaces, b' ');
        out.extend_from_slice(line);
        if out.len() < length {
            out.push(b'\n');
        }
    }
    Ok(out)
}

fn replace(old: &[u8], new: &[u8], text: &Str) -> Result<Str> {
    if old.is_empty() {
        limits::check_bytes(new.len().saturating_mul(text.len() + 1))?;
        let followed = runes(text).flat_map(|(_, bytes)| [bytes, new]);
        return Ok(bstr::concat([new].into_iter().chain(followed)).into());
    }
    let count = text.find_iter(old).count();
    limits::check_bytes(new.len().saturating_mul(count))?;
    Ok(if count == 0 { text.clone() } else { text.replace(old, new).into() })
}

/// At most `most` parts. An empty separator splits between characters.
fn split<'a>(separator: &'a [u8], most: usize, text: &'a [u8]) -> Result<Vec<&'a [u8]>> {
    let most = most.min(limits::ITEMS + 1);
    let parts: Vec<&[u8]> = if separator.is_empty() {
        let mut start = 0;
        let part = |(index, (_, bytes)): (usize, (char, &'a [u8]))| {
            start += bytes.len();
            if index + 1 == most { &text[start - bytes.len()..] } else { bytes }
        };
        runes(text).take(most).enumerate().map(part).collect()
    } else {
        text.splitn_str(most, separator).collect()
    };
    limits::check_items(parts.len()).map(|()| parts)
}

fn numbered(separator: &[u8], most: i64, text: &[u8]) -> Result<Map> {
    let parts = split(separator, usize::try_from(most).unwrap_or(usize::MAX), text)?;
    Ok(Map::of(Element::String, parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}"), part))))
}

/// Writes all but nil, with spaces between.
fn spaced(values: &[Value], write: impl Fn(&mut Vec<u8>, &Value)) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for value in values.iter().filter(|value| !value.is_nil()) {
        write(&mut out, value);
        limits::check_bytes(out.len())?;
        out.push(b' ');
    }
    out.pop();
    Ok(out)
}

fn squote(values: &[Value]) -> Result<Vec<u8>> {
    spaced(values, |out, value| {
        out.push(b'\'');
        format::write(out, value);
        out.push(b'\'');
    })
}

pub(super) fn to_string(value: &Value) -> Str {
    if let Value::Bytes(bytes) = value { bytes.clone() } else { format::text_of(value) }
}

fn strings_in(value: &Value) -> Vec<Str> {
    match value {
        Value::Nil => Vec::new(),
        Value::List(list) => list.items().iter().filter(|item| !item.is_nil()).map(to_string).collect(),
        Value::Bytes(bytes) => bytes.iter().map(|byte| byte.to_string().into()).collect(),
        _ => vec![to_string(value)],
    }
}

fn as_string_slice(value: &Value) -> Option<&List> {
    value.as_list().filter(|list| list.element() == Element::String && list.named_type().is_none())
}

fn to_strings(value: &Value) -> List {
    as_string_slice(value).cloned().unwrap_or_else(|| List::of_strings(strings_in(value)))
}

fn join(parts: &[Str], separator: &[u8]) -> Result<Vec<u8>> {
    limits::check_bytes(separator.len().saturating_mul(parts.len()))?;
    Ok(bstr::join(separator, parts))
}

/// A `[]string` is sorted in place, as in Sprig.
fn sort_alpha(value: &Value) -> List {
    let mut strings = if value.is_nil() { vec![to_string(value)] } else { strings_in(value) };
    strings.sort_unstable();
    let Some(list) = as_string_slice(value) else { return List::of_strings(strings) };
    list.replace_items(strings.into_iter().map(Value::String).collect());
    list.clone()
}
