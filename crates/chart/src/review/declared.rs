//! The keys that a chart says it has, whether or not a template reads them.

use std::cell::OnceCell;

use rk_core::Segment;
use serde_json::Value as Json;

use super::{GLOBAL, Path, key, members, owners, split_global, value_at};
use crate::resolve::Member;
use crate::{Chart, Dependency, schema};

/// Whether `path` has a default, names a subchart, switches one, or belongs to one that is switched off.
pub(super) fn by_charts(root: &Member, path: &[Segment]) -> bool {
    let by_owner = |(depth, owner): (usize, &&Member)| {
        let path = &path[depth..];
        has_default(owner.chart, path)
            || owner.gathered_defaults.as_ref().is_some_and(|gathered| value_at(gathered, path).is_some())
            || is_switch(owner.chart, path)
            || path.first().and_then(key).is_none_or(|first| is_off(owner, first) || first == GLOBAL && path.len() == 1)
    };
    owners(root, path).iter().enumerate().any(by_owner)
        || split_global(root, path).is_some_and(|(_, rest)| anywhere(root.chart, &|chart| has_default(chart, rest)))
        // The tags of all charts are taken from the top level.
        || path.first().and_then(key) == Some("tags") && anywhere(root.chart, &|chart| is_switch(chart, path))
}

pub(super) fn anywhere(chart: &Chart, test: &dyn Fn(&Chart) -> bool) -> bool {
    test(chart) || chart.subcharts.iter().any(|subchart| anywhere(subchart, test))
}

/// Any item of a default list stands for all items.
fn has_default(chart: &Chart, path: &[Segment]) -> bool {
    fn has(json: &Json, path: &[Segment]) -> bool {
        match path.split_first() {
            None => true,
            Some((Segment::Key(key), rest)) => json.get(key).is_some_and(|inner| has(inner, rest)),
            Some((Segment::Index(_), rest)) => json.as_array().is_some_and(|all| all.iter().any(|it| has(it, rest))),
        }
    }
    chart.defaults.iter().any(|layer| has(layer.value(), path))
}

/// The paths of a dependency's conditions and tags.
pub(super) fn switches(dependency: &Dependency) -> impl Iterator<Item = Path> {
    let conditions = dependency.condition.trim().split(',').filter(|condition| !condition.is_empty());
    let tags = dependency.tags.iter().map(|tag| vec!["tags".into(), tag.as_str().into()]);
    conditions.map(|condition| condition.split('.').map(Segment::from).collect()).chain(tags)
}

fn is_switch(chart: &Chart, path: &[Segment]) -> bool {
    chart.metadata.dependencies().iter().flat_map(switches).any(|switch| switch.starts_with(path))
}

/// The subchart that is switched off, if `path` lies in the values of one.
pub(super) fn absent_owner<'p>(root: &Member, path: &'p [Segment]) -> Option<&'p str> {
    let owners = owners(root, path);
    let name = key(path.get(owners.len() - 1)?)?;
    is_off(owners.last()?, name).then_some(name)
}

fn is_off(parent: &Member, name: &str) -> bool {
    parent.chart.metadata.dependencies().iter().any(|dependency| dependency.key() == name)
        && parent.children.iter().all(|child| child.name != name)
}

/// The `values.schema.json` of each chart, parsed when it is first needed.
pub(super) struct Schemas<'a>(Vec<(Path, &'a Chart, OnceCell<Json>)>);

impl<'a> Schemas<'a> {
    pub(super) fn new(root: &'a Member<'a>) -> Self {
        Self(members(root).into_iter().map(|(scope, member)| (scope, member.chart, OnceCell::new())).collect())
    }

    pub(super) fn declare(&self, path: &[Segment]) -> bool {
        !self.describing(path).is_empty()
    }

    /// The keys that are named for the map at `path`.
    pub(super) fn keys(&self, path: &[Segment]) -> impl Iterator<Item = &str> {
        let properties = self.describing(path).into_iter().filter_map(|schema| schema["properties"].as_object());
        properties.flat_map(|properties| properties.keys().map(String::as_str))
    }

    fn describing(&self, path: &[Segment]) -> Vec<&Json> {
        let is_global = path.first().and_then(key) == Some(GLOBAL);
        let mut found = Vec::new();
        for (scope, chart, parsed) in &self.0 {
            let Some(path) = path.strip_prefix(scope.as_slice()).or(is_global.then_some(path)) else { continue };
            let Some(file) = chart.file("values.schema.json") else { continue };
            let whole = parsed.get_or_init(|| schema::parse(file).unwrap_or_default());
            let step_in = |schemas: Vec<_>, step| {
                with_alternatives(whole, schemas.into_iter().flat_map(|schema| inner(schema, step)).collect())
            };
            found.extend(path.iter().fold(with_alternatives(whole, vec![whole]), step_in));
        }
        found
    }
}

/// What `schema` says about one key or item. To allow any key is not to declare it, but to describe any key is.
fn inner<'j>(schema: &'j Json, step: &Segment) -> Vec<&'j Json> {
    let Segment::Key(key) = step else { return Vec::from_iter(schema.get("items")) };
    let patterns = schema["patternProperties"].as_object().into_iter().flat_map(|patterns| patterns.values());
    let others = schema.get("additionalProperties").filter(|it| it.as_object().is_some_and(|it| !it.is_empty()));
    schema["properties"].get(key).map_or_else(|| patterns.chain(others).collect(), |named| vec![named])
}

/// Adds all that the schemas refer to or are combined from.
fn with_alternatives<'j>(whole: &'j Json, mut pending: Vec<&'j Json>) -> Vec<&'j Json> {
    let (mut all, mut seen) = (Vec::new(), std::collections::HashSet::new());
    while let Some(schema) = pending.pop() {
        if seen.insert(std::ptr::from_ref(schema)) {
            pending.extend(schema["$ref"].as_str().and_then(|target| whole.pointer(target.strip_prefix('#')?)));
            pending.extend(["allOf", "anyOf", "oneOf"].iter().filter_map(|word| schema[word].as_array()).flatten());
            pending.extend(["if", "then", "else"].iter().filter_map(|word| schema.get(word)));
            all.push(schema);
        }
    }
    all
}
