//! Runs templates.

mod call;
mod draws;
mod environment;
mod explore;
mod expression;
pub(crate) mod function;
mod nodes;

use std::fmt;
use std::rc::Rc;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

pub use self::draws::Draw;
use self::draws::Draws;
pub use self::environment::MissingKey;
pub(crate) use self::environment::{Environment, Functions};
use crate::quote::quoted;
use crate::reads::Tracker;
use crate::syntax::{self, Parsed, Source, Span, Template, Tree};
use crate::trace::Piece;
use crate::{Access, Error, ErrorKind, Map, Read, Result, Str, Subject, Trace, Value, limits};

/// The name that errors give to the set of templates, and to a text parsed during rendering.
const ANONYMOUS: &str = "gotpl";

/// One rendering of any number of an [`Engine`](crate::Engine)'s templates. Functions that ask for it can render in turn.
pub struct Renderer<'engine> {
    environment: &'engine Environment,
    /// Every call in progress writes to the end of this, and takes its own part away when it returns.
    output: Vec<u8>,
    /// The slots of every call in progress.
    variables: Vec<Operand>,
    texts: HashMap<Str, Rc<Parsed>>,
    /// The texts being rendered, whose definitions hide the engine's.
    scopes: Vec<Rc<Parsed>>,
    depth: usize,
    steps: usize,
    result_bytes: u64,
    pub(crate) tracker: Tracker,
    pub(crate) draws: Draws,
    /// The names of the templates that have run, if they are asked for.
    called: Option<HashSet<Str>>,
    /// While tracing, the calls that have returned and are not yet part of a piece.
    traced: Option<Vec<Trace>>,
    /// How many pieces the traces have.
    pieces: usize,
    exploration: Option<explore::Exploration>,
}

/// A value, and whether Go would hold it in an `interface {}`, as it does straight out of a map or list.
///
/// That matters for nil: a field of a boxed nil is an error, and a field of a bare nil is nil.
#[derive(Clone, Default)]
struct Operand {
    value: Value,
    boxed: bool,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self { value, boxed: false }
    }
}

/// One call of one template.
struct Call<'a, 'engine> {
    renderer: &'a mut Renderer<'engine>,
    template: &'a Template,
    tree: &'a Tree,
    first_slot: usize,
    output_start: usize,
    /// The node visited last, which is the one that Go blames for an error.
    at: Span,
    pieces: Vec<Piece>,
}

impl<'engine> Renderer<'engine> {
    pub(crate) fn new(environment: &'engine Environment) -> Self {
        Self {
            environment,
            output: Vec::new(),
            variables: Vec::new(),
            texts: HashMap::default(),
            scopes: Vec::new(),
            depth: 0,
            steps: 0,
            result_bytes: 0,
            tracker: Tracker::default(),
            draws: Draws::default(),
            called: None,
            traced: None,
            pieces: 0,
            exploration: None,
        }
    }

    /// Renders the template `name` with `data` as its dot. Nil prints as `<no value>`.
    pub fn render(&mut self, name: impl AsRef<[u8]>, data: &Value) -> Result<Str> {
        let Some(template) = self.find(name.as_ref()) else {
            let name = quoted(name);
            let message = format!("template: no template {name} associated with template \"{ANONYMOUS}\"");
            return Err(Error::of_kind(ErrorKind::Execution, message).about(Subject::Name(name)));
        };
        self.capture(&template, data)
    }

    /// Renders `text` as a template named `gotpl`. Each text is parsed once.
    ///
    /// It sees all templates. Those that it defines hide others of their name until it returns. If it does not parse,
    /// the error has the kind [`Syntax`](ErrorKind::Syntax) and a single frame.
    pub fn render_text(&mut self, text: &Str, data: &Value) -> Result<Str> {
        if !text.contains_str("{{") {
            return Ok(text.clone());
        }
        let parsed = match self.texts.get(text) {
            Some(parsed) => Rc::clone(parsed),
            None => {
                let source = Rc::new(Source::new(ANONYMOUS, text.to_vec().into(), None));
                let parsed =
                    Rc::new(syntax::parse(&source, &self.environment.functions.indices, self.environment.ceiling)?);
                self.texts.insert(text.clone(), Rc::clone(&parsed));
                parsed
            }
        };
        self.scopes.push(Rc::clone(&parsed));
        let rendered = self.capture(&parsed.main, data);
        self.scopes.pop();
        rendered
    }

    /// Like [`render`](Self::render), but slower, and keeps where each byte came from.
    ///
    /// ```
    /// use rk_template::{Engine, Value};
    ///
    /// let mut engine = Engine::new();
    /// engine.parse("helpers", "{{ define \"b\" }}\nb{{ end }}")?;
    /// engine.parse("page", "a\n\n{{ template \"b\" }}")?;
    /// let trace = engine.renderer().trace("page", &Value::Nil)?;
    /// let chain = trace.locate(trace.output().len() - 1);
    /// assert_eq!(chain.iter().map(|at| (at.file(), at.line())).collect::<Vec<_>>(), [("page", 3), ("helpers", 2)]);
    /// # Ok::<(), rk_template::Error>(())
    /// ```
    pub fn trace(&mut self, name: impl AsRef<[u8]>, data: &Value) -> Result<Trace> {
        let outer = self.traced.replace(Vec::new());
        let output = self.render(name, data);
        let trace = std::mem::replace(&mut self.traced, outer).and_then(|mut traced| traced.pop());
        output.map(|output| trace.unwrap_or(Trace { output, pieces: Vec::new() }))
    }

    /// Records from now on how the templates use `map`, all that is in it, and the copies that they make.
    ///
    /// A map belongs to the one renderer that watches it. This fails if the map is beyond the [`limits`].
    ///
    /// ```
    /// use rk_template::{Access, Engine, Map, Step};
    ///
    /// let mut engine = Engine::new();
    /// engine.parse("page", "{{ if .debug }}on{{ end }}")?;
    /// let values = Map::from_iter([("debug", true), ("unused", true)]);
    ///
    /// let mut renderer = engine.renderer();
    /// renderer.watch(&values)?;
    /// renderer.render("page", &values.into())?;
    /// let [read] = &renderer.reads()[..] else { panic!("one read") };
    /// assert_eq!((read.path(), read.access()), (&[Step::Key("debug".into())][..], Access::Key));
    /// # Ok::<(), rk_template::Error>(())
    /// ```
    pub fn watch(&mut self, map: &Map) -> Result<()> {
        Value::from(map.clone()).guarded(|| {
            self.tracker.watch(map);
            Ok(())
        })
    }

    /// Like [`watch`](Self::watch), for only what is at the end of `keys`, if anything is. The rest costs nothing.
    pub fn watch_part(&mut self, map: &Map, keys: &[&str]) -> Result<()> {
        self.tracker.watch_part(map, keys)
    }

    /// The uses of the watched data so far, with those of one path next to each other.
    ///
    /// A map that is used whole has a read for every key below it. A merged key counts for all that were merged into it.
    pub fn reads(&self) -> Vec<Read> {
        self.tracker.report(&self.environment.sources)
    }

    /// Like [`reads`](Self::reads), but the next call gives only what is read after this one.
    pub fn take_reads(&mut self) -> Vec<Read> {
        let reads = self.reads();
        self.tracker.forget_reads();
        reads
    }

    /// Records from now on which templates run, for [`take_calls`](Self::take_calls).
    pub fn record_calls(&mut self) {
        self.called = Some(HashSet::default());
    }

    /// The names of the templates that have run since the last call of this, in no particular order.
    pub fn take_calls(&mut self) -> impl Iterator<Item = Str> + use<> {
        self.called.as_mut().map(std::mem::take).into_iter().flatten()
    }

    /// Looks up a key on behalf of the template, for a method or a [forwarding](crate::Function::forwarding) function.
    pub fn read_key(&mut self, map: &Map, key: impl AsRef<[u8]>) -> Option<Value> {
        self.tracker.read_key(map, key.as_ref())
    }

    /// Counts all of `value` as read, for a method or a forwarding function. Fails if it is beyond the [`limits`].
    pub fn read_whole(&mut self, value: &Value) -> Result<()> {
        limits::with_stack(|| self.tracker.read_all(value, Access::Whole))
    }

    /// Counts all of a map as read for going through its keys, which is fine even if it contains itself.
    pub(crate) fn read_every_key(&mut self, map: &Map) {
        self.tracker.read_all(&map.clone().into(), Access::Whole).ok();
    }

    fn find(&self, name: &[u8]) -> Option<Rc<Template>> {
        let scoped = self.scopes.iter().rev().filter_map(|scope| scope.defined.get(name));
        let candidates = scoped.chain(self.environment.templates.get(name));
        candidates.reduce(|inner, outer| if inner.body.blank { outer } else { inner }).cloned()
    }

    fn capture(&mut self, template: &Template, data: &Value) -> Result<Str> {
        let start = self.output.len();
        let rendered =
            self.enter().and_then(|()| self.run(template, data.clone())).map(|()| self.output[start..].into());
        self.output.truncate(start);
        rendered
    }

    pub(crate) fn step(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps > limits::STEPS {
            return Err(limits::exceeded(format!("loops and calls exceed the limit of {} steps", limits::STEPS)));
        }
        self.check_memory()
    }

    fn count_result(&mut self, result: &Value) -> Result<()> {
        self.result_bytes += match result {
            Value::String(text) => limits::check_bytes(text.len()).map(|()| text.len())?,
            Value::List(list) => limits::check_items(list.len()).map(|()| 16 * list.len())?,
            Value::Map(map) => map.len(),
            _ => 0,
        } as u64;
        if self.result_bytes > limits::RESULT_BYTES {
            let limit = limits::RESULT_BYTES >> 30;
            return Err(limits::exceeded(format!(
                "the results of functions add up to more than the limit of {limit} GiB"
            )));
        }
        self.check_memory()
    }

    fn check_memory(&self) -> Result<()> {
        // The lists of pieces grow by doubling.
        self.environment.ceiling.check(size_of_val(self.variables.as_slice()) + 2 * self.pieces * size_of::<Piece>())
    }

    /// Checks that one more call is allowed.
    fn enter(&mut self) -> Result<()> {
        if self.depth >= limits::CALL_DEPTH {
            let message = format!("templates call each other deeper than the limit of {}", limits::CALL_DEPTH);
            return Err(limits::exceeded(message + ": does the recursion end?"));
        }
        self.step()
    }

    fn run(&mut self, template: &Template, data: Value) -> Result<()> {
        let (first_slot, output_start, site) = (self.variables.len(), self.output.len(), self.tracker.site);
        let dot = Operand::from(data);
        self.variables.push(dot.clone());
        self.variables.resize_with(first_slot + template.body.slots, Operand::default);
        self.depth += 1;
        let outer_file = self.draws.file;
        if let Some(index) = template.source.index
            && template.name == template.source.name.as_str()
        {
            self.draws.file = index;
        }
        if let Some(called) = &mut self.called {
            called.insert(template.name.clone());
        }
        let mut call = Call {
            renderer: self,
            template,
            tree: &template.tree,
            first_slot,
            output_start,
            at: Span::default(),
            pieces: Vec::new(),
        };
        let explores = call.renderer.exploration.is_some();
        let outcome = if explores { call.explore(&dot) } else { call.nodes(template.body.nodes, &dot).map(drop) };
        let pieces = call.pieces;
        self.depth -= 1;
        self.variables.truncate(first_slot);
        self.tracker.site = site;
        self.draws.file = outer_file;
        if let Some(traced) = &mut self.traced {
            traced.push(Trace { output: self.output[output_start..].into(), pieces });
        }
        outcome
    }
}

impl fmt::Debug for Renderer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("depth", &self.depth).finish_non_exhaustive()
    }
}

impl<'a> Call<'a, '_> {
    fn text(&self, span: Span) -> &'a [u8] {
        self.template.source.slice(span)
    }

    fn shown(&self, span: Span) -> String {
        syntax::normalize(self.text(span))
    }

    /// Credits the reads that follow to `span`.
    fn reading_at(&mut self, span: Span) {
        if let Some(source) = self.template.source.index {
            self.renderer.tracker.site = crate::reads::Site { source, span };
        }
    }

    #[cold]
    fn error(&self, message: String) -> Error {
        self.locate(Error::of_kind(ErrorKind::Execution, message))
    }

    #[cold]
    fn locate(&self, error: Error) -> Error {
        self.locate_as(error, self.shown(self.at))
    }

    fn locate_as(&self, error: Error, expression: String) -> Error {
        error.at(self.template.source.locate(self.at), Some((self.template.name.to_string(), expression)))
    }
}
