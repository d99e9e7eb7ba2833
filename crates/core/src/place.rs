//! Places in files, and the one gate through which source text is shown.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How much of a long line an excerpt has before the start of its span, and after it, in bytes.
const BEFORE: usize = 80;
const AFTER: usize = 120;

/// One input: its name, its text, and which parts of the text must not be shown. Clones share it.
#[derive(Clone)]
pub struct Source(Arc<Text>);

struct Text {
    name: String,
    text: Arc<str>,
    confidential: Vec<Range<usize>>,
}

impl Source {
    /// An input whose lines may all be shown.
    pub fn new(name: impl Into<String>, text: impl Into<Arc<str>>) -> Self {
        Self::hiding(name, text, Vec::new())
    }

    /// An input whose `confidential` bytes may hold secrets. The ranges are in order, and do not overlap.
    pub fn hiding(name: impl Into<String>, text: impl Into<Arc<str>>, confidential: Vec<Range<usize>>) -> Self {
        Self(Arc::new(Text { name: name.into(), text: text.into(), confidential }))
    }

    /// The name under which the input was read.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether it was read from `text`, but for the white space at the end. That tells inputs of one name apart.
    pub fn has_text(&self, text: &str) -> bool {
        self.0.text.trim_end() == text.trim_end()
    }

    /// The place of `bytes`. This counts the lines before them.
    pub fn place(&self, bytes: Range<usize>) -> Place {
        let before = &self.0.text[..self.0.text.floor_char_boundary(bytes.start)];
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        self.place_at(line, column, bytes)
    }

    /// The place of `bytes`, for a parser that knows their line and column.
    pub fn place_at(&self, line: usize, column: usize, bytes: Range<usize>) -> Place {
        let start = self.0.text.floor_char_boundary(bytes.start);
        let end = self.0.text.floor_char_boundary(bytes.end).max(start);
        Place { source: self.clone(), line, column, bytes: start..end }
    }

    /// The text of `bytes`, unless it might show a secret or has a control character that a terminal would obey.
    pub fn show(&self, bytes: Range<usize>) -> Option<&str> {
        let Text { text, confidential, .. } = &*self.0;
        let next = confidential.partition_point(|part| part.end <= bytes.start);
        if confidential.get(next).is_some_and(|part| part.start < bytes.end) {
            return None;
        }
        text.get(bytes).filter(|text| !text.contains(|c: char| c.is_control() && c != '\t'))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name()).finish()
    }
}

/// A position in an input. It displays as `file:line:column`. `Debug` and serialising give no more than that.
///
/// ```
/// let place = rk_core::Source::new("app.yaml", "kind: Pod\nmetadata: {name: 7}").place(27..28);
/// assert_eq!(place.to_string(), "app.yaml:2:18");
/// assert_eq!(place.excerpt(), Some(("metadata: {name: 7}", 17..18)));
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Position", into = "Position")]
pub struct Place {
    source: Source,
    line: usize,
    column: usize,
    bytes: Range<usize>,
}

#[derive(Serialize, Deserialize)]
struct Position {
    file: String,
    line: usize,
    column: usize,
}

impl Place {
    /// A position whose text is not at hand.
    pub fn new(file: impl Into<String>, line: usize, column: usize) -> Self {
        Source::new(file, "").place_at(line, column, 0..0)
    }

    /// The name under which the input was read.
    pub fn file(&self) -> &str {
        self.source.name()
    }

    /// The input.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1, in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The bytes of the input that the place covers.
    pub fn bytes(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// The source line, and the bytes of it to underline. A very long line is cut around them.
    ///
    /// `None` if the line might show a secret, or has a control character that a terminal would obey.
    pub fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        let text = &*self.source.0.text;
        let at = self.bytes.start;
        let window = text.ceil_char_boundary(at.saturating_sub(BEFORE))..text.floor_char_boundary(at + AFTER);
        let start = text.get(window.start..at)?.rfind('\n').map_or(window.start, |found| window.start + found + 1);
        let rest = text.get(at..window.end)?;
        let end = at + rest.lines().next().map_or(0, str::len);
        let line = self.source.show(start..end).filter(|line| !line.is_empty())?;
        Some((line, at - start..self.bytes.end.min(end) - start))
    }

    /// The same position, with no text to show.
    #[must_use]
    pub fn without_excerpt(&self) -> Self {
        Self::new(self.file(), self.line, self.column)
    }
}

impl From<&Self> for Place {
    fn from(place: &Self) -> Self {
        place.clone()
    }
}

impl From<Position> for Place {
    fn from(position: Position) -> Self {
        Self::new(position.file, position.line, position.column)
    }
}

impl From<Place> for Position {
    fn from(place: Place) -> Self {
        Self { file: place.file().to_owned(), line: place.line, column: place.column }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        (self.file(), self.line, self.column) == (other.file(), other.line, other.column)
    }
}

impl Eq for Place {}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line, self.column)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Place").field(&self.to_string()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_touches_a_secret_is_not_shown() {
        let source = Source::hiding("a.yaml", "name: db\r\npassword: hunter2\n", Vec::from([20..27; 1]));
        assert_eq!(source.place(6..8).excerpt(), Some(("name: db", 6..8)));
        assert_eq!(source.place(10..18).excerpt(), None);
    }

    #[test]
    fn a_stored_place_has_no_text() {
        let stored = serde_json::to_string(&Source::new("a.yaml", "a: 1\nb: é2").place(9..99)).unwrap();
        assert_eq!(stored, r#"{"file":"a.yaml","line":2,"column":4}"#);
        assert_eq!(serde_json::from_str::<Place>(&stored).unwrap().excerpt(), None);
    }
}
