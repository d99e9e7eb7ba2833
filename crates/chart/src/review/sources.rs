//! The layers that have a say in one value, in the order of their strength.

use rk_core::Segment;
use serde_json::Value as Json;

use super::{Path, Subject, find, key, members, owners, split_global};
use crate::resolve::Member;
use crate::{Layer, Origin};

/// A path in a layer, which may or may not have it.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub(super) layer: &'a Layer,
    pub(super) path: Path,
    pub(super) is_default: bool,
}

impl<'a> Candidate<'a> {
    pub(super) fn value(&self) -> Option<&'a Json> {
        self.layer.get(&self.path)
    }

    pub(super) fn origin(&self) -> Option<Origin> {
        self.layer.origin(&self.path)
    }

    /// The spelling of a scalar that has no quotes, without its anchor or tag.
    pub(super) fn word(&self) -> Option<&'a str> {
        self.layer.written(&self.path)?.split_whitespace().next_back()
    }

    /// Whether the layer has the path, or is an assignment below it.
    pub(super) fn is_set(&self) -> bool {
        self.value().is_some() || self.layer.root().starts_with(&self.path)
    }
}

impl<'a> Subject<'a> {
    /// Every place that could set `path`, the strongest first.
    pub(super) fn sources(self, path: &[Segment]) -> Vec<Candidate<'a>> {
        // A parent's global beats its child's, whoever gave them.
        let paths = match split_global(self.root, path) {
            Some((scope, rest)) => (0..=scope.len()).map(|depth| [&scope[..depth], rest].concat()).collect(),
            None => vec![path.to_vec()],
        };
        let mut sources = Vec::new();
        for path in paths {
            let given = self.given.layers().iter().rev();
            sources.extend(given.map(|layer| Candidate { layer, path: path.clone(), is_default: false }));
            defaults(self.root, &path, &mut sources);
        }
        sources
    }

    pub(super) fn winner(self, path: &[Segment]) -> Option<Candidate<'a>> {
        self.sources(path).into_iter().find(Candidate::is_set)
    }

    /// The scalars of all layers that are `wanted`, each with its path in the rendering.
    pub(super) fn scalars(self, wanted: fn(&Json) -> bool) -> impl Iterator<Item = (Path, Candidate<'a>)> {
        let given = self.given.layers().iter().map(|layer| (Path::new(), layer, false));
        let defaults = members(self.root)
            .into_iter()
            .flat_map(|(scope, member)| member.chart.defaults.iter().map(move |layer| (scope.clone(), layer, true)));
        given.chain(defaults).flat_map(move |(scope, layer, is_default)| {
            find(layer.value(), wanted).into_iter().map(move |below| {
                let path = [layer.root(), &below].concat();
                ([scope.as_slice(), &path].concat(), Candidate { layer, path, is_default })
            })
        })
    }

    pub(super) fn wins(self, path: &[Segment], source: &Candidate) -> bool {
        self.winner(path).is_some_and(|winner| std::ptr::eq(winner.layer, source.layer) && winner.path == source.path)
    }
}

/// The charts' own values from the outermost in, and then what each of them imports.
fn defaults<'a>(member: &'a Member<'a>, path: &[Segment], sources: &mut Vec<Candidate<'a>>) {
    let owners = owners(member, path);
    for (depth, owner) in owners.iter().enumerate() {
        let layers = owner.chart.defaults.iter().rev();
        sources.extend(layers.map(|layer| Candidate { layer, path: path[depth..].to_vec(), is_default: true }));
    }
    for (depth, owner) in owners.iter().enumerate().rev() {
        for (child, from) in imports(owner, &path[depth..]) {
            defaults(child, &from, sources);
        }
    }
}

/// The subcharts from which `member` imports `path`, each with the path that it has there.
fn imports<'a>(member: &'a Member<'a>, path: &[Segment]) -> Vec<(&'a Member<'a>, Path)> {
    let steps = |dotted: &Json| -> Path {
        dotted.as_str().unwrap_or_default().split('.').filter(|key| !key.is_empty()).map(Segment::from).collect()
    };
    let mut found = Vec::new();
    for dependency in &member.dependencies {
        let Some(child) = member.children.iter().find(|child| child.name == dependency.name) else { continue };
        for import in &dependency.import_values {
            if path.first().and_then(key) != Some(child.name)
                && let Some(rest) = path.strip_prefix(steps(&import["parent"]).as_slice())
            {
                found.push((child, [&steps(&import["child"]), rest].concat()));
            }
        }
    }
    found
}
