use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Why a chart could not be loaded or rendered.
///
/// ```
/// use rk_chart::{Chart, ErrorKind};
///
/// let error = Chart::from_files([("Chart.yaml", "name: shop\nversion: new\n")]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Chart);
/// assert_eq!(error.diagnostic().places()[0].to_string(), "Chart.yaml:2:10");
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    output: Option<String>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read.
    Io,
    /// The chart is malformed, or does not fit the cluster.
    Chart,
    /// A declared dependency is not in `charts/`.
    MissingDependency,
    /// A values file or an assignment is malformed.
    Values,
    /// The values break a `values.schema.json`, or that cannot be used.
    Schema,
    /// A release name, a version or a pattern is malformed, or matches nothing.
    Argument,
    /// A template does not parse, or failed.
    Template,
    /// A template wrote something that is not a manifest.
    Output,
    /// One of the [`limits`](crate::limits) was reached.
    Limit,
}

/// What an error or a warning says: what, where, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    message: String,
    places: Vec<Place>,
    hint: Option<String>,
}

/// A stretch of a file. It displays as `file:line:column`.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    file: String,
    line: usize,
    column: usize,
    bytes: Range<usize>,
    text: Option<Arc<str>>,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What it says.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.diagnostic
    }

    /// For [`ErrorKind::Output`], all that the templates wrote, Secrets included, as Helm prints it with `--debug`.
    pub fn unchecked_output(&self) -> Option<&str> {
        self.0.output.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, diagnostic: Diagnostic::new(message), output: None }))
    }

    pub(crate) fn io(path: &std::path::Path, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn yaml(kind: ErrorKind, file: &str, cause: &rk_yaml::Error) -> Self {
        let place = cause.text().zip(cause.span()).map(|(text, span)| Place::new(file, text, span.bytes()));
        let mut error = Self::new(kind, format!("cannot read {file}: {cause}")).at(place);
        error.0.diagnostic.hint = cause.hint().map(str::to_owned);
        error
    }

    pub(crate) fn at(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        self.0.diagnostic.places.extend(places);
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.diagnostic.hint = Some(hint.into());
        self
    }

    pub(crate) fn confidential(mut self) -> Self {
        self.0.diagnostic.places.iter_mut().for_each(|place| place.text = None);
        self
    }

    pub(crate) fn with_output(mut self, output: String) -> Self {
        self.0.output = Some(output);
        self
    }
}

impl Diagnostic {
    /// What is the matter.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is, and after that, in a template, each call that led there.
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), places: Vec::new(), hint: None }
    }

    pub(crate) fn at(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        self.places.extend(places);
        self
    }

    pub(crate) fn with_hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }
}

impl Place {
    /// The file as the user would open it. Within an archive, the archive's path stands for a folder.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line on which the stretch starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column at which it starts, from 1, in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The file's text and the stretch's bytes in it. A user's values may be secret, so their files give none.
    pub fn excerpt(&self) -> Option<(&Arc<str>, Range<usize>)> {
        self.text.as_ref().map(|text| (text, self.bytes.clone()))
    }

    pub(crate) fn new(file: &str, text: &Arc<str>, bytes: Range<usize>) -> Self {
        let start = text.floor_char_boundary(bytes.start);
        let before = &text[..start];
        Self {
            file: file.to_owned(),
            line: before.bytes().filter(|&byte| byte == b'\n').count() + 1,
            column: before.chars().rev().take_while(|&character| character != '\n').count() + 1,
            bytes: start..text.floor_char_boundary(bytes.end).max(start),
            text: Some(Arc::clone(text)),
        }
    }

    pub(crate) fn confidential(self) -> Self {
        Self { text: None, ..self }
    }
}

impl From<&Place> for rk_core::Place {
    fn from(place: &Place) -> Self {
        let source = rk_core::Source::new(&place.file, place.text.clone().unwrap_or_default());
        source.place_at(place.line, place.column, place.bytes.clone())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.places.first() {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic().fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error").field("kind", &self.kind()).field("diagnostic", self.diagnostic()).finish()
    }
}

impl std::error::Error for Error {}
