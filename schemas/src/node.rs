//! Walking a schema.

use std::fmt;
use std::sync::LazyLock;

use serde_json::Value;

use crate::model::{ListType, Named, Reference, Shape, TypeInfo};
use crate::table;

/// A position in a [`Schema`](crate::Schema), with the annotations of the field that leads to it.
///
/// ```
/// use rk_schemas::Shape;
///
/// let schema = rk_schemas::builtin("v1", "Pod").unwrap().schema();
/// let container = schema.root().field("spec").unwrap().field("containers").unwrap().item();
/// let limits = container.field("resources").unwrap().field("limits").unwrap();
///
/// assert_eq!(container.type_name(), Some("io.k8s.api.core.v1.Container"));
/// assert_eq!(limits.field("cpu").unwrap().shape(), Shape::Quantity);
/// ```
#[derive(Clone, Copy)]
pub struct Node<'s> {
    types: &'s [Named],
    field: &'s TypeInfo,
    /// What the field refers to, or the field itself.
    target: &'s TypeInfo,
    type_name: Option<&'s str>,
}

impl Node<'static> {
    /// A position of which nothing is known, nor of anything below it.
    pub fn unknown() -> Self {
        static FREE_FORM: LazyLock<TypeInfo> = LazyLock::new(TypeInfo::default);
        Self::new(&[], &FREE_FORM)
    }
}

impl<'s> Node<'s> {
    pub(crate) fn new(types: &'s [Named], field: &'s TypeInfo) -> Self {
        let named = field.reference.map(|reference| match reference {
            Reference::Builtin(index) => table::get(index),
            Reference::Document(index) => (types[index].name.as_str(), &types[index].info),
        });
        Self { types, field, target: named.map_or(field, |(_, target)| target), type_name: named.map(|(name, _)| name) }
    }

    /// What sort of value belongs here.
    pub fn shape(self) -> Shape {
        self.target.shape
    }

    /// A struct's field or a map's value. Free-form content has every field, with an unknown shape.
    pub fn field(self, name: &str) -> Option<Node<'s>> {
        match self.shape() {
            Shape::Unknown => Some(Node::unknown()),
            Shape::Struct | Shape::Map => self.declared_field(name).or_else(|| self.element()),
            _ => None,
        }
    }

    /// A field that a struct declares by name: not a map's value, nor a preserved unknown field.
    pub fn declared_field(self, name: &str) -> Option<Node<'s>> {
        self.target.field(name).map(|field| Node::new(self.types, field))
    }

    /// The fields that a struct declares, sorted by name.
    pub fn fields(self) -> impl Iterator<Item = (&'s str, Node<'s>)> {
        self.target.fields.iter().map(move |(name, field)| (name.as_str(), Node::new(self.types, field)))
    }

    /// Fields of this struct of which its `oneOf` allows only one at a time.
    pub fn alternatives(self) -> &'s [String] {
        &self.target.alternatives
    }

    /// A list's item. It is unknown if this is no list.
    pub fn item(self) -> Node<'s> {
        match self.element() {
            Some(item) if self.shape() == Shape::List => item,
            _ => Node::unknown(),
        }
    }

    fn element(self) -> Option<Node<'s>> {
        self.target.element.as_deref().map(|element| Node::new(self.types, element))
    }

    /// The name of the type in OpenAPI, if it has one: `io.k8s.api.core.v1.EnvVar`.
    pub fn type_name(self) -> Option<&'s str> {
        self.type_name
    }

    /// Whether a strategic patch merges this list instead of replacing it.
    pub fn merges_on_patch(self) -> bool {
        self.field.merges_on_patch
    }

    /// Whether a strategic patch names the keys to keep in this struct, or in each item of this list.
    pub fn retains_keys(self) -> bool {
        self.field.retains_keys
    }

    /// Whether a strategic patch replaces this value as a whole.
    pub fn replaces_on_patch(self) -> bool {
        self.field.replaces_on_patch
    }

    /// The field by which a strategic patch identifies the items of this list.
    pub fn patch_merge_key(self) -> Option<&'s str> {
        self.field.patch_merge_key.as_deref()
    }

    /// How server-side apply merges this list. Without a declared type it follows the patch strategy.
    pub fn list_type(self) -> ListType {
        self.target.list_type
    }

    /// The fields by which server-side apply identifies the items of a [`ListType::Map`].
    pub fn list_keys(self) -> &'s [String] {
        &self.target.list_keys
    }

    /// Whether server-side apply owns and replaces this value as a whole, as it does every scalar.
    ///
    /// For [`Shape::Unknown`] this speaks of objects: a free-form list is always atomic.
    pub fn is_atomic(self) -> bool {
        match self.shape() {
            Shape::List => self.list_type() == ListType::Atomic,
            Shape::Struct | Shape::Map | Shape::Unknown => {
                self.field.atomic_map.or(self.target.atomic_map).unwrap_or(false)
            }
            _ => true,
        }
    }

    /// The default that OpenAPI declares. Built-in kinds have many more, which only the server's code knows.
    pub fn default_value(self) -> Option<&'s Value> {
        self.field.default.as_ref()
    }

    /// Whether a custom resource keeps a null here. Otherwise the default, if there is one, takes its place.
    pub fn is_nullable(self) -> bool {
        self.field.nullable
    }

    /// Whether the enclosing struct lists this field as required.
    pub fn is_required(self) -> bool {
        self.field.required
    }

    /// Whether the server is known to store `false`, `0` or `""` in this field as no field at all.
    pub fn omits_zero(self) -> bool {
        self.field.omits_zero
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("shape", &self.shape()).field("type_name", &self.type_name).finish()
    }
}
