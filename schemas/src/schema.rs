//! The schema of one kind.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Named, Reference, TypeInfo};
use crate::{Node, openapi, table};

static UNKNOWN: LazyLock<Schema> = LazyLock::new(|| Schema::from_custom_resource(&Value::Null));

/// The fields of one kind, and how they merge. Clones share their content.
///
/// Only the same version of this crate reads a serialised one back, since it refers to the built-in table.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Schema {
    content: Arc<Content>,
    status_subresource: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// `None` for the unknown schema.
    content: Option<Arc<Content>>,
    status_subresource: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Content {
    root: TypeInfo,
    types: Vec<Named>,
    strategic: bool,
}

impl Schema {
    fn new(content: Content) -> Self {
        Self { content: Arc::new(content), status_subresource: None }
    }

    pub(crate) fn builtin(type_name: &str, strategic: bool, status_subresource: bool) -> Self {
        let root = TypeInfo { reference: table::find(type_name), ..TypeInfo::default() };
        Self::new(Content { root, types: Vec::new(), strategic }).with_status_subresource(status_subresource)
    }

    /// Reads a kind from the document that a server has at `/openapi/v3/apis/GROUP/VERSION`, if it is there.
    pub fn from_openapi(document: &Value, group: &str, version: &str, kind: &str) -> Option<Self> {
        let kind = json!({"group": group, "version": version, "kind": kind});
        let content = Content {
            root: TypeInfo { reference: Some(Reference::Document(0)), ..TypeInfo::default() },
            types: openapi::read_document(document, &kind, table::object_meta())?,
            strategic: openapi::takes_strategic_patch(document, &kind),
        };
        Some(Self::new(content).with_status_subresource(openapi::has_status_subresource(document, &kind)))
    }

    /// Reads the `openAPIV3Schema` of one version of a CustomResourceDefinition.
    ///
    /// As the server does, this adds `apiVersion`, `kind` and `metadata` to the root and to embedded resources.
    /// Whatever is malformed reads as free-form.
    ///
    /// ```
    /// use rk_schemas::{ListType, Schema};
    /// use serde_json::json;
    ///
    /// let tags = json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"});
    /// let schema = Schema::from_custom_resource(&json!({"type": "object", "properties": {"tags": tags}}));
    ///
    /// assert_eq!(schema.root().field("tags").unwrap().list_type(), ListType::Set);
    /// assert!(schema.root().field("metadata").unwrap().field("labels").is_some());
    /// assert!(schema.root().field("colour").is_none());
    /// ```
    pub fn from_custom_resource(open_api_v3_schema: &Value) -> Self {
        let root = openapi::read_resource(open_api_v3_schema, table::object_meta());
        Self::new(Content { root, types: Vec::new(), strategic: false })
    }

    /// The stand-in for a kind of which nothing is known but its metadata.
    pub fn unknown() -> Self {
        UNKNOWN.clone()
    }

    /// Whether this is [`Schema::unknown`], and not a schema that says that anything goes.
    pub fn is_unknown(&self) -> bool {
        Arc::ptr_eq(&self.content, &UNKNOWN.content)
    }

    /// Whether the two share their content, which costs nothing to find out.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.content, &other.content) && self.status_subresource == other.status_subresource
    }

    /// Whether the server takes strategic merge patches for this kind. It does not for custom resources.
    pub fn takes_strategic_patch(&self) -> bool {
        self.content.strategic
    }

    /// Whether `status` is written only through a subresource. A CRD's schema alone does not say.
    pub fn has_status_subresource(&self) -> Option<bool> {
        self.status_subresource
    }

    /// Adds what a CRD says beside its schema, in `subresources.status`.
    #[must_use]
    pub fn with_status_subresource(self, present: bool) -> Self {
        Self { status_subresource: Some(present), ..self }
    }

    /// The position of the whole object.
    pub fn root(&self) -> Node<'_> {
        Node::new(&self.content.types, &self.content.root)
    }
}

impl From<Schema> for Stored {
    fn from(schema: Schema) -> Self {
        Self {
            status_subresource: schema.status_subresource,
            content: (!schema.is_unknown()).then_some(schema.content),
        }
    }
}

impl TryFrom<Stored> for Schema {
    type Error = &'static str;

    fn try_from(Stored { content, status_subresource }: Stored) -> Result<Self, Self::Error> {
        let content = content.unwrap_or_else(|| Self::unknown().content);
        let is_sound = |reference| match reference {
            Reference::Builtin(index) => index < table::len(),
            Reference::Document(index) => index < content.types.len(),
        };
        let types = || content.types.iter().map(|named| &named.info).chain([&content.root]);
        if !types().all(|info| info.all_references(&is_sound)) {
            return Err("the schema refers to a type that it does not have");
        }
        Ok(Self { content, status_subresource })
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.root()).finish()
    }
}
