//! From text to a tree. The tree points into the text, and has functions and variables resolved to indices.

mod blocks;
mod compare;
mod lexer;
pub(crate) mod literal;
mod parser;
mod pipeline;
mod scope;
mod token;
mod tree;

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::ByteSlice;
use bytes::Bytes;
use foldhash::HashMap;
pub(crate) use lexer::normalize;
pub(crate) use parser::parse;
pub(crate) use tree::{
    Branch, Callee, Choice, Command, Expression, Ids, Invocation, Node, Pipeline, Term, Tree, Variable,
};

use crate::error::Text;
use crate::memory::{Ceiling, Held};
use crate::text::lossy;
use crate::{Location, Str};

/// The index of each function by its name.
pub(crate) type FunctionIndices = HashMap<&'static [u8], u32>;

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: Bytes,
    /// Its index in the engine. A text parsed during rendering has none.
    pub(crate) index: Option<u32>,
    newlines: OnceCell<Vec<usize>>,
    shared: OnceCell<Text>,
    /// The text, and the trees that point into it.
    held: Held,
}

impl Source {
    pub(crate) fn new(name: &str, text: Bytes, index: Option<u32>) -> Self {
        Self {
            name: name.to_owned(),
            text,
            index,
            newlines: OnceCell::new(),
            shared: OnceCell::new(),
            held: Held::of(0),
        }
    }

    pub(crate) fn slice(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    pub(crate) fn locate(&self, span: Span) -> Location {
        let newlines = self.newlines.get_or_init(|| self.text.find_iter("\n").collect());
        let anchor = span.anchor as usize;
        let before = newlines.partition_point(|&newline| newline < anchor);
        let line_start = newlines[..before].last().map_or(0, |newline| newline + 1);
        let span = span.start as usize..span.end as usize;
        let shared = || self.shared.get_or_init(|| Text(lossy(&self.text).into())).clone();
        let text = self.index.is_none().then(shared);
        Location { file: self.name.clone(), line: before + 1, column: anchor - line_start, span, text }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// The offset that Go reports, which in `.a.b` is that of `.b`.
    pub(crate) anchor: u32,
}

impl Span {
    /// Offsets fit, because the parser takes no text over the size limit.
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32, anchor: start as u32 }
    }

    fn to(self, last: Self) -> Self {
        Self { end: last.end, anchor: self.start, ..self }
    }
}

pub(crate) struct Parsed {
    pub(crate) main: Rc<Template>,
    pub(crate) defined: HashMap<Str, Rc<Template>>,
    /// Whether the text has a `define` with the name of its own file.
    defines_itself: bool,
}

impl Parsed {
    /// What parsing the same text as the file `name` would give, unless that depends on the name or passes a limit.
    pub(crate) fn for_file(&self, name: &str, index: Option<u32>, ceiling: Ceiling) -> Option<Self> {
        let original = &self.main.source;
        if self.defines_itself || self.defined.contains_key(name.as_bytes()) || ceiling.room() <= original.held.get() {
            return None;
        }
        let source = Rc::new(Source::new(name, original.text.clone(), index));
        source.held.set(original.held.get());
        let copy = |name: Str, template: &Template| {
            Rc::new(Template { name, source: Rc::clone(&source), tree: Rc::clone(&template.tree), body: template.body })
        };
        let defined = self.defined.iter().map(|(name, template)| (name.clone(), copy(name.clone(), template)));
        Some(Self { defined: defined.collect(), main: copy(name.into(), &self.main), defines_itself: false })
    }
}

pub(crate) struct Template {
    pub(crate) name: Str,
    pub(crate) source: Rc<Source>,
    /// That of the whole source.
    pub(crate) tree: Rc<Tree>,
    pub(crate) body: Body,
}

#[derive(Clone, Copy)]
pub(crate) struct Body {
    pub(crate) nodes: Ids<Node>,
    /// How many variables it needs at once. Slot 0 is `$`.
    pub(crate) slots: usize,
    /// Nothing but white space and comments.
    pub(crate) blank: bool,
}
