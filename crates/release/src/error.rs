use std::fmt;
use std::ops::Range;

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options, or a file that was given, cannot be used as they are.
    Input,
    /// The chart cannot be rendered with these values.
    Chart,
    /// There is no such release or revision.
    NotFound,
    /// Another run holds the release, or has taken it over.
    Busy,
    /// The release's state, or something in the cluster that is not the release's, rules this out.
    Refused,
    /// A stored record cannot be read.
    Corrupt,
    /// The user lacks a right.
    Forbidden,
    /// The server could not be reached, or did not accept the credentials.
    Connection,
    /// The server does not take an object as it is, or does not serve its kind.
    Invalid,
    /// Another manager owns a field.
    Conflict,
    /// An object or a hook failed, and will not become ready.
    NotReady,
    /// The time to wait ran out.
    Timeout,
    /// Any other failure of a request or an object.
    Cluster,
    /// The run was interrupted.
    Interrupted,
}

/// Why an operation failed. It never holds a Secret's values, except in [`unchecked_output`](Self::unchecked_output).
#[derive(Clone)]
pub struct Error(Box<Parts>);

#[derive(Clone)]
struct Parts {
    kind: ErrorKind,
    headline: Diagnostic,
    others: Vec<Diagnostic>,
    output: Option<String>,
}

/// What an error or a warning says: what, where, and what to do.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(crate) message: String,
    pub(crate) location: Option<Location>,
    pub(crate) details: Vec<(String, Option<Location>)>,
    pub(crate) hints: Vec<String>,
}

/// A position in a file. It displays as `file:line:column`.
#[derive(Clone, Debug)]
pub struct Location {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) excerpt: Option<(String, Range<usize>)>,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Each thing that went wrong, the first cause first.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        [&self.0.headline].into_iter().chain(&self.0.others)
    }

    /// If the templates wrote something that is not a manifest: all that they wrote, Secrets included.
    pub fn unchecked_output(&self) -> Option<&str> {
        self.0.output.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, headline: impl Into<Diagnostic>) -> Self {
        Self(Box::new(Parts { kind, headline: headline.into(), others: Vec::new(), output: None }))
    }

    pub(crate) fn map_output(mut self, change: impl FnOnce(&str) -> String) -> Self {
        self.0.output = self.0.output.as_deref().map(change);
        self
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// Fails with all of `errors`, if there are any.
    pub(crate) fn unless_none(errors: impl IntoIterator<Item = impl Into<Self>>) -> Result<(), Self> {
        errors.into_iter().map(Into::into).reduce(Self::and).map_or(Ok(()), Err)
    }

    pub(crate) fn and(mut self, later: Self) -> Self {
        self.0.others.push(later.0.headline);
        self.0.others.extend(later.0.others);
        self
    }

    /// Says what was being done.
    pub(crate) fn during(mut self, what: impl fmt::Display) -> Self {
        self.0.headline.message = format!("{what}: {}", self.0.headline.message);
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.headline.hints.push(hint.into());
        self.0.headline.hints.dedup();
        self
    }

    pub(crate) fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.0.headline.details.extend(details.into_iter().map(|detail| (detail, None)));
        self
    }

    pub(crate) fn diagnostics_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        [&mut self.0.headline].into_iter().chain(&mut self.0.others)
    }
}

impl Diagnostic {
    /// What is the matter.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is. For a rendered object that is the line of its template.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The single fields or objects involved, and the calls that led to a template's line.
    pub fn details(&self) -> impl Iterator<Item = (&str, Option<&Location>)> {
        self.details.iter().map(|(text, location)| (text.as_str(), location.as_ref()))
    }

    /// Likely causes, and ways out.
    pub fn hints(&self) -> &[String] {
        &self.hints
    }

    pub(crate) fn at(self, location: Option<impl Into<Location>>) -> Self {
        Self { location: location.map(Into::into), ..self }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn of_chart(said: &rk_chart::Diagnostic) -> Self {
        let details = said.details().iter().map(|it| (it.message().to_owned(), it.place().map(Into::into)));
        // Until the command line spells this crate's remedies.
        let flag = |remedy| match remedy {
            rk_core::Remedy::Set => Some("--set"),
            rk_core::Remedy::SetString => Some("--set-string"),
            rk_core::Remedy::SkipSchemaValidation => Some("--skip-schema-validation"),
            _ => None,
        };
        let hints = said.hints().iter().filter_map(|hint| hint.spell(flag)).collect();
        Self { details: details.collect(), hints, ..Self::from(said.message()).at(said.place()) }
    }
}

impl Location {
    /// The file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1, in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The line's text and the bytes of it to underline, unless it might show a secret.
    pub fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        self.excerpt.as_ref().map(|(text, marked)| (text.as_str(), marked.clone()))
    }
}

impl From<&rk_apply::Place> for Location {
    fn from(place: &rk_apply::Place) -> Self {
        let excerpt = place.excerpt().map(|(text, marked)| (text.to_owned(), marked));
        Self { file: place.file().into(), line: place.line(), column: place.column(), excerpt }
    }
}

impl From<&Location> for rk_core::Place {
    fn from(at: &Location) -> Self {
        let (text, marked) = at.excerpt().unwrap_or_default();
        rk_core::Source::new(&at.file, text).place_at(at.line, at.column, marked)
    }
}

/// The line of `text` on which `marked` starts, and that part of it.
pub(crate) fn line_around(text: &str, marked: Range<usize>) -> (String, Range<usize>) {
    let at = text.floor_char_boundary(marked.start);
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    (line.to_owned(), line.len().min(at - start)..line.len().min(marked.end.max(at) - start))
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self { message, location: None, details: Vec::new(), hints: Vec::new() }
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<&rk_apply::Error> for Error {
    fn from(error: &rk_apply::Error) -> Self {
        let details = error.details().iter().map(|note| (note.to_string(), note.place().map(Into::into))).collect();
        let said = Diagnostic::from(error.to_string()).at(error.place());
        use rk_apply::ErrorKind as Engine;
        let kind = match error.kind() {
            Engine::Interrupted => ErrorKind::Interrupted,
            Engine::Forbidden => ErrorKind::Forbidden,
            Engine::Connection => ErrorKind::Connection,
            Engine::Invalid | Engine::Immutable | Engine::UnknownKind => ErrorKind::Invalid,
            Engine::Conflict => ErrorKind::Conflict,
            Engine::NotReady => ErrorKind::NotReady,
            Engine::Timeout => ErrorKind::Timeout,
            _ => ErrorKind::Cluster,
        };
        let hints = match error.object() {
            // The engine's way out is `apply --force`, which a release does not have.
            Some(id) if error.kind() == Engine::Immutable => ways_around_immutability(id),
            _ => error.hints().iter().map(ToString::to_string).collect(),
        };
        Self::new(kind, Diagnostic { details, hints, ..said })
    }
}

fn ways_around_immutability(id: &rk_apply::ObjectId) -> Vec<String> {
    let mut hints = vec!["go back to the live value, or give the object a new name".to_owned()];
    let command = id.delete_command();
    match id.kind() {
        "PersistentVolumeClaim" | "PersistentVolume" | "Namespace" | "CustomResourceDefinition" => {}
        "StatefulSet" => {
            hints.push(format!("or delete it without its Pods, and run again: {command} --cascade=orphan"))
        }
        _ => hints.push(format!("or delete it with all that it owns, and run again: {command}")),
    }
    hints
}

impl From<&rk_apply::Diagnostic> for Diagnostic {
    fn from(note: &rk_apply::Diagnostic) -> Self {
        let said = Self::from(note.to_string()).at(note.place());
        Self { hints: note.hints().iter().map(ToString::to_string).collect(), ..said }
    }
}

impl From<rk_apply::Error> for Error {
    fn from(error: rk_apply::Error) -> Self {
        (&error).into()
    }
}

impl From<rk_apply::InputError> for Error {
    fn from(error: rk_apply::InputError) -> Self {
        let said = Diagnostic::from(error.to_string()).at(error.place());
        Self::new(ErrorKind::Chart, error.hint().map(ToString::to_string).into_iter().fold(said, Diagnostic::hint))
    }
}

impl From<rk_chart::Error> for Error {
    fn from(error: rk_chart::Error) -> Self {
        use rk_chart::ErrorKind::Argument;
        let kind = if error.kind() == Argument { ErrorKind::Input } else { ErrorKind::Chart };
        let mut converted = Self::new(kind, Diagnostic::of_chart(error.diagnostic()));
        converted.0.output = error.unchecked_output().map(Into::into);
        converted
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.details.iter().try_for_each(|(detail, _)| write!(f, ": {detail}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.headline.fmt(f)?;
        self.0.others.iter().try_for_each(|other| write!(f, "; {other}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error").field("kind", &self.kind()).field("says", &Vec::from_iter(self.diagnostics())).finish()
    }
}

impl std::error::Error for Error {}
