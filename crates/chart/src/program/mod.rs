//! The templates of all charts in a rendering, parsed into one namespace, each with its data.

mod collisions;
mod failure;
mod files;
mod formats;
mod functions;
mod lenient;
mod objects;
mod redact;
mod toml;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use bstr::ByteSlice;
use rk_template::{Draw, Engine, Location, Map, Renderer, Value};
use serde_json::Value as Json;

use self::collisions::Collisions;
pub use self::functions::Lookup;
use self::functions::NO_VALUE;
use self::objects::Types;
use self::redact::TemplateWords;
use crate::chart::base_name;
use crate::output::{Outputs, Spot};
use crate::resolve::{Member, table};
use crate::{Capabilities, Chart, Error, ErrorKind, File, Place, Release, Result, Warning, limits};

type LookupFn = dyn Fn(&Lookup<'_>) -> Result<Option<Json>, String> + Send + Sync;

/// What templates see and can do, apart from their charts and values.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) release: Release,
    pub(crate) capabilities: Capabilities,
    pub(crate) lookup: Option<Arc<LookupFn>>,
    pub(crate) dns: bool,
    /// What the random functions give first, if their results are recorded.
    pub(crate) draws: Option<Arc<[Draw]>>,
}

pub(crate) struct Program<'a> {
    engine: Engine,
    types: Types,
    /// By their paths, such as `shop/charts/db/templates/service.yaml`.
    templates: BTreeMap<String, Template<'a>>,
    draws: Option<Arc<[Draw]>>,
}

struct Template<'a> {
    chart: &'a Chart,
    file: &'a File,
    /// What `.` is. The templates of one chart share it, and see each other's changes.
    data: Map,
}

impl<'a> Program<'a> {
    pub(crate) fn new(context: &Context, root: &Member<'a>, values: &Map) -> Result<Self> {
        let mut engine = Engine::new();
        functions::register(&mut engine, context);
        let mut program =
            Self { engine, types: Types::new(), templates: BTreeMap::new(), draws: context.draws.clone() };
        let shared = [("Release", context.release.to_value()), ("Capabilities", context.capabilities.to_value())];
        program.add(root, root.name, values, &shared);
        for (path, template) in in_helm_order(&program.templates) {
            if let Err(cause) = program.engine.parse_shared(path, template.file.data.clone()) {
                return Err(program.explain(&cause));
            }
        }
        Ok(program)
    }

    /// Adds the templates of `member` and of those below it, and returns its data.
    fn add(&mut self, member: &Member<'a>, path: &str, values: &Map, shared: &[(&str, Value)]) -> Map {
        let add_child = |child: &Member<'a>| {
            let values = table(values, child.name).unwrap_or_default();
            (child.name, self.add(child, &format!("{path}/charts/{}", child.name), &values, shared))
        };
        let subcharts: Map = member.children.iter().map(add_child).collect();
        let own = [
            ("Chart", objects::chart(member, path == member.name)),
            ("Files", self.types.files(member.chart)),
            ("Subcharts", subcharts.into()),
            ("Values", self.types.values(values)),
        ];
        let data: Map = shared.iter().cloned().chain(own).collect();
        let chart = member.chart;
        for file in chart.templates().filter(|file| !chart.metadata.is_library() || is_partial(&file.name)) {
            self.templates.insert(format!("{path}/{}", file.name), Template { chart, file, data: data.clone() });
        }
        data
    }

    pub(crate) fn renderer(&self) -> Renderer<'_> {
        let mut renderer = self.engine.renderer();
        if let Some(draws) = &self.draws {
            renderer.record_draws(draws);
        }
        renderer
    }

    pub(crate) fn run(&self, renderer: &mut Renderer, warnings: &mut Vec<Warning>) -> Result<Outputs> {
        let (mut outputs, mut written) = (Outputs::new(), 0);
        let mut collisions = Collisions::possible_in(&self.engine);
        if collisions.is_some() {
            renderer.record_calls();
        }
        for (path, data) in self.calls() {
            let output = renderer.render(path, &data).map_err(|cause| self.explain(&cause))?;
            written += output.len();
            if written > limits::OUTPUT_BYTES {
                let message = format!("the templates write more than the limit of {} MiB", limits::OUTPUT_BYTES >> 20);
                return Err(Error::new(ErrorKind::Limit, message));
            }
            outputs.insert(path.to_owned(), functions::without_no_value(output));
            if let Some(collisions) = &mut collisions {
                collisions.note(path, renderer.take_calls());
            }
        }
        warnings.extend(collisions.and_then(Collisions::warning));
        Ok(outputs)
    }

    /// The templates before the one in question run too, since they may change its data.
    pub(crate) fn trace(&self, spot: &Spot) -> Result<Vec<Place>> {
        let mut renderer = self.renderer();
        for (path, data) in self.calls() {
            if path == spot.path {
                let trace = renderer.trace(path, &data).map_err(|cause| self.explain(&cause))?;
                let chain = trace.locate(offset_of(spot, trace.output()));
                return Ok(self.places(chain.iter().rev()));
            }
            renderer.render(path, &data).map_err(|cause| self.explain(&cause))?;
        }
        Ok(Vec::new())
    }

    /// Each template that prints, with its data, which is right only until the next one is taken.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&str, Value)> {
        in_helm_order(&self.templates).into_iter().filter(|(path, _)| !is_partial(path)).map(|(path, template)| {
            let base = format!("{}templates", path.strip_suffix(template.file.name()).unwrap_or_default());
            let about = Map::from_iter([("BasePath", base.as_str()), ("Name", path)]);
            template.data.insert("Template", self.types.values(&about));
            (path, self.types.values(&template.data))
        })
    }

    pub(crate) fn explain(&self, cause: &rk_template::Error) -> Error {
        let texts = self.templates.iter().flat_map(|(path, template)| [path.as_bytes(), template.file.data()]);
        failure::explain(cause, &TemplateWords::of(texts))
            .at(self.places(cause.frames().rev().filter_map(rk_template::Frame::location)))
    }

    pub(crate) fn mentions(&self, path: &str, word: &str) -> bool {
        self.templates.get(path).is_some_and(|template| template.file.data().contains_str(word))
    }

    pub(crate) fn expression(&self, location: &Location) -> &[u8] {
        self.templates.get(location.file()).and_then(|it| it.file.data().get(location.span())).unwrap_or_default()
    }

    /// Leaves out the repeats of a recursion, and places within a text given to `tpl`, which is in no file.
    pub(crate) fn places<'l>(&self, chain: impl Iterator<Item = &'l Location>) -> Vec<Place> {
        let mut distinct = Vec::new();
        for location in chain {
            if !distinct.contains(&location) {
                distinct.push(location);
            }
        }
        let place = |location: &Location| {
            let Template { chart, file, .. } = self.templates.get(location.file())?;
            Some(chart.place(file, failure::on_its_line(location, file.data())))
        };
        distinct.into_iter().filter_map(place).collect()
    }
}

/// Deepest first, so that of two definitions of one name the parent chart's comes later and wins.
fn in_helm_order<'t, 'a>(templates: &'t BTreeMap<String, Template<'a>>) -> Vec<(&'t str, &'t Template<'a>)> {
    let mut ordered: Vec<_> = templates.iter().rev().map(|(path, template)| (path.as_str(), template)).collect();
    ordered.sort_by_cached_key(|(path, _)| Reverse(path.matches('/').count()));
    ordered
}

fn is_partial(path: &str) -> bool {
    base_name(path).starts_with('_')
}

/// Goes by line and column, since a random value may have had another length in the rendering that gave the spot.
fn offset_of(spot: &Spot, output: &[u8]) -> usize {
    let start: usize = output.lines_with_terminator().take(spot.line).map(<[u8]>::len).sum();
    let line = output[start..].lines().next().unwrap_or_default();
    let column =
        line.find_iter(NO_VALUE).fold(spot.column, |column, at| column + usize::from(at <= column) * NO_VALUE.len());
    (start + column.min(line.len().saturating_sub(1))).min(output.len().saturating_sub(1))
}
