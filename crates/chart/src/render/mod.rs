//! Runs a chart's templates.

mod inputs;
mod lenient;

use std::fmt;
use std::sync::Arc;

use rk_template::{Draw, Map};
use serde_json::Value as Json;

use crate::output::{self, Spot};
use crate::program::{Context, Program};
use crate::resolve::{Member, Resolved, resolve};
use crate::review::Review;
use crate::{
    Capabilities, Chart, Document, Error, ErrorKind, Explanation, Lookup, Place, Release, Rendered, Result, Values,
    Warning, schema,
};

/// A rendering of a chart, ready to [`run`](Self::run).
///
/// ```
/// use rk_chart::{Chart, Release, Render, Values};
///
/// let chart = Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
///     ("templates/NOTES.txt", r#"{{ (lookup "v1" "Service" "prod" "shop").spec.clusterIP }}"#),
/// ])?;
/// let rendered = Render::new(&chart, &Values::new(), Release::new("blue", "prod")?)
///     .lookup(|wanted| Ok((wanted.kind() == "Service").then(|| serde_json::json!({"spec": {"clusterIP": "None"}}))))
///     .run()?;
/// assert_eq!(rendered.notes(), "None");
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Render<'a> {
    chart: &'a Chart,
    values: &'a Values,
    context: Context,
    check_schema: bool,
    review_values: bool,
    subchart_notes: bool,
}

impl<'a> Render<'a> {
    /// A rendering without a cluster.
    pub fn new(chart: &'a Chart, values: &'a Values, release: Release) -> Self {
        let context = Context { release, capabilities: Capabilities::new(), lookup: None, dns: false, draws: None };
        Self { chart, values, context, check_schema: true, review_values: false, subchart_notes: false }
    }

    /// Sets what templates see of the cluster's version and APIs.
    #[must_use]
    pub fn capabilities(self, capabilities: Capabilities) -> Self {
        Self { context: Context { capabilities, ..self.context }, ..self }
    }

    /// Answers the template function `lookup` with an object or a list, with `None` if there is none, or with a
    /// message that fails the rendering. Without this, nothing is ever found.
    #[must_use]
    pub fn lookup(self, lookup: impl Fn(&Lookup<'_>) -> Result<Option<Json>, String> + Send + Sync + 'static) -> Self {
        Self { context: Context { lookup: Some(Arc::new(lookup)), ..self.context }, ..self }
    }

    /// Lets `getHostByName` ask the system's resolver. By default it returns nothing, so a chart can leak nothing.
    #[must_use]
    pub fn dns(self, dns: bool) -> Self {
        Self { context: Context { dns, ..self.context }, ..self }
    }

    /// Whether the values are checked against each `values.schema.json`, as they are by default.
    #[must_use]
    pub fn check_schema(self, check_schema: bool) -> Self {
        Self { check_schema, ..self }
    }

    /// Whether to fill [`Rendered::value_warnings`], which by default stays empty.
    #[must_use]
    pub fn review_values(self, review_values: bool) -> Self {
        Self { review_values, ..self }
    }

    /// Whether the notes include those of the subcharts.
    #[must_use]
    pub fn subchart_notes(self, subchart_notes: bool) -> Self {
        Self { subchart_notes, ..self }
    }

    /// Fills [`Rendered::draws`]. The random functions first give `replayed`, which an earlier rendering recorded.
    ///
    /// With a live password put in place of its draw, every use of that draw follows, a checksum too.
    #[must_use]
    pub fn draws(self, replayed: Arc<[Draw]>) -> Self {
        Self { context: Context { draws: Some(replayed), ..self.context }, ..self }
    }

    /// Renders the chart.
    pub fn run(&self) -> Result<Rendered> {
        let metadata = self.chart.metadata();
        if metadata.is_library() {
            return Err(Error::new(ErrorKind::Chart, "library charts are not installable")
                .hint(format!("{} only defines templates: make it a dependency of another chart", metadata.name())));
        }
        let mut warnings = Vec::new();
        let Resolved { root, values } = resolve(self.chart, self.values, &mut warnings)?;
        if !self.check_schema {
            self.run_templates(&root, &values, warnings)
        } else if self.context.lookup.is_some() || self.context.dns {
            // Templates that can reach outside must not run on values that the schema refuses.
            schema::check(&root, &values, self.values)?;
            self.run_templates(&root, &values, warnings)
        } else {
            schema::check_during(&root, &values, self.values, || self.run_templates(&root, &values, warnings))
        }
    }

    fn run_templates(&self, root: &Member, values: &Map, mut warnings: Vec<Warning>) -> Result<Rendered> {
        let metadata = self.chart.metadata();
        self.context.capabilities.check(metadata)?;
        let program = Program::new(&self.context, root, values)?;
        let mut renderer = program.renderer();
        let review = if self.review_values { Review::begin(root, self.values, values, &mut renderer) } else { None };
        let mut files = program.run(&mut renderer, &mut warnings)?;
        let draws = renderer.take_draws();
        let value_warnings = review.map_or_else(Vec::new, |review| review.finish(&program, &mut renderer, &files));
        let notes = output::take_notes(&mut files, metadata.name(), self.subchart_notes);
        let sorted = output::sort(&files, &mut warnings).map_err(|(error, spot)| {
            error.at(self.trace(&spot).unwrap_or_default()).with_output(output::unchecked(&files))
        })?;
        Ok(Rendered::new(sorted, root.crds(root.name), notes, warnings)
            .with_value_warnings(value_warnings)
            .with_draws(draws))
    }

    /// Tells which layers set one value and which lines read it. `key` is spelled as for [`Values::set`].
    ///
    /// The values need not meet the schema, and the templates may fail.
    pub fn explain(&self, key: &str) -> Result<Explanation> {
        let Resolved { root, values } = resolve(self.chart, self.values, &mut Vec::new())?;
        Explanation::new(&root, self.values, &values, &Program::new(&self.context, &root, &values)?, key)
    }

    /// What the templates start from as `.Values`: the given values over the defaults of the charts that take part.
    pub fn values(&self) -> Result<Json> {
        let values = rk_template::Value::from(resolve(self.chart, self.values, &mut Vec::new())?.values);
        values.to_json().map_err(Error::limit)
    }

    /// The place in a template that wrote the byte at `offset` of a document's text, and then each call that led there.
    ///
    /// This renders the chart again, so that a rendering in which nothing is wrong pays nothing for it.
    pub fn locate(&self, document: &Document, offset: usize) -> Result<Vec<Place>> {
        self.trace(&document.spot(offset))
    }

    fn trace(&self, spot: &Spot) -> Result<Vec<Place>> {
        let Resolved { root, values } = resolve(self.chart, self.values, &mut Vec::new())?;
        Program::new(&self.context, &root, &values)?.trace(spot)
    }
}

impl fmt::Debug for Render<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Render")
            .field("chart", self.chart)
            .field("release", &self.context.release)
            .finish_non_exhaustive()
    }
}
