//! Reads the fields of a kustomization or of a plugin's file, each with its origin.

use crate::error::{Fault, Result, nearest};
use crate::origin::Origin;
use crate::tree::{Node, Shape, Tag};

/// A field of a [settled](Node::settle) tree. One that is missing or null reads as empty, false or zero.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    name: &'a str,
    node: Option<&'a Node>,
    /// That of the nearest field that exists.
    pub(crate) origin: Origin,
    /// Whether unknown fields, and numbers in the place of text, are errors. kustomize lets them pass in plugins' files.
    strict: bool,
}

impl<'a> Setting<'a> {
    pub(crate) fn strict(node: &'a Node) -> Self {
        Self { strict: true, ..Self::lenient(node) }
    }

    pub(crate) fn lenient(node: &'a Node) -> Self {
        Self { name: "the file", node: Some(node), origin: node.origin, strict: false }
    }

    /// As in kustomize, the case of the name does not matter.
    pub(crate) fn field(self, name: &'a str) -> Self {
        let entries = self.node.map_or(&[][..], Node::entries);
        self.child(name, entries.iter().rfind(|entry| entry.key.eq_ignore_ascii_case(name)).map(|entry| &entry.value))
    }

    /// Checks that this is a map of the `known` fields, whose names are separated by spaces.
    pub(crate) fn with_fields(self, known: &str) -> Result<Self> {
        let entries = self.shaped(Shape::Map)?.filter(|_| self.strict).map_or(&[][..], Node::entries);
        let is_known = |key: &str| known.split(' ').any(|name| name.eq_ignore_ascii_case(key));
        let Some(unknown) = entries.iter().find(|entry| !is_known(&entry.key)) else { return Ok(self) };
        let hint = nearest(&unknown.key, known.split(' ')).map(|name| format!("the nearest field is {name:?}"));
        Err(Fault::new(unknown.value.origin, format!("unknown field {:?}", unknown.key)).hint(hint))
    }

    pub(crate) fn node(self) -> Option<&'a Node> {
        self.node
    }

    pub(crate) fn is_set(self) -> bool {
        self.node.is_some()
    }

    pub(crate) fn text(self) -> Result<&'a str> {
        let Some(scalar) = self.shaped(Shape::Scalar)?.and_then(Node::as_scalar) else { return Ok("") };
        if self.strict && scalar.tag != Tag::String {
            return Err(self.expected("text").advice("put the value in quotes"));
        }
        Ok(&scalar.text)
    }

    /// The text of the field `name`.
    pub(crate) fn text_of(self, name: &'a str) -> Result<&'a str> {
        self.field(name).text()
    }

    pub(crate) fn flag(self) -> Result<bool> {
        self.typed(Tag::Bool, "true or false")
    }

    pub(crate) fn integer(self) -> Result<i64> {
        self.typed(Tag::Integer, "a whole number")
    }

    pub(crate) fn items(self) -> Result<Vec<Self>> {
        let items = self.shaped(Shape::List)?.map_or(&[][..], Node::items);
        Ok(items.iter().map(|item| self.child(self.name, Some(item))).collect())
    }

    pub(crate) fn texts(self) -> Result<Vec<&'a str>> {
        self.items()?.into_iter().map(Self::text).collect()
    }

    /// A map from text to text, sorted by its keys.
    pub(crate) fn pairs(self) -> Result<Vec<(&'a str, Node)>> {
        let mut pairs = Vec::new();
        for entry in self.shaped(Shape::Map)?.map_or(&[][..], Node::entries) {
            let value = self.child(&entry.key, Some(&entry.value));
            pairs.push((entry.key.as_str(), Node::string(value.text()?, value.origin)));
        }
        pairs.sort_by_key(|(key, _)| *key);
        Ok(pairs)
    }

    pub(crate) fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.origin, message.into())
    }

    fn child(self, name: &'a str, node: Option<&'a Node>) -> Self {
        let origin = node.map_or(self.origin, |node| node.origin);
        Self { name, node: node.filter(|node| !node.is_null()), origin, ..self }
    }

    fn shaped(self, shape: Shape) -> Result<Option<&'a Node>> {
        match self.node {
            Some(node) if node.shape() != shape => {
                Err(self.fault(format!("{}: expected {}, found {}", self.name, shape.name(), node.shape().name())))
            }
            node => Ok(node),
        }
    }

    fn typed<T: std::str::FromStr + Default>(self, tag: Tag, what: &str) -> Result<T> {
        let Some(node) = self.node else { return Ok(T::default()) };
        let scalar = node.as_scalar().filter(|scalar| scalar.tag == tag);
        scalar.and_then(|scalar| scalar.text.parse().ok()).ok_or_else(|| self.expected(what))
    }

    fn expected(self, what: &str) -> Fault {
        self.fault(format!("{}: expected {what}", self.name))
    }
}
