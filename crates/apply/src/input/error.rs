//! What is wrong with an input.

use std::sync::Arc;
use std::{fmt, io};

use rk_core::{Diagnostic, Hint, Place};

/// A path, a file, an object or a selector that cannot be used.
///
/// `Display` gives the cause without its place. No part of it shows a Secret's value.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{said}")]
pub struct InputError {
    said: Box<Diagnostic>,
    source: Option<Arc<io::Error>>,
    empty_folder: bool,
}

impl InputError {
    /// All that it says: the cause, with its place and hint.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }

    /// Where the fault is. Without a place, the cause names the path if there is one.
    pub fn place(&self) -> Option<&Place> {
        self.said.place()
    }

    /// What to do about it, where there is a likely cause.
    pub fn hint(&self) -> Option<&Hint> {
        self.said.hints().first()
    }

    /// Whether [`find_files`](crate::find_files) found only folders without manifests. kubectl lets that pass if an
    /// earlier path had some.
    pub fn is_empty_folder(&self) -> bool {
        self.empty_folder
    }

    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self { said: Box::new(Diagnostic::new(cause)), source: None, empty_folder: false }
    }

    pub(super) fn empty_folder(cause: String) -> Self {
        Self { empty_folder: true, ..Self::new(cause) }
    }

    pub(super) fn unreadable(name: impl fmt::Debug, error: io::Error) -> Self {
        let unread = Self::new(format!("cannot read {name:?}: {error}"));
        Self { source: Some(Arc::new(error)), ..unread }
    }

    pub(super) fn at(self, place: Option<Place>) -> Self {
        Self { said: Box::new(self.said.at(place)), ..self }
    }

    pub(super) fn with_hint(self, hint: Option<impl Into<Hint>>) -> Self {
        Self { said: Box::new(self.said.with_hints(hint)), ..self }
    }
}
