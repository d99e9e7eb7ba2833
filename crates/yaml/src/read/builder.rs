//! Assembles one document, and the table of its origins, from the parts that a parser finds.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rk_core::Segment;
use serde_json::{Map, Value};

use super::Input;
use crate::document::{Document, RepeatedKey};
use crate::error::Fault;
use crate::limits::{check_depth, estimated_memory, weight};
use crate::origins::{KeyForm, Node, Origins, Shape, Table};
use crate::scalar::Scalar;
use crate::source::Extent;

/// Each repeat holds a copy of its path, so there must be an end to them.
const MAX_NESTED_REPEATS: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Collection {
    List,
    Map,
}

pub(super) struct Builder<'a> {
    input: &'a Input,
    table: Table,
    open: Vec<Open>,
    root: Option<Value>,
    repeated_keys: Vec<RepeatedKey>,
    /// Where the content seen so far ends.
    end: usize,
    /// What the value takes in memory, without its origins.
    weight: usize,
}

struct Open {
    node: usize,
    content: Content,
}

enum Content {
    List(Vec<Value>),
    Map { entries: Map<String, Value>, key: Option<Key>, overwritten: bool },
}

struct Key {
    /// `None` for the merge key.
    name: Option<String>,
    range: Range<usize>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(input: &'a Input) -> Self {
        Self {
            input,
            table: Table::default(),
            open: Vec::new(),
            root: None,
            repeated_keys: Vec::new(),
            end: 0,
            weight: 0,
        }
    }

    pub(super) fn expects_key(&self) -> bool {
        matches!(self.open.last(), Some(Open { content: Content::Map { key: None, .. }, .. }))
    }

    pub(super) fn merge_key(&mut self, range: Range<usize>) {
        self.set_key(Key { name: None, range });
    }

    /// Adds a key or a value, whichever is due.
    pub(super) fn scalar(&mut self, scalar: Scalar, range: Range<usize>, plain: bool) -> Result<(), Fault> {
        self.check_undamaged(&range)?;
        let start = range.start;
        let refuse = |cause| Fault::new(start, cause).hint("put it in quotes if it is meant as text");
        if self.expects_key() {
            self.spend(weight::KEY, start)?;
            self.set_key(Key { name: Some(scalar.into_key().map_err(refuse)?), range });
            return Ok(());
        }
        self.spend_on_node(weight::VALUE, start)?;
        self.add_node(if plain { Shape::Plain } else { Shape::OtherScalar }, range, 0);
        self.attach(scalar.into_value().map_err(refuse)?)
    }

    /// Adds a copy of the list or map at `node`, which is `depth` levels deep.
    pub(super) fn copy(&mut self, value: Value, depth: usize, node: usize, alias: Range<usize>) -> Result<(), Fault> {
        self.check_room(depth, alias.start)?;
        self.spend_on_node(estimated_memory(&value), alias.start)?;
        self.add_node(Shape::Alias, alias, node);
        self.attach(value)
    }

    pub(super) fn open(&mut self, collection: Collection, start: usize) -> Result<(), Fault> {
        self.check_room(1, start)?;
        let (shape, content) = match collection {
            Collection::List => (Shape::List, Content::List(Vec::new())),
            Collection::Map => (Shape::Map, Content::Map { entries: Map::new(), key: None, overwritten: false }),
        };
        self.spend_on_node(weight::VALUE + if shape == Shape::Map { weight::MAP } else { 0 }, start)?;
        let node = self.add_node(shape, start..start, 0);
        self.open.push(Open { node, content });
        Ok(())
    }

    /// Ends the innermost list or map, and hands it out with its node, to be [attached](Self::attach).
    /// `bracket` is empty in block style.
    pub(super) fn close(&mut self, bracket: Range<usize>) -> Option<(Value, usize)> {
        let Open { node, content } = self.open.pop()?;
        if !bracket.is_empty() {
            self.end = bracket.end;
        }
        let past = self.table.nodes.len() as u32;
        let closed = &mut self.table.nodes[node];
        closed.link = past;
        closed.value = (closed.value.range().start..self.end).into();
        let value = match content {
            Content::List(mut items) => {
                items.shrink_to_fit();
                Value::Array(items)
            }
            Content::Map { entries, overwritten, .. } => {
                if overwritten {
                    self.note_repeats(node);
                }
                Value::Object(entries)
            }
        };
        Some((value, node))
    }

    pub(super) fn attach(&mut self, value: Value) -> Result<(), Fault> {
        match self.open.last_mut().map(|open| &mut open.content) {
            None => self.root = Some(value),
            Some(Content::List(items)) => items.push(value),
            Some(Content::Map { entries, key, overwritten }) => match key.take() {
                Some(Key { name: Some(name), .. }) => *overwritten |= entries.insert(name, value).is_some(),
                Some(Key { name: None, range }) => merge(entries, value, range.start)?,
                None => {}
            },
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Option<Document> {
        self.repeated_keys.sort_by_key(|repeat| repeat.later.range().start);
        Some(Document {
            value: self.root?,
            origins: Origins::new(Arc::clone(&self.input.source), self.table),
            repeated_keys: self.repeated_keys,
            weight: self.weight,
        })
    }

    /// Gives back what a document took that another parser is about to read again.
    pub(super) fn abandon(&self) {
        if !self.table.nodes.is_empty() {
            self.input.memory.refund(self.weight + self.table.nodes.len() * weight::ORIGIN + weight::DOCUMENT);
        }
    }

    pub(super) fn spend(&mut self, bytes: usize, offset: usize) -> Result<(), Fault> {
        self.weight += bytes;
        self.input.memory.spend(bytes, offset)
    }

    fn spend_on_node(&mut self, bytes: usize, offset: usize) -> Result<(), Fault> {
        let document = if self.table.nodes.is_empty() { weight::DOCUMENT } else { 0 };
        self.input.memory.spend(weight::ORIGIN + document, offset)?;
        self.spend(bytes, offset)
    }

    fn set_key(&mut self, next: Key) {
        if let Some(Open { content: Content::Map { key, .. }, .. }) = self.open.last_mut() {
            *key = Some(next);
        }
    }

    fn check_room(&self, depth: usize, offset: usize) -> Result<(), Fault> {
        if self.expects_key() {
            return Err(Fault::new(offset, "a key cannot be a list or a map"));
        }
        check_depth(self.open.len() + depth, offset)
    }

    fn check_undamaged(&self, range: &Range<usize>) -> Result<(), Fault> {
        if let Some(damage) = self.input.damage
            && let Some(written) = self.input.source.text().get(range.clone())
            && let Some(at) = written.find(char::REPLACEMENT_CHARACTER)
        {
            return Err(damage.at(range.start + at));
        }
        Ok(())
    }

    fn add_node(&mut self, shape: Shape, value: Range<usize>, link: usize) -> usize {
        let index = self.table.nodes.len();
        let (mut key, mut key_form) = (Extent::default(), KeyForm::Absent);
        if let Some(Open { content: Content::Map { key: Some(Key { name, range }), .. }, .. }) = self.open.last() {
            let written = self.input.source.text().get(range.clone()).unwrap_or_default();
            key = range.clone().into();
            key_form = match name.as_deref() {
                None => KeyForm::Merge,
                Some(name) if name == written => KeyForm::Verbatim,
                Some(name) if written.get(1..written.len().saturating_sub(1)) == Some(name) => KeyForm::Quoted,
                Some(name) => {
                    self.table.respelled_keys.push((index, name.into()));
                    KeyForm::Respelled
                }
            };
            self.end = self.end.max(range.end);
        }
        self.end = self.end.max(value.end);
        self.table.nodes.push(Node { key, value: value.into(), link: link as u32, shape, key_form });
        index
    }

    /// Overriding a merged key is no repeat, so this looks at the keys as they were written.
    fn note_repeats(&mut self, map: usize) {
        let mut first_keys = HashMap::new();
        for child in self.table.children(map) {
            if !self.open.is_empty() && self.repeated_keys.len() >= MAX_NESTED_REPEATS {
                return;
            }
            let Some(name) = self.table.key(child, self.input.source.text()) else { continue };
            let later = self.table.nodes[child].key;
            let first = *first_keys.entry(name).or_insert(later);
            if first != later {
                let path = self.open.iter().map(Open::current_segment).chain([name.into()]).collect();
                self.repeated_keys.push(RepeatedKey { source: Arc::clone(&self.input.source), path, first, later });
            }
        }
    }
}

impl Open {
    fn current_segment(&self) -> Segment {
        match &self.content {
            Content::List(items) => Segment::Index(items.len()),
            Content::Map { key, .. } => key.as_ref().and_then(|key| key.name.as_deref()).unwrap_or("<<").into(),
        }
    }
}

/// As in kubectl, and against the specification, a merge overwrites the keys written before it.
fn merge(entries: &mut Map<String, Value>, merged: Value, offset: usize) -> Result<(), Fault> {
    let maps = match merged {
        Value::Array(maps) => maps,
        single => vec![single],
    };
    for map in maps.into_iter().rev() {
        let Value::Object(map) = map else {
            return Err(Fault::new(offset, "the merge key `<<` needs a map or a list of maps"));
        };
        entries.extend(map);
    }
    Ok(())
}
