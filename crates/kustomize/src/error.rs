//! Why a build failed, and what it warns of.

use std::io;
use std::sync::Arc;

use rk_core::Diagnostic;

use crate::origin::{Files, Origin};

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// A kustomization that cannot be built. `Display` gives the cause without its place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{said}")]
pub struct Error {
    kind: ErrorKind,
    said: Box<Diagnostic>,
    source: Option<Arc<io::Error>>,
}

/// What a caller can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is at fault, or could not be fetched.
    Input,
    /// A file lies outside its kustomization's folder. See [`Build::restrict_loading`](crate::Build::restrict_loading).
    Restricted,
    /// The kustomization has a chart, and the build has no [`charts`](crate::Build::charts).
    NeedsCharts,
    /// Only kustomize itself can build this, as with an exec or container plugin.
    NeedsKustomize,
    /// The build went past one of the [`limits`](crate::limits).
    Limit,
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// All that it says: the cause, with its place and hints.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }
}

/// An error or a warning whose origins have not yet become places.
#[derive(Debug)]
pub(crate) struct Fault(Box<Parts>);

#[derive(Debug)]
struct Parts {
    kind: ErrorKind,
    said: Diagnostic,
    origin: Option<Origin>,
    related: Vec<(String, Origin)>,
    cause: Option<Arc<io::Error>>,
}

impl Fault {
    pub(crate) fn new(origin: impl Into<Option<Origin>>, said: impl Into<Diagnostic>) -> Self {
        Self(Box::new(Parts {
            kind: ErrorKind::Input,
            said: said.into(),
            origin: origin.into(),
            related: Vec::new(),
            cause: None,
        }))
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn caused_by(mut self, cause: io::Error) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<Option<String>>) -> Self {
        self.0.said = self.0.said.with_hints(hint.into());
        self
    }

    pub(crate) fn advice(self, hint: &str) -> Self {
        self.hint(hint.to_owned())
    }

    /// Adds another line that is involved.
    pub(crate) fn see(mut self, what: impl Into<String>, origin: Origin) -> Self {
        self.0.related.push((what.into(), origin));
        self
    }

    pub(crate) fn message(&self) -> &str {
        self.0.said.message()
    }

    pub(crate) fn into_diagnostic(self, files: &Files) -> Diagnostic {
        let Parts { said, origin, related, .. } = *self.0;
        let related = related.into_iter().map(|(what, origin)| Diagnostic::new(what).at(files.place(origin)));
        said.at(origin.map(|origin| files.place(origin))).with_details(related)
    }

    pub(crate) fn into_error(self, files: &Files) -> Error {
        Error { kind: self.0.kind, source: self.0.cause.clone(), said: Box::new(self.into_diagnostic(files)) }
    }
}

/// The candidate that is spelled most like `wanted`.
pub(crate) fn nearest<T: AsRef<str>>(wanted: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    // Comparing takes the product of the lengths, and no name is longer than this.
    let head = |text: &str| text[..text.floor_char_boundary(256)].to_lowercase();
    let wanted = head(wanted);
    candidates.into_iter().min_by_key(|candidate| strsim::osa_distance(&wanted, &head(candidate.as_ref())))
}
