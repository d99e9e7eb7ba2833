//! A value of `plugin.yaml` that knows its line.

use std::fmt;

use rk_yaml::{Document, Origins};
use serde_json::Value as Json;

use crate::{Error, ErrorKind, Result};

pub(super) struct Field<'a> {
    /// The keys that lead to it, as in `config.usage`.
    path: String,
    value: &'a Json,
    origins: Origins,
    file: &'a str,
}

impl<'a> Field<'a> {
    pub(super) fn root(document: &'a Document, file: &'a str) -> Self {
        Self { path: String::new(), value: document.value(), origins: document.origins().clone(), file }
    }

    /// A key that is absent has the value null.
    pub(super) fn get(&self, key: &str) -> Self {
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        Self { path, value: &self.value[key], origins: self.origins.below(&[key.into()]), file: self.file }
    }

    pub(super) fn keys(&self) -> Result<Vec<&'a str>> {
        match self.value {
            Json::Null => Ok(Vec::new()),
            Json::Object(map) => Ok(map.keys().map(String::as_str).collect()),
            _ => Err(self.fault("must be a map")),
        }
    }

    pub(super) fn allow_only(&self, known: &[&str]) -> Result<()> {
        let unknown = self.keys()?.into_iter().find(|key| !known.contains(key));
        unknown.map_or(Ok(()), |key| Err(self.get(key).fault("is not a known field")))
    }

    pub(super) fn each<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let item = |(value, origins)| read(&Self { path: format!("{}[]", self.path), value, origins, file: self.file });
        match self.value {
            Json::Null => Ok(Vec::new()),
            Json::Array(items) => items.iter().zip(self.origins.items()).map(item).collect(),
            _ => Err(self.fault("must be a list")),
        }
    }

    /// A number or a boolean stays as it is written, so that the argument `1.10` or `no` reaches the program.
    pub(super) fn text(&self) -> Result<String> {
        match self.value {
            Json::Null => Ok(String::new()),
            Json::String(text) => Ok(text.clone()),
            Json::Bool(_) | Json::Number(_) => Ok(self.file.get(self.origins.bytes()).unwrap_or_default().to_owned()),
            Json::Array(_) | Json::Object(_) => Err(self.fault("must be a string")),
        }
    }

    pub(super) fn switch(&self) -> Result<bool> {
        let absent = self.value.is_null().then_some(false);
        absent.or(self.value.as_bool()).ok_or_else(|| self.fault("must be true or false"))
    }

    pub(super) fn fault(&self, what: impl fmt::Display) -> Error {
        let line = self.origins.locate(&[]).value().line();
        let subject = if self.path.is_empty() { "it".to_owned() } else { format!("`{}`", self.path) };
        Error::new(ErrorKind::Plugin, format!("line {line}: {subject} {what}"))
    }
}
