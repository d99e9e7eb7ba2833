//! From text to a tree. The tree points into the text, and has functions and variables resolved to indices.

mod blocks;
mod compare;
mod lexer;
pub(crate) mod literal;
mod parser;
mod pipeline;
mod scope;
mod token;

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::HashMap;
pub(crate) use lexer::normalize;
pub(crate) use parser::parse;

use crate::error::Text;
use crate::memory::Held;
use crate::{Location, Str, Value};

/// The index of each function by its name.
pub(crate) type FunctionIndices = HashMap<&'static [u8], u32>;

pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: Str,
    /// Its index in the engine. A text parsed during rendering has none.
    pub(crate) index: Option<u32>,
    newlines: OnceCell<Vec<usize>>,
    shared: OnceCell<Text>,
    /// The trees that point into it.
    held: Held,
}

impl Source {
    pub(crate) fn new(name: &str, text: Str, index: Option<u32>) -> Self {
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
        let shared = || self.shared.get_or_init(|| Text(self.text.to_string().into())).clone();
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
}

pub(crate) struct Template {
    pub(crate) name: Str,
    pub(crate) source: Rc<Source>,
    pub(crate) body: Box<[Node]>,
    /// How many variables it needs at once. Slot 0 is `$`.
    pub(crate) slots: usize,
    /// Nothing but white space and comments.
    pub(crate) blank: bool,
}

pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    If(Choice),
    With(Choice),
    Range(Box<Branch>, Box<[Node]>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

/// An `if` or `with`, with its whole chain of `else`.
pub(crate) struct Choice {
    pub(crate) branches: Box<[Branch]>,
    pub(crate) otherwise: Box<[Node]>,
}

pub(crate) struct Branch {
    pub(crate) subject: Pipeline,
    pub(crate) body: Box<[Node]>,
}

pub(crate) struct Invocation {
    pub(crate) name: Str,
    pub(crate) data: Option<Pipeline>,
    pub(crate) span: Span,
}

pub(crate) struct Pipeline {
    /// The variables that are declared or assigned.
    pub(crate) targets: Box<[Variable]>,
    pub(crate) commands: Box<[Command]>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    /// None for a variable that Go's parser accepts but that does not exist when the template runs.
    pub(crate) slot: Option<u32>,
    pub(crate) name: Span,
}

pub(crate) struct Command {
    pub(crate) head: Expression,
    pub(crate) arguments: Box<[Expression]>,
    pub(crate) span: Span,
}

pub(crate) struct Expression {
    pub(crate) term: Term,
    pub(crate) span: Span,
    /// Where the `.a.b` that ends the expression starts; `span.end` if there is none.
    pub(crate) fields: u32,
}

pub(crate) enum Term {
    Dot,
    Nil,
    /// A string, a boolean or a number.
    Constant(Value),
    Variable(Variable),
    Function(Callee, Span),
    Group(Box<Pipeline>),
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    And,
    Or,
    Len,
    Registered(u32),
}
