use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::decide::{Action, Decision};
use crate::diff::States;
use crate::target::Found;
use crate::{Diagnostic, Diff, Error, Kept, Manifest, ObjectId, Place, json, last_applied, predict};

/// What a [`Step`] means to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Intent {
    /// Create the object.
    Create,
    /// Send a write that may change it. Only the server's answer tells whether it did.
    Update,
    /// Send nothing, since nothing would change.
    Keep,
    /// Delete it.
    Delete,
    /// Decide after an earlier step for the same object.
    Undecided,
    /// Fail, unless an earlier step removes the cause.
    Fail,
}

/// One object's part in a [`Plan`](crate::Plan).
#[derive(Clone, Serialize, Deserialize)]
pub struct Step(pub(crate) State);

#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly every step is decided")]
pub(crate) enum State {
    Decided(Decision),
    Open { id: ObjectId, manifest: Manifest, why: Open },
}

/// Why a step has no decision.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Open {
    /// It depends on what an earlier step for the same object leaves.
    Later {
        may_recreate: bool,
    },
    Failed(Error),
    /// The caller has taken it out.
    Spared,
}

impl Step {
    pub(crate) fn decided(decision: Decision) -> Self {
        Self(State::Decided(decision))
    }

    pub(crate) fn open(id: &ObjectId, manifest: &Manifest, why: Open) -> Self {
        Self(State::Open { id: id.clone(), manifest: manifest.clone(), why })
    }

    pub(crate) fn decision(&self) -> Option<&Decision> {
        match &self.0 {
            State::Decided(decision) => Some(decision),
            State::Open { .. } => None,
        }
    }

    /// The object.
    pub fn id(&self) -> &ObjectId {
        match &self.0 {
            State::Decided(decision) => &decision.target.id,
            State::Open { id, .. } => id,
        }
    }

    /// Its manifest. That of a pruned object has no more than its name.
    pub fn manifest(&self) -> &Manifest {
        match &self.0 {
            State::Decided(decision) => &decision.target.manifest,
            State::Open { manifest, .. } => manifest,
        }
    }

    /// Where its manifest starts.
    pub fn place(&self) -> Option<Place> {
        self.manifest().place(&[])
    }

    /// What is to be done.
    pub fn intent(&self) -> Intent {
        match &self.0 {
            State::Open { why: Open::Spared, .. } => Intent::Keep,
            State::Open { why: Open::Later { .. }, .. } => Intent::Undecided,
            State::Open { why: Open::Failed(_), .. } => Intent::Fail,
            State::Decided(decision) => match (&decision.action, &decision.found) {
                (Action::Keep, _) if decision.growth.is_none() => Intent::Keep,
                (Action::Delete, _) => Intent::Delete,
                (Action::Create(_), _) | (_, Found::Absent) => Intent::Create,
                _ => Intent::Update,
            },
        }
    }

    /// Whether the object may be deleted and created anew, under [`Strategy::recreate`](crate::Strategy::recreate).
    /// No other is.
    pub fn may_recreate(&self) -> bool {
        match &self.0 {
            State::Decided(decision) => decision.may_recreate,
            State::Open { why, .. } => matches!(why, Open::Later { may_recreate: true }),
        }
    }

    /// The change, worked out without the server and so without its defaults and admission. Managed fields and the
    /// last-applied annotation are left out. `None` if the step is undecided or will be refused.
    pub fn diff(&self) -> Option<Diff> {
        let (decision, before) = (self.decision()?, self.live());
        let after = match decision.action {
            Action::Keep => before.clone(),
            _ => predict::merged(decision).ok()?.map(|prediction| prediction.object),
        };
        let hidden = &[json::MANAGED_FIELDS, &last_applied::PATH];
        Some(Diff::between(States { id: self.id(), before, after, is_predicted: true, hidden }))
    }

    /// What deserves a warning when the step is carried out.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.decision().map_or(&[], |decision| &decision.warnings)
    }

    /// The object's `metadata` as the plan found it; `None` if it does not exist, or was not read.
    pub fn live_metadata(&self) -> Option<Value> {
        self.decision()?.found.live()?.metadata().ok()
    }

    /// The UID of the object that the plan found.
    pub fn live_uid(&self) -> Option<&str> {
        Some(&self.decision()?.found.live()?.meta.uid)
    }

    /// Whether the plan found the object on its way out. A StatefulSet whose growth the step finishes does not count.
    pub fn is_being_deleted(&self) -> bool {
        self.decision()
            .filter(|it| it.growth.is_none())
            .and_then(|it| it.found.live())
            .is_some_and(|live| live.meta.deletion_timestamp.is_some())
    }

    /// The whole object as the plan found it. A Secret comes with its values.
    pub fn live(&self) -> Option<Value> {
        self.decision()?.found.live()?.value().ok()
    }

    /// Why the gate keeps the object. What a Namespace or CRD holds is looked at again when its turn comes.
    pub fn kept(&self) -> Option<&Kept> {
        self.decision()?.kept.as_ref()
    }

    /// Why the step is to fail.
    pub fn error(&self) -> Option<&Error> {
        match &self.0 {
            State::Open { why: Open::Failed(error), .. } => Some(error),
            _ => None,
        }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("id", self.id()).field("intent", &self.intent()).finish_non_exhaustive()
    }
}
