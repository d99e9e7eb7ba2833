//! Whose edits a run overwrites, by the live object's managed fields.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use rk_merge::ManagedFields;
use serde_json::{Value, json};

use super::model::{Change, Effect, is_within};

/// A client-side and a server-side apply carry on each other's work.
const KUBECTL_APPLY: [&str; 2] = ["kubectl", "kubectl-client-side-apply"];
/// The server's name for whoever wrote before fields were tracked.
const UNKNOWN: &str = "before-first-apply";

pub(crate) struct Owners<'a> {
    object: Value,
    own: &'a str,
}

pub(crate) struct Manager {
    pub(crate) name: String,
    pub(crate) is_other: bool,
    paths: BTreeSet<String>,
}

impl<'a> Owners<'a> {
    /// `own` is the run's field manager.
    pub(crate) fn new(metadata: Value, own: &'a str) -> Self {
        Self { object: json!({"metadata": metadata}), own }
    }

    pub(crate) fn managers(&self) -> Vec<Manager> {
        let Ok(managed) = ManagedFields::of(&self.object) else { return Vec::new() };
        let mut paths: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for entry in managed.entries().iter().filter(|entry| entry.subresource() != Some("status")) {
            paths.entry(entry.manager()).or_default().extend(entry.fields().iter().map(|path| path.to_string()));
        }
        let is_own = |name: &str| {
            name == self.own || name == UNKNOWN || [name, self.own].iter().all(|it| KUBECTL_APPLY.contains(it))
        };
        paths.into_iter().map(|(name, paths)| Manager { name: name.into(), is_other: !is_own(name), paths }).collect()
    }

    pub(super) fn overwritten_by(&self, changes: &[Change]) -> Vec<Effect> {
        let (others, own): (Vec<_>, Vec<_>) = self.managers().into_iter().partition(|manager| manager.is_other);
        let overwritten = |manager: Manager| {
            // A value that the run's own manager shares is no edit of another's.
            let is_theirs = |path: &str| manager.wrote(path) && !own.iter().any(|own| own.paths.contains(path));
            let lost = changes.iter().filter(|change| !change.before.is_null() && is_theirs(&change.path));
            let paths: Vec<_> = lost.map(|change| change.path.clone()).collect();
            (!paths.is_empty()).then_some(Effect::Overwrite { manager: manager.name, paths })
        };
        others.into_iter().filter_map(overwritten).collect()
    }
}

impl Manager {
    /// Whether it owns the field, a part of it, or a list that is owned as a whole and holds it.
    pub(crate) fn wrote(&self, path: &str) -> bool {
        let lists = path.match_indices('[').map(|(end, _)| &path[..end]);
        self.paths.contains(path)
            || self.owns_part_of(path)
            || lists.into_iter().any(|list| self.paths.contains(list) && !self.owns_part_of(list))
    }

    fn owns_part_of(&self, outer: &str) -> bool {
        let later = self.paths.range::<str, _>((Bound::Excluded(outer), Bound::Unbounded));
        later.take_while(|path| path.starts_with(outer)).any(|path| is_within(path, outer))
    }
}
