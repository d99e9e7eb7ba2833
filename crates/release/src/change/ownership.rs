//! Keeps a revision from writing over objects that are not the release's.

use rk_apply::{Cluster, ObjectSet, Plan, Step};
use rk_core::{Diagnostic, ObjectId, Remedy, hint};
use serde_json::{Value, json};

use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::hooks;
use crate::id::ReleaseId;
use crate::inventory::Inventory;
use crate::marks::{self, MANAGER};

const SET_LABEL: &str = "applyset.kubernetes.io/part-of";

/// What becomes of an object that exists and is not the release's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Foreign {
    Refuse,
    Adopt,
    /// For a rollback, which also takes back what a later revision made into a hook.
    RefuseUnlessHook,
    /// For an automatic rollback, which must not fail for one object.
    Skip,
}

pub(super) struct Ownership<'a> {
    pub(super) release: &'a ReleaseId,
    pub(super) inventory: &'a Inventory,
    pub(super) foreign: Foreign,
}

impl Ownership<'_> {
    /// Before the first write.
    pub(super) fn check(&self, plan: &mut Plan, events: &Events) -> Result<()> {
        let were_hooks = match self.foreign {
            Foreign::RefuseUnlessHook | Foreign::Skip => hooks::names(&self.inventory.records, &self.release.namespace),
            Foreign::Refuse | Foreign::Adopt => ObjectSet::default(),
        };
        self.enforce(plan, events, |step| {
            let is_known = self.inventory.has(step.id()) || were_hooks.has(step.id());
            if is_known { self.taken(step) } else { self.unmarked(step).or_else(|| self.taken(step)) }
        })
    }

    /// After hooks, which may have made some of the objects themselves.
    pub(super) fn check_again(&self, plan: &mut Plan, events: &Events) -> Result<()> {
        self.enforce(plan, events, |step| self.taken(step))
    }

    fn enforce(&self, plan: &mut Plan, events: &Events, objection: impl Fn(&Step) -> Option<String>) -> Result<()> {
        let hint = match self.foreign {
            Foreign::Adopt => return Ok(()),
            Foreign::Skip => {
                plan.spare(|step| {
                    let Some(why) = objection(step) else { return false };
                    events.warn(format!("not rolled back: {why}"));
                    true
                });
                return Ok(());
            }
            Foreign::Refuse => hint!["to make it this release's, pass ", Remedy::TakeOwnership],
            Foreign::RefuseUnlessHook => hint!["choose another revision, or upgrade with ", Remedy::TakeOwnership],
        };
        Error::unless_none(plan.steps().iter().filter_map(|step| {
            let said = Diagnostic::new(objection(step)?).at(step.place());
            Some(Error::new(ErrorKind::Refused, said).hint(&hint))
        }))
    }

    fn unmarked(&self, step: &Step) -> Option<String> {
        if matches!(step.intent(), rk_apply::Intent::Create | rk_apply::Intent::Undecided | rk_apply::Intent::Fail) {
            return None;
        }
        let Some(metadata) = step.live_metadata() else {
            return Some(format!("{} cannot be read, so it may be someone else's", described(step.id())));
        };
        let missing = marks::missing(&metadata, self.release);
        (!missing.is_empty()).then(|| {
            let why = format!("invalid ownership metadata; {}", missing.join("; "));
            format!("{} exists and cannot be imported into the current release: {why}", described(step.id()))
        })
    }

    fn taken(&self, step: &Step) -> Option<String> {
        let rival = self.release.owner().rival(&step.live_metadata()?)?;
        Some(format!("{} belongs to {rival}", described(step.id())))
    }
}

/// As Helm names it.
fn described(id: &ObjectId) -> String {
    format!("{} {:?} in namespace {:?}", id.kind(), id.name(), id.namespace().unwrap_or_default())
}

/// The objects of `plan` that are members of an ApplySet.
pub(super) fn set_members(plan: &Plan) -> Vec<ObjectId> {
    let is_member = |metadata: Value| metadata["labels"][SET_LABEL].is_string();
    plan.steps().iter().filter(|step| step.live_metadata().is_some_and(is_member)).map(|it| it.id().clone()).collect()
}

/// Takes adopted objects out of their ApplySet, or both it and the release would count them as the other's.
pub(super) async fn leave_sets(cluster: &Cluster, members: &[ObjectId]) -> Result<()> {
    for id in members {
        let objects = cluster.collection(&id.api_version(), id.kind()).await?.in_namespace(id.namespace());
        objects.merge(id.name(), &json!({"metadata": {"labels": {SET_LABEL: null}}}), MANAGER).await?;
    }
    Ok(())
}
