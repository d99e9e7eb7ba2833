//! What is kept of an OpenAPI schema.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What sort of value belongs at a position.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// Anything: free-form content, or content whose schema is not known.
    #[default]
    Unknown,
    /// An object with declared fields.
    Struct,
    /// An object with keys of the user's choice and values of one type.
    Map,
    /// An array.
    List,
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// An amount such as `500m` or `1Gi`, which the server stores in its shortest spelling.
    Quantity,
    /// A whole number or text, such as a port by number or by name.
    IntOrString,
    /// Bytes, written in base64.
    Bytes,
    /// A point in time, written as in RFC 3339.
    Time,
}

/// How server-side apply merges a list.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, Serialize, Deserialize)]
pub enum ListType {
    /// The list is owned and replaced as a whole.
    #[default]
    Atomic,
    /// Each value is owned on its own.
    Set,
    /// Each item is owned on its own, and identified by [`Node::list_keys`](crate::Node::list_keys).
    Map,
}

/// A type, with the annotations of the field that has it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct TypeInfo {
    /// The named type that supplies the shape and the children.
    pub(crate) reference: Option<Reference>,
    pub(crate) shape: Shape,
    /// Sorted by name.
    pub(crate) fields: Vec<(String, TypeInfo)>,
    /// A list's item, a map's value, or what a struct's undeclared fields may hold.
    pub(crate) element: Option<Box<TypeInfo>>,
    pub(crate) alternatives: Vec<String>,
    pub(crate) merges_on_patch: bool,
    pub(crate) retains_keys: bool,
    pub(crate) replaces_on_patch: bool,
    pub(crate) patch_merge_key: Option<String>,
    pub(crate) list_type: ListType,
    pub(crate) list_keys: Vec<String>,
    /// A field's word on this overrides its type's.
    pub(crate) atomic_map: Option<bool>,
    pub(crate) default: Option<Value>,
    pub(crate) nullable: bool,
    pub(crate) required: bool,
    pub(crate) omits_zero: bool,
}

impl TypeInfo {
    /// Adds a field, or replaces the one of that name.
    pub(crate) fn declare(&mut self, name: &str, field: TypeInfo) {
        match self.position(name) {
            Ok(index) => self.fields[index].1 = field,
            Err(index) => self.fields.insert(index, (name.to_owned(), field)),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&TypeInfo> {
        self.position(name).ok().map(|index| &self.fields[index].1)
    }

    /// Whether `is_sound` holds for every reference in it.
    pub(crate) fn all_references(&self, is_sound: &impl Fn(Reference) -> bool) -> bool {
        let mut parts = self.fields.iter().map(|(_, field)| field).chain(self.element.as_deref());
        self.reference.is_none_or(is_sound) && parts.all(|part| part.all_references(is_sound))
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.fields.binary_search_by(|(field, _)| field.as_str().cmp(name))
    }
}

/// Where a named type is kept. Going by index lets types refer to themselves.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Reference {
    Builtin(usize),
    Document(usize),
}

/// A named type of an OpenAPI document.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) info: TypeInfo,
}
