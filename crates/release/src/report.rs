//! What an operation did to each object.

use std::collections::HashMap;

use rk_apply::{Entry, Kept, Outcome};

/// What an operation did to each object, or in a dry run what it would do. A failure has one too.
///
/// It has the objects that the operation came to: one that fails in a `pre-` hook lists none of the release's. An
/// entry's [`object`](Entry::object) has a Secret's values, which `Debug` leaves out.
#[derive(Clone, Debug, Default)]
pub struct Report {
    objects: Vec<Entry>,
    hooks: Vec<Entry>,
    undone: Vec<Entry>,
    kept: Vec<Kept>,
}

impl Report {
    /// The objects that were written or deleted, in the order of the phases: the Namespace, the chart's CRDs, new
    /// or changed providers, accounts' Secrets, the release's own objects, and those that it no longer has.
    pub fn objects(&self) -> &[Entry] {
        &self.objects
    }

    /// The writes of the hooks' objects, in the order in which the hooks ran. The Jobs of accounts come first.
    pub fn hooks(&self) -> &[Entry] {
        &self.hooks
    }

    /// What the rollback or the cleanup after a failure did.
    pub fn undone(&self) -> &[Entry] {
        &self.undone
    }

    /// The objects that were to be deleted, and that the [`Gate`](rk_apply::Gate) kept.
    pub fn kept(&self) -> &[Kept] {
        &self.kept
    }

    /// Adds what a later operation did.
    pub fn append(&mut self, later: Self) {
        self.objects.extend(later.objects);
        self.hooks.extend(later.hooks);
        self.undone.extend(later.undone);
        self.kept.extend(later.kept);
    }

    pub(crate) fn add_writes(&mut self, entries: &[Entry]) {
        self.objects.extend_from_slice(entries);
    }

    pub(crate) fn add_hooks(&mut self, entries: &[Entry]) {
        self.hooks.extend_from_slice(entries);
    }

    /// Puts entries that a wait has marked in the place of those that their writes gave.
    pub(crate) fn mark(&mut self, waited_for: &[Entry]) {
        let mut marked: HashMap<_, _> = waited_for.iter().map(|entry| (entry.id(), entry)).collect();
        for entry in self.objects.iter_mut().rev().chain(self.hooks.iter_mut().rev()) {
            if let Some(marked) = marked.remove(entry.id()) {
                *entry = marked.clone();
            }
        }
    }

    /// An unchanged entry is left out: its object was kept, or lives on in another API group.
    pub(crate) fn add_deletes(&mut self, deletes: &rk_apply::Report) {
        self.objects.extend(deletes.entries().iter().filter(|entry| entry.outcome() != Outcome::Unchanged).cloned());
        self.kept.extend_from_slice(deletes.kept());
    }

    pub(crate) fn keep_only_failures(&mut self) {
        self.objects.retain(|entry| entry.outcome() == Outcome::Failed);
        self.kept.clear();
    }

    /// Adds the report of the operation that took this one back.
    pub(crate) fn add_undo(&mut self, mut undo: Self) {
        self.undone.append(&mut undo.objects);
        self.append(undo);
    }
}
