//! One object as its author wrote it.

use std::fmt;
use std::sync::Arc;

use rk_yaml::Segment;
use serde_json::Value;

use super::place::Origin;
use super::{InputError, Notice, Place, check, lists};

/// One Kubernetes object with a kind, an API version and well-formed metadata. It may lack a name.
///
/// Clones share the object. `Debug` shows its identity only.
///
/// ```
/// use rk_apply::Manifest;
/// use serde_json::json;
///
/// let manifest = Manifest::from_value(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}))?;
/// assert_eq!((manifest.kind(), manifest.name(), manifest.namespace()), ("Pod", Some("web"), None));
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone)]
pub struct Manifest(Arc<Parts>);

type Locate = dyn Fn(&[Segment]) -> Option<Place> + Send + Sync;

#[derive(Clone)]
struct Parts {
    value: Value,
    origin: Option<Origin>,
    /// For an object that was made from others.
    locate: Option<Arc<Locate>>,
    /// Carried here so that they survive when manifests are collected anew.
    notices: Vec<Notice>,
}

impl Manifest {
    /// An object that has no source text, and therefore no places.
    ///
    /// # Errors
    ///
    /// If `value` is a List, or is not an object with a kind, an API version and well-formed metadata.
    pub fn from_value(value: Value) -> Result<Self, InputError> {
        if lists::is_list(&value) {
            return Err(InputError::new("expected one object, found a List"));
        }
        Self::new(value, None, Vec::new())
    }

    /// An object that a program made from other input. `locate` tells where the field at a path came from, so that
    /// errors point there.
    ///
    /// # Errors
    ///
    /// If `value` is not an object with a kind, an API version and well-formed metadata.
    pub fn generated(
        value: Value,
        locate: impl Fn(&[Segment]) -> Option<Place> + Send + Sync + 'static,
    ) -> Result<Self, InputError> {
        check::object(&value, None)?;
        Ok(Self(Arc::new(Parts { value, origin: None, locate: Some(Arc::new(locate)), notices: Vec::new() })))
    }

    pub(super) fn new(value: Value, origin: Option<Origin>, notices: Vec<Notice>) -> Result<Self, InputError> {
        check::object(&value, origin.as_ref())?;
        Ok(Self(Arc::new(Parts { value, origin, locate: None, notices })))
    }

    /// The object as written, nulls included. An item of a typed list also has the list's kind and API version.
    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// Its `apiVersion`.
    pub fn api_version(&self) -> &str {
        self.value()["apiVersion"].as_str().unwrap_or_default()
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        self.value()["kind"].as_str().unwrap_or_default()
    }

    /// Its `metadata.name`, unless that is missing or empty.
    pub fn name(&self) -> Option<&str> {
        self.metadata("name")
    }

    /// Its `metadata.namespace`, unless that is missing or empty.
    pub fn namespace(&self) -> Option<&str> {
        self.metadata("namespace")
    }

    /// The same manifest with changes. Its places stay those of its text.
    ///
    /// # Errors
    ///
    /// If the result is not an object with a kind, an API version and well-formed metadata.
    pub fn edited(self, edit: impl FnOnce(&mut Value)) -> Result<Self, InputError> {
        let mut parts = Arc::unwrap_or_clone(self.0);
        edit(&mut parts.value);
        check::object(&parts.value, parts.origin.as_ref())?;
        Ok(Self(Arc::new(parts)))
    }

    /// Where the value at `path` was written, or else the key of its deepest ancestor. The empty path gives the start
    /// of the object. `None` if there is no source text.
    pub fn place(&self, path: &[Segment]) -> Option<Place> {
        self.0.origin.as_ref().map(|origin| origin.place(path)).or_else(|| self.0.locate.as_ref()?(path))
    }

    /// Like [`place`](Self::place), but of the field's key where it has one.
    pub fn key_place(&self, path: &[Segment]) -> Option<Place> {
        self.0.origin.as_ref().map(|origin| origin.key_place(path)).or_else(|| self.place(path))
    }

    /// How the unquoted scalar at `path` was spelled, such as `NO` for `false`. `None` if it might be a Secret's.
    pub fn written_as(&self, path: &[Segment]) -> Option<&str> {
        self.0.origin.as_ref()?.written_as(path)
    }

    pub(super) fn notices(&self) -> &[Notice] {
        &self.0.notices
    }

    fn metadata(&self, field: &str) -> Option<&str> {
        self.value()["metadata"][field].as_str().filter(|text| !text.is_empty())
    }
}

impl fmt::Debug for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manifest")
            .field("api_version", &self.api_version())
            .field("kind", &self.kind())
            .field("namespace", &self.namespace())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
