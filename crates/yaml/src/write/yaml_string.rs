//! Strings in kubectl's YAML: which style each gets, and where its lines fold.

use std::borrow::Cow;

use super::Layout;
use crate::scalar::{Scalar, is_sexagesimal, is_timestamp};

/// A line folds at the first space past this column.
const WIDTH: usize = 80;

/// Output that knows its column.
pub(super) struct Page {
    text: String,
    column: usize,
    pub(super) layout: Layout,
}

impl Page {
    pub(super) fn new(layout: Layout) -> Self {
        Self { text: String::new(), column: 0, layout }
    }

    /// `text` has no line breaks.
    pub(super) fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    /// Moves to `indent` on a fresh line, which a block scalar may have begun already.
    pub(super) fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    /// Writes a character of a string whose lines start at `indent`. Empty lines are not indented.
    fn put(&mut self, character: char, indent: usize) {
        if self.column == 0 && !self.text.is_empty() && !is_break(character) {
            self.start_line(indent);
        }
        self.text.push(character);
        self.column = if is_break(character) { 0 } else { self.column + 1 };
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

/// Whether `key` can stand before a colon without a `?`.
pub(super) fn is_simple_key(key: &str) -> bool {
    key.len() <= 128 && !key.contains(is_break)
}

pub(super) fn write_simple_key(page: &mut Page, key: &str) {
    if is_bare_word(key) {
        return page.write(key);
    }
    write_inline(page, key, style_of(key, page.layout), 0, usize::MAX);
}

pub(super) fn write_value(page: &mut Page, text: &str, indent: usize) {
    if is_bare_word(text) {
        return page.write(text);
    }
    match style_of(text, page.layout) {
        Style::Literal => write_literal(page, text, indent),
        style if page.layout == Layout::Pretty => write_inline(page, text, style, indent, usize::MAX),
        style => write_inline(page, text, style, indent, WIDTH),
    }
}

/// A shortcut for most keys and names, which need neither quotes nor folding.
fn is_bare_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_'))
        && Scalar::typed(text).is_none()
}

fn style_of(text: &str, layout: Layout) -> Style {
    let adjacent = |first: fn(char) -> bool, second: fn(char) -> bool| {
        text.chars().zip(text.chars().skip(1)).any(|(a, b)| first(a) && second(b))
    };
    let is_space = |c| c == ' ';
    let has_breaks = text.contains(is_break);
    let tabs_allowed = layout == Layout::Pretty && text.contains('\n');
    if !text.chars().all(|c| is_printable(c) || c == '\t' && tabs_allowed) || has_breaks && adjacent(is_space, is_break)
    {
        Style::DoubleQuoted
    } else if text.contains('\n') {
        if text.ends_with(' ') { Style::DoubleQuoted } else { Style::Literal }
    } else if has_breaks {
        if adjacent(is_break, is_space) { Style::DoubleQuoted } else { Style::SingleQuoted }
    } else if Scalar::typed(text).is_some() || is_timestamp(text) || is_sexagesimal(text) {
        Style::DoubleQuoted
    } else if looks_like_syntax(text) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn write_literal(page: &mut Page, text: &str, indent: usize) {
    page.write(if text.starts_with(|c| c == ' ' || is_break(c)) { "|2" } else { "|" });
    page.write(match text.strip_suffix(is_break) {
        None => "-",
        Some(body) if body.is_empty() || body.ends_with(is_break) => "+",
        Some(_) => "",
    });
    page.start_line(0);
    if !text.is_ascii() {
        return text.chars().for_each(|character| page.put(character, indent));
    }
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            page.put('\n', indent);
        }
        if !line.is_empty() {
            page.start_line(indent);
            page.write(line);
        }
    }
}

fn write_inline(page: &mut Page, text: &str, style: Style, indent: usize, width: usize) {
    let quote = match style {
        Style::SingleQuoted => "'",
        Style::DoubleQuoted => "\"",
        Style::Plain | Style::Literal => "",
    };
    // kubectl escapes every character of a string that starts with a byte order mark.
    let escape_all = text.starts_with('\u{feff}');
    page.write(quote);
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let may_fold = character == ' ' && page.column > width && at > 0 && !after.is_empty() && !before.ends_with(' ');
        match (style, character) {
            (Style::DoubleQuoted, _) if escape_all || needs_escape(character) => page.write(&escaped(character)),
            // Indentation would swallow a second space, unless it is escaped.
            (Style::DoubleQuoted, _) if may_fold && after.starts_with(' ') => {
                page.start_line(indent);
                page.write("\\");
            }
            _ if may_fold && !after.starts_with(' ') => page.start_line(indent),
            (Style::SingleQuoted, '\'') => "''".chars().for_each(|quote| page.put(quote, indent)),
            _ => page.put(character, indent),
        }
    }
    page.write(quote);
}

fn needs_escape(character: char) -> bool {
    !is_printable(character) || is_break(character) || matches!(character, '"' | '\\')
}

pub(super) fn escaped(character: char) -> Cow<'static, str> {
    let short = match character {
        '\0' => r"\0",
        '\u{7}' => r"\a",
        '\u{8}' => r"\b",
        '\t' => r"\t",
        '\n' => r"\n",
        '\u{b}' => r"\v",
        '\u{c}' => r"\f",
        '\r' => r"\r",
        '\u{1b}' => r"\e",
        '"' => "\\\"",
        '\\' => r"\\",
        '\u{85}' => r"\N",
        '\u{a0}' => r"\_",
        '\u{2028}' => r"\L",
        '\u{2029}' => r"\P",
        other => {
            return Cow::Owned(match u32::from(other) {
                code @ ..=0xff => format!(r"\x{code:02X}"),
                code @ ..=0xffff => format!(r"\u{code:04X}"),
                code => format!(r"\U{code:08X}"),
            });
        }
    };
    short.into()
}
