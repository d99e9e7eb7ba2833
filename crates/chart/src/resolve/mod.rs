//! Decides which subcharts take part in a rendering, under which names, and with which values.

mod coalesce;
mod imports;
mod switches;

use rk_template::{Map, Value};

use self::coalesce::Nulls;
use self::switches::SwitchKeys;
use crate::{
    Chart, Definition, Dependency, Diagnostic, Error, ErrorKind, Result, Values, Warning, WarningKind, limits, values,
};

/// A chart in one of its places in a rendering. With aliases a chart has several.
pub(crate) struct Member<'a> {
    pub(crate) chart: &'a Chart,
    /// Its alias, or else its own name.
    pub(crate) name: &'a str,
    /// What it declares, and once the conditions have been judged, only what is switched on.
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) children: Vec<Member<'a>>,
    /// Its defaults with those of its subcharts and with the imports, where it declares dependencies.
    pub(crate) gathered_defaults: Option<Map>,
}

/// The charts of a rendering and their values.
pub(crate) struct Resolved<'a> {
    pub(crate) root: Member<'a>,
    /// The root's `.Values`, in which each subchart has its own under its name.
    pub(crate) values: Map,
}

pub(crate) fn resolve<'a>(chart: &'a Chart, given: &Values, warnings: &mut Vec<Warning>) -> Result<Resolved<'a>> {
    check_dependencies(chart)?;
    resolve_present(chart, given, warnings)
}

/// The given values over the chart's own defaults, as if it had no subcharts.
pub(crate) fn alone<'a>(chart: &'a Chart, given: &Values) -> Resolved<'a> {
    let root = Member { children: Vec::new(), ..Member::new(chart, chart.metadata.name()) };
    let values = given.to_map();
    coalesce::underlay(&values, &root.defaults(), Nulls::Delete);
    Resolved { root, values }
}

/// The given values over defaults that belong to no chart at hand.
pub(crate) fn over_defaults(given: &Values, defaults: Map) -> Result<Map> {
    let chart = Chart::from_files([("Chart.yaml", "{name: stored, version: 0.0.0}")])?;
    let (root, values) = (Member { gathered_defaults: Some(defaults), ..Member::new(&chart, "") }, given.to_map());
    coalesce::fill(&root, &values, Nulls::Delete, &mut Vec::new())?;
    Ok(values)
}

/// Like [`resolve`], but a dependency may be missing.
pub(crate) fn resolve_present<'a>(
    chart: &'a Chart,
    given: &Values,
    warnings: &mut Vec<Warning>,
) -> Result<Resolved<'a>> {
    let mut root = Member::new(chart, chart.metadata.name());
    let keys = SwitchKeys::of(chart);
    Chooser { keys: &keys, warnings, members: 0 }.choose(&mut root, &keys.pick(given.merged()), "")?;
    imports::gather(&mut root, warnings)?;
    let values = given.to_map();
    coalesce::fill(&root, &values, Nulls::Delete, warnings)?;
    Ok(Resolved { root, values })
}

impl<'a> Member<'a> {
    fn new(chart: &'a Chart, name: &'a str) -> Self {
        let children = chart.subcharts.iter().map(|subchart| Self::new(subchart, subchart.metadata.name())).collect();
        Self { chart, name, dependencies: chart.metadata.dependencies().to_vec(), children, gathered_defaults: None }
    }

    /// A fresh copy of its defaults.
    pub(crate) fn defaults(&self) -> Map {
        self.gathered_defaults.as_ref().map_or_else(|| values::file_to_map(&self.chart.defaults), deep_copy)
    }

    fn count(&self) -> usize {
        1 + self.children.iter().map(Self::count).sum::<usize>()
    }

    /// The files in `crds/`, here and below. `path` is the member's own.
    pub(crate) fn crds(&self, path: &str) -> Vec<Definition> {
        let inner = |child: &Self| child.crds(&format!("{path}/charts/{}", child.name));
        self.chart.own_crds(path).chain(self.children.iter().flat_map(inner)).collect()
    }
}

struct Chooser<'w> {
    keys: &'w SwitchKeys<'w>,
    warnings: &'w mut Vec<Warning>,
    members: usize,
}

impl Chooser<'_> {
    /// Gives the subcharts their aliases and drops those that are switched off. `prefix` leads to the member's values.
    fn choose(&mut self, member: &mut Member, outer: &Map, prefix: &str) -> Result<()> {
        if member.chart.metadata.dependencies.is_none() {
            return Ok(());
        }
        self.name_children(member)?;
        // At every level Helm lays the defaults under the root's values, which is how a subchart's `tags` take effect.
        let values = deep_copy(outer);
        let defaults = |member: &Member| self.keys.pick(&values::merged(&member.chart.defaults));
        coalesce::fill_from(&defaults, member, &values, Nulls::Delete, &mut Vec::new())?;
        for mut dependency in std::mem::take(&mut member.dependencies) {
            dependency.name = dependency.key().to_owned();
            dependency.enabled = switches::is_on(&dependency, &values, prefix, self.warnings);
            if dependency.enabled {
                member.dependencies.push(dependency);
            } else {
                member.children.retain(|child| child.name != dependency.name);
            }
        }
        member
            .children
            .iter_mut()
            .try_for_each(|child| self.choose(child, &values, &format!("{prefix}{}.", child.name)))
    }

    fn name_children(&mut self, member: &mut Member) -> Result<()> {
        let (subcharts, declared) = (&member.chart.subcharts, member.chart.metadata.dependencies());
        member.children.retain(|child| !declared.iter().any(|dependency| dependency.is_met_by(child.chart)));
        let mut warned = Vec::new();
        for subchart in subcharts {
            if let Some(missed) = member.chart.missed_range(subchart) {
                self.warnings.push(out_of_range(member.chart, subchart, missed));
                warned.push(missed);
            }
        }
        for dependency in declared {
            let Some(chart) = subcharts.iter().find(|chart| dependency.is_met_by(chart)) else {
                if !dependency.alias.is_empty() && !warned.iter().any(|missed| std::ptr::eq(*missed, dependency)) {
                    let Dependency { name, version, alias, .. } = dependency;
                    let message =
                        format!("the alias {alias} is not used: no chart {name} has a version in {version:?}");
                    self.warnings.push(Warning::new(WarningKind::DependencyOutOfRange, message));
                }
                continue;
            };
            let child = Member::new(chart, dependency.key());
            self.members += child.count();
            if self.members > limits::CHARTS {
                let message = format!("the chart has more than the limit of {} subcharts", limits::CHARTS);
                return Err(Error::new(ErrorKind::Limit, message));
            }
            member.children.push(child);
        }
        Ok(())
    }
}

fn out_of_range(parent: &Chart, subchart: &Chart, missed: &Dependency) -> Warning {
    let (Dependency { name, version: range, alias, .. }, version) = (missed, subchart.metadata.version());
    let folder = parent.display_path("charts/");
    let mut message = format!("{folder} has {name} {version}, which is not in the dependency's range {range:?}");
    if !alias.is_empty() && !parent.subcharts.iter().any(|other| missed.is_met_by(other)) {
        message += &format!(", so the alias {alias} is not used");
    }
    let diagnostic = Diagnostic::new(message).with_hint("update the chart's dependencies, or correct the range");
    Warning::new(WarningKind::DependencyOutOfRange, diagnostic)
}

pub(crate) fn check_dependencies(chart: &Chart) -> Result<()> {
    let is_missing = |name: &&str| chart.subcharts.iter().all(|subchart| subchart.metadata.name() != *name);
    let missing: Vec<_> = chart.metadata.dependencies().iter().map(Dependency::name).filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let message = format!(
        "found in Chart.yaml, but missing in {} directory: {}",
        chart.display_path("charts/"),
        missing.join(", ")
    );
    Err(Error::new(ErrorKind::MissingDependency, message).hint("put each dependency there, as a folder or a .tgz"))
}

/// The map at a path with dots.
pub(crate) fn table(values: &Map, path: &str) -> Option<Map> {
    path.split('.').try_fold(values.clone(), |map, key| map.get(key)?.as_map().cloned())
}

fn deep_copy(map: &Map) -> Map {
    fn copy(value: Value) -> Value {
        match &value {
            Value::Map(map) => deep_copy(map).into(),
            Value::List(list) => Vec::from_iter(list.iter().map(copy)).into(),
            _ => value,
        }
    }
    map.iter().map(|(key, value)| (key, copy(value))).collect()
}
