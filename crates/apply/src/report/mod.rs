//! What a run tells its caller, as it goes and at the end.

mod entry;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use self::entry::{Displaced, SavedEndpoints};
pub use self::entry::{Entry, Outcome};
use crate::plan::distinct;
use crate::{Diagnostic, Error, ErrorKind, Kept, ObjectId, Reason};

/// Where events go.
pub(crate) type Sink<'a> = &'a mut (dyn FnMut(Event<'_>) + Send);

/// What [`Cluster::execute`](crate::Cluster::execute) tells its caller as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An object is done. These come in the order of the input, followed by those that were pruned. One that has to wait
    /// for another comes when it is written.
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
    /// These objects are still being waited for. It comes again whenever the list or a reason changes, and once a
    /// second in between. The list is empty when the wait is over.
    Waiting(&'a [Pending]),
    /// An object that was being waited for is ready.
    Ready(&'a ObjectId),
    /// The run as a whole failed. An atomic run goes on to undo its writes.
    Failed(&'a Error),
    /// An atomic run undid an object's write, or failed to.
    Undone(&'a Entry),
}

/// An object that is not yet ready, or not yet gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Everything that a run did, also when it failed. It serialises without any object's content, so it can be stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use = "a run that failed says so only in its report"]
pub struct Report {
    pub(crate) entries: Vec<Entry>,
    pub(crate) errors: Vec<Error>,
    pub(crate) undone: Vec<Entry>,
    pub(crate) kept: Vec<Kept>,
    #[serde(skip)]
    pub(crate) waited: Duration,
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

    /// How long the run waited for objects to be ready.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// For the next [`Prune::listed`](crate::Prune::listed): the objects that the run wrote, and those of its own that
    /// were kept. `None` after a failure, when [`Plan::inventory`](crate::Plan::inventory) still holds.
    pub fn inventory(&self) -> Option<Vec<ObjectId>> {
        let left = self.entries.iter().filter(|entry| !entry.is_deletion() && entry.outcome != Outcome::Absent);
        let kept = self.kept.iter().filter(|kept| !matches!(kept.reason(), Reason::Taken(_) | Reason::NotWritten));
        self.is_success().then(|| distinct(left.map(Entry::id).chain(kept.map(Kept::id))))
    }

    /// The report if the run succeeded, and otherwise its first error.
    pub fn into_result(self) -> Result<Self, Error> {
        self.failure().map_or(Ok(self), Err)
    }

    pub(crate) fn failure(&self) -> Option<Error> {
        let cut_short = || Error::new(ErrorKind::Interrupted, "the run ended before all objects were written");
        let first = self.entries.iter().filter_map(Entry::error).chain(&self.errors).next();
        first.cloned().or_else(|| (!self.is_success()).then(cut_short))
    }

    /// Adds what a later run did.
    pub fn append(&mut self, later: Self) {
        self.entries.extend(later.entries);
        self.errors.extend(later.errors);
        self.undone.extend(later.undone);
        self.kept.extend(later.kept);
        self.waited += later.waited;
    }

    /// Whether the run did all that it was asked to.
    pub fn is_success(&self) -> bool {
        let is_done = |entry: &Entry| !matches!(entry.outcome, Outcome::Failed | Outcome::Skipped);
        self.errors.is_empty() && self.entries.iter().all(is_done)
    }
}
