//! Which hooks are due, and their objects.

use std::time::Duration;

use rk_apply::{Deletion, Gate, Manifests, ObjectSet, Request};

use crate::engine::{gated_deletion, limit};
use crate::error::Result;
use crate::manifest::Piece;
use crate::record::{Hook, Record};
use crate::state::Action;
use crate::writable;

/// The positions of the hooks that run at `event`, in their order: by weight, and then by name.
pub(crate) fn due(hooks: &[Hook], event: &str) -> Vec<usize> {
    let mut due: Vec<_> = (0..hooks.len()).filter(|&at| hooks[at].runs_at(event)).collect();
    due.sort_by_key(|&at| (hooks[at].weight, hooks[at].name()));
    due
}

/// The hooks that run before or after `action`.
pub(super) fn around(record: &Record, action: Action) -> impl Iterator<Item = &Hook> {
    record.hooks.iter().filter(move |hook| hook.runs_at(action.before()) || hook.runs_at(action.after()))
}

pub(crate) fn objects_of(hook: &Hook) -> Result<Manifests> {
    writable::hooks(Piece { path: hook.path(), text: hook.manifest() }.parse()?)
}

/// The objects of all hooks of `records`.
pub(crate) fn names<'r>(records: impl IntoIterator<Item = &'r Record>, namespace: &str) -> ObjectSet {
    ObjectSet::of(named_objects(records.into_iter().flat_map(Record::hooks)).iter(), namespace)
}

/// The objects that have a name and can be read.
pub(super) fn named_objects<'h>(hooks: impl IntoIterator<Item = &'h Hook>) -> Manifests {
    hooks.into_iter().filter_map(|hook| objects_of(hook).ok()).flatten().filter(|it| it.name().is_some()).collect()
}

/// With a `timeout`, the request lasts until the objects are gone.
pub(crate) fn deletion(objects: Manifests, gate: Gate, timeout: Option<Duration>) -> Request {
    let named = objects.into_iter().filter(|object| object.name().is_some()).collect();
    let how = timeout.map_or_else(Deletion::default, |timeout| Deletion::default().wait(true).timeout(limit(timeout)));
    gated_deletion(named, gate).deletion(how)
}
