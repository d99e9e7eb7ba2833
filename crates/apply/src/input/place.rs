//! Places in files, and the one gate through which source text is shown.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rk_yaml::{Origins, Segment, Span};

/// How much of a long line an excerpt has before the start of its span, and after it, in bytes.
const BEFORE: usize = 80;
const AFTER: usize = 120;

/// One input, shared by everything that was read from it.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: Arc<str>,
    /// The parts of the text that may hold a Secret's values, in order.
    pub(super) confidential: Vec<Range<usize>>,
}

impl Source {
    pub(super) fn place(self: &Arc<Self>, span: Span) -> Place {
        Place { source: Arc::clone(self), line: span.line(), column: span.column(), bytes: span.bytes() }
    }

    /// The place of an input that has no text to show.
    pub(super) fn start_of(name: &str) -> Place {
        let source = Self { name: name.to_owned(), text: Arc::default(), confidential: Vec::new() };
        Place { source: Arc::new(source), line: 1, column: 1, bytes: 0..0 }
    }

    fn show(&self, bytes: Range<usize>) -> Option<&str> {
        let next = self.confidential.partition_point(|part| part.end <= bytes.start);
        if self.confidential.get(next).is_some_and(|part| part.start < bytes.end) {
            return None;
        }
        self.text.get(bytes).filter(|text| !text.contains(|c: char| c.is_control() && c != '\t'))
    }
}

/// A position in an input. It displays as `file:line:column`, and `Debug` shows no more than that.
///
/// ```
/// use rk_apply::Manifests;
///
/// let error = Manifests::parse("app.yaml", b"apiVersion: v1\nkind: Pod\nmetadata: {name: 7}").unwrap_err();
/// let place = error.place().unwrap();
/// assert_eq!(place.to_string(), "app.yaml:3:18");
/// assert_eq!(place.excerpt(), Some(("metadata: {name: 7}", 17..18)));
/// ```
#[derive(Clone)]
pub struct Place {
    source: Arc<Source>,
    line: usize,
    column: usize,
    bytes: Range<usize>,
}

impl Place {
    /// The name under which the input was read.
    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1, in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The source line, and the bytes of it to underline. A very long line is cut around them.
    ///
    /// `None` if the line might show a Secret's value, or has a control character that a terminal would obey.
    pub fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        let text = &*self.source.text;
        let at = self.bytes.start;
        let window = text.ceil_char_boundary(at.saturating_sub(BEFORE))..text.floor_char_boundary(at + AFTER);
        let start = text.get(window.start..at)?.rfind('\n').map_or(window.start, |found| window.start + found + 1);
        let end = text.get(at..window.end)?.find('\n').map_or(window.end, |found| at + found);
        let line = self.source.show(start..end).filter(|line| !line.is_empty())?;
        Some((line, at - start..self.bytes.end.min(end) - start))
    }
}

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

/// Where one value and its fields were written.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) source: Arc<Source>,
    pub(super) fields: Origins,
}

impl Origin {
    pub(super) fn place(&self, path: &[Segment]) -> Place {
        let location = self.fields.locate(path);
        let has_value = location.is_exact() && !location.value().bytes().is_empty();
        self.source.place(location.key().filter(|_| !has_value).unwrap_or(location.value()))
    }

    pub(super) fn key_place(&self, path: &[Segment]) -> Place {
        let location = self.fields.locate(path);
        self.source.place(location.key().unwrap_or(location.value()))
    }

    pub(super) fn written_as(&self, path: &[Segment]) -> Option<&str> {
        let location = Some(self.fields.locate(path)).filter(|location| location.is_exact() && location.is_plain())?;
        self.source.show(location.value().bytes()).filter(|text| !text.is_empty())
    }

    /// The origin of each item of the list at `path`.
    pub(super) fn items(&self, path: &[Segment]) -> Vec<Self> {
        self.fields.below(path).items().map(|fields| Self { source: Arc::clone(&self.source), fields }).collect()
    }
}

/// A path as people write it: `spec.ports[0].name`, `labels["example.com/tier"]`.
pub(super) fn path_text(path: &[Segment]) -> String {
    let is_word = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    let steps = path.iter().map(|segment| match segment {
        Segment::Key(key) if is_word(key) => format!(".{key}"),
        Segment::Key(key) => format!("[{key:?}]"),
        Segment::Index(index) => format!("[{index}]"),
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}
