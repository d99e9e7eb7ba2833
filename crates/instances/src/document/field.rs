//! A value that knows where it stands in the input.

use rk_core::{Path, Segment};
use serde_json::Value;

use crate::json::{items, text};
use crate::problem::{Origin, Problem};

/// A missing field is null, and so is everything below it.
#[derive(Clone)]
pub(crate) struct Field<'d> {
    pub(crate) value: &'d Value,
    pub(crate) origin: Origin,
}

impl<'d> Field<'d> {
    pub(crate) fn document(document: usize, value: &'d Value) -> Self {
        Self { value, origin: Origin { document, path: Path::default() } }
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        Self { value: &self.value[key], origin: Origin { path: self.origin.path.clone().key(key), ..self.origin } }
    }

    pub(crate) fn at(&self, keys: &[&str]) -> Self {
        keys.iter().fold(self.clone(), |field, key| field.get(key))
    }

    pub(crate) fn items(&self) -> Vec<Self> {
        let origin = |index| Origin { path: self.origin.path.clone().index(index), ..self.origin };
        items(self.value).iter().enumerate().map(|(index, value)| Self { value, origin: origin(index) }).collect()
    }

    pub(crate) fn entries(&self) -> Vec<(&'d str, Self)> {
        self.value.as_object().into_iter().flatten().map(|(key, _)| (key.as_str(), self.get(key))).collect()
    }

    pub(crate) fn exists(&self) -> bool {
        !self.value.is_null()
    }

    /// Itself if it exists, and otherwise `fallback`.
    pub(crate) fn or(self, fallback: Self) -> Self {
        if self.exists() || !fallback.exists() { self } else { fallback }
    }

    pub(crate) fn text(&self) -> &'d str {
        text(self.value)
    }

    pub(crate) fn name(&self) -> &'d str {
        text(&self.value["name"])
    }

    /// The last key on the way to it.
    pub(crate) fn key(&self) -> &str {
        let mut segments = self.origin.path.segments().iter().rev();
        segments.find_map(|it| if let Segment::Key(key) = it { Some(key.as_str()) } else { None }).unwrap_or_default()
    }

    pub(crate) fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(message.into(), self.origin.clone())
    }
}
