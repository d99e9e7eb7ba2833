//! What a run tells its caller, as it goes and at the end.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::input::Manifest;
use crate::object::Live;
use crate::{Diagnostic, Error, Kept, ObjectId};
use rk_core::Place;

/// What happened to one object, or in a dry run what would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Outcome {
    /// It did not exist, and does now.
    Created,
    /// It changed.
    Configured,
    /// It is as it was.
    Unchanged,
    /// It was deleted and created anew.
    Recreated,
    /// It was deleted.
    Deleted,
    /// It was deleted because it left its set.
    Pruned,
    /// It was to be deleted, and did not exist.
    Absent,
    /// Its write failed.
    Failed,
    /// The run ended before its write.
    Skipped,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Created => "created",
            Self::Configured => "configured",
            Self::Unchanged => "unchanged",
            Self::Recreated => "recreated",
            Self::Deleted => "deleted",
            Self::Pruned => "pruned",
            Self::Absent => "absent",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        })
    }
}

/// One object's part in a run.
#[derive(Clone)]
pub struct Entry {
    pub(crate) id: ObjectId,
    pub(crate) manifest: Manifest,
    pub(crate) outcome: Outcome,
    pub(crate) error: Option<Error>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) kept: Option<Kept>,
    pub(crate) before: Option<Live>,
    /// For a deleted object, its last known state while it may still linger.
    pub(crate) after: Option<Live>,
    pub(crate) is_predicted: bool,
    /// Its write failed in a way that does not rule out that it took effect.
    pub(crate) is_in_doubt: bool,
    pub(crate) elapsed: Duration,
}

impl Entry {
    pub(crate) fn new(id: &ObjectId, manifest: &Manifest, outcome: Outcome) -> Self {
        Self {
            id: id.clone(),
            manifest: manifest.clone(),
            outcome,
            error: None,
            warnings: Vec::new(),
            kept: None,
            before: None,
            after: None,
            is_predicted: false,
            is_in_doubt: false,
            elapsed: Duration::ZERO,
        }
    }

    pub(crate) fn failed(id: &ObjectId, manifest: &Manifest, error: Error) -> Self {
        Self { error: Some(error), ..Self::new(id, manifest, Outcome::Failed) }
    }

    pub(crate) fn wrote(&self) -> bool {
        !matches!(self.outcome, Outcome::Unchanged | Outcome::Absent | Outcome::Failed | Outcome::Skipped)
    }

    pub(crate) fn is_deletion(&self) -> bool {
        matches!(self.outcome, Outcome::Deleted | Outcome::Pruned)
    }

    /// The object.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// Where its manifest starts; `None` if it has no source text, as a pruned object has not.
    pub fn place(&self) -> Option<Place> {
        self.manifest.place(&[])
    }

    /// What happened to it.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Why it failed.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// The server's warnings about it, and rk's own.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The object as the run left it, or as it last was if the run deleted it. A Secret comes with its values.
    pub fn object(&self) -> Option<Value> {
        self.after.as_ref().or(self.before.as_ref())?.value().ok()
    }

    /// Whether the run created the object, or may have with a write whose answer was lost.
    pub fn may_have_created(&self) -> bool {
        self.before.is_none() && (self.wrote() || self.is_in_doubt)
    }

    /// The same for a delete.
    pub fn may_have_deleted(&self) -> bool {
        self.is_deletion() || self.is_in_doubt
    }

    /// Whether the object is there, but on its way out.
    pub fn is_being_deleted(&self) -> bool {
        self.after.as_ref().is_some_and(|live| live.meta.deletion_timestamp.is_some())
    }

    /// Whether [`object`](Self::object) was worked out without the server, and so lacks its defaults and admission.
    pub fn is_predicted(&self) -> bool {
        self.is_predicted
    }

    /// How long its requests took.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, outcome, error, .. } = self;
        f.debug_struct("Entry").field("id", id).field("outcome", outcome).field("error", error).finish_non_exhaustive()
    }
}

/// What [`Cluster::execute`](crate::Cluster::execute) tells its caller as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An object is done. These come in the order of the input, followed by those that were pruned.
    Finished(&'a Entry),
    /// So many of the current phase's objects are done, in whatever order.
    #[non_exhaustive]
    Progress {
        /// Objects that are done.
        done: usize,
        /// Objects in all.
        total: usize,
    },
    /// A warning that is not about one object of the input.
    Warning(&'a Diagnostic),
    /// These objects are still being waited for. It comes again whenever the list or a reason changes.
    Waiting(&'a [Pending]),
    /// The run as a whole failed. An atomic run goes on to undo its writes.
    Failed(&'a Error),
    /// An atomic run undid an object's write, or failed to.
    Undone(&'a Entry),
}

/// An object that is not yet ready, or not yet gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pending {
    pub(crate) id: ObjectId,
    pub(crate) reason: String,
}

impl Pending {
    /// The object.
    pub fn id(&self) -> &ObjectId {
        &self.id
    }

    /// What it is waiting for.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

/// Everything that a run did, also when it failed.
#[derive(Clone, Debug, Default)]
#[must_use = "a run that failed says so only in its report"]
pub struct Report {
    pub(crate) entries: Vec<Entry>,
    pub(crate) errors: Vec<Error>,
    pub(crate) undone: Vec<Entry>,
    pub(crate) kept: Vec<Kept>,
}

impl Report {
    /// One entry for each object of the input, in its order, followed by those that were to be pruned.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The failures that belong to no single write, such as a wait that ran out.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// What an atomic run did to return to the state that it found. A failed entry tells what could not be undone.
    pub fn undone(&self) -> &[Entry] {
        &self.undone
    }

    /// What was to be deleted, and was kept by the [`Gate`](crate::Gate). Each has had a warning.
    pub fn kept(&self) -> &[Kept] {
        &self.kept
    }

    /// Adds what a later run did.
    pub fn append(&mut self, later: Self) {
        self.entries.extend(later.entries);
        self.errors.extend(later.errors);
        self.undone.extend(later.undone);
        self.kept.extend(later.kept);
    }

    /// Whether the run did all that it was asked to.
    pub fn is_success(&self) -> bool {
        let is_done = |entry: &Entry| !matches!(entry.outcome, Outcome::Failed | Outcome::Skipped);
        self.errors.is_empty() && self.entries.iter().all(is_done)
    }
}
