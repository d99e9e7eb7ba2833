//! The values that an app sets for a dependency, held against a provider's.

use std::collections::HashSet;

use rk_chart::{Chart, Dependency, Release, Render, Values, merge_values, values_key};
use rk_core::Segment;
use rk_template::Constraint;
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use super::declaration::Declaration;
use super::provider::Provider;
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Record, StandIns};
use crate::task::blocking;

/// The keys that lead to one of the dependency's values.
pub(super) type Path = Vec<String>;

/// What an app sets for a dependency, as that chart's own values.
pub(super) struct Wishes {
    key: String,
    /// The subchart that the app brings along.
    pub(super) copy: Chart,
    /// By the app's user.
    given: Value,
    /// Those, over what the app's chart sets.
    merged: Value,
    /// The paths that switch the dependency on, which are no settings of it.
    switches: Vec<String>,
    declaration: Declaration,
    /// What the copy's templates can read; `None` if that cannot be told. It costs a rendering, and is seldom needed.
    reads: OnceCell<Option<HashSet<Vec<Segment>>>>,
}

/// The wishes that a provider does not meet.
#[derive(Default)]
pub(super) struct Unmet {
    /// The provider has other values for these.
    pub(super) differing: Vec<Path>,
    /// Globals that the provider has no use for.
    pub(super) unused: Vec<Path>,
    /// What the user gave for a login that the account takes the place of.
    pub(super) replaced: Vec<Path>,
}

impl Wishes {
    pub(super) fn new(
        app: &Chart,
        values: &Values,
        dependency: &Dependency,
        declaration: &Declaration,
    ) -> Result<Self> {
        let key = dependency.key();
        let (mut merged, given) = (scoped(&app.default_values(), key), scoped(values.merged(), key));
        merge_values(&mut merged, &given);
        Ok(Self {
            key: key.into(),
            copy: own_copy(app, dependency)?.clone(),
            given,
            merged,
            switches: dependency.condition().split(',').map(|path| path.trim().to_owned()).collect(),
            declaration: declaration.clone(),
            reads: OnceCell::new(),
        })
    }

    /// The values of a provider that is made for this app.
    pub(super) fn as_values(&self) -> Values {
        self.for_provider(self.merged.clone())
    }

    /// The paths of the values that the app sets.
    pub(super) fn paths(&self) -> Vec<Path> {
        let mut paths = leaves(&self.merged);
        paths.retain(|path| self.is_set(path) && !self.is_replaced(path));
        paths
    }

    /// As the app's user would spell them.
    pub(super) fn names(&self, paths: &[Path]) -> String {
        Vec::from_iter(paths.iter().map(|path| self.name(path))).join(", ")
    }

    pub(super) async fn unmet_by(&self, provider: &Provider) -> Unmet {
        let mut unmet = Unmet::default();
        for path in leaves(&self.merged) {
            let (actual, is_given) = (at(&provider.values, &path), at(&self.given, &path).is_some());
            if !self.is_set(&path) || is_same(at(&self.merged, &path), actual) {
                continue;
            }
            if self.is_replaced(&path) {
                unmet.replaced.extend(is_given.then_some(path));
            } else if is_global(&path) && actual.is_none_or(Value::is_null) {
                unmet.unused.extend(is_given.then_some(path));
            } else if self.is_read(&path, provider).await {
                unmet.differing.push(path);
            }
        }
        unmet
    }

    /// Whether the dependency could come out otherwise for the value at `path`.
    pub(super) async fn is_read(&self, path: &[String], provider: &Provider) -> bool {
        let found = self.reads.get_or_init(|| async {
            let (chart, values) = (self.copy.clone(), self.as_values());
            let reads = move || Ok(Render::new(&chart, &values, Release::new("shared", "default")?).values_in_use()?);
            blocking(reads).await.ok().flatten()
        });
        let Some(reads) = found.await else { return true };
        // A template that only asks whether a map has anything in it names none of its keys.
        let fills = |map: &[String]| at(&provider.values, map).and_then(Value::as_object).is_none_or(Map::is_empty);
        let own = segments(path);
        reads.iter().any(|read| read.starts_with(&own) || (own.starts_with(read) && fills(&path[..read.len()])))
    }

    /// Whether the app's revision `earlier` had the value at `path` that it has now.
    pub(super) fn is_as_in(&self, earlier: &Record, path: &[String]) -> bool {
        is_same(at(&self.of_revision(earlier), path), at(&self.merged, path))
    }

    /// Whether the provider has the value at `path` that the app's revision `earlier` had.
    pub(super) fn was_met(&self, earlier: &Record, path: &[String], provider: &Provider) -> bool {
        is_same(at(&self.of_revision(earlier), path), at(&provider.values, path))
    }

    /// The paths of what the user gave to the app's revision `earlier`.
    pub(super) fn given_to(&self, earlier: &Record) -> Vec<Path> {
        leaves(&scoped(&earlier.values().unwrap_or_default(), &self.key))
    }

    /// Those of `paths`, which the app set in its `earlier` revisions, that it no longer sets, and for which a provider
    /// with the `given` values still has the app's.
    pub(super) fn withdrawn(&self, mut paths: Vec<Path>, earlier: &[Record], given: &Value) -> Vec<Path> {
        let (now, earlier) = (self.paths(), Vec::from_iter(earlier.iter().map(|record| self.of_revision(record))));
        paths.sort();
        paths.dedup();
        paths.retain(|path| {
            let has = at(given, path);
            let is_gone = !now.contains(path) && !self.is_switch(path) && !self.is_replaced(path);
            is_gone
                && has.is_some()
                && has != at(&self.merged, path)
                && earlier.iter().any(|it| is_same(at(it, path), has))
        });
        paths
    }

    /// The next values of a provider that has the `given` ones. What others have set stays.
    pub(super) fn over(&self, mut given: Value, withdrawn: &[Path]) -> Values {
        for path in withdrawn.iter().chain(&self.paths()) {
            put(&mut given, path, at(&self.merged, path));
        }
        self.for_provider(given)
    }

    /// As with a private copy, only what the app's user gave gets a warning if it does nothing.
    pub(super) fn for_provider(&self, all: Value) -> Values {
        let mut values = Values::new();
        for path in leaves(&all).iter().filter(|path| at(&self.given, path).is_none()) {
            // A key that cannot be spelled merely keeps its warning.
            let _ = values.exempt(&values_key(&segments(path)));
        }
        values.add_json(if let Value::Object(map) = all { map } else { Map::new() });
        values
    }

    fn of_revision(&self, record: &Record) -> Value {
        scoped(&record.values_without_stand_ins().unwrap_or_default(), &self.key)
    }

    fn name(&self, path: &[String]) -> String {
        let own = values_key(&segments(path));
        if is_global(path) { own } else { format!("{}.{own}", self.key) }
    }

    fn is_switch(&self, path: &[String]) -> bool {
        self.switches.contains(&self.name(path))
    }

    /// A chart's blank default is a place for a value, and no wish.
    fn is_set(&self, path: &[String]) -> bool {
        let is_blank = at(&self.merged, path).is_none_or(StandIns::is_blank);
        !self.is_switch(path) && (!is_blank || at(&self.given, path).is_some())
    }

    fn is_replaced(&self, path: &[String]) -> bool {
        self.declaration.account.as_ref().is_some_and(|account| account.replaces(path))
    }
}

/// The subchart that the app brings along for `dependency`; of several, the first in the dependency's range.
fn own_copy<'c>(app: &'c Chart, dependency: &Dependency) -> Result<&'c Chart> {
    let copies = || app.subcharts().iter().filter(|it| it.metadata().name() == dependency.name());
    let range = dependency.version().parse::<Constraint>().ok();
    let is_in_range = |it: &&Chart| {
        range.as_ref().zip(it.metadata().version().parse().ok()).is_some_and(|(range, own)| range.matches(&own))
    };
    let copy = copies().find(is_in_range).or_else(|| copies().next());
    copy.ok_or_else(|| Error::new(ErrorKind::Chart, format!("{} is missing in charts/", dependency.name())))
}

/// What the dependency `key` gets of `all` the app's values.
fn scoped(all: &Value, key: &str) -> Value {
    let mut own = all[key].as_object().cloned().map_or_else(|| json!({}), Value::from);
    if all["global"].is_object() {
        merge_values(&mut own["global"], &all["global"]);
    }
    own
}

fn is_global(path: &[String]) -> bool {
    path.first().is_some_and(|key| key == "global")
}

/// As text, since a record does not tell an integer from a whole float.
pub(super) fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    rk_yaml::to_json(one.unwrap_or(&Value::Null)) == rk_yaml::to_json(other.unwrap_or(&Value::Null))
}

pub(super) fn segments(path: &[String]) -> Vec<Segment> {
    path.iter().map(|key| key.as_str().into()).collect()
}

pub(super) fn at<'v>(value: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, key| value.get(key))
}

/// With `None` it removes the value, and the maps that this leaves empty.
fn put(within: &mut Value, path: &[String], value: Option<&Value>) {
    let Some((key, rest)) = path.split_first() else { return *within = value.cloned().unwrap_or_default() };
    if !within.is_object() && value.is_some() {
        *within = json!({});
    }
    let Value::Object(fields) = within else { return };
    if value.is_some() {
        return put(fields.entry(key).or_insert(Value::Null), rest, value);
    }
    let Some(inner) = fields.get_mut(key) else { return };
    put(inner, rest, None);
    if rest.is_empty() || inner.as_object().is_some_and(Map::is_empty) {
        fields.remove(key);
    }
}

/// A list is one value, since it replaces another whole.
pub(super) fn leaves(value: &Value) -> Vec<Path> {
    let Value::Object(fields) = value else { return vec![Path::new()] };
    let below = |(key, inner): (&String, &Value)| {
        Vec::from_iter(leaves(inner).into_iter().map(|rest| [vec![key.clone()], rest].concat()))
    };
    fields.iter().flat_map(below).collect()
}
