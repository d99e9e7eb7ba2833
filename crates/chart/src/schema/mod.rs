//! Checks values against `values.schema.json`. No schema is ever downloaded, and no message quotes a value.

mod offline;
mod patterns;
mod quick;

use std::thread;

use boon::{CompileError, ErrorKind as Broken, InstanceToken, Schemas, ValidationError};
use rk_core::{Remedy, Segment, hint};
use rk_template::{Map, Value};
use serde_json::Value as Json;

use self::patterns::Patterns;
use self::quick::Metaschemas;
use crate::paths::values_key;
use crate::resolve::Member;
use crate::{Chart, Error, ErrorKind, File, Origin, Place, Result, Values};

const FILE: &str = "values.schema.json";
const URL: &str = "file:///values.schema.json";
/// Each place costs a pass over its file.
const MOST_LOCATED: usize = 100;
/// The validator recurses as deep as the schema and the values nest.
const STACK_BYTES: usize = 8 << 20;

/// Checks each chart's values against its own schema, and reports all that is wrong at once.
pub(crate) fn check(root: &Member, values: &Map, given: &Values) -> Result<()> {
    check_all(&subjects(root, values, &[])?, given)
}

/// Like [`check`], on another thread while `work` runs, since compiling a schema can take longer than rendering.
///
/// The check sees the values as they were before `work`, and its error comes first.
pub(crate) fn check_during<T>(
    root: &Member,
    values: &Map,
    given: &Values,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let subjects = subjects(root, values, &[])?;
    if subjects.is_empty() {
        return work();
    }
    let check = || check_all(&subjects, given);
    thread::scope(|scope| {
        let Ok(checking) = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, check) else {
            return check().and_then(|()| work());
        };
        let outcome = work();
        checking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        outcome
    })
}

/// A chart that has a schema, with its values and their path from the root's.
struct Subject<'a> {
    chart: &'a Chart,
    schema: &'a File,
    values: Json,
    scope: Vec<Segment>,
}

fn subjects<'a>(member: &Member<'a>, values: &Map, scope: &[Segment]) -> Result<Vec<Subject<'a>>> {
    let mut all = Vec::new();
    if let Some(schema) = member.chart.file(FILE) {
        let values = Value::from(values.clone()).to_json().map_err(Error::limit)?;
        all.push(Subject { chart: member.chart, schema, values, scope: scope.to_vec() });
    }
    for child in &member.children {
        let values = values.get(child.name).and_then(|found| found.as_map().cloned()).unwrap_or_default();
        all.extend(subjects(child, &values, &[scope, &[child.name.into()]].concat())?);
    }
    Ok(all)
}

fn check_all(subjects: &[Subject], given: &Values) -> Result<()> {
    if pass_quickly(subjects) {
        return Ok(());
    }
    let mut report =
        Report { given, patterns: Patterns::default(), lines: String::new(), places: Vec::new(), located: 0 };
    subjects.iter().try_for_each(|subject| report.validate(subject))?;
    if report.lines.is_empty() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Schema, format!("the values do not meet the chart's schema:{}", report.lines))
        .at(report.places))
}

/// `false` gives no verdict.
fn pass_quickly(subjects: &[Subject]) -> bool {
    let mut metaschemas = Metaschemas::default();
    let passes = |subject: &Subject| {
        let Ok(mut schema) = parse(subject.schema) else { return false };
        Patterns::default().translate(&mut schema);
        metaschemas.all_is_well(schema, &subject.values)
    };
    subjects.iter().all(|subject| quick::may_save_time(subject.schema.data())) && subjects.iter().all(passes)
}

/// The content of a `values.schema.json`, or what is wrong with it and where.
pub(crate) fn parse(file: &File) -> Result<Json, String> {
    let text = rk_yaml::decode_text(file.data())
        .map_err(|cause| format!("{cause} at line {} column {}", cause.line(), cause.column()))?;
    serde_json::from_str(&text).map_err(|cause| cause.to_string())
}

struct Report<'a> {
    given: &'a Values,
    patterns: Patterns,
    lines: String,
    places: Vec<Place>,
    located: usize,
}

impl Report<'_> {
    fn validate(&mut self, Subject { chart, schema, values, scope }: &Subject) -> Result<()> {
        let mut schema = parse(schema).map_err(|cause| unusable(chart, cause))?;
        self.patterns.translate(&mut schema);
        let (mut compiler, mut schemas) = (offline::compiler(), Schemas::new());
        compiler.add_resource(URL, schema).map_err(|cause| unusable(chart, cause))?;
        let index = compiler.compile(URL, &mut schemas).map_err(|cause| match cause {
            CompileError::LoadUrlError { url, .. } => {
                unusable(chart, format!("it refers to {url}, and rk fetches no schemas"))
            }
            other => unusable(chart, format!("{other:#}")),
        })?;
        if let Err(broken) = schemas.validate(values, index) {
            self.describe(&broken, scope, 1);
        }
        Ok(())
    }

    fn describe(&mut self, broken: &ValidationError, scope: &[Segment], mut depth: usize) {
        if let Some(problem) = problem(&broken.kind, &self.patterns) {
            let steps = broken.instance_location.tokens.iter().map(|token| match token {
                InstanceToken::Prop(key) => Segment::from(key.as_ref()),
                InstanceToken::Item(index) => Segment::Index(*index),
            });
            let mut path: Vec<_> = scope.iter().cloned().chain(steps).collect();
            let subject = if path.is_empty() { "the top level".to_owned() } else { values_key(&path) };
            self.lines += &format!("\n{}{subject}: {problem}", "  ".repeat(depth));
            if let Broken::AdditionalProperties { got } = &broken.kind {
                path.extend(got.first().map(|key| Segment::from(key.as_ref())));
            }
            self.located += 1;
            if self.located <= MOST_LOCATED
                && !path.is_empty()
                && let Some(Origin::File(place)) = self.given.layers().iter().rev().find_map(|it| it.origin(&path))
                && !self.places.contains(&place)
            {
                self.places.push(place);
            }
            depth += 1;
        }
        broken.causes.iter().for_each(|cause| self.describe(cause, scope, depth));
    }
}

/// `None` for what only groups other problems.
fn problem(broken: &Broken, patterns: &Patterns) -> Option<String> {
    Some(match broken {
        Broken::Group | Broken::Schema { .. } | Broken::Reference { .. } | Broken::AllOf => return None,
        Broken::AnyOf | Broken::OneOf(None) => "must fit one of several forms".to_owned(),
        Broken::FalseSchema | Broken::Not => "is not allowed".to_owned(),
        Broken::Pattern { want, .. } => format!("must match the pattern {}", patterns.original(want)),
        Broken::Format { want, .. } => format!("must have the format {want}"),
        Broken::ContentEncoding { want, .. } | Broken::ContentMediaType { want, .. } => format!("must be {want}"),
        Broken::Minimum { want, .. } => format!("must be at least {want}"),
        Broken::Maximum { want, .. } => format!("must be at most {want}"),
        Broken::ExclusiveMinimum { want, .. } => format!("must be more than {want}"),
        Broken::ExclusiveMaximum { want, .. } => format!("must be less than {want}"),
        Broken::MultipleOf { want, .. } => format!("must be a multiple of {want}"),
        Broken::MinLength { want, .. } => format!("must have at least {want} characters"),
        Broken::MaxLength { want, .. } => format!("must have at most {want} characters"),
        other => other.to_string(),
    })
}

fn unusable(chart: &Chart, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Schema, format!("cannot use {}: {cause}", chart.display_path(FILE)))
        .hint(hint![Remedy::SkipSchemaValidation, " renders the chart without it"])
}
