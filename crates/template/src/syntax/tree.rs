//! The syntax tree of one text.
//!
//! All parts of one kind lie in one list, and refer to each other by index. Most of a chart's actions never run, so
//! allocating and freeing each by itself would cost more than rendering does.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::Index;

use super::Span;
use crate::{Str, Value};

#[derive(Clone, Copy)]
pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    If(Choice),
    With(Choice),
    /// The loop, and its `else`.
    Range(Id<Branch>, Ids<Node>),
    Template(Id<Invocation>),
    Break,
    Continue,
}

/// An `if` or `with`, with its whole chain of `else`.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) branches: Ids<Branch>,
    pub(crate) otherwise: Ids<Node>,
}

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub(crate) subject: Pipeline,
    pub(crate) body: Ids<Node>,
}

pub(crate) struct Invocation {
    pub(crate) name: Str,
    pub(crate) data: Option<Pipeline>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Pipeline {
    /// The variables that are declared or assigned.
    pub(crate) targets: Ids<Variable>,
    pub(crate) commands: Ids<Command>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    /// None for a variable that Go's parser accepts but that does not exist when the template runs.
    pub(crate) slot: Option<u32>,
    pub(crate) name: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub(crate) head: Expression,
    pub(crate) arguments: Ids<Expression>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Expression {
    pub(crate) term: Term,
    pub(crate) span: Span,
    /// Where the `.a.b` that ends the expression starts; `span.end` if there is none.
    pub(crate) fields: u32,
}

impl Expression {
    pub(crate) fn has_fields(&self) -> bool {
        self.fields < self.span.end
    }

    /// The term without the fields: the name of a variable or a function.
    pub(crate) fn name(&self) -> Span {
        Span { start: self.span.start, end: self.fields, anchor: self.span.start }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Term {
    Dot,
    Nil,
    Constant(Id<Constant>),
    /// The [slot](Variable::slot).
    Variable(Option<u32>),
    Function(Callee),
    Group(Id<Pipeline>),
}

/// A string, a boolean or a number. A string without escapes is copied out of the text when it is first used.
pub(crate) struct Constant(pub(super) OnceCell<Value>);

impl Constant {
    /// `literal` is how the constant is written.
    pub(crate) fn value(&self, literal: &[u8]) -> &Value {
        self.0.get_or_init(|| literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default().into())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    And,
    Or,
    Len,
    Registered(u32),
}

/// One part of a [`Tree`]. The limit on a text's size keeps indices within 32 bits.
pub(crate) struct Id<T>(u32, PhantomData<fn() -> T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

/// Some parts of a [`Tree`] that follow each other.
#[derive(Clone, Copy)]
pub(crate) struct Ids<T> {
    first: Id<T>,
    count: u32,
}

impl<T> Ids<T> {
    pub(super) const NONE: Self = Self { first: Id(0, PhantomData), count: 0 };

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// What a tree has a list of.
pub(crate) trait Part: Sized {
    fn list(tree: &Tree) -> &Vec<Self>;
    fn list_mut(tree: &mut Tree) -> &mut Vec<Self>;
}

macro_rules! tree {
    ($($list:ident: $part:ty,)*) => {
        pub(crate) struct Tree {
            $($list: Vec<$part>,)*
        }

        impl Tree {
            pub(super) fn shrink_to_fit(&mut self) {
                $(self.$list.shrink_to_fit();)*
            }
        }

        $(impl Part for $part {
            fn list(tree: &Tree) -> &Vec<Self> {
                &tree.$list
            }

            fn list_mut(tree: &mut Tree) -> &mut Vec<Self> {
                &mut tree.$list
            }
        })*
    };
}

tree! {
    nodes: Node,
    branches: Branch,
    invocations: Invocation,
    pipelines: Pipeline,
    variables: Variable,
    commands: Command,
    expressions: Expression,
    constants: Constant,
}

impl Tree {
    /// Growing the lists step by step would take a fifth of the time of parsing.
    pub(super) fn with_room_for(text: &[u8]) -> Self {
        const MOST_ACTIONS: usize = 4096;
        let actions = (memchr::memchr_iter(b'{', text).count() / 2).min(MOST_ACTIONS);
        Self {
            nodes: Vec::with_capacity(actions * 3 / 2),
            branches: Vec::with_capacity(actions / 2),
            invocations: Vec::new(),
            pipelines: Vec::with_capacity(actions / 2),
            variables: Vec::new(),
            commands: Vec::with_capacity(actions * 3 / 2),
            expressions: Vec::with_capacity(actions * 3 / 2),
            constants: Vec::with_capacity(actions),
        }
    }

    pub(super) fn add<T: Part>(&mut self, part: T) -> Id<T> {
        let list = T::list_mut(self);
        list.push(part);
        Id(list.len() as u32 - 1, PhantomData)
    }

    pub(super) fn add_all<T: Part + Copy>(&mut self, parts: &[T]) -> Ids<T> {
        let list = T::list_mut(self);
        let first = Id(list.len() as u32, PhantomData);
        list.extend_from_slice(parts);
        Ids { first, count: parts.len() as u32 }
    }

    /// Moves the parts of `open` from `start` on into the tree.
    pub(super) fn close<T: Part + Copy>(&mut self, open: &mut Vec<T>, start: usize) -> Ids<T> {
        let ids = self.add_all(&open[start..]);
        open.truncate(start);
        ids
    }
}

impl<T: Part> Index<Id<T>> for Tree {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &T::list(self)[id.0 as usize]
    }
}

impl<T: Part> Index<Ids<T>> for Tree {
    type Output = [T];

    fn index(&self, Ids { first, count }: Ids<T>) -> &[T] {
        &T::list(self)[first.0 as usize..(first.0 + count) as usize]
    }
}
