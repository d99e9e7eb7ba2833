//! YAML values that know where they were written.
//!
//! JSON values would not do. kustomize edits a scalar's spelling and decides its type only when it prints, so whether a
//! field was in quotes shows in the result.

mod embedded;
mod parse;
mod scalar;
mod twins;
mod value;

pub(crate) use self::embedded::Embedded;
pub(crate) use self::parse::{parse, parse_file, parse_inline};
pub(crate) use self::scalar::{Dialect, Scalar, Tag};
use crate::origin::Origin;

/// A value. The origin of a list or map under a key is that key, since the value starts only on the next line.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) content: Content,
    pub(crate) origin: Origin,
    /// Whether a list or map is written in brackets. That changes how kustomize reads back some scalars in it.
    pub(crate) in_brackets: bool,
}

#[derive(Clone)]
pub(crate) enum Content {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In the order of the text, repeated keys included. The first of them counts.
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: String,
    /// Whether the key had no quotes, so that it may be a number or a boolean.
    pub(crate) plain_key: bool,
    pub(crate) value: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Scalar,
    List,
    Map,
}

impl Entry {
    pub(crate) fn new(key: impl Into<String>, value: Node) -> Self {
        Self { key: key.into(), plain_key: false, value }
    }
}

impl Shape {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scalar => "a single value",
            Self::List => "a list",
            Self::Map => "a map",
        }
    }
}

impl Node {
    pub(crate) fn scalar(scalar: Scalar, origin: Origin) -> Self {
        Self { content: Content::Scalar(scalar), origin, in_brackets: false }
    }

    pub(crate) fn string(text: impl Into<String>, origin: Origin) -> Self {
        Self::scalar(Scalar::string(text), origin)
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = Entry>, origin: Origin) -> Self {
        Self { content: Content::Map(entries.into_iter().collect()), origin, in_brackets: false }
    }

    pub(crate) fn empty(shape: Shape, origin: Origin) -> Self {
        let content = match shape {
            Shape::Scalar => Content::Scalar(Scalar::untagged("")),
            Shape::List => Content::List(Vec::new()),
            Shape::Map => Content::Map(Vec::new()),
        };
        Self { content, origin, in_brackets: false }
    }

    pub(crate) fn shape(&self) -> Shape {
        match self.content {
            Content::Scalar(_) => Shape::Scalar,
            Content::List(_) => Shape::List,
            Content::Map(_) => Shape::Map,
        }
    }

    pub(crate) fn as_scalar(&self) -> Option<&Scalar> {
        if let Content::Scalar(scalar) = &self.content { Some(scalar) } else { None }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.tag == Tag::Null)
    }

    /// Whether it is null, `[]` or `{}`.
    pub(crate) fn is_void(&self) -> bool {
        self.is_null() || self.shape() != Shape::Scalar && self.items().is_empty() && self.entries().is_empty()
    }

    /// A scalar as it is spelled, even `null`. Empty for a list or map.
    pub(crate) fn spelling(&self) -> &str {
        self.as_scalar().map_or("", |scalar| &scalar.text)
    }

    /// Like [`spelling`](Self::spelling), but empty for null.
    pub(crate) fn text(&self) -> &str {
        if self.is_null() { "" } else { self.spelling() }
    }

    pub(crate) fn text_at(&self, path: &[&str]) -> &str {
        self.at(path).map_or("", Self::text)
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    pub(crate) fn items_mut(&mut self) -> &mut [Self] {
        if let Content::List(items) = &mut self.content { items } else { &mut [] }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        if let Content::Map(entries) = &self.content { entries } else { &[] }
    }

    pub(crate) fn entries_mut(&mut self) -> &mut [Entry] {
        if let Content::Map(entries) = &mut self.content { entries } else { &mut [] }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entries_mut().iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    pub(crate) fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub(crate) fn at_mut(&mut self, path: &[&str]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, key| node.get_mut(key))
    }

    /// The value under `key`, which `make` supplies if it is missing. `None` unless this is a map.
    pub(crate) fn get_or_insert(&mut self, key: &str, make: impl FnOnce() -> Self) -> Option<&mut Self> {
        let Content::Map(entries) = &mut self.content else { return None };
        let position = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
            entries.push(Entry::new(key, make()));
            entries.len() - 1
        });
        Some(&mut entries[position].value)
    }

    /// Puts `value` under `key`, if this is a map.
    pub(crate) fn insert(&mut self, key: &str, value: Self) {
        let origin = value.origin;
        if let Some(slot) = self.get_or_insert(key, || Self::empty(Shape::Scalar, origin)) {
            *slot = value;
        }
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Self> {
        let Content::Map(entries) = &mut self.content else { return None };
        Some(entries.remove(entries.iter().position(|entry| entry.key == key)?).value)
    }

    /// Calls `visit` on this and every value below it.
    pub(crate) fn for_each(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.items_mut().iter_mut().for_each(|item| item.for_each(visit));
        self.entries_mut().iter_mut().for_each(|entry| entry.value.for_each(visit));
    }

    /// About how many bytes of memory it takes.
    pub(crate) fn weight(&self) -> usize {
        let entries = self.entries().iter().map(|entry| size_of::<Entry>() + entry.key.len() + entry.value.weight());
        size_of::<Self>() + self.spelling().len() + entries.chain(self.items().iter().map(Self::weight)).sum::<usize>()
    }

    /// How many lists and maps are nested in it, itself included.
    pub(crate) fn depth(&self) -> usize {
        let children = self.items().iter().chain(self.entries().iter().map(|entry| &entry.value));
        usize::from(self.shape() != Shape::Scalar) + children.map(Self::depth).max().unwrap_or(0)
    }
}
