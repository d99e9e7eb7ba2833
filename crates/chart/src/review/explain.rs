//! Where one value came from, and where it goes.

use std::fmt;

use rk_core::Segment;
use rk_template::{Location, Map};
use serde_json::Value as Json;

use super::intent::KnownKeys;
use super::sources::Candidate;
use super::usage::Usage;
use super::{Subject, joined, value_at};
use crate::paths::values_key;
use crate::program::Program;
use crate::resolve::Member;
use crate::{Error, Origin, Place, Result, Values};

/// The story of one value, from [`Render::explain`](crate::Render::explain). `Debug` leaves out the values.
///
/// ```
/// use rk_chart::{Chart, Release, Render, Set, Values};
///
/// let chart = Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
///     ("values.yaml", "mode: slow"),
///     ("templates/settings.yaml", "kind: ConfigMap\ndata: {mode: {{ .Values.mode }}}"),
/// ])?;
/// let mut values = Values::new();
/// values.set(Set::Typed, "mode=fast")?;
///
/// let mode = Render::new(&chart, &values, Release::new("blue", "default")?).explain("mode")?;
/// assert_eq!(mode.settings().iter().map(|setting| setting.value()).collect::<Vec<_>>(), ["fast", "slow"]);
/// assert_eq!(mode.readers()[0].line(), 2);
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Explanation {
    value: Option<Json>,
    settings: Vec<Setting>,
    readers: Vec<Place>,
    dormant_readers: Vec<Place>,
    switched: Vec<String>,
    hint: Option<String>,
    failure: Option<crate::Diagnostic>,
}

/// What one layer says about a value. `Debug` leaves out the value.
#[derive(Clone)]
pub struct Setting {
    key: String,
    value: Json,
    written: Option<String>,
    origin: Origin,
}

impl Explanation {
    /// What the templates get, if anything.
    pub fn value(&self) -> Option<&Json> {
        self.value.as_ref()
    }

    /// Every layer that sets the key, the winner first.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// The lines that read it or something below it, by name or as part of a map.
    pub fn readers(&self) -> &[Place] {
        &self.readers
    }

    /// The lines that would read it in branches that these values do not take.
    pub fn dormant_readers(&self) -> &[Place] {
        &self.dormant_readers
    }

    /// The subcharts whose condition or tag it is.
    pub fn switched_subcharts(&self) -> &[String] {
        &self.switched
    }

    /// For a key that no line reads, what may have been meant.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Why the rendering stopped early, if it did. The lines that it did not reach count as dormant.
    pub fn failure(&self) -> Option<&crate::Diagnostic> {
        self.failure.as_ref()
    }

    pub(crate) fn new(root: &Member, given: &Values, values: &Map, program: &Program, key: &str) -> Result<Self> {
        let (subject, path) = (Subject { root, given }, Values::parse_key(key)?);
        let value = value_at(values, &path).map(|value| value.to_json()).transpose().map_err(Error::limit)?;

        let mut renderer = program.renderer();
        renderer.watch(values).map_err(Error::limit)?;
        let failure = program.run(&mut renderer, &mut Vec::new()).err().map(|error| error.diagnostic().clone());
        let actual = Usage::new(root, renderer.reads());
        let possible = Usage::explore(root, values, program, &mut renderer);
        let readers = lines(&actual, &path, program);
        let mut dormant_readers = possible.as_ref().map_or_else(Vec::new, |usage| lines(usage, &path, program));
        dormant_readers.retain(|place| !readers.iter().any(|read| line_of(read) == line_of(place)));

        let switched = switched(root, &path);
        let hint = (readers.is_empty() && dormant_readers.is_empty() && switched.is_empty()).then(|| {
            let known_keys = KnownKeys::new(root, possible.as_ref().unwrap_or(&actual));
            let guess = || known_keys.intent(&path, value.as_ref().unwrap_or(&Json::Null));
            super::declared::absent_owner(root, &path)
                .map(|name| format!("the subchart {name} is switched off"))
                .or_else(guess)
        });
        let settings = subject.sources(&path).iter().filter_map(Setting::new).collect();
        Ok(Self { value, settings, readers, dormant_readers, switched, hint: hint.flatten(), failure })
    }
}

impl Setting {
    /// The key as that layer has it. It differs in a subchart's file, for an assignment below the key, and where the
    /// layer replaces something above the key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// What the layer gives it.
    pub fn value(&self) -> &Json {
        &self.value
    }

    /// How a number or a boolean is spelled there.
    pub fn written(&self) -> Option<&str> {
        self.written.as_deref()
    }

    /// Where that is.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    fn new(source: &Candidate) -> Option<Self> {
        let Candidate { layer, path, .. } = source;
        let path = if layer.root().starts_with(path) {
            layer.root()
        } else {
            let mut prefixes = (1..=path.len()).rev().map(|length| &path[..length]);
            let (deepest, value) = prefixes.find_map(|prefix| Some((prefix, layer.get(prefix)?)))?;
            // Maps merge, and anything else that the user gives hides what is beneath it.
            (deepest == path || !source.is_default && !value.is_object()).then_some(deepest)?
        };
        let source = Candidate { path: path.to_vec(), ..source.clone() };
        let value = source.value()?.clone();
        let written = if value.is_number() || value.is_boolean() { source.word().map(str::to_owned) } else { None };
        Some(Self { key: values_key(path), value, written, origin: source.origin()? })
    }
}

/// One place for each line. A list's items have no reads of their own, so those of the list stand in.
fn lines(usage: &Usage, path: &[Segment], program: &Program) -> Vec<Place> {
    let list = &path[..path.iter().rposition(|step| super::key(step).is_some()).map_or(0, |last| last + 1)];
    let reads = usage.all().filter(|(read, _)| read.starts_with(path) || read.as_slice() == list);
    let mut locations: Vec<&Location> = reads.map(|(_, read)| read.location()).collect();
    locations.sort_by_key(|at| (at.file(), at.line(), at.span().start, at.span().end));
    locations.dedup_by_key(|at| (at.file(), at.line()));
    let mut places: Vec<_> = locations.into_iter().flat_map(|at| program.places([at].into_iter())).collect();
    // The aliases of a subchart share its files.
    places.sort_by(|a, b| line_of(a).cmp(&line_of(b)));
    places.dedup_by(|a, b| line_of(a) == line_of(b));
    places
}

fn line_of(place: &Place) -> (&str, usize) {
    (place.file(), place.line())
}

fn switched(root: &Member, path: &[Segment]) -> Vec<String> {
    let mut names = Vec::new();
    for (scope, member) in super::members(root) {
        for dependency in member.chart.metadata.dependencies() {
            let is_this = |switch: Vec<Segment>| match switch.first().and_then(super::key) {
                Some("tags") => switch == path,
                _ => path.strip_prefix(scope.as_slice()) == Some(&switch),
            };
            if super::declared::switches(dependency).any(is_this) {
                names.push(values_key(&joined(&scope, dependency.key())));
            }
        }
    }
    names
}

impl fmt::Debug for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explanation").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setting").field("key", &self.key).field("origin", &self.origin).finish_non_exhaustive()
    }
}
