//! What happened to one object.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rk_client::api::Live;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::approval::Expected;
use crate::diff::States;
use crate::{Diagnostic, Diff, Error, Kept, Manifest, ObjectId, Place, Readiness, json, redact};

/// What happened to one object, or in a dry run what would have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

/// One object's part in a run. It serialises without the object's content.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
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
    /// It failed on a webhook or API that the same run installs, and is to be sent again.
    pub(crate) is_deferred: bool,
    /// Its step may have deleted an object on the way. The step is never tried again, since only this entry tells of that.
    pub(crate) has_deleted: bool,
    /// The Services that were deleted to free their ports for it.
    pub(crate) displaced: Vec<Displaced>,
    pub(crate) readiness: Option<Readiness>,
    pub(crate) elapsed: Duration,
    /// Set for an entry that was read back, which has no states of its object: whether there was one before.
    pub(crate) had_before: Option<bool>,
    /// Set in the dry run for a review, unless nothing was sent.
    pub(crate) expected: Option<Arc<Expected>>,
}

/// A Service that was deleted early, with all that it takes to bring it back.
#[derive(Clone)]
pub(crate) struct Displaced {
    pub(crate) service: Live,
    pub(crate) endpoints: SavedEndpoints,
}

/// A Service's Endpoints from before its delete.
#[derive(Clone)]
pub(crate) enum SavedEndpoints {
    /// It had none, or none that the control plane would not make again.
    Unneeded,
    Read(Live),
    Forbidden(Error),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    id: ObjectId,
    place: Option<Place>,
    outcome: Outcome,
    error: Option<Error>,
    warnings: Vec<Diagnostic>,
    kept: Option<Kept>,
    existed: bool,
    in_doubt: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    readiness: Option<Readiness>,
    microseconds: u64,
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
            is_deferred: false,
            has_deleted: false,
            displaced: Vec::new(),
            readiness: None,
            elapsed: Duration::ZERO,
            had_before: None,
            expected: None,
        }
    }

    pub(crate) fn failed(id: &ObjectId, manifest: &Manifest, error: Error) -> Self {
        Self { error: Some(error), ..Self::new(id, manifest, Outcome::Failed) }
    }

    /// Whether a Service was deleted early, so that this one could have its port or address.
    pub fn has_displaced(&self) -> bool {
        !self.displaced.is_empty()
    }

    pub(crate) fn wrote(&self) -> bool {
        !matches!(self.outcome, Outcome::Unchanged | Outcome::Absent | Outcome::Failed | Outcome::Skipped)
    }

    pub(crate) fn is_deletion(&self) -> bool {
        matches!(self.outcome, Outcome::Deleted | Outcome::Pruned)
    }

    /// Masks a Secret's values, old and new, wherever the server or a webhook quoted them.
    pub(crate) fn redacted(mut self) -> Self {
        if self.id.is_secret() && (self.error.is_some() || !self.warnings.is_empty()) {
            let states = [&self.before, &self.after].into_iter().flatten().flat_map(Live::value);
            let secrets: Vec<_> = states.chain([self.manifest.object().into_owned()]).collect();
            let errors = self.error.iter_mut().flat_map(Error::texts_mut);
            let texts = errors.chain(self.warnings.iter_mut().flat_map(Diagnostic::texts_mut));
            redact::mask_all(texts.collect(), secrets.iter());
        }
        self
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

    /// How the wait left it; `None` if it was not waited for.
    pub fn readiness(&self) -> Option<&Readiness> {
        self.readiness.as_ref()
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
        self.before.is_none() && self.had_before != Some(true) && (self.wrote() || self.is_in_doubt)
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

impl From<Entry> for Stored {
    fn from(entry: Entry) -> Self {
        Self {
            place: entry.place(),
            existed: entry.had_before.unwrap_or(entry.before.is_some()),
            microseconds: entry.elapsed.as_micros().try_into().unwrap_or(u64::MAX),
            id: entry.id,
            outcome: entry.outcome,
            error: entry.error,
            warnings: entry.warnings,
            kept: entry.kept,
            in_doubt: entry.is_in_doubt,
            readiness: entry.readiness,
        }
    }
}

impl From<Stored> for Entry {
    fn from(stored: Stored) -> Self {
        Self {
            error: stored.error,
            warnings: stored.warnings,
            kept: stored.kept,
            is_in_doubt: stored.in_doubt,
            readiness: stored.readiness,
            elapsed: Duration::from_micros(stored.microseconds),
            had_before: Some(stored.existed),
            ..Self::new(&stored.id, &Manifest::naming(&stored.id, stored.place), stored.outcome)
        }
    }
}

impl Diff {
    /// The change that `entry` stands for, leaving out managed fields.
    pub fn of(entry: &Entry) -> Self {
        Self::between(entry.without_managed_fields())
    }

    /// The same, with managed fields.
    pub fn with_managed_fields(entry: &Entry) -> Self {
        Self::between(entry.up_to(entry.after.as_ref(), &[]))
    }
}

impl Entry {
    /// The object before and after, as [`Diff::of`] compares them, but with a Secret's values.
    pub fn states(&self) -> (Option<Value>, Option<Value>) {
        self.without_managed_fields().shown()
    }

    fn without_managed_fields(&self) -> States<'_> {
        let after = if self.outcome == Outcome::Unchanged { &self.before } else { &self.after };
        self.up_to(after.as_ref(), &[json::MANAGED_FIELDS])
    }

    fn up_to<'a>(&'a self, after: Option<&Live>, hidden: &'a [&'a [&'a str]]) -> States<'a> {
        let after = match self.outcome {
            Outcome::Deleted | Outcome::Pruned => None,
            Outcome::Failed | Outcome::Skipped => self.before.as_ref(),
            _ => after,
        };
        let [before, after] = [self.before.as_ref(), after].map(|live| live?.value().ok());
        States { id: &self.id, before, after, is_predicted: self.is_predicted, hidden }
    }
}
