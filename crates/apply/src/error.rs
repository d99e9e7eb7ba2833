use std::fmt;

use crate::ObjectId;
use crate::input::Place;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request or a manifest cannot be used as it is.
    Input,
    /// The server could not be reached, or did not accept the credentials.
    Connection,
    /// The server does not serve the object's kind.
    UnknownKind,
    /// The object, or its namespace, does not exist.
    NotFound,
    /// The object exists already.
    AlreadyExists,
    /// The user may not do this, or admission denied it.
    Forbidden,
    /// The server found the object invalid.
    Invalid,
    /// The write would change a field that cannot change.
    Immutable,
    /// Someone else owns a field, or changed the object meanwhile.
    Conflict,
    /// An object failed, and will not become ready.
    NotReady,
    /// The time to wait ran out.
    Timeout,
    /// The run was interrupted.
    Interrupted,
    /// Any other failure of the server.
    Server,
}

/// A failure: what happened, where in the manifests, and what to do. It never holds a Secret's values.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    message: String,
    object: Option<ObjectId>,
    details: Vec<Note>,
    place: Option<Place>,
    hints: Vec<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Parts { kind, message, object: None, details: Vec::new(), place: None, hints: Vec::new() }))
    }

    pub(crate) fn about(mut self, object: &ObjectId) -> Self {
        self.0.object = Some(object.clone());
        self
    }

    pub(crate) fn at(mut self, place: Option<Place>) -> Self {
        self.0.place = place.or(self.0.place);
        self
    }

    pub(crate) fn with_details(mut self, details: impl IntoIterator<Item = Note>) -> Self {
        self.0.details.extend(details);
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
        self
    }

    pub(crate) fn with_hints(self, hints: impl IntoIterator<Item = impl Into<String>>) -> Self {
        hints.into_iter().fold(self, Self::with_hint)
    }

    /// Every piece of text in the error, for redaction.
    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Parts { message, details, hints, .. } = &mut *self.0;
        [message].into_iter().chain(details.iter_mut().map(|note| &mut note.message)).chain(hints)
    }

    /// Whether no other request can work either.
    pub(crate) fn is_fatal(&self) -> bool {
        self.0.kind == ErrorKind::Connection
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The object that it went wrong for, if it is about one.
    pub fn object(&self) -> Option<&ObjectId> {
        self.0.object.as_ref()
    }

    /// The line that caused it, or else the start of the object's manifest.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The single fields involved, each with its line.
    pub fn details(&self) -> &[Note] {
        &self.0.details
    }

    /// Likely causes, and ways out.
    pub fn hints(&self) -> &[String] {
        &self.0.hints
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// A remark with the line that it is about: a warning, or one part of an [`Error`].
#[derive(Clone, Debug)]
pub struct Note {
    pub(crate) message: String,
    place: Option<Place>,
    hint: Option<String>,
    is_from_server: bool,
}

impl Note {
    pub(crate) fn new(message: impl Into<String>, place: Option<Place>) -> Self {
        Self { message: message.into(), place, hint: None, is_from_server: false }
    }

    pub(crate) fn by_server(message: String, place: Option<Place>) -> Self {
        Self { message, place, hint: None, is_from_server: true }
    }

    pub(crate) fn with_hint(self, hint: String) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether it is a warning that the server sent.
    pub fn is_from_server(&self) -> bool {
        self.is_from_server
    }

    /// The line that it is about.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
