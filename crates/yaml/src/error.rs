//! Why an input could not be read.

use std::fmt;
use std::sync::Arc;

use crate::source::{Source, Span};

/// An input that could not be read.
///
/// `Display` gives the cause without its position. Neither it, the hint nor `Debug` quotes the input, which may be
/// confidential.
///
/// ```
/// let error = rk_yaml::read(b"a:\n\tb: 1\n").unwrap_err();
/// assert_eq!((error.line(), error.column()), (2, 1));
/// assert!(error.hint().unwrap().contains("tab"));
/// ```
#[derive(Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    cause: String,
    hint: Option<String>,
    position: Option<(Arc<str>, Span)>,
    go_words: Option<Box<str>>,
    lacks_memory: bool,
}

impl Error {
    /// The line of the fault, from 1. It is 1 if the input as a whole was refused.
    pub fn line(&self) -> usize {
        self.span().map_or(1, |span| span.line())
    }

    /// The column of the fault, from 1, in characters.
    pub fn column(&self) -> usize {
        self.span().map_or(1, |span| span.column())
    }

    /// The character at fault in [`text`](Self::text).
    pub fn span(&self) -> Option<Span> {
        self.position.as_ref().map(|(_, span)| *span)
    }

    /// The decoded input, unless it was refused for its size.
    pub fn text(&self) -> Option<&Arc<str>> {
        self.position.as_ref().map(|(text, _)| text)
    }

    /// What to do about it, where there is a likely cause.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The error as go-yaml words a syntax error, which a chart's templates can see and print.
    ///
    /// Unlike the other texts, it may quote the name of an anchor.
    pub fn go_yaml_message(&self) -> String {
        format!("yaml: {}", self.go_words.as_deref().unwrap_or(&self.cause))
    }

    pub(crate) fn of_whole_input(cause: impl Into<String>, hint: &str) -> Self {
        Self { cause: cause.into(), hint: Some(hint.to_owned()), position: None, go_words: None, lacks_memory: false }
    }

    /// Whether the input may be sound, and only its values would take too much memory.
    pub fn lacks_memory(&self) -> bool {
        self.lacks_memory
    }

    pub(crate) fn for_lack_of_memory(self) -> Self {
        Self { lacks_memory: true, ..self }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("cause", &self.cause)
            .field("hint", &self.hint)
            .field("span", &self.span())
            .finish_non_exhaustive()
    }
}

/// An error that has not yet been given its line and column.
pub(crate) struct Fault {
    pub(crate) offset: usize,
    cause: String,
    hint: Option<String>,
    go_words: Option<Box<str>>,
}

impl Fault {
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), hint: None, go_words: None }
    }

    pub(crate) fn worded_by_go(self, words: String) -> Self {
        Self { go_words: Some(words.into()), ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn within(self, source: &Source) -> Error {
        let text = source.text();
        // The end of the text is on a line that no editor shows.
        let start = text.floor_char_boundary(self.offset.min(text.len().saturating_sub(1)));
        let span = source.span((start..text.ceil_char_boundary(start + 1)).into());
        Error {
            cause: self.cause,
            hint: self.hint,
            position: Some((Arc::clone(text), span)),
            go_words: self.go_words,
            lacks_memory: false,
        }
    }
}
