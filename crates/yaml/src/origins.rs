//! From a field's path to the place where it was written.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::source::{Extent, Source, Span};

/// One step of a path into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// An entry of a map.
    Key(String),
    /// An item of a list, from 0.
    Index(usize),
}

impl From<&str> for Segment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// Where each part of a value was written. Clones share one table.
///
/// A field that came through an alias or a merge key is found at its anchor, where it can be edited.
///
/// ```
/// let documents = rk_yaml::read(b"base: &base\n  port: 80\ncopy: *base\n")?.into_documents();
/// let copy = documents[0].origins().below(&["copy".into()]);
/// assert_eq!(copy.locate(&["port".into()]).value().line(), 2);
/// assert!(!copy.locate(&["host".into()]).is_exact());
/// # Ok::<(), rk_yaml::Error>(())
/// ```
#[derive(Clone)]
pub struct Origins {
    source: Arc<Source>,
    table: Arc<Table>,
    root: usize,
    /// False below a path that the document lacks.
    exists: bool,
}

impl Origins {
    pub(crate) fn new(source: Arc<Source>, mut table: Table) -> Self {
        table.nodes.shrink_to_fit();
        Self { source, table: Arc::new(table), root: 0, exists: true }
    }

    /// The location of the deepest node on `path` that exists.
    pub fn locate(&self, path: &[Segment]) -> Location {
        let (index, exact) = self.descend(path);
        let node = &self.table.nodes[index];
        Location {
            key: (index != self.root && node.key_form != KeyForm::Absent).then(|| self.source.span(node.key)),
            value: self.source.span(node.value),
            exact,
            plain: node.shape == Shape::Plain,
        }
    }

    /// The origins of the value at `path`, as if it were a document of its own.
    pub fn below(&self, path: &[Segment]) -> Self {
        let (root, exists) = self.descend(path);
        Self { root, exists, ..self.clone() }
    }

    /// The origins of each item, if this is a list. For a long list it is much faster than [`below`](Self::below).
    pub fn items(&self) -> impl Iterator<Item = Self> {
        let list = self.table.definition(self.root);
        let is_list = self.exists && self.table.nodes[list].shape == Shape::List;
        self.table.children(list).take_while(move |_| is_list).map(|root| Self { root, ..self.clone() })
    }

    /// The bytes of the value in the decoded text. Unlike [`locate`](Self::locate), this counts no lines.
    pub fn bytes(&self) -> Range<usize> {
        self.table.nodes[self.root].value.range()
    }

    fn descend(&self, path: &[Segment]) -> (usize, bool) {
        let mut index = self.root;
        for segment in path {
            match self.table.child(index, segment, self.source.text()) {
                Some(child) if self.exists => index = child,
                _ => return (index, false),
            }
        }
        (index, self.exists)
    }
}

impl fmt::Debug for Origins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origins").field("root", &self.locate(&[]).value()).finish_non_exhaustive()
    }
}

/// Where one node was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    key: Option<Span>,
    value: Span,
    exact: bool,
    plain: bool,
}

impl Location {
    /// The node's key. The root and the items of a list have none.
    pub fn key(&self) -> Option<Span> {
        self.key
    }

    /// The node's value. It is empty for a null that was left out.
    pub fn value(&self) -> Span {
        self.value
    }

    /// Whether this is the node that was asked for, and not an ancestor of it.
    pub fn is_exact(&self) -> bool {
        self.exact
    }

    /// Whether the value is a scalar without quotes or a tag, whose type follows from its spelling.
    pub fn is_plain(&self) -> bool {
        self.plain
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Plain,
    OtherScalar,
    List,
    Map,
    /// Stands for the list or map at `link`.
    Alias,
}

/// How to get a key back without storing it a second time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyForm {
    Absent,
    Verbatim,
    /// Verbatim between quotes.
    Quoted,
    /// In `Table::respelled_keys`.
    Respelled,
    Merge,
}

pub(crate) struct Node {
    pub(crate) key: Extent,
    pub(crate) value: Extent,
    /// For a list or map, the index past its last descendant. For an alias, the index of its anchor.
    pub(crate) link: u32,
    pub(crate) shape: Shape,
    pub(crate) key_form: KeyForm,
}

/// The values of a document in the order of the text, each followed by its descendants.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) nodes: Vec<Node>,
    /// Keys that differ from their source text, in the order of their nodes.
    pub(crate) respelled_keys: Vec<(usize, Box<str>)>,
}

impl Table {
    pub(crate) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.past(parent);
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(parent + 1), move |&child| within(self.past(child)))
    }

    pub(crate) fn key<'a>(&'a self, index: usize, text: &'a str) -> Option<&'a str> {
        let node = &self.nodes[index];
        let range = node.key.range();
        match node.key_form {
            KeyForm::Absent | KeyForm::Merge => None,
            KeyForm::Verbatim => text.get(range),
            KeyForm::Quoted => text.get(range.start + 1..range.end - 1),
            KeyForm::Respelled => {
                let found = self.respelled_keys.binary_search_by_key(&index, |(node, _)| *node).ok()?;
                Some(&self.respelled_keys[found].1)
            }
        }
    }

    /// Most keys are told apart by their length, without a look at the text.
    fn has_key(&self, index: usize, key: &str, text: &str) -> bool {
        let node = &self.nodes[index];
        (node.key_form != KeyForm::Verbatim || node.key.range().len() == key.len())
            && self.key(index, text) == Some(key)
    }

    fn past(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        if matches!(node.shape, Shape::List | Shape::Map) { node.link as usize } else { index + 1 }
    }

    fn definition(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        if node.shape == Shape::Alias { node.link as usize } else { index }
    }

    fn child(&self, parent: usize, segment: &Segment, text: &str) -> Option<usize> {
        let parent = self.definition(parent);
        match (self.nodes[parent].shape, segment) {
            (Shape::List, Segment::Index(index)) => self.children(parent).nth(*index),
            (Shape::Map, Segment::Key(key)) => self.entry(parent, key, text),
            _ => None,
        }
    }

    /// The entry that gave `key` its value: the last in a map, and among a list of merged maps the first.
    fn entry(&self, map: usize, key: &str, text: &str) -> Option<usize> {
        let candidates = |map| {
            self.children(map)
                .filter(|&child| self.nodes[child].key_form == KeyForm::Merge || self.has_key(child, key, text))
        };
        let last = candidates(map).last()?;
        if self.nodes[last].key_form != KeyForm::Merge {
            return Some(last);
        }
        let mut pending: Vec<usize> = candidates(map).collect();
        // Maps that merge each other twice over would take exponential time.
        let mut searched = HashSet::new();
        while let Some(index) = pending.pop() {
            if self.key(index, text).is_some() {
                return Some(index);
            }
            let merged = self.definition(index);
            if !searched.insert(merged) {
                continue;
            }
            if self.nodes[merged].shape == Shape::List {
                let first = pending.len();
                pending.extend(self.children(merged));
                pending[first..].reverse();
            } else {
                pending.extend(candidates(merged));
            }
        }
        None
    }
}
