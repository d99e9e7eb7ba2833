//! A fast path for the YAML that people and programs usually write. It gives the events that libyaml would give.
//!
//! It never judges: at anything unusual or wrong, such as an anchor, a tag or a tab, it gives up with `None`, and
//! libyaml reads the text from its start.

mod scalars;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use super::libyaml::{Event, Style};

/// libyaml looks no further than 1,024 characters for the colon of a key.
const MAX_KEY_BYTES: usize = 1000;

/// Reports the events of the one document in `text`. `sink` can give up too, and must do so at some depth.
pub(super) fn parse(text: &str, sink: impl FnMut(Event<'_>, Range<usize>) -> Option<()>) -> Option<()> {
    let mut reader = Reader { text, at: 0, line_start: 0, sink };
    is_ordinary(text).then_some(())?;
    reader.first_content()?;
    if reader.column().is_some() {
        reader.node(None)?;
        reader.column().is_none().then_some(())?;
        (reader.sink)(Event::DocumentEnd, text.len()..text.len())?;
    }
    Some(())
}

/// The ASCII that YAML allows, less `\r`. A table takes one step for each byte, where ranges take several.
static IS_ORDINARY_ASCII: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = matches!(byte, b' '..=b'~' | b'\n' | b'\t');
        byte += 1;
    }
    table
};

/// Whether `text` has no character that YAML forbids, and no line break but `\n`.
fn is_ordinary(mut text: &str) -> bool {
    while let Some(at) = text.bytes().position(|byte| !IS_ORDINARY_ASCII[usize::from(byte)]) {
        let mut rest = text[at..].chars();
        if let Some(..'\u{a0}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') = rest.next() {
            return false;
        }
        text = rest.as_str();
    }
    true
}

struct Reader<'a, Sink> {
    text: &'a str,
    at: usize,
    line_start: usize,
    sink: Sink,
}

struct Scalar<'a> {
    text: Cow<'a, str>,
    style: Style,
    range: Range<usize>,
}

/// A method that reads a node in block style leaves the cursor on the next content, or at the end.
impl<'a, Sink: FnMut(Event<'_>, Range<usize>) -> Option<()>> Reader<'a, Sink> {
    /// The byte at `offset`. The end of the text reads as the end of a line.
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(b'\n')
    }

    fn after_spaces(&self, mut offset: usize) -> usize {
        while self.text.as_bytes().get(offset) == Some(&b' ') {
            offset += 1;
        }
        offset
    }

    fn line_end(&self, offset: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[offset..]).map_or(self.text.len(), |length| offset + length)
    }

    /// `None` at the end of the text, which sorts before any column.
    fn column(&self) -> Option<usize> {
        (self.at < self.text.len()).then(|| self.at - self.line_start)
    }

    /// Whether `sign` is at `offset`, with a space or the line's end after it.
    fn has_indicator(&self, offset: usize, sign: u8) -> bool {
        self.byte(offset) == sign && matches!(self.byte(offset + 1), b' ' | b'\n')
    }

    /// Like [`next_content`](Self::next_content), but passes a `---` that has content after it.
    fn first_content(&mut self) -> Option<()> {
        self.next_content().or_else(|| {
            self.text[self.at..].starts_with("---\n").then(|| self.at += "---".len())?;
            self.next_content()?;
            self.column().map(drop)
        })
    }

    /// Passes spaces, comments and empty lines.
    fn next_content(&mut self) -> Option<()> {
        loop {
            self.at = self.after_spaces(self.at);
            if self.byte(self.at) == b'#' {
                self.at = self.line_end(self.at);
            }
            match self.text.as_bytes()[self.at..] {
                [b'\n', ..] => (self.at, self.line_start) = (self.at + 1, self.at + 1),
                [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] if self.at == self.line_start => return None,
                _ => return Some(()),
            }
        }
    }

    fn at_line_end(&mut self) -> bool {
        self.at = self.after_spaces(self.at);
        matches!(self.byte(self.at), b'\n' | b'#')
    }

    fn emit(&mut self, Scalar { text, style, range }: Scalar<'_>) -> Option<()> {
        (self.sink)(Event::Scalar { text: &text, style, tag: None, anchor: None }, range)
    }

    /// A node that starts a line or a list's item. `parent` is the column of the list or map around it.
    fn node(&mut self, parent: Option<usize>) -> Option<()> {
        let column = self.column();
        if self.has_indicator(self.at, b'-') {
            return self.list();
        }
        let Some(mut key) = self.key(false) else { return self.value(parent?) };
        (self.sink)(Event::MapStart { anchor: None }, key.range.start..key.range.start)?;
        loop {
            self.emit(key)?;
            self.after_indicator(column?, false)?;
            if self.column() < column {
                return (self.sink)(Event::CollectionEnd, self.at..self.at);
            }
            (self.column() == column).then_some(())?;
            key = self.key(false)?;
        }
    }

    fn list(&mut self) -> Option<()> {
        let column = self.column();
        (self.sink)(Event::ListStart { anchor: None }, self.at..self.at)?;
        while self.column() == column && self.has_indicator(self.at, b'-') {
            self.at += 1;
            self.after_indicator(column?, true)?;
        }
        (self.column() <= column).then_some(())?;
        (self.sink)(Event::CollectionEnd, self.at..self.at)
    }

    /// What follows the `-` or `:` of a list or map in `column`.
    fn after_indicator(&mut self, column: usize, in_list: bool) -> Option<()> {
        let start = self.at;
        if !self.at_line_end() {
            return if in_list { self.node(Some(column)) } else { self.value(column) };
        }
        self.next_content()?;
        if self.column() > Some(column) {
            self.node(Some(column))
        } else if !in_list && self.column() == Some(column) && self.has_indicator(self.at, b'-') {
            self.list()
        } else {
            self.emit(Scalar { text: "".into(), style: Style::Plain, range: start..start })
        }
    }

    /// A key and its colon. The cursor stays if there is none.
    fn key(&mut self, in_flow: bool) -> Option<Scalar<'a>> {
        let key = self.word(in_flow)?;
        let colon = self.after_spaces(key.range.end);
        let on_one_line = key.style == Style::Plain || self.line_end(self.at) > colon;
        let is_key = self.has_indicator(colon, b':') && on_one_line && colon - self.at < MAX_KEY_BYTES;
        is_key.then(|| self.at = colon + 1).map(|()| key)
    }

    /// A scalar or a collection in brackets, with the rest of its line.
    fn value(&mut self, parent: usize) -> Option<()> {
        match self.byte(self.at) {
            b'|' | b'>' => {
                let scalar = self.block_scalar(parent)?;
                (self.at, self.line_start) = (scalar.range.end, scalar.range.end);
                self.emit(scalar)?;
                return self.next_content();
            }
            b'[' | b'{' | b'"' | b'\'' => self.flow()?,
            _ => {
                let scalar = self.plain(parent)?;
                self.at = scalar.range.end;
                self.emit(scalar)?;
            }
        }
        self.at_line_end().then_some(())?;
        self.next_content()
    }

    fn flow(&mut self) -> Option<()> {
        let (start, closing) = match self.byte(self.at) {
            b'[' => (Event::ListStart { anchor: None }, b']'),
            b'{' => (Event::MapStart { anchor: None }, b'}'),
            _ => {
                let scalar = self.word(true)?;
                self.at = scalar.range.end;
                return self.emit(scalar);
            }
        };
        (self.sink)(start, self.at..self.at + 1)?;
        self.at += 1;
        loop {
            self.next_in_flow()?;
            if self.byte(self.at) != closing {
                if closing == b'}' {
                    let key = self.key(true)?;
                    self.emit(key)?;
                    self.next_in_flow()?;
                }
                self.flow()?;
                self.next_in_flow()?;
            }
            self.at += 1;
            match self.byte(self.at - 1) {
                b',' => {}
                sign if sign == closing => return (self.sink)(Event::CollectionEnd, self.at - 1..self.at),
                _ => return None,
            }
        }
    }

    fn next_in_flow(&mut self) -> Option<()> {
        self.next_content()?;
        self.column().map(drop)
    }
}
