use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rk_core::MASK;

use crate::quote::quoted;

/// Why a template could not be parsed or rendered. It displays as Go words it, with `***` where Go quotes a value.
///
/// ```
/// use rk_template::{Engine, ErrorKind, Value};
///
/// let mut engine = Engine::new();
/// engine.parse("page", "\n{{ index 1 2 }}")?;
/// let error = engine.renderer().render("page", &Value::Nil).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Function);
/// assert_eq!(error.location().map(|at| at.line()), Some(2));
/// assert_eq!(
///     error.to_string(),
///     r#"template: page:2:3: executing "page" at <index 1 2>: error calling index: can't index item of type int"#
/// );
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    /// Innermost first, and never empty.
    frames: Vec<Frame>,
    subject: Option<Subject>,
}

/// What the root of an [`Error`] is about, where a caller may want to hide it or to give a hint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// A name that the template has computed, and so may hold a value. It is spelled as in the message, with its quotes.
    Name(String),
    /// A character that does not belong in an action, spelled as in the message.
    Character(String),
    /// The field that was asked of nil.
    FieldOfNil(String),
}

/// What went wrong at the root of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a template.
    Syntax,
    /// An action does not fit its data: a field of nil, an argument of the wrong type, an unknown template.
    Execution,
    /// A function could not do its work.
    Function,
    /// The template gave up on purpose, as with `fail`. The message is its author's.
    Raised,
    /// One of the [`limits`](crate::limits) was reached.
    Limit,
}

/// One link of an [`Error`]: what Go reaches with each `Unwrap`, without the text of the links inside it.
#[derive(Clone, Debug)]
pub struct Frame {
    location: Option<Location>,
    /// The template that ran, and the expression in it.
    action: Option<(String, String)>,
    message: String,
}

/// A place in a template's text, as Go reports it: by the template's name, and with a column that counts bytes from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) span: Range<usize>,
    pub(crate) text: Option<Text>,
}

/// A text that was parsed during rendering. It may be a value, so `Debug` leaves it out.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Text(pub(crate) Arc<str>);

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Error {
    /// The failure of a function.
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Function, message.into())
    }

    /// A failure that the template asked for.
    pub fn raised(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Raised, message.into())
    }

    /// The failure of a function that has reached a limit of its own.
    pub fn limit(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Limit, message.into())
    }

    /// Puts `message` and a colon in front, as a new outermost frame.
    #[must_use]
    pub fn context(mut self, message: impl Into<String>) -> Self {
        self.0.frames.push(Frame { location: None, action: None, message: message.into() });
        self
    }

    /// Says what the message is about.
    #[must_use]
    pub fn about(mut self, subject: impl Into<Option<Subject>>) -> Self {
        self.0.subject = subject.into();
        self
    }

    /// What the [`message`](Self::message) is about, if that has been said.
    pub fn subject(&self) -> Option<&Subject> {
        self.0.subject.as_ref()
    }

    /// What went wrong at the root.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The root's own words, without any location.
    pub fn message(&self) -> &str {
        self.0.frames.first().map_or("", Frame::message)
    }

    /// The innermost place that is known.
    pub fn location(&self) -> Option<&Location> {
        self.0.frames.iter().find_map(Frame::location)
    }

    /// The chain from the outermost call to the root.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> + ExactSizeIterator {
        self.0.frames.iter().rev()
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, frames: vec![Frame { location: None, action: None, message }], subject: None }))
    }

    /// Gives the outermost frame its place.
    pub(crate) fn at(mut self, location: Location, action: Option<(String, String)>) -> Self {
        if let Some(frame) = self.0.frames.last_mut() {
            frame.location = Some(location);
            frame.action = action;
        }
        self
    }
}

impl Frame {
    /// Where it happened. A function's own error has no place: the frame around it has.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The expression that was being evaluated.
    pub fn expression(&self) -> Option<&str> {
        self.action.as_ref().map(|(_, expression)| expression.as_str())
    }

    /// This frame's words, such as `error calling include`.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Location {
    /// The name under which the text was parsed.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The bytes before this place on its line, which is the column that Go reports.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text, if it was given to [`render_text`](crate::Renderer::render_text). An error there quotes parts of it.
    pub fn given_text(&self) -> Option<&str> {
        self.text.as_ref().map(|text| &*text.0)
    }

    /// The bytes of the text that are meant.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.location, &self.action) {
            (Some(location), Some((template, expression))) => {
                write!(f, "template: {location}: executing {} at <{expression}>: ", quoted(template))?;
            }
            (Some(location), None) => write!(f, "template: {}:{}: ", location.file, location.line)?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, frame) in self.frames().enumerate() {
            write!(f, "{}{frame}", if index == 0 { "" } else { ": " })?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
