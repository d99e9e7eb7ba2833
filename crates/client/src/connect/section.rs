//! Typed access to a part of a kubeconfig. Unlike serde's, these errors never quote a value.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_yaml::Segment;
use serde_json::Value;

use super::ConnectError;
use crate::transport::Pem;

/// One kubeconfig file.
pub(super) struct File {
    /// `None` if the program gave it as bytes.
    path: Option<PathBuf>,
    document: Option<rk_yaml::Document>,
}

impl File {
    /// As with kubectl, only the first document counts, and an empty file is an empty configuration.
    pub(super) fn parse(path: Option<&Path>, bytes: &[u8]) -> Result<Self, ConnectError> {
        let stream = rk_yaml::read(bytes).map_err(|fault| {
            let error = ConnectError::in_file(name_of(path), Some(fault.line()), fault.to_string());
            match fault.hint() {
                Some(hint) => error.with_hint(hint),
                None => error,
            }
        })?;
        let file = Self { path: path.map(Path::to_owned), document: stream.into_documents().into_iter().next() };
        let root = file.root();
        if !matches!(root.value, Value::Null | Value::Object(_)) || root.text("kind")?.is_some_and(|it| it != "Config")
        {
            return Err(root.error("this is not a kubeconfig"));
        }
        Ok(file)
    }

    pub(super) fn name(&self) -> String {
        name_of(self.path.as_deref())
    }

    pub(super) fn root(&self) -> Section<'_> {
        let value = self.document.as_ref().map_or(&Value::Null, |document| document.value());
        Section { file: self, steps: Vec::new(), name: String::new(), value }
    }
}

fn name_of(path: Option<&Path>) -> String {
    path.map_or_else(|| "data".to_owned(), |path| path.display().to_string())
}

/// A value and where it is. What is absent, null or an empty text reads as not set.
#[derive(Clone)]
pub(super) struct Section<'a> {
    file: &'a File,
    steps: Vec<Segment>,
    name: String,
    pub(super) value: &'a Value,
}

impl<'a> Section<'a> {
    pub(super) fn error(&self, message: impl AsRef<str>) -> ConnectError {
        let location = self.file.document.as_ref().map(|document| document.origins().locate(&self.steps));
        let line = location.map(|location| location.key().unwrap_or(location.value()).line());
        ConnectError::in_file(self.file.name(), line, message)
    }

    /// An error whose subject is this value.
    pub(super) fn must(&self, rule: &str) -> ConnectError {
        self.error(format!("{} must {rule}", self.name))
    }

    pub(super) fn field(&self, key: &str) -> Self {
        let steps = [&self.steps[..], &[Segment::Key(key.into())]].concat();
        let name = if self.name.is_empty() { key.to_owned() } else { format!("{}.{key}", self.name) };
        Self { file: self.file, steps, name, value: &self.value[key] }
    }

    pub(super) fn mapping(&self, key: &str) -> Result<Option<Self>, ConnectError> {
        let field = self.field(key);
        match field.value {
            Value::Null => Ok(None),
            Value::Object(_) => Ok(Some(field)),
            _ => Err(field.must("be a mapping")),
        }
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        self.value.as_object().into_iter().flat_map(|map| map.keys())
    }

    pub(super) fn list(&self, key: &str) -> Result<Vec<Self>, ConnectError> {
        let field = self.field(key);
        let item = |(index, value)| Self {
            file: self.file,
            steps: [&field.steps[..], &[Segment::Index(index)]].concat(),
            name: format!("{}[{index}]", field.name),
            value,
        };
        match field.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(field.must("be a list")),
        }
    }

    fn as_text(&self) -> Result<String, ConnectError> {
        match self.value {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text.clone()),
            _ => Err(self.must("be a string").with_hint("put quotes around a text that looks like a number or yes/no")),
        }
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<String>, ConnectError> {
        Ok(Some(self.field(key).as_text()?).filter(|text| !text.is_empty()))
    }

    pub(super) fn required_text(&self, key: &str) -> Result<String, ConnectError> {
        self.text(key)?.ok_or_else(|| self.field(key).must("be set"))
    }

    pub(super) fn texts(&self, key: &str) -> Result<Vec<String>, ConnectError> {
        self.list(key)?.iter().map(Self::as_text).collect()
    }

    pub(super) fn flag(&self, key: &str) -> Result<bool, ConnectError> {
        match self.value[key] {
            Value::Null => Ok(false),
            Value::Bool(flag) => Ok(flag),
            _ => Err(self.field(key).must("be true or false")),
        }
    }

    /// The path of the kubeconfig, for a setting that reads local files or runs a program.
    ///
    /// A kubeconfig that came as bytes may have none of these. It is often someone else's, and could otherwise have the
    /// program send its own service account's token to any server.
    pub(super) fn local_file(&self) -> Result<&'a Path, ConnectError> {
        self.file.path.as_deref().ok_or_else(|| {
            self.must(
                "not be set in a kubeconfig that is given as bytes, since it uses this machine's files or programs",
            )
            .with_hint("put the credentials into the kubeconfig itself; or, if you trust it, save it as a file")
        })
    }

    /// A path, taken as relative to the file's folder.
    pub(super) fn path(&self, key: &str) -> Result<Option<PathBuf>, ConnectError> {
        let Some(path) = self.text(key)? else { return Ok(None) };
        Ok(Some(self.field(key).local_file()?.with_file_name(path)))
    }

    /// PEM text, from the file at `key` or from the base64 at `key-data`.
    pub(super) fn pem(&self, key: &str) -> Result<Option<Pem>, ConnectError> {
        let data_key = format!("{key}-data");
        match (self.path(key)?, self.text(&data_key)?) {
            (Some(_), Some(_)) => Err(self.must(&format!("not have both {key} and {data_key}"))),
            (None, Some(data)) => match STANDARD.decode(data.replace(['\r', '\n'], "")) {
                Ok(bytes) => Ok(Some(Pem::Data(bytes))),
                Err(_) => Err(self.field(&data_key).must("be base64")),
            },
            (path, None) => Ok(path.map(Pem::File)),
        }
    }
}
