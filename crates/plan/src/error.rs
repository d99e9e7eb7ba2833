use std::{fmt, io};

use rk_core::{Diagnostic, Hint};

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written.
    Io,
    /// The file is no plan, is cut short, or has been altered.
    Damaged,
    /// The file is of a later version.
    Newer,
    /// A seal or a key is missing, malformed or wrong.
    Key,
    /// The change cannot be saved.
    Unsavable,
}

/// Why a plan cannot be saved or opened. It never quotes the plan or a key.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    said: Box<Diagnostic>,
    source: Option<io::Error>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, said: Diagnostic::new(message).into(), source: None }
    }

    pub(crate) fn io(during: String, cause: io::Error) -> Self {
        let error = Self::new(ErrorKind::Io, format!("{during}: {cause}"));
        Self { source: Some(cause), ..error }
    }

    pub(crate) fn hint(self, hint: impl Into<Hint>) -> Self {
        Self { said: self.said.with_hint(hint).into(), ..self }
    }

    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message, with its hints.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.said.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_ref()?)
    }
}
