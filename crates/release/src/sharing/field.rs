//! Reads the fields of a YAML file, with errors that point at their lines.

use std::sync::Arc;

use rk_chart::values_key;
use rk_core::{Diagnostic, Place, Segment, Source};
use rk_template::Constraint;
use rk_yaml::{Document, Origins, Span};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};

struct File {
    name: String,
    text: Arc<str>,
    value: Value,
    origins: Origins,
}

/// A value in the file, which may be missing.
#[derive(Clone)]
pub(super) struct Field {
    file: Arc<File>,
    path: Vec<Segment>,
}

impl Field {
    /// The top of each document in the file.
    pub(super) fn roots(name: &str, content: &[u8]) -> Result<Vec<Self>> {
        let stream = rk_yaml::read(content).map_err(|cause| {
            let place = cause.text().zip(cause.span()).map(|(text, span)| place(name, text, span));
            let said = Diagnostic::new(format!("cannot read {name}: {cause}")).at(place);
            Error::new(ErrorKind::Input, said.with_hints(cause.hint()))
        })?;
        let text = Arc::clone(stream.text());
        let root = |document: Document| {
            let (value, origins, repeats) = document.into_parts();
            let file = Arc::new(File { name: name.into(), text: Arc::clone(&text), value, origins });
            let root = Self { file, path: Vec::new() };
            match repeats.first() {
                Some(repeat) => Err(root.below(repeat.path()).error("is written twice")),
                None => Ok(root),
            }
        };
        stream.into_documents().into_iter().map(root).collect()
    }

    pub(super) fn value(&self) -> &Value {
        self.path.iter().fold(&self.file.value, |value, step| match step {
            Segment::Key(key) => &value[key],
            Segment::Index(index) => &value[index],
        })
    }

    pub(super) fn get(&self, step: impl Into<Segment>) -> Self {
        self.below(&[step.into()])
    }

    pub(super) fn below(&self, path: &[Segment]) -> Self {
        Self { file: Arc::clone(&self.file), path: [&self.path, path].concat() }
    }

    pub(super) fn with_keys(&self, known: &[&str]) -> Result<&Self> {
        let hint = format!("the fields here are {}", known.join(", "));
        match self.value() {
            Value::Null => Ok(self),
            Value::Object(fields) => match fields.keys().find(|key| !known.contains(&key.as_str())) {
                Some(unknown) => Err(self.get(unknown.as_str()).error("is an unknown field").hint(hint)),
                None => Ok(self),
            },
            _ => Err(self.error("must be a map").hint(hint)),
        }
    }

    pub(super) fn items(&self) -> Result<Vec<Self>> {
        match self.value() {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok((0..items.len()).map(|index| self.get(index)).collect()),
            _ => Err(self.error("must be a list")),
        }
    }

    /// A number counts as it was written, so that `3.10` stays that version.
    pub(super) fn text(&self) -> Result<Option<String>> {
        match self.value() {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone())),
            Value::Number(_) => {
                Ok(self.file.text.get(self.file.origins.locate(&self.path).value().bytes()).map(Into::into))
            }
            _ => Err(self.error("must be text")),
        }
    }

    pub(super) fn required(&self) -> Result<String> {
        self.text()?.filter(|text| !text.is_empty()).ok_or_else(|| self.error("is required"))
    }

    pub(super) fn range(&self) -> Result<Option<String>> {
        match self.text()? {
            Some(range) if range.parse::<Constraint>().is_err() => {
                Err(self.error("is not a range of versions").hint("write one such as ^1.2.0 or \">=3.8 <4\""))
            }
            range => Ok(range),
        }
    }

    pub(super) fn error(&self, problem: &str) -> Error {
        let File { name, text, origins, .. } = &*self.file;
        let found = origins.locate(&self.path);
        let message = format!(
            "{name}: {} {problem}",
            if self.path.is_empty() { "the file".into() } else { values_key(&self.path) }
        );
        Error::new(
            ErrorKind::Input,
            Diagnostic::new(message).at(place(name, text, found.key().unwrap_or(found.value()))),
        )
    }
}

fn place(file: &str, text: &str, span: Span) -> Place {
    Source::new(file, text).place_at(span.line(), span.column(), span.bytes())
}
