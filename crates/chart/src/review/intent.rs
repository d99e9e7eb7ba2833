//! Guesses which key the user meant.

use std::collections::HashSet;

use rk_core::Segment;
use serde_json::Value as Json;

use super::declared;
use super::usage::Usage;
use super::{Path, find, joined, key, members, owners, split_global};
use crate::paths::values_key;
use crate::resolve::Member;

/// More guesses than this help nobody.
const MAX_GUESSES: usize = 3;

/// The paths that the charts have defaults for or ask for by name. Index 0 stands for every item of a list.
pub(super) struct KnownKeys<'a> {
    root: &'a Member<'a>,
    paths: HashSet<Path>,
    parents: HashSet<Path>,
}

impl<'a> KnownKeys<'a> {
    pub(super) fn new(root: &'a Member<'a>, usage: &Usage) -> Self {
        let mut paths: HashSet<_> = usage.named().map(|(path, _)| general(path)).collect();
        for (scope, member) in members(root) {
            let defaults = member.chart.defaults.iter().flat_map(|layer| find(layer.value(), |_| true));
            let subcharts = member.chart.metadata.dependencies().iter().map(|it| vec![Segment::from(it.key())]);
            let own = defaults
                .chain(member.chart.metadata.dependencies().iter().flat_map(declared::switches))
                .chain(subcharts);
            paths.extend(own.map(|path| general(&[scope.as_slice(), &path].concat())));
            paths.insert(scope);
        }
        let parents = paths.iter().filter_map(|path| Some(path.split_last()?.1.to_vec())).collect();
        Self { root, paths, parents }
    }

    /// Whether the charts name no key of the map at `path`. It may then matter only that the map is not empty.
    pub(super) fn is_opaque(&self, path: &[Segment]) -> bool {
        let is_scope = owners(self.root, path).len() > path.len()
            || split_global(self.root, path).is_some_and(|(_, rest)| rest.len() == 1);
        !is_scope && !self.parents.contains(&general(path))
    }

    /// Advice on an unknown key that was given `value`.
    pub(super) fn intent(&self, path: &[Segment], value: &Json) -> Option<String> {
        let (last, parent) = path.split_last()?;
        let name = key(last)?;
        let did_you_mean = |guesses: Vec<Path>| Some(format!("did you mean {}?", either(&guesses)?));
        self.aliased(parent, name)
            .or_else(|| self.with_dots(parent, name))
            .or_else(|| self.in_subchart(path))
            .or_else(|| did_you_mean(self.misspelled(parent, name, 1)))
            .or_else(|| self.needless_level(parent, name, value))
            .or_else(|| did_you_mean(self.at_other_level(path, value)))
            .or_else(|| did_you_mean(self.misspelled(parent, name, if name.len() < 6 { 1 } else { 2 })))
            .or_else(|| did_you_mean(self.abbreviated(parent, name)))
    }

    fn has(&self, path: &[Segment]) -> bool {
        self.paths.contains(&general(path))
    }

    fn aliased(&self, parent: &[Segment], name: &str) -> Option<String> {
        let owner = *owners(self.root, parent).get(parent.len())?;
        let dependencies = owner.chart.metadata.dependencies().iter().filter(|it| it.name == name && it.key() != name);
        let aliases: Vec<_> = dependencies.map(|dependency| joined(parent, dependency.key())).collect();
        Some(format!("the subchart {name} has an alias: did you mean {}?", either(&aliases)?))
    }

    fn with_dots(&self, parent: &[Segment], name: &str) -> Option<String> {
        let nested: Path = parent.iter().cloned().chain(name.split('.').map(Segment::from)).collect();
        (name.contains('.') && self.has(&nested)).then(|| {
            format!("a dot in a key does not nest: did you mean {}, with a map for each level?", values_key(&nested))
        })
    }

    fn in_subchart(&self, path: &[Segment]) -> Option<String> {
        let owners = owners(self.root, path);
        let (scope, rest) = path.split_at_checked(owners.len() - 1)?;
        let inner = members(owners.last()?).into_iter().skip(1).map(|(below, _)| [scope, &below, rest].concat());
        let guesses: Vec<_> = inner.filter(|guess| self.has(guess)).collect();
        Some(format!("a subchart's values go under its name: did you mean {}?", either(&guesses)?))
    }

    fn needless_level(&self, parent: &[Segment], name: &str, value: &Json) -> Option<String> {
        let keys = value.as_object().filter(|keys| !keys.is_empty())?;
        let lifted: Vec<_> = keys.keys().map(|key| joined(parent, key.as_str())).collect();
        // Nearly every map has an `enabled`, so that is no evidence.
        (lifted.iter().all(|path| self.has(path)) && keys.keys().any(|key| key != "enabled"))
            .then(|| format!("did you mean {}, without the level {name}?", values_key(&lifted[0])))
    }

    fn siblings(&self, parent: &[Segment]) -> impl Iterator<Item = &str> {
        let general = general(parent);
        let known = self.paths.iter().filter_map(|path| path.split_last()).filter(move |(_, above)| *above == general);
        known.filter_map(|(last, _)| key(last))
    }

    fn misspelled(&self, parent: &[Segment], name: &str, most_edits: usize) -> Vec<Path> {
        let plain = plain(name);
        let most_edits = if plain.len() < 3 { 0 } else { most_edits };
        let near = self.siblings(parent).filter(|known| *known != name && known.len().abs_diff(name.len()) < 8);
        let scored = near.map(|known| (strsim::osa_distance(&plain, &self::plain(known)), joined(parent, known)));
        best(scored.filter(|(edits, _)| *edits <= most_edits))
    }

    /// Such as `replicas` for `replicaCount`, which share a start of several letters and most of the shorter one.
    fn abbreviated(&self, parent: &[Segment], name: &str) -> Vec<Path> {
        let scored = self.siblings(parent).filter(|known| *known != name).filter_map(|known| {
            let shared = name.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
            (shared >= 4 && shared + 1 >= name.len().min(known.len()))
                .then(|| (name.len().abs_diff(known.len()), joined(parent, known)))
        });
        best(scored)
    }

    /// The same key with levels added or left out, or else the only place that has it.
    fn at_other_level(&self, path: &[Segment], value: &Json) -> Vec<Path> {
        let general = general(path);
        let fits = |known: &&Path| {
            let unknown_inside = |(key, _): &(&String, _)| !self.has(&joined(known, key.as_str()));
            let mut inside = value.as_object().into_iter().flatten();
            **known != general
                && known.last() == path.last()
                && (self.is_opaque(known) || !inside.any(|it| unknown_inside(&it)))
        };
        let same_key: Vec<_> = self.paths.iter().filter(fits).collect();
        if let [only] = same_key[..] {
            return vec![only.clone()];
        }
        let related = same_key.into_iter().filter(|known| is_within(known, &general) || is_within(&general, known));
        let guesses = best(related.map(|known| (known.len().abs_diff(path.len()), known.clone())));
        if guesses.len() > MAX_GUESSES { Vec::new() } else { guesses }
    }
}

fn general(path: &[Segment]) -> Path {
    path.iter().map(|step| if key(step).is_some() { step.clone() } else { Segment::Index(0) }).collect()
}

/// Without what sets `pull_policy` apart from `pullPolicy`.
fn plain(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

/// Whether `long` has all steps of `short`, in their order.
fn is_within(short: &[Segment], long: &[Segment]) -> bool {
    let mut long = long.iter();
    short.iter().all(|step| long.any(|other| other == step))
}

/// Those with the lowest score, in a fixed order.
fn best(scored: impl Iterator<Item = (usize, Path)>) -> Vec<Path> {
    let mut scored: Vec<_> = scored.collect();
    let lowest = scored.iter().map(|(score, _)| *score).min();
    scored.retain(|(score, _)| Some(*score) == lowest);
    scored.sort_by_cached_key(|(_, path)| values_key(path));
    scored.dedup();
    scored.into_iter().map(|(_, path)| path).collect()
}

fn either(guesses: &[Path]) -> Option<String> {
    let names: Vec<_> = guesses.iter().take(MAX_GUESSES).map(|guess| values_key(guess)).collect();
    (!names.is_empty()).then(|| names.join(" or "))
}
