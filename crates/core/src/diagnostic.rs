use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Hint, Place};

/// What an error or a warning says: what is the matter, where, and what to do. `Display` gives the message alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    details: Vec<Diagnostic>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hints: Vec<Hint>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    from_server: bool,
}

impl Diagnostic {
    /// A message without a place, details or hints.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, details: Vec::new(), hints: Vec::new(), from_server: false }
    }

    /// A warning that the API server sent.
    pub fn from_server(message: impl Into<String>) -> Self {
        Self { from_server: true, ..Self::new(message) }
    }

    /// Sets the place. `None` leaves the one that it has.
    #[must_use]
    pub fn at(self, place: impl Into<Option<Place>>) -> Self {
        Self { place: place.into().or(self.place), ..self }
    }

    /// Puts what was being done before the message.
    #[must_use]
    pub fn during(self, what: impl fmt::Display) -> Self {
        Self { message: format!("{what}: {}", self.message), ..self }
    }

    /// Adds single fields, objects or calls that are involved.
    #[must_use]
    pub fn with_details(mut self, details: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        self.details.extend(details.into_iter().map(Into::into));
        self
    }

    /// Adds a hint, unless it has that one already.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        let hint = hint.into();
        if !self.hints.contains(&hint) {
            self.hints.push(hint);
        }
        self
    }

    /// Adds each of `hints`.
    #[must_use]
    pub fn with_hints(self, hints: impl IntoIterator<Item = impl Into<Hint>>) -> Self {
        hints.into_iter().fold(self, Self::with_hint)
    }

    /// Drops the hints, for a caller that knows better ones.
    #[must_use]
    pub fn without_hints(self) -> Self {
        Self { hints: Vec::new(), ..self }
    }

    /// What is the matter.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line that it is about.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// The single fields, objects or calls involved, each with its own place.
    pub fn details(&self) -> &[Self] {
        &self.details
    }

    /// Likely causes, and ways out.
    pub fn hints(&self) -> &[Hint] {
        &self.hints
    }

    /// Whether it is a warning that the API server sent.
    pub fn is_from_server(&self) -> bool {
        self.from_server
    }

    /// Every piece of text, those of details and hints included, so that secrets can be masked in them.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let details = self.details.iter_mut().flat_map(Self::texts_mut);
        [&mut self.message].into_iter().chain(details).chain(self.hints.iter_mut().flat_map(Hint::texts_mut)).collect()
    }

    /// Every place, those of the details included, so that they can be traced further back.
    pub fn places_mut(&mut self) -> Vec<&mut Place> {
        self.place.iter_mut().chain(self.details.iter_mut().flat_map(Self::places_mut)).collect()
    }
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
