//! Text to trees. Aliases and merge keys are expanded here.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_yaml::{Event, MAX_DEPTH, Plain};

use super::scalar::Style;
use super::{Content, Entry, Node, Scalar, Shape, Tag};
use crate::error::{Fault, Result};
use crate::limits::MAX_MEMORY_BYTES;
use crate::origin::{Files, Origin};

/// How much aliases may copy in a text of up to a megabyte.
const COPY_BYTES: usize = 64 << 20;

/// The documents of the file that starts at `start`.
pub(crate) fn parse_file(files: &Files, start: Origin) -> Result<Vec<Node>> {
    parse(&files.text(start), &|bytes| start.at(bytes))
}

/// The documents in `text`, which is all or a trimmed part of the scalar `holder`. Where that is a `|` block, each
/// field is traced to its own line.
pub(crate) fn parse_inline(files: &Files, holder: &Node, text: &str) -> Result<Vec<Node>> {
    let (file, whole) = (files.text(holder.origin), holder.spelling());
    let written = file.get(holder.origin.bytes()).filter(|written| written.starts_with('|')).unwrap_or_default();
    let mut lines = written.split_inclusive('\n');
    let (mut outer, mut inner) = (holder.origin.bytes().start + lines.next().map_or(0, str::len), 0);
    let mut shifts = Vec::new();
    for (written, line) in lines.zip(whole.split_inclusive('\n')) {
        let Some(indent) = written.trim_end_matches('\n').strip_suffix(line.trim_end_matches('\n')) else { break };
        shifts.push((inner, outer + indent.len() - inner));
        (outer, inner) = (outer + written.len(), inner + line.len());
    }
    let skipped = if text.len() == whole.len() { 0 } else { whole.len() - whole.trim_start().len() };
    let outside = |offset: usize| {
        let line = shifts.partition_point(|(start, _)| *start <= skipped + offset).checked_sub(1)?;
        Some(skipped + offset + shifts[line].1)
    };
    parse(text, &|bytes| match (outside(bytes.start), outside(bytes.end)) {
        (Some(start), Some(end)) if inner == whole.len() => holder.origin.at(start..end),
        _ => holder.origin,
    })
}

/// The documents in `text` that are not null. `locate` turns bytes of the text into an origin.
pub(crate) fn parse(text: &str, locate: &dyn Fn(Range<usize>) -> Origin) -> Result<Vec<Node>> {
    let mut composer = Composer {
        text,
        locate,
        documents: Vec::new(),
        root: None,
        open: Vec::new(),
        anchors: HashMap::new(),
        room: COPY_BYTES.max(text.len().saturating_mul(64)).min(MAX_MEMORY_BYTES),
    };
    rk_yaml::read_events(text, &mut |event, bytes| composer.take(event, bytes)).map_err(|error| {
        let bytes = error.span().map_or(0..0, |span| span.bytes());
        Fault::new(locate(bytes), error.to_string()).hint(error.hint().map(str::to_owned))
    })?;
    Ok(composer.documents)
}

struct Composer<'a> {
    text: &'a str,
    locate: &'a dyn Fn(Range<usize>) -> Origin,
    documents: Vec<Node>,
    root: Option<Node>,
    open: Vec<Open>,
    anchors: HashMap<Vec<u8>, Node>,
    /// How many more bytes the values may take.
    room: usize,
}

struct Open {
    node: Node,
    anchor: Option<Vec<u8>>,
    /// The key that waits for its value.
    key: Option<(Scalar, Origin)>,
    /// The value of `<<`.
    merged: Option<Node>,
}

impl Composer<'_> {
    fn take(&mut self, event: Event<'_>, bytes: Range<usize>) -> Result<(), String> {
        let origin = (self.locate)(bytes.clone());
        match event {
            Event::Scalar { text, plain, tag, anchor } => {
                let scalar = self.scalar(text, plain, tag, bytes)?;
                self.spend(size_of::<Node>() + text.len())?;
                self.attach(Node::scalar(scalar, origin), anchor.map(<[u8]>::to_vec))
            }
            Event::Alias { anchor } => {
                let copy = self.anchors.get(anchor).ok_or("this alias refers to no anchor before it")?.clone();
                self.spend(copy.weight())?;
                if self.open.len() + copy.depth() > MAX_DEPTH {
                    return Err(format!("maps and lists are nested deeper than the limit of {MAX_DEPTH} levels"));
                }
                self.attach(copy, None)
            }
            Event::ListStart { anchor } | Event::MapStart { anchor } => {
                let shape = if matches!(event, Event::ListStart { .. }) { Shape::List } else { Shape::Map };
                let in_brackets = self.in_brackets() || self.text.get(bytes).is_some_and(|it| it.ends_with(['[', '{']));
                let (node, anchor) = (Node { in_brackets, ..Node::empty(shape, origin) }, anchor.map(<[u8]>::to_vec));
                self.open.push(Open { node, anchor, key: None, merged: None });
                self.spend(size_of::<Node>())
            }
            Event::CollectionEnd => {
                let Some(Open { mut node, anchor, merged, .. }) = self.open.pop() else { return Ok(()) };
                match (&mut node.content, merged) {
                    (Content::Map(entries), Some(merged)) => merge(entries, merged)?,
                    (Content::Map(entries), None) => entries.shrink_to_fit(),
                    (Content::List(items), _) => items.shrink_to_fit(),
                    (Content::Scalar(_), _) => {}
                }
                self.attach(node, anchor)
            }
            Event::DocumentEnd | Event::Restart => {
                let is_complete = matches!(event, Event::DocumentEnd);
                self.documents.extend(self.root.take().filter(|root| is_complete && !root.is_null()));
                self.open.clear();
                self.anchors.clear();
                Ok(())
            }
        }
    }

    fn scalar(&self, text: &str, plain: bool, tag: Option<&[u8]>, bytes: Range<usize>) -> Result<Scalar, String> {
        let tag = match tag.map(|tag| tag.strip_prefix(b"tag:yaml.org,2002:").unwrap_or_default()) {
            None if plain => Tag::of(text, &Plain::of(text)),
            Some(b"int") => Tag::Integer,
            Some(b"float") => Tag::Float,
            Some(b"bool") => Tag::Bool,
            Some(b"null") => Tag::Null,
            Some(b"timestamp") => Tag::Timestamp,
            Some(b"binary") => {
                let decoded = STANDARD.decode(text.replace('\n', ""));
                let decoded = decoded.map_err(|_| "the value tagged !!binary is not valid base64")?;
                return Ok(Scalar::string(String::from_utf8_lossy(&decoded)));
            }
            _ => {
                let mut words = self.text.get(bytes).unwrap_or_default().split_ascii_whitespace();
                let is_folded = words.find(|word| !word.starts_with(['&', '!'])).is_some_and(|it| it.starts_with('>'));
                let style = if is_folded { Style::Folded } else { Style::Quoted };
                return Ok(Scalar { style, ..Scalar::new(text, Tag::String) });
            }
        };
        Ok(Scalar::new(text, tag))
    }

    fn attach(&mut self, mut node: Node, anchor: Option<Vec<u8>>) -> Result<(), String> {
        if let Some(anchor) = anchor {
            self.spend(node.weight())?;
            self.anchors.insert(anchor, node.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(node);
            return Ok(());
        };
        match (&mut parent.node.content, parent.key.take()) {
            (Content::List(items), _) => items.push(node),
            (Content::Map(entries), Some((key, key_origin))) => {
                if node.shape() != Shape::Scalar || node.is_null() {
                    node.origin = key_origin;
                }
                let plain_key = key.style == Style::Plain;
                if !plain_key || key.text != "<<" {
                    entries.push(Entry { key: key.text, plain_key, value: node });
                } else if parent.merged.replace(node).is_some() {
                    return Err("a map has the merge key `<<` twice".to_owned());
                }
            }
            _ => {
                let Content::Scalar(key) = node.content else {
                    return Err("a key cannot be a list or a map".to_owned());
                };
                parent.key = Some((key, node.origin));
            }
        }
        Ok(())
    }

    fn in_brackets(&self) -> bool {
        self.open.last().is_some_and(|parent| parent.node.in_brackets)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let left = self.room.checked_sub(bytes);
        self.room = left.ok_or("the values, with what aliases copy, would take more memory than the limit allows")?;
        Ok(())
    }
}

/// A map's own keys win, and among the merged maps the first.
fn merge(entries: &mut Vec<Entry>, merged: Node) -> Result<(), String> {
    let mut known: HashSet<String> = entries.iter().map(|entry| entry.key.clone()).collect();
    for map in if let Content::List(maps) = merged.content { maps } else { vec![merged] } {
        let Content::Map(more) = map.content else {
            return Err("the merge key `<<` needs a map or a list of maps".to_owned());
        };
        entries.extend(more.into_iter().filter(|entry| known.insert(entry.key.clone())));
    }
    Ok(())
}
