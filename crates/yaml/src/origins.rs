//! From a field's path to the place where it was written.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rk_core::Segment;

use crate::source::{Extent, Source, Span};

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

    /// The bytes of the value, from the start of its key if it has one.
    pub fn entry_bytes(&self) -> Range<usize> {
        let node = &self.table.nodes[self.root];
        let start = if node.key_form == KeyForm::Absent { node.value } else { node.key };
        start.range().start..node.value.range().end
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
    /// The children of each wide list in their order, and of each wide map by their keys, merge keys first.
    wide: OnceLock<HashMap<usize, Vec<usize>>>,
}

/// Among fewer children than this, a search in order is as fast as an index.
const WIDE: usize = 256;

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

    fn indexed_children(&self, parent: usize, text: &str) -> Option<&[usize]> {
        let is_wide = |parent: usize| self.past(parent) - parent > WIDE && self.children(parent).nth(WIDE).is_some();
        if self.wide.get().is_none() && !is_wide(parent) {
            return None;
        }
        let index = |parent: usize| {
            let mut children: Vec<_> = self.children(parent).collect();
            children.sort_by_key(|&child| self.key(child, text));
            (parent, children)
        };
        let wide = self.wide.get_or_init(|| (0..self.nodes.len()).filter(|&node| is_wide(node)).map(index).collect());
        wide.get(&parent).map(Vec::as_slice)
    }

    /// The entries of `map` that have `key` or merge other maps, in their order.
    fn candidates(&self, map: usize, key: &str, text: &str) -> Vec<usize> {
        let is_merge = |child: &usize| self.nodes[*child].key_form == KeyForm::Merge;
        let has_key = |child: &usize| self.has_key(*child, key, text);
        let Some(sorted) = self.indexed_children(map, text) else {
            return self.children(map).filter(|child| is_merge(child) || has_key(child)).collect();
        };
        let first = sorted.partition_point(|&child| self.key(child, text) < Some(key));
        let mut found: Vec<_> = sorted.iter().copied().take_while(is_merge).collect();
        found.extend(sorted[first..].iter().copied().take_while(has_key));
        found.sort_unstable();
        found
    }

    fn child(&self, parent: usize, segment: &Segment, text: &str) -> Option<usize> {
        let parent = self.definition(parent);
        match (self.nodes[parent].shape, segment) {
            (Shape::List, Segment::Index(index)) => match self.indexed_children(parent, text) {
                Some(items) => items.get(*index).copied(),
                None => self.children(parent).nth(*index),
            },
            (Shape::Map, Segment::Key(key)) => self.entry(parent, key, text),
            _ => None,
        }
    }

    /// The entry that gave `key` its value: the last in a map, and among a list of merged maps the first.
    fn entry(&self, map: usize, key: &str, text: &str) -> Option<usize> {
        let mut pending = self.candidates(map, key, text);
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
                pending.extend(self.candidates(merged, key, text));
            }
        }
        None
    }
}
