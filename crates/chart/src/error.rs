use std::fmt;

use rk_core::{Diagnostic, Hint, Place, Source};

/// A recursion can make a chain of calls of any length.
const MAX_FURTHER_PLACES: usize = 12;

/// Why a chart could not be loaded or rendered.
///
/// ```
/// use rk_chart::{Chart, ErrorKind};
///
/// let error = Chart::from_files([("Chart.yaml", "name: shop\nversion: new\n")]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Chart);
/// assert_eq!(error.diagnostic().place().unwrap().to_string(), "Chart.yaml:2:10");
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    output: Option<String>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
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

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What it says. For a template, the place is the innermost line, and the details are the calls that led there.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.diagnostic
    }

    /// For [`ErrorKind::Output`], all that the templates wrote, Secrets included.
    pub fn unchecked_output(&self) -> Option<&str> {
        self.0.output.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, diagnostic: impl Into<Diagnostic>) -> Self {
        Self(Box::new(Details { kind, diagnostic: diagnostic.into(), output: None, source: None }))
    }

    pub(crate) fn io(path: &std::path::Path, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display())).caused_by(cause)
    }

    pub(crate) fn yaml(kind: ErrorKind, file: &str, cause: rk_yaml::Error) -> Self {
        let place =
            cause.text().zip(cause.span()).map(|(text, span)| Source::new(file, text.clone()).place(span.bytes()));
        let diagnostic = Diagnostic::new(format!("cannot read {file}: {cause}")).at(place).with_hints(cause.hint());
        Self::new(kind, diagnostic).caused_by(cause)
    }

    /// Values that are too large or too deep to convert.
    pub(crate) fn limit(cause: rk_template::Error) -> Self {
        Self::new(ErrorKind::Limit, cause.message()).caused_by(cause)
    }

    pub(crate) fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Box::new(cause));
        self
    }

    /// The first of `places` becomes the error's own, and the others its details.
    pub(crate) fn at(self, places: impl IntoIterator<Item = Place>) -> Self {
        let is_call_chain = matches!(self.kind(), ErrorKind::Template | ErrorKind::Output | ErrorKind::Limit);
        let relation = if is_call_chain { "called from" } else { "also at" };
        let mut places = places.into_iter();
        let first = places.next();
        let further = places.take(MAX_FURTHER_PLACES).map(|place| Diagnostic::new(relation).at(place));
        self.map_diagnostic(|diagnostic| diagnostic.at(first).with_details(further))
    }

    pub(crate) fn hint(self, hint: impl Into<Hint>) -> Self {
        self.map_diagnostic(|diagnostic| diagnostic.with_hint(hint))
    }

    /// Drops the file's text, since a user's values may be secret. The cause holds that text too.
    pub(crate) fn confidential(mut self) -> Self {
        for place in self.0.diagnostic.places_mut() {
            *place = place.without_excerpt();
        }
        self.0.source = None;
        self
    }

    pub(crate) fn with_output(mut self, output: String) -> Self {
        self.0.output = Some(output);
        self
    }

    fn map_diagnostic(mut self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        self.0.diagnostic = change(self.0.diagnostic);
        self
    }
}

/// Writes `file:line:column: message`, or the message alone if it has no place.
pub(crate) fn write_with_place(diagnostic: &Diagnostic, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if let Some(place) = diagnostic.place() {
        write!(f, "{place}: ")?;
    }
    f.write_str(diagnostic.message())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_with_place(self.diagnostic(), f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error").field("kind", &self.kind()).field("diagnostic", self.diagnostic()).finish()
    }
}

impl std::error::Error for Error {
    /// A template's own error is never given, since it may quote a name that was made of a value.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
