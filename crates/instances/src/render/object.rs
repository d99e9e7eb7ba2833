//! A rendered object, with the origin of each of its parts.

use std::fmt;

use rk_core::Path;
use serde_json::Value;

use crate::document::Field;
use crate::json::{name_of, text};
use crate::problem::Origin;

/// A value with the place that it came from.
#[derive(Clone)]
pub(crate) struct Copied {
    pub(crate) value: Value,
    pub(crate) origin: Origin,
}

impl Copied {
    pub(crate) fn as_field(&self) -> Field<'_> {
        Field { value: &self.value, origin: self.origin.clone() }
    }
}

impl From<&Field<'_>> for Copied {
    fn from(field: &Field<'_>) -> Self {
        Self { value: field.value.clone(), origin: field.origin.clone() }
    }
}

/// An object that a Cluster stands for. `Debug` shows its identity only.
#[derive(Clone)]
pub struct Object {
    pub(crate) value: Value,
    /// The field that gives the last part of its name.
    pub(crate) origin: Origin,
    /// Parts that were copied from the input. A later one overrides an earlier one.
    pub(crate) copies: Vec<(Path, Origin)>,
}

impl Object {
    /// The manifest. It has a namespace if its cluster has one.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        text(&self.value["kind"])
    }

    /// Its `metadata.name`.
    pub fn name(&self) -> &str {
        name_of(&self.value)
    }

    /// Where the field at `path` came from, or else where the object is declared.
    pub fn origin(&self, path: &Path) -> Origin {
        let copied = self.copies.iter().rev().find_map(|(part, origin)| {
            let rest = path.segments().strip_prefix(part.segments())?;
            Some(Origin { path: origin.path.segments().iter().chain(rest).cloned().collect(), ..*origin })
        });
        copied.unwrap_or_else(|| self.origin.clone())
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Object").field("kind", &self.kind()).field("name", &self.name()).finish_non_exhaustive()
    }
}
