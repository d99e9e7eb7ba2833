use std::fmt;
use std::rc::Rc;

use foldhash::HashMap;

use crate::memory::Ceiling;
use crate::syntax::{self, Source, Template};
use crate::{Function, IntoFunction, Renderer, Result, Str, functions};

/// Functions, and a set of named templates that are parsed once and rendered any number of times.
///
/// ```
/// use rk_template::{Engine, Value};
///
/// let mut engine = Engine::new();
/// engine.parse("first", r#"{{ define "name" }}old{{ end }}{{ template "name" }}"#)?;
/// engine.parse("second", r#"{{ define "name" }}new{{ end }}"#)?;
/// assert_eq!(engine.renderer().render("first", &Value::Nil)?, "new");
/// # Ok::<(), rk_template::Error>(())
/// ```
pub struct Engine {
    pub(crate) functions: Functions,
    pub(crate) templates: HashMap<Str, Rc<Template>>,
    pub(crate) sources: Vec<Rc<Source>>,
    pub(crate) missing_key: MissingKey,
    pub(crate) ceiling: Ceiling,
    /// The templates that a later one of their name replaced, in the order of that.
    replaced: Vec<Rc<Template>>,
}

/// A named template that a later one of its name has replaced.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a> {
    /// The template's name.
    pub name: &'a Str,
    /// The file that defines it.
    pub file: &'a str,
    /// The file whose definition is in effect.
    pub winner: &'a str,
    /// Whether the two say the same.
    pub is_same: bool,
}

/// What `.key` gives when a map lacks the key: Go's option `missingkey`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissingKey {
    /// The zero of the map's values, which for most maps is nil.
    #[default]
    Zero,
    /// An error.
    Error,
}

impl Engine {
    /// An engine with Go's built-in functions and Sprig's.
    pub fn new() -> Self {
        let mut functions = Functions::new();
        functions::register(&mut functions);
        Self {
            functions,
            templates: HashMap::default(),
            sources: Vec::new(),
            missing_key: MissingKey::default(),
            ceiling: Ceiling::from_here(),
            replaced: Vec::new(),
        }
    }

    /// Chooses what a missing key gives.
    pub fn missing_key(&mut self, mode: MissingKey) -> &mut Self {
        self.missing_key = mode;
        self
    }

    /// Adds a [`Function`], or replaces the one of that name. A name must be known before a text that uses it is parsed.
    pub fn function<Signature>(&mut self, name: &'static str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.functions.add(name, function);
        self
    }

    /// Adds `text` as the template `name`, and the templates that it defines.
    ///
    /// A later template replaces an earlier one of its name, unless it holds nothing but white space and comments.
    /// Nothing is added if the text has an error.
    pub fn parse(&mut self, name: &str, text: impl Into<Str>) -> Result<()> {
        let source = Rc::new(Source::new(name, text.into(), u32::try_from(self.sources.len()).ok()));
        let parsed = syntax::parse(&source, &self.functions, self.ceiling)?;
        self.sources.push(source);
        for template in parsed.defined.into_values().chain([parsed.main]) {
            if !template.blank || !self.templates.contains_key(&template.name) {
                let earlier = self.templates.insert(template.name.clone(), template);
                self.replaced.extend(earlier.filter(|earlier| !earlier.blank));
            }
        }
        Ok(())
    }

    /// The definitions that are no longer in effect. Of one name, the later comes later.
    #[doc(hidden)]
    pub fn replaced(&self) -> impl Iterator<Item = Definition<'_>> {
        self.replaced.iter().filter_map(|loser| {
            let winner = self.templates.get(&loser.name)?;
            let is_same = loser.has_body_of(winner);
            Some(Definition { name: &loser.name, file: &loser.source.name, winner: &winner.source.name, is_same })
        })
    }

    /// Starts a rendering. Use one renderer for all templates that share data: it holds the caches and the reads.
    pub fn renderer(&self) -> Renderer<'_> {
        Renderer::new(self)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("templates", &self.templates.len()).finish_non_exhaustive()
    }
}

/// The functions by name for the parser, and by index for the renderer.
pub(crate) struct Functions {
    indices: HashMap<&'static [u8], u32>,
    all: Vec<Function>,
}

impl Functions {
    fn new() -> Self {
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

    pub(crate) fn index_of(&self, name: &[u8]) -> Option<u32> {
        self.indices.get(name).copied()
    }

    pub(crate) fn get(&self, index: u32) -> &Function {
        &self.all[index as usize]
    }
}
