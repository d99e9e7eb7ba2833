//! Finds the values that do not do what their author meant.
//!
//! Most values are beyond doubt before any template runs, so the rendering watches only the rest. Only if one of those
//! is then still unread do the templates run again, through all their branches.

mod declared;
mod explain;
mod intent;
mod nulls;
mod numbers;
mod sources;
mod unused;
mod usage;

use std::collections::HashSet;

use rk_core::Segment;
use rk_template::{Map, Renderer, Value};
use serde_json::Value as Json;

pub use self::explain::{Explanation, Setting};
use self::sources::Candidate;
use self::usage::Usage;
use crate::output::Outputs;
use crate::paths::values_key;
use crate::program::Program;
use crate::resolve::Member;
use crate::{Diagnostic, Origin, Values, Warning};

/// The way from the root chart's values to one of them.
type Path = Vec<Segment>;

/// Of each kind. More than this is a file meant for another chart.
const MAX_WARNINGS: usize = 100;

/// Each is looked for in every template.
const MAX_PARTS: usize = 16;

const GLOBAL: &str = "global";

/// The charts of a rendering and the user's values.
#[derive(Clone, Copy)]
struct Subject<'a> {
    root: &'a Member<'a>,
    given: &'a Values,
}

/// The doubts about a rendering's values.
pub(crate) struct Review<'a> {
    subject: Subject<'a>,
    values: Map,
    undeclared: Vec<Path>,
    numbers: Vec<numbers::Changed<'a>>,
    nulls: Vec<nulls::Ineffective<'a>>,
}

impl<'a> Review<'a> {
    /// Must come before the templates run on `renderer`, since they may change `values`.
    pub(crate) fn begin(
        root: &'a Member<'a>,
        given: &'a Values,
        values: &Map,
        renderer: &mut Renderer,
    ) -> Option<Self> {
        let subject = Subject { root, given };
        let review = Self {
            subject,
            values: values.clone(),
            undeclared: unused::undeclared(subject),
            numbers: numbers::changed(subject, values),
            nulls: nulls::ineffective(subject, values),
        };
        let doubted = review.undeclared.iter().chain(review.numbers.iter().map(|number| &number.path));
        let doubted = doubted.chain(review.nulls.iter().map(|null| &null.path));
        usage::watch(root, values, doubted, renderer).then_some(review)
    }

    pub(crate) fn finish(self, program: &Program, renderer: &mut Renderer, outputs: &Outputs) -> Vec<Warning> {
        let usage = Usage::new(self.subject.root, renderer.reads());
        let mut warnings = Vec::new();
        if !self.undeclared.is_empty() && !self.finds_every_key_read(&usage, program, renderer) {
            // What could not be explored might read anything.
            if let Some(possible) = Usage::explore(self.subject.root, &self.values, program, renderer) {
                warnings = unused::warnings(self.subject, &possible, program, &self.nulls);
            }
        }
        warnings.extend(numbers::warnings(&self.numbers, &usage, program, outputs));
        warnings.extend(self.nulls.iter().filter_map(|it| it.warning(&usage)).take(MAX_WARNINGS));
        let is_exempt = |path: &[Segment]| self.subject.given.exempt_keys().any(|key| path.starts_with(key));
        warnings.retain(|warning| !warning.value_path().is_some_and(|path| is_exempt(path.segments())));
        let position = |warning: &Warning| warning.place().map(|at| (at.file().to_owned(), at.line()));
        warnings.sort_by_cached_key(position);
        warnings
    }

    /// Most unread keys belong to a part of the chart that is switched off. The few templates that name that part show
    /// this, at a fraction of the cost of exploring all.
    fn finds_every_key_read(&self, usage: &Usage, program: &Program, renderer: &mut Renderer) -> bool {
        let (root, unread) = (self.subject.root, unused::unread(self.subject, usage));
        let parts: HashSet<_> = unread.iter().filter_map(|path| key(path.get(owners(root, path).len() - 1)?)).collect();
        let names_a_part = |path: &str| parts.iter().any(|part| program.mentions(path, part));
        unread.is_empty()
            || parts.len() <= MAX_PARTS
                && Usage::explore_watched(root, names_a_part, program, renderer)
                    .is_some_and(|usage| unused::unread(self.subject, &usage).is_empty())
    }
}

/// The paths that a template reads in any branch, or that switch a subchart. `None` if that cannot be told.
pub(crate) fn in_use(root: &Member, values: &Map, program: &Program) -> Option<HashSet<Path>> {
    let mut renderer = program.renderer();
    renderer.watch(values).ok()?;
    // The exploration reaches what a rendering that fails does not.
    let _ = program.run(&mut renderer, &mut Vec::new());
    let usage = Usage::explore(root, values, program, &mut renderer)?;
    let mut paths: HashSet<_> = usage.all().map(|(path, _)| path.clone()).collect();
    for (scope, member) in members(root) {
        for switch in member.chart.metadata.dependencies().iter().flat_map(declared::switches) {
            let is_tag = switch.first().and_then(key) == Some("tags");
            paths.insert(if is_tag { switch } else { [scope.clone(), switch].concat() });
        }
    }
    Some(paths)
}

/// A message that starts with the value's name, and points to where it was set.
fn describe(path: &[Segment], source: &Candidate, problem: &str) -> Diagnostic {
    match source.origin() {
        Some(Origin::File(place)) => Diagnostic::new(format!("{} {problem}", values_key(path))).at(place),
        Some(Origin::Flag(flag)) => Diagnostic::new(format!("{} (from {flag}) {problem}", values_key(path))),
        _ => Diagnostic::new(format!("{} {problem}", values_key(path))),
    }
}

fn key(step: &Segment) -> Option<&str> {
    if let Segment::Key(key) = step { Some(key) } else { None }
}

fn joined(path: &[Segment], step: impl Into<Segment>) -> Path {
    path.iter().cloned().chain([step.into()]).collect()
}

fn value_at(values: &Map, path: &[Segment]) -> Option<Value> {
    path.iter().try_fold(values.clone().into(), |value: Value, step| match step {
        Segment::Key(key) => value.as_map()?.get(key),
        Segment::Index(index) => value.as_list()?.get(*index),
    })
}

/// The paths below `json` of the parts that are `wanted`. It builds no path to any other, since most are not.
fn find(json: &Json, wanted: fn(&Json) -> bool) -> Vec<Path> {
    fn reversed(json: &Json, wanted: fn(&Json) -> bool, found: &mut Vec<Path>) {
        if wanted(json) {
            found.push(Path::new());
        }
        let mut descend = |inner, step: &dyn Fn() -> Segment| {
            let before = found.len();
            reversed(inner, wanted, found);
            found[before..].iter_mut().for_each(|path| path.push(step()));
        };
        match json {
            Json::Object(map) => map.iter().for_each(|(key, inner)| descend(inner, &|| key.as_str().into())),
            Json::Array(items) => items.iter().enumerate().for_each(|(at, inner)| descend(inner, &|| at.into())),
            _ => {}
        }
    }
    let mut found = Vec::new();
    reversed(json, wanted, &mut found);
    found.iter_mut().for_each(|path| path.reverse());
    found
}

/// Each chart of the rendering with the path of its values, parents first.
fn members<'a>(root: &'a Member<'a>) -> Vec<(Path, &'a Member<'a>)> {
    let mut all = vec![(Path::new(), root)];
    let mut next = 0;
    while let Some((scope, member)) = all.get(next).cloned() {
        all.extend(member.children.iter().map(|child| (joined(&scope, child.name), child)));
        next += 1;
    }
    all
}

/// The charts whose values `path` lies in, outermost first. The index of each is the length of its own path.
fn owners<'a>(root: &'a Member<'a>, path: &[Segment]) -> Vec<&'a Member<'a>> {
    let mut steps = path.iter().map_while(key);
    let child = |member: &&'a Member<'a>| {
        let name = steps.next()?;
        member.children.iter().find(|child| child.name == name)
    };
    std::iter::successors(Some(root), child).collect()
}

/// For a path below some chart's `global`, the path of that chart and the rest, which starts with `global`.
fn split_global<'p>(root: &Member, path: &'p [Segment]) -> Option<(&'p [Segment], &'p [Segment])> {
    let at = path.iter().position(|step| key(step) == Some(GLOBAL))?;
    (owners(root, path).len() == at + 1).then(|| path.split_at(at))
}
