use std::fmt;
use std::rc::Rc;

use bytes::Bytes;
use foldhash::HashMap;

use crate::memory::Ceiling;
use crate::render::{Environment, Functions};
use crate::syntax::{self, Parsed, Source, Template};
use crate::{IntoFunction, MissingKey, Renderer, Result, Str, functions};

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
    environment: Environment,
    /// By their text. The subcharts of one chart often carry the same library, which is then parsed once.
    parsed: HashMap<Bytes, Parsed>,
    /// The templates that a later one of their name replaced, in the order of that.
    replaced: Vec<Rc<Template>>,
}

/// A named template that a later one of its name has replaced.
#[derive(Clone, Copy, Debug)]
pub struct ReplacedTemplate<'a> {
    /// The template's name.
    pub name: &'a Str,
    /// The file that defines it.
    pub file: &'a str,
    /// The file whose definition is in effect.
    pub winner: &'a str,
    /// Whether the two say the same.
    pub is_same: bool,
}

impl Engine {
    /// An engine with Go's built-in functions and Sprig's.
    pub fn new() -> Self {
        let mut engine = Self::without_sprig();
        functions::register_sprig(&mut engine.environment.functions);
        engine
    }

    /// An engine with Go's built-in functions alone.
    pub fn without_sprig() -> Self {
        let mut functions = Functions::new();
        functions::register_builtins(&mut functions);
        let environment = Environment {
            functions,
            templates: HashMap::default(),
            sources: Vec::new(),
            missing_key: MissingKey::default(),
            ceiling: Ceiling::from_here(),
        };
        Self { environment, parsed: HashMap::default(), replaced: Vec::new() }
    }

    /// Adds Helm's functions on durations, such as `durationSeconds` and `mustToDuration`.
    pub fn duration_functions(&mut self) -> &mut Self {
        functions::durations::register(&mut self.environment.functions);
        self
    }

    /// Chooses what a missing key gives.
    pub fn missing_key(&mut self, mode: MissingKey) -> &mut Self {
        self.environment.missing_key = mode;
        self
    }

    /// Adds a [`Function`](crate::Function), or replaces the one of that name. A name must be known before a text that uses it is parsed.
    pub fn function<Signature>(&mut self, name: &'static str, function: impl IntoFunction<Signature>) -> &mut Self {
        self.environment.functions.add(name, function);
        // The new function may take the place of `and`, `or` or `len`, which the parser resolves itself.
        self.parsed.clear();
        self
    }

    /// Adds `text` as the template `name`, and the templates that it defines.
    ///
    /// A later template replaces an earlier one of its name, unless it holds nothing but white space and comments.
    /// Nothing is added if the text has an error.
    pub fn parse(&mut self, name: &str, text: impl AsRef<[u8]>) -> Result<()> {
        self.parse_shared(name, Bytes::copy_from_slice(text.as_ref()))
    }

    /// Like [`parse`](Self::parse), without a copy of the text.
    pub fn parse_shared(&mut self, name: &str, text: Bytes) -> Result<()> {
        let environment = &mut self.environment;
        let index = u32::try_from(environment.sources.len()).ok();
        let parsed = match self.parsed.get(&text).and_then(|known| known.for_file(name, index, environment.ceiling)) {
            Some(parsed) => parsed,
            None => {
                let source = Rc::new(Source::new(name, text, index));
                syntax::parse(&source, &environment.functions.indices, environment.ceiling)?
            }
        };
        environment.sources.push(Rc::clone(&parsed.main.source));
        for template in parsed.defined.values().chain([&parsed.main]) {
            if !template.body.blank || !environment.templates.contains_key(&template.name) {
                let earlier = environment.templates.insert(template.name.clone(), Rc::clone(template));
                self.replaced.extend(earlier.filter(|earlier| !earlier.body.blank));
            }
        }
        self.parsed.insert(parsed.main.source.text.clone(), parsed);
        Ok(())
    }

    /// The definitions that are no longer in effect. Of one name, the later comes later.
    pub fn replaced_templates(&self) -> impl Iterator<Item = ReplacedTemplate<'_>> {
        self.replaced.iter().filter_map(|loser| {
            let winner = self.environment.templates.get(&loser.name)?;
            let is_same = loser.has_body_of(winner);
            Some(ReplacedTemplate { name: &loser.name, file: &loser.source.name, winner: &winner.source.name, is_same })
        })
    }

    /// Starts a rendering. Use one renderer for all templates that share data: it holds the caches and the reads.
    pub fn renderer(&self) -> Renderer<'_> {
        Renderer::new(&self.environment)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("templates", &self.environment.templates.len()).finish_non_exhaustive()
    }
}
