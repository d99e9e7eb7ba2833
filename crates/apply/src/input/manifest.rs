//! One object as its author wrote it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, ObjectId, Place, Segment};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::origin::Origin;
use super::packed::Packed;
use super::{InputError, check, lists};
use crate::json;

/// One Kubernetes object with a kind, an API version and well-formed metadata. It may lack a name.
///
/// Clones share the object. `Debug` shows its identity only. It serialises whole, a Secret's values included, with the
/// place at which it starts.
///
/// ```
/// use rk_apply::Manifest;
/// use serde_json::json;
///
/// let manifest = Manifest::from_value(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}))?;
/// assert_eq!((manifest.kind(), manifest.name(), manifest.namespace()), ("Pod", Some("web"), None));
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Manifest(Arc<Parts>);

#[derive(Serialize, Deserialize)]
struct Stored {
    object: Value,
    place: Option<Place>,
}

type Locate = dyn Fn(&[Segment]) -> Option<Place> + Send + Sync;

pub(super) enum Content {
    Tree(Value),
    Packed(Packed, Head),
}

impl Content {
    pub(super) fn packed(object: &Value) -> Self {
        let text = |path: &[&str]| Box::<str>::from(json::text(object, path));
        let [name, namespace] = ["name", "namespace"].map(|field| text(&["metadata", field]));
        let head = Head { api_version: text(&["apiVersion"]), kind: text(&["kind"]), name, namespace };
        Self::Packed(Packed::of(object), head)
    }
}

/// What is asked of every manifest, and so must not take unpacking.
pub(super) struct Head {
    api_version: Box<str>,
    kind: Box<str>,
    name: Box<str>,
    namespace: Box<str>,
}

struct Parts {
    content: Content,
    origin: Option<Origin>,
    /// For an object that was made from others.
    locate: Option<Arc<Locate>>,
    /// Carried here so that they survive when manifests are collected anew.
    notices: Vec<Diagnostic>,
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

    /// A typed object, such as one of k8s-openapi or a custom resource of kube.
    ///
    /// # Errors
    ///
    /// As [`from_value`](Self::from_value), and if `object` cannot be written as JSON.
    pub fn from_object(object: &impl Serialize) -> Result<Self, InputError> {
        let value = serde_json::to_value(object);
        Self::from_value(value.map_err(|error| InputError::new(format!("the object is not JSON: {error}")))?)
    }

    /// No more than an object's name, for one that no manifest stands behind.
    pub(crate) fn naming(id: &ObjectId, place: Option<Place>) -> Self {
        let metadata = json!({"name": id.name(), "namespace": id.namespace().unwrap_or_default()});
        let content = Content::Tree(json!({"apiVersion": id.api_version(), "kind": id.kind(), "metadata": metadata}));
        let locate = Arc::new(move |_: &[Segment]| place.clone());
        Self(Arc::new(Parts { content, origin: None, locate: Some(locate), notices: Vec::new() }))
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
        check::located(&value, None, &locate)?;
        let content = Content::Tree(value);
        Ok(Self(Arc::new(Parts { content, origin: None, locate: Some(Arc::new(locate)), notices: Vec::new() })))
    }

    pub(super) fn new(value: Value, origin: Option<Origin>, notices: Vec<Diagnostic>) -> Result<Self, InputError> {
        check::object(&value, origin.as_ref())?;
        Ok(Self(Arc::new(Parts { content: Content::Tree(value), origin, locate: None, notices })))
    }

    /// The caller has checked the object.
    pub(super) fn checked(content: Content, origin: Origin) -> Self {
        Self(Arc::new(Parts { content, origin: Some(origin), locate: None, notices: Vec::new() }))
    }

    /// The object as written, nulls included. An item of a typed list also has the list's kind and API version.
    ///
    /// A manifest that was read from a file is kept in a compact form. From the first call on, it takes several times
    /// the memory.
    pub fn value(&self) -> &Value {
        match &self.0.content {
            Content::Tree(value) => value,
            Content::Packed(packed, _) => packed.tree(),
        }
    }

    /// The object. The engine reads manifests through this, since it leaves a packed one small.
    pub(crate) fn object(&self) -> Cow<'_, Value> {
        match &self.0.content {
            Content::Tree(value) => Cow::Borrowed(value),
            Content::Packed(packed, _) => Cow::Owned(packed.unpack()),
        }
    }

    /// A quick test that can only rule out that a key or a string has `text` in it.
    pub(crate) fn may_mention(&self, text: &str) -> bool {
        match &self.0.content {
            Content::Tree(_) => true,
            Content::Packed(packed, _) => packed.contains(text),
        }
    }

    /// An annotation. Asking for one that the manifest lacks unpacks nothing.
    pub(crate) fn annotation(&self, key: &str) -> Option<String> {
        let object = self.may_mention(key).then(|| self.object())?;
        object["metadata"]["annotations"][key].as_str().map(Into::into)
    }

    /// Makes it small, unless a clone would keep the tree alive anyway.
    pub(crate) fn pack(&mut self) {
        if Arc::strong_count(&self.0) > 1 || self.head().is_some() {
            return;
        }
        let content = Content::packed(self.value());
        if let Some(parts) = Arc::get_mut(&mut self.0) {
            parts.content = content;
        }
    }

    /// Its `apiVersion`.
    pub fn api_version(&self) -> &str {
        self.head().map_or_else(|| json::text(self.value(), &["apiVersion"]), |head| &head.api_version)
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        self.head().map_or_else(|| json::text(self.value(), &["kind"]), |head| &head.kind)
    }

    /// Whether it is a Secret.
    pub fn is_secret(&self) -> bool {
        ObjectId::new(self.api_version(), self.kind(), None, "").is_secret()
    }

    /// Its `metadata.name`, unless that is missing or empty.
    pub fn name(&self) -> Option<&str> {
        Some(self.head().map_or_else(|| self.metadata("name"), |head| &head.name)).filter(|it| !it.is_empty())
    }

    /// Its `metadata.namespace`, unless that is missing or empty.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.head().map_or_else(|| self.metadata("namespace"), |head| &head.namespace)).filter(|it| !it.is_empty())
    }

    /// The same manifest with changes. Its places stay those of its text.
    ///
    /// # Errors
    ///
    /// If the result is not an object with a kind, an API version and well-formed metadata.
    pub fn edited(self, edit: impl FnOnce(&mut Value)) -> Result<Self, InputError> {
        let Parts { origin, locate, notices, .. } = &*self.0;
        let (origin, locate, notices) = (origin.clone(), locate.clone(), notices.clone());
        let mut value = match Arc::try_unwrap(self.0) {
            Ok(Parts { content: Content::Tree(value), .. }) => value,
            Ok(Parts { content: Content::Packed(packed, _), .. }) => packed.unpack(),
            Err(shared) => Self(shared).object().into_owned(),
        };
        edit(&mut value);
        check::object(&value, origin.as_ref())?;
        Ok(Self(Arc::new(Parts { content: Content::Tree(value), origin, locate, notices })))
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
    pub(crate) fn written_as(&self, path: &[Segment]) -> Option<&str> {
        self.0.origin.as_ref()?.written_as(path)
    }

    pub(super) fn notices(&self) -> &[Diagnostic] {
        &self.0.notices
    }

    fn head(&self) -> Option<&Head> {
        match &self.0.content {
            Content::Tree(_) => None,
            Content::Packed(_, head) => Some(head),
        }
    }

    fn metadata(&self, field: &str) -> &str {
        json::text(self.value(), &["metadata", field])
    }
}

impl From<Manifest> for Stored {
    fn from(manifest: Manifest) -> Self {
        Self { object: manifest.object().into_owned(), place: manifest.place(&[]) }
    }
}

impl TryFrom<Stored> for Manifest {
    type Error = InputError;

    fn try_from(Stored { object, place }: Stored) -> Result<Self, InputError> {
        Self::generated(object, move |_| place.clone())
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
