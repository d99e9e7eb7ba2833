//! The keys that a chart says it has, whether or not a template reads them. Its schema does not count, since one is
//! often forgotten when a key moves.

use rk_core::Segment;
use serde_json::Value as Json;

use super::{GLOBAL, Path, key, owners, split_global, value_at};
use crate::resolve::Member;
use crate::{Chart, Dependency};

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
