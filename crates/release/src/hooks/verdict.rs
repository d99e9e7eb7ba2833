//! Decides, without I/O, about an object that already has a hook's name.

use rk_apply::{Readiness, Reason, Step};
use rk_core::ObjectId;
use serde_json::Value;

use super::provenance::Claim;
use crate::delete_rules::Why;
use crate::record::{Hook, Phase};

/// What is known of the object that has a hook's name, if there is one.
pub(super) struct Namesake {
    /// It exists, and this release is not known to have made it.
    is_unclaimed: bool,
    holds_data: bool,
    goes_by_policy: bool,
    /// No policy deletes it, but a failed run has left it.
    is_stale: bool,
    is_a_strangers: bool,
}

pub(super) enum Fate {
    /// It is deleted unless the gate keeps it.
    AskTheGate,
    Stay,
    /// It is a hook of this other release, and is not written either.
    StayWith(String),
}

impl Namesake {
    /// `step` is its planned delete.
    pub(super) fn of(hook: &Hook, step: &Step, claim: Claim) -> Self {
        let goes_by_policy = hook.is_deleted(Phase::BeforeCreation);
        Self {
            is_unclaimed: step.live_uid().is_some() && claim != Claim::Ran,
            holds_data: matches!(step.id().kind(), "Secret" | "ConfigMap" | "PersistentVolumeClaim"),
            goes_by_policy,
            is_stale: !goes_by_policy && is_left_by_a_failure(hook, step),
            is_a_strangers: is_a_strangers(step),
        }
    }

    /// Whether its fate depends on the records of other releases.
    pub(super) fn may_be_anothers(&self) -> bool {
        self.is_unclaimed && (self.holds_data || self.is_stale)
    }

    /// `other` is a release that has it as a hook too.
    pub(super) fn fate(&self, other: Option<String>) -> Fate {
        match other {
            Some(release) if self.holds_data => Fate::StayWith(release),
            None if self.goes_by_policy || self.is_stale || self.is_a_strangers => Fate::AskTheGate,
            _ => Fate::Stay,
        }
    }
}

/// How an object of a hook is written.
pub(super) enum Write {
    Create,
    CreateUnderAnotherName,
    Update,
    /// With the release's marks it goes on being kept, and can become one of the release's objects again.
    UpdateWithMarks,
    LeaveToItsOwner,
    Skip,
}

impl Write {
    /// `kept` is why the gate has kept its namesake. With `is_own`, that is from a hook of this release.
    pub(super) fn of(hook: &Hook, id: &ObjectId, kept: Option<&Reason>, is_own: bool) -> Self {
        match kept {
            None => Self::Create,
            Some(_) if hook.is_awaited() => Self::CreateUnderAnotherName,
            Some(reason) if Why::BecameHook.is(reason) => Self::UpdateWithMarks,
            Some(reason) if Why::NoHook.is(reason) && is_common(id) => Self::Update,
            Some(reason) if Why::NoHook.is(reason) || matches!(reason, Reason::Taken(_)) => Self::LeaveToItsOwner,
            Some(_) if is_own || is_common(id) => Self::Update,
            Some(_) => Self::Skip,
        }
    }
}

fn is_left_by_a_failure(hook: &Hook, step: &Step) -> bool {
    let has_failed = |live: &Value| hook.is_awaited() && matches!(Readiness::of(live), Readiness::Failed(_));
    // A hook that goes when it succeeds is there only because it did not.
    step.live().is_some_and(|live| hook.is_deleted(Phase::Succeeded) || has_failed(&live))
}

fn is_a_strangers(step: &Step) -> bool {
    match step.kept().map(|kept| kept.reason()) {
        Some(Reason::Taken(_)) => true,
        Some(reason) => Why::NoHook.is(reason) && !is_common(step.id()),
        None => false,
    }
}

/// Whether such an object is often there before a chart, which then only adds to it.
pub(super) fn is_common(id: &ObjectId) -> bool {
    matches!((id.kind(), id.name()), ("Namespace" | "CustomResourceDefinition", _) | ("ServiceAccount", "default"))
}
