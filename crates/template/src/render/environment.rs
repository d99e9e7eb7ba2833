//! What all renderings of one engine share.

use std::rc::Rc;

use foldhash::HashMap;

use super::function::{Function, IntoFunction};
use crate::Str;
use crate::memory::Ceiling;
use crate::syntax::{FunctionIndices, Source, Template};

pub(crate) struct Environment {
    pub(crate) functions: Functions,
    pub(crate) templates: HashMap<Str, Rc<Template>>,
    pub(crate) sources: Vec<Rc<Source>>,
    pub(crate) missing_key: MissingKey,
    pub(crate) ceiling: Ceiling,
}

/// What `.key` gives when a map lacks the key: Go's option `missingkey`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissingKey {
    /// The zero of the map's values, which for most maps is nil.
    #[default]
    Zero,
    /// No value, whose own fields are no value either. This is Go's default.
    Invalid,
    /// An error.
    Error,
}

/// The functions by name for the parser, and by index for the renderer.
pub(crate) struct Functions {
    pub(crate) indices: FunctionIndices,
    all: Vec<Function>,
}

impl Functions {
    pub(crate) fn new() -> Self {
        /// Go's, Sprig's and those of a host such as Helm.
        const ROOM: usize = 256;
        Self { indices: HashMap::with_capacity_and_hasher(ROOM, Default::default()), all: Vec::with_capacity(ROOM) }
    }

    pub(crate) fn add<Signature>(&mut self, name: &'static str, function: impl IntoFunction<Signature>) {
        self.insert(name, function.into_function());
    }

    pub(crate) fn add_forwarding<Signature>(&mut self, name: &'static str, function: impl IntoFunction<Signature>) {
        self.insert(name, function.into_function().forwarding());
    }

    pub(crate) fn add_printing<Signature>(&mut self, name: &'static str, function: impl IntoFunction<Signature>) {
        self.insert(name, function.into_function().printing());
    }

    fn insert(&mut self, name: &'static str, function: Function) {
        let index = *self.indices.entry(name.as_bytes()).or_insert(self.all.len() as u32);
        match self.all.get_mut(index as usize) {
            Some(known) => *known = function,
            None => self.all.push(function),
        }
    }

    pub(crate) fn get(&self, index: u32) -> &Function {
        &self.all[index as usize]
    }
}
