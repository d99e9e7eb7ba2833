use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, Hint, ObjectId, Place};
use serde::{Deserialize, Serialize};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The cluster is no longer as it was when the change was reviewed.
    Stale,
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parts {
    kind: ErrorKind,
    #[serde(flatten)]
    said: Diagnostic,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    object: Option<ObjectId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    /// The message before [`Error::naming`] put the object's name in front of it.
    #[serde(skip)]
    unnamed: Option<String>,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, said: impl Into<Diagnostic>) -> Self {
        Self(Box::new(Parts { kind, said: said.into(), object: None, status: None, unnamed: None, source: None }))
    }

    fn saying(mut self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        self.0.said = change(self.0.said);
        self
    }

    pub(crate) fn about(mut self, object: &ObjectId) -> Self {
        self.0.object = Some(object.clone());
        self
    }

    /// The same, and the message begins with the object's name.
    pub(crate) fn naming(mut self, object: &ObjectId) -> Self {
        self.0.unnamed = Some(self.0.said.message().into());
        self.saying(|said| said.during(object)).about(object)
    }

    /// The message, for a place that names the object already.
    pub(crate) fn unnamed_message(&self) -> &str {
        self.0.unnamed.as_deref().unwrap_or(self.0.said.message())
    }

    pub(crate) fn at(self, place: Option<Place>) -> Self {
        self.saying(|said| said.at(place))
    }

    pub(crate) fn with_details(self, details: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.saying(|said| said.with_details(details))
    }

    pub(crate) fn with_hint(self, hint: impl Into<Hint>) -> Self {
        self.with_hints([hint])
    }

    pub(crate) fn with_hints(self, hints: impl IntoIterator<Item = impl Into<Hint>>) -> Self {
        self.saying(|said| said.with_hints(hints))
    }

    pub(crate) fn with_status(mut self, status: Option<u16>) -> Self {
        self.0.status = status;
        self
    }

    /// `cause` must not hold a Secret's values, since it is not masked.
    pub(crate) fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(cause));
        self
    }

    /// Every piece of text in the error, for redaction.
    pub(crate) fn texts_mut(&mut self) -> Vec<&mut String> {
        let Parts { said, unnamed, .. } = &mut *self.0;
        said.texts_mut().into_iter().chain(unnamed).collect()
    }

    /// Whether no other request can work either.
    pub(crate) fn is_fatal(&self) -> bool {
        self.0.kind == ErrorKind::Connection
    }

    /// Whether no further write may begin.
    pub(crate) fn ends_the_run(&self) -> bool {
        self.is_fatal() || self.0.kind == ErrorKind::Stale
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the cause tends to pass by itself, as a lost connection, a timeout or a race with another writer does, so
    /// that a controller should retry soon. Other causes last until someone changes the request or the cluster.
    pub fn is_transient(&self) -> bool {
        use ErrorKind::{Conflict, Connection, Interrupted, Server, Timeout};
        // A conflict with details is about fields that others own.
        let is_race = self.0.kind == Conflict && self.0.status == Some(409) && self.details().is_empty();
        is_race || matches!(self.0.kind, Connection | Interrupted | Server | Timeout)
    }

    /// The HTTP status with which the server refused a request, if that is what happened.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The object that it went wrong for, if it is about one.
    pub fn object(&self) -> Option<&ObjectId> {
        self.0.object.as_ref()
    }

    /// All that it says: the message, with its place, details and hints.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.said
    }

    /// The line that caused it, or else the start of the object's manifest.
    pub fn place(&self) -> Option<&Place> {
        self.0.said.place()
    }

    /// The single fields involved, each with its line.
    pub fn details(&self) -> &[Diagnostic] {
        self.0.said.details()
    }

    /// Likely causes, and ways out.
    pub fn hints(&self) -> &[Hint] {
        self.0.said.hints()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.said.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
