//! What is wrong with an input, or odd about it.

use std::fmt;
use std::io;

use super::Place;

/// A path, a file, an object or a selector that cannot be used.
///
/// `Display` gives the cause without its place. No part of it shows a Secret's value.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct InputError {
    cause: String,
    place: Option<Place>,
    hint: Option<Box<str>>,
    empty_folder: bool,
}

impl InputError {
    /// Where the fault is. Without a place, the cause names the path if there is one.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// What to do about it, where there is a likely cause.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether [`find_files`](crate::find_files) found only folders without manifests. kubectl lets that pass if an
    /// earlier path had some.
    #[doc(hidden)]
    pub fn is_empty_folder(&self) -> bool {
        self.empty_folder
    }

    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), place: None, hint: None, empty_folder: false }
    }

    pub(super) fn empty_folder(cause: String) -> Self {
        Self { empty_folder: true, ..Self::new(cause) }
    }

    pub(super) fn unreadable(name: impl fmt::Debug, error: &io::Error) -> Self {
        Self::new(format!("cannot read {name:?}: {error}"))
    }

    pub(super) fn at(self, place: Option<Place>) -> Self {
        Self { place, ..self }
    }

    pub(super) fn with_hint(self, hint: Option<impl Into<Box<str>>>) -> Self {
        Self { hint: hint.map(Into::into), ..self }
    }
}

/// Something in an input that was read but deserves a warning, such as a repeated key. `Display` gives the message.
#[derive(Clone, Debug)]
pub struct Notice {
    pub(super) message: String,
    pub(super) place: Place,
}

impl Notice {
    /// What is odd, without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is.
    pub fn place(&self) -> &Place {
        &self.place
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
