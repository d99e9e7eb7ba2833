//! What reading an input gives.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rk_core::Segment;
use serde_json::Value;

use crate::origins::Origins;
use crate::source::{Extent, Source, Span};

/// The documents of one input.
pub struct Stream {
    pub(crate) text: Arc<str>,
    pub(crate) documents: Vec<Document>,
}

impl Stream {
    /// The input as UTF-8, without byte order marks and with `\n` at the end of every line. Spans point into it.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The documents in input order, without the empty and null ones.
    pub fn into_documents(self) -> Vec<Document> {
        self.documents
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("documents", &self.documents).finish_non_exhaustive()
    }
}

/// One YAML document or top-level JSON value. `Debug` leaves out the value.
#[derive(Clone)]
pub struct Document {
    pub(crate) value: Value,
    pub(crate) origins: Origins,
    pub(crate) repeated_keys: Vec<RepeatedKey>,
    pub(crate) weight: usize,
}

impl Document {
    /// The content, with aliases and merge keys expanded. A whole number that fits in an `i64` is an integer however
    /// it was written, so equal numbers compare equal. JSON's `-0.0` is the exception: it keeps its sign.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The document's bytes in [`Stream::text`], without the comments and separators around it.
    pub fn bytes(&self) -> Range<usize> {
        self.origins.bytes()
    }

    /// Where each part of the value was written.
    pub fn origins(&self) -> &Origins {
        &self.origins
    }

    /// Keys that a map has more than once, in input order. The value holds the last of each.
    ///
    /// All repeats in the outermost map are listed, and at most 100 from the maps below it.
    pub fn repeated_keys(&self) -> &[RepeatedKey] {
        &self.repeated_keys
    }

    /// About how many bytes of memory the value takes, beside its text.
    pub fn estimated_memory(&self) -> usize {
        self.weight
    }

    /// Takes the document apart.
    pub fn into_parts(self) -> (Value, Origins, Vec<RepeatedKey>) {
        (self.value, self.origins, self.repeated_keys)
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("origins", &self.origins).finish_non_exhaustive()
    }
}

/// A key that its map already had.
#[derive(Clone)]
pub struct RepeatedKey {
    pub(crate) source: Arc<Source>,
    pub(crate) path: Vec<Segment>,
    pub(crate) first: Extent,
    pub(crate) later: Extent,
}

impl RepeatedKey {
    /// The path from the document's root, ending in the key.
    pub fn path(&self) -> &[Segment] {
        &self.path
    }

    /// Where the map has the key for the first time.
    pub fn first(&self) -> Span {
        self.source.span(self.first)
    }

    /// Where it is repeated.
    pub fn later(&self) -> Span {
        self.source.span(self.later)
    }
}

impl fmt::Debug for RepeatedKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RepeatedKey")
            .field("path", &self.path)
            .field("first", &self.first())
            .field("later", &self.later())
            .finish()
    }
}
