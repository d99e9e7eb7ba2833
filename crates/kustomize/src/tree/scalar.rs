//! A scalar's spelling, and the type that it will have in the end.

use std::borrow::Cow;

use rk_yaml::Plain;
use serde_json::Value;

/// A scalar's place among those that [share its value](super::twins).
#[derive(Clone, Copy, Default)]
pub(super) struct Twin {
    /// The same for all twins within an object, and 0 for a scalar that has none.
    pub(super) group: u32,
    pub(super) edited: bool,
}

#[derive(Clone)]
pub(crate) struct Scalar {
    pub(crate) text: String,
    pub(crate) tag: Tag,
    pub(super) style: Style,
    pub(super) twin: Twin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    /// Written by a transformer. The type follows from the final spelling and quotes.
    None,
    String,
    Integer,
    Float,
    Bool,
    Null,
    Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    /// In quotes, or a `|` block.
    Quoted,
    /// A `>` block.
    Folded,
}

/// kustomize reads YAML with two libraries, which disagree on some words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Objects and strategic merge patches: `yes` is text, and a date gains a time.
    Objects,
    /// Kustomizations and JSON patches, which are read as kubectl reads: `yes` is true, and a date is text.
    Settings,
}

impl Scalar {
    pub(crate) fn new(text: impl Into<String>, tag: Tag) -> Self {
        Self { text: text.into(), tag, style: Style::Plain, twin: Twin::default() }
    }

    /// Text that stays text, with quotes if it looks like something else.
    pub(crate) fn string(text: impl Into<String>) -> Self {
        let text = text.into();
        let needs_quotes = text.contains('\n') || Plain::of(&text) != Plain::Text;
        Self { style: if needs_quotes { Style::Quoted } else { Style::Plain }, ..Self::new(text, Tag::String) }
    }

    pub(crate) fn untagged(text: impl Into<String>) -> Self {
        Self::new(text, Tag::None)
    }

    /// Puts text that looks like a number, a boolean or null in quotes, so that it stays text.
    pub(crate) fn protect(&mut self) {
        let is_bare_text = matches!(self.tag, Tag::String | Tag::None) && self.style == Style::Plain;
        if is_bare_text && !self.text.is_empty() && !matches!(Plain::of(&self.text), Plain::Text | Plain::Timestamp) {
            self.style = Style::Quoted;
        }
    }

    /// Drops the quotes, so that the tag alone decides the type.
    pub(crate) fn unquote(&mut self) {
        self.style = Style::Plain;
    }

    /// kustomize writes an object as YAML and reads that back. Within brackets it puts more scalars in quotes.
    pub(crate) fn value(&self, dialect: Dialect, in_brackets: bool) -> Result<Value, &'static str> {
        let is_rewritten = dialect == Dialect::Objects;
        let gains_quotes = is_rewritten && in_brackets && (self.text.is_empty() || self.text.contains(':'));
        let is_plain = self.style == Style::Plain && !gains_quotes;
        if self.tag == Tag::String && (is_rewritten || !is_plain) || self.tag == Tag::None && !is_plain {
            let is_refolded = is_rewritten && self.style == Style::Folded && !in_brackets;
            return Ok(if is_refolded { refolded(&self.text) } else { self.text.as_str().into() }.into());
        }
        let meaning = Plain::of(&self.text);
        let spelled = Tag::of(&self.text, &meaning);
        match self.tag {
            Tag::None | Tag::String => {}
            tag if tag == spelled && !is_plain => return Ok(self.text.as_str().into()),
            tag if tag == spelled || (tag, spelled) == (Tag::Float, Tag::Integer) => {}
            Tag::Integer | Tag::Float => return Err("the field holds a number, and this value is none"),
            Tag::Bool => return Err("the field holds true or false, and this value is neither"),
            Tag::Null => return Err("the field is null, so it has no type that could take this value"),
            Tag::Timestamp => return Err("the field holds a date, and this value is none"),
        }
        Ok(match meaning {
            Plain::Null => Value::Null,
            Plain::Bool(flag) if spelled == Tag::Bool || dialect == Dialect::Settings => flag.into(),
            Plain::Integer(number) | Plain::Float(Some(number)) => number.into(),
            Plain::Float(None) => return Err("JSON cannot hold a number that is infinite or undefined"),
            Plain::Timestamp if dialect == Dialect::Objects => rfc3339(&self.text).into(),
            _ => self.text.as_str().into(),
        })
    }
}

impl Tag {
    /// The type of a plain scalar in an object.
    pub(super) fn of(text: &str, meaning: &Plain) -> Self {
        match meaning {
            Plain::Null => Self::Null,
            Plain::Bool(_) if text.starts_with(['t', 'T', 'f', 'F']) => Self::Bool,
            Plain::Bool(_) | Plain::Text => Self::String,
            Plain::Integer(_) => Self::Integer,
            Plain::Float(_) => Self::Float,
            Plain::Timestamp => Self::Timestamp,
        }
    }
}

/// kustomize writes a `>` block out and reads it back. That adds an empty line before each line that is indented
/// further, and joins lines if the first one is indented.
fn refolded(text: &str) -> Cow<'_, str> {
    let is_special = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || c > '\u{fffd}';
    if text.contains(" \n") || text.ends_with(' ') || text.contains(is_special) {
        return text.into();
    }
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let starts_indented = is_indented(text.trim_start_matches('\n'));
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(end) = rest.find('\n') {
        let (line, next) = (&rest[..end], rest[end..].trim_start_matches('\n'));
        let mut breaks = rest.len() - next.len() - end;
        if !line.is_empty() && !is_indented(line) {
            match (starts_indented, is_indented(next) || next.is_empty()) {
                (false, true) if breaks > 1 || !next.is_empty() => breaks += 1,
                (true, false) => breaks -= 1,
                _ => {}
            }
        }
        result.push_str(line);
        result.push_str(&if breaks == 0 { " ".to_owned() } else { "\n".repeat(breaks) });
        rest = next;
    }
    (result + rest).into()
}

/// A valid YAML timestamp, as Go writes a time in JSON.
fn rfc3339(text: &str) -> String {
    let padded = |part: &str, separator: &str| {
        part.split(separator).map(|number| format!("{number:0>2}")).collect::<Vec<_>>().join(separator)
    };
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:0:0"));
    let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
    let (clock, fraction) = time.trim_start().split_once(['.', ',']).unwrap_or((time.trim_start(), ""));
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if matches!(zone, "" | "+00:00" | "-00:00") { "Z" } else { zone };
    format!("{}T{}{point}{fraction}{zone}", padded(date, "-"), padded(clock, ":"))
}
