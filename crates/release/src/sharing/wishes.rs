//! The values that an app sets for a dependency, held against a provider's.

use rk_chart::{Chart, Dependency, Values, merge_values, values_key};
use rk_core::Segment;
use serde_json::{Map, Value, json};

use super::provider::Provider;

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

/// Keys of an app's values.
pub(super) struct Unmet {
    /// The provider has other values for these.
    pub(super) differing: Vec<String>,
    /// Globals that the provider has no use for.
    pub(super) unused: Vec<String>,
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

    pub(super) fn unmet_by(&self, provider: &Provider) -> Unmet {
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
            if !is_global || !actual.is_null() {
                differing.push(name);
            } else if is_given {
                unused.push(name);
            }
        });
        Unmet { differing, unused }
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
