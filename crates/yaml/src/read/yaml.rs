//! One section as YAML: scalars are resolved and aliases expanded here.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

use super::builder::{Builder, Collection};
use super::libyaml::{Event, Parser, Style, SyntaxError};
use super::masked::Masked;
use super::{Input, diagnose, quick};
use crate::document::Document;
use crate::error::Fault;
use crate::limits::{CopyBudget, Size, estimated_memory};
use crate::scalar::Scalar;

/// How much of a section is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    End,
    FirstDocument,
}

pub(super) fn parse(
    input: &Input,
    section: Range<usize>,
    until: Until,
    budget: &mut CopyBudget,
) -> Result<Vec<Document>, Fault> {
    let text = &input.source.text()[section.clone()];
    if let Some(documents) = Composer::new(input, budget).run_quickly(text, section.start) {
        return Ok(documents);
    }
    let mut masked = Masked::untouched(text);
    let mut outcome = Composer::new(input, budget).run(&masked, section.start, until);
    if let Err(Stop::Syntax(error)) = &outcome
        && let Some(retry) = Masked::after(error, text)
    {
        masked = retry;
        outcome = Composer::new(input, budget).run(&masked, section.start, until);
    }
    outcome.map_err(|stop| match stop {
        Stop::Fault(fault) => fault,
        Stop::Syntax(error) => {
            let [offset, context_offset] =
                [error.offset, error.context_offset].map(|offset| section.start + masked.original_offset(offset));
            let error = SyntaxError { offset, context_offset, ..error };
            diagnose::explain(&error, input, section.end).worded_by_go(error.in_go_words())
        }
    })
}

enum Stop {
    Syntax(SyntaxError),
    Fault(Fault),
}

enum Anchored {
    Scalar { scalar: Scalar, range: Range<usize>, plain: bool },
    Collection { value: Value, node: usize },
}

struct Composer<'a> {
    input: &'a Input,
    budget: &'a mut CopyBudget,
    builder: Builder<'a>,
    anchors: HashMap<Vec<u8>, (Anchored, Size)>,
    /// For each open list or map, its anchor.
    open_anchors: Vec<Option<Vec<u8>>>,
}

impl<'a> Composer<'a> {
    fn new(input: &'a Input, budget: &'a mut CopyBudget) -> Self {
        Self { input, budget, builder: Builder::new(input), anchors: HashMap::new(), open_anchors: Vec::new() }
    }

    /// `None` if libyaml must read the text, as it must to name any fault.
    fn run_quickly(mut self, text: &str, base: usize) -> Option<Vec<Document>> {
        let parsed = quick::parse(text, |event, range| {
            let range = base + range.start..base + range.end;
            match event {
                Event::Scalar { text, style, .. } => self.scalar(text, style, None, None, range).ok(),
                Event::ListStart { .. } => self.open(Collection::List, None, range.start).ok(),
                Event::MapStart { .. } => self.open(Collection::Map, None, range.start).ok(),
                Event::CollectionEnd => self.close(range).ok(),
                _ => Some(()),
            }
        });
        if parsed.is_none() {
            self.builder.abandon();
            return None;
        }
        Some(Vec::from_iter(self.builder.finish()))
    }

    fn run(mut self, masked: &Masked, base: usize, until: Until) -> Result<Vec<Document>, Stop> {
        let mut parser = Parser::new(masked.text());
        let mut documents = Vec::new();
        loop {
            let (event, range) = parser.next().inspect_err(|_| self.builder.abandon()).map_err(Stop::Syntax)?;
            let range = base + masked.original_offset(range.start)..base + masked.original_offset(range.end);
            match event {
                Event::Scalar { text, style, tag, anchor } => {
                    self.scalar(&masked.original_scalar(text, style), style, tag, anchor, range)
                }
                Event::Alias { anchor } => self.alias(anchor, range),
                Event::ListStart { anchor } => self.open(Collection::List, anchor, range.start),
                Event::MapStart { anchor } => self.open(Collection::Map, anchor, range.start),
                Event::CollectionEnd => self.close(range),
                Event::DocumentEnd => {
                    documents.extend(std::mem::replace(&mut self.builder, Builder::new(self.input)).finish());
                    if until == Until::FirstDocument {
                        return Ok(documents);
                    }
                    self.anchors.clear();
                    Ok(())
                }
                Event::StreamEnd => return Ok(documents),
                Event::Other => Ok(()),
            }
            .map_err(Stop::Fault)?;
        }
    }

    fn scalar(
        &mut self,
        text: &str,
        style: Style,
        tag: Option<&[u8]>,
        anchor: Option<&[u8]>,
        mut range: Range<usize>,
    ) -> Result<(), Fault> {
        let plain = style == Style::Plain && tag.is_none();
        if text == "<<" && (plain || tag == Some(b"tag:yaml.org,2002:merge")) && self.builder.expects_key() {
            self.builder.merge_key(range);
            return Ok(());
        }
        let scalar = match tag {
            Some(tag) => Scalar::tagged(tag, text).map_err(|cause| Fault::new(range.start, cause))?,
            None if plain => Scalar::plain(text),
            None => Scalar::Text(text.to_owned()),
        };
        if let Some(name) = anchor {
            // The event starts at the anchor, which is no part of how the value is spelled.
            if plain && self.input.source.text().get(range.clone()).is_some_and(|written| written.ends_with(text)) {
                range.start = range.end - text.len();
            }
            let anchored = Anchored::Scalar { scalar: scalar.clone(), range: range.clone(), plain };
            self.anchors.insert(name.to_vec(), (anchored, Size::of_scalar(text.len())));
        }
        self.builder.scalar(scalar, range, plain)
    }

    fn alias(&mut self, name: &[u8], range: Range<usize>) -> Result<(), Fault> {
        let Some((anchored, size)) = self.anchors.get(name) else {
            if self.open_anchors.iter().flatten().any(|open| open == name) {
                return Err(Fault::new(range.start, "this alias is inside the value that it refers to"));
            }
            return Err(Fault::new(range.start, "this alias refers to no anchor")
                .hint("an anchor must come earlier in the same document; quote text that starts with `*`")
                .worded_by_go(format!("unknown anchor '{}' referenced", String::from_utf8_lossy(name))));
        };
        self.budget.spend(*size, range.start)?;
        match anchored {
            Anchored::Scalar { scalar, range: written, plain } => {
                let range = if self.builder.expects_key() { range } else { written.clone() };
                self.builder.scalar(scalar.clone(), range, *plain)
            }
            Anchored::Collection { value, node } => self.builder.copy(value.clone(), size.depth, *node, range),
        }
    }

    fn open(&mut self, collection: Collection, anchor: Option<&[u8]>, start: usize) -> Result<(), Fault> {
        if let Some(name) = anchor {
            self.anchors.remove(name);
        }
        self.open_anchors.push(anchor.map(<[u8]>::to_vec));
        self.builder.open(collection, start)
    }

    fn close(&mut self, bracket: Range<usize>) -> Result<(), Fault> {
        let Some((value, node)) = self.builder.close(bracket.clone()) else { return Ok(()) };
        if let Some(name) = self.open_anchors.pop().flatten() {
            // Anchors within anchors multiply without a single alias, so this copy counts too.
            let size = Size::of(&value);
            self.budget.spend(size, bracket.start)?;
            self.builder.spend(estimated_memory(&value), bracket.start)?;
            // An anchor of the same name inside the value came later, and wins.
            self.anchors.entry(name).or_insert_with(|| (Anchored::Collection { value: value.clone(), node }, size));
        }
        self.builder.attach(value)
    }
}
