//! The values that pass between an app and its provider.

use rk_chart::{Chart, Dependency, Values};
use rk_chart::{merge_values, values_key};
use rk_template::{Engine, MissingKey, Numbers};
use rk_yaml::Segment;
use serde_json::{Map, Value, json};

use super::declaration::Declaration;
use super::provider::{Provider, SHARED_FIELDS};
use crate::Result;

/// What an app sets for a dependency, as that chart's own values.
pub(super) struct Wishes {
    key: String,
    /// By the app's chart.
    defaults: Value,
    /// By its user.
    given: Value,
    /// The paths that switch the dependency on, which are no settings of it.
    switches: Vec<String>,
}

impl Wishes {
    pub(super) fn new(chart: &Chart, values: &Values, dependency: &Dependency) -> Self {
        let key = dependency.key();
        let scoped = |all: &Value| {
            let mut own = all[key].as_object().cloned().map_or_else(|| json!({}), Value::from);
            if all["global"].is_object() {
                merge_values(&mut own["global"], &all["global"]);
            }
            own
        };
        let defaults = chart.default_values();
        let switches = dependency.condition().split(',').map(|path| path.trim().to_owned()).collect();
        Self { key: key.into(), defaults: scoped(&defaults), given: scoped(values.merged()), switches }
    }

    fn merged(&self) -> Value {
        let mut merged = self.defaults.clone();
        merge_values(&mut merged, &self.given);
        merged
    }

    /// The values of a provider that is made for this app.
    pub(super) fn as_values(&self) -> Values {
        let mut values = Values::new();
        values.add_json(as_map(self.merged()));
        values
    }

    /// The app's keys whose values the provider does not have; and apart from those, the globals that it has no use for.
    pub(super) fn unmet_by(&self, provider: &Provider) -> (Vec<String>, Vec<String>) {
        let (mut differing, mut unused) = (Vec::new(), Vec::new());
        each_leaf(&self.merged(), &mut Vec::new(), &mut |path, wanted| {
            let is_global = path[0] == "global".into();
            let name = if is_global { values_key(path) } else { format!("{}.{}", self.key, values_key(path)) };
            let is_given = at(&self.given, path).is_some();
            // A chart's blank default is a place for a value, and no wish.
            let is_blank = [json!(null), json!(""), json!([])].contains(wanted);
            let actual = at(&provider.values, path).unwrap_or(&Value::Null);
            if self.switches.contains(&name)
                || (is_blank && !is_given)
                || rk_yaml::to_json(wanted) == rk_yaml::to_json(actual)
            {
                return;
            }
            match is_global && actual.is_null() {
                true => unused.extend(is_given.then_some(name)),
                false => differing.push(name),
            }
        });
        (differing, unused)
    }
}

fn as_map(value: Value) -> Map<String, Value> {
    if let Value::Object(map) = value { map } else { Map::new() }
}

fn at<'v>(value: &'v Value, path: &[Segment]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, step| if let Segment::Key(key) = step { value.get(key) } else { None })
}

/// A list is one value, since it replaces another whole.
fn each_leaf(value: &Value, path: &mut Vec<Segment>, visit: &mut dyn FnMut(&[Segment], &Value)) {
    let Value::Object(fields) = value else { return visit(path, value) };
    for (key, inner) in fields {
        path.push(key.as_str().into());
        each_leaf(inner, path, visit);
        path.pop();
    }
}

/// What the declaration gives the app. `data` has `Shared` and `Release`.
pub(super) fn for_app(declaration: &Declaration, data: &Value) -> Result<Map<String, Value>> {
    let data = rk_template::Value::from_json(data, Numbers::Int64OrFloat64);
    let filled = each_text(declaration, &declaration.values, &mut vec!["values".into()], &|text| {
        // One action alone keeps its type, so that a port stays a number.
        let inner = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|it| !it.contains("{{"));
        let typed = inner.and_then(|action| render(&format!("{{{{ ({action}) | toJson }}}}"), Some(&data)).ok());
        match typed.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(value) => Ok(value),
            None => render(text, Some(&data)).map(Value::from).map_err(|why| format!("cannot be filled in: {why}")),
        }
    });
    filled.map(as_map)
}

/// Finds the faults that need no provider.
pub(super) fn check_templates(declaration: &Declaration) -> Result<()> {
    let check = |text: &str| {
        render(text, None).map_err(|why| format!("is not a template: {why}"))?;
        let fields =
            text.split(".Shared.").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
        match fields.into_iter().find(|field| !SHARED_FIELDS.contains(field)) {
            Some(field) => Err(format!("reads .Shared.{field}, but there are only {}", SHARED_FIELDS.join(", "))),
            None => Ok(Value::Null),
        }
    };
    each_text(declaration, &declaration.values, &mut vec!["values".into()], &check).map(drop)
}

type Fill<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

fn each_text(declaration: &Declaration, value: &Value, path: &mut Vec<Segment>, fill: Fill<'_>) -> Result<Value> {
    let mut inner = |step: Segment, value: &Value| {
        path.push(step);
        let filled = each_text(declaration, value, path, fill);
        path.pop();
        filled
    };
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| Ok((key.clone(), inner(key.as_str().into(), it)?))).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| inner(index.into(), item)).collect(),
        Value::String(text) => fill(text).map_err(|problem| declaration.error_at(path, &problem)),
        other => Ok(other.clone()),
    }
}

/// Without `data`, it only parses.
fn render(text: &str, data: Option<&rk_template::Value>) -> Result<String, String> {
    let mut engine = Engine::new();
    engine.missing_key(MissingKey::Error).parse("value", text).map_err(|cause| cause.message().to_owned())?;
    let output = data.map(|data| engine.renderer().render("value", data)).transpose();
    Ok(output.map_err(|cause| cause.message().to_owned())?.map(|output| output.to_string()).unwrap_or_default())
}
