//! Keeps a revision from writing over objects that are not the release's.

use rk_apply::{Intent, ObjectId, ObjectSet, Plan, Step};
use serde_json::{Value, json};

use crate::inventory::Inventory;
use crate::run::Run;
use crate::{Diagnostic, Error, ErrorKind, MANAGER, Result, hooks, objects};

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

pub(crate) struct Ownership<'a> {
    pub(crate) run: &'a Run,
    pub(crate) inventory: &'a Inventory,
    pub(crate) foreign: Foreign,
}

impl Ownership<'_> {
    /// Before the first write.
    pub(crate) fn check(&self, plan: &mut Plan) -> Result<()> {
        let were_hooks = match self.foreign {
            Foreign::RefuseUnlessHook | Foreign::Skip => hooks::names(&self.inventory.records, self.run.namespace()),
            Foreign::Refuse | Foreign::Adopt => ObjectSet::default(),
        };
        self.enforce(plan, |step| {
            let is_known = self.inventory.has(step.id()) || were_hooks.has(step.id());
            self.unmarked(step).filter(|_| !is_known).or_else(|| self.taken(step))
        })
    }

    /// After hooks, which may have made some of the objects themselves.
    pub(crate) fn check_again(&self, plan: &mut Plan) -> Result<()> {
        self.enforce(plan, |step| self.taken(step))
    }

    fn enforce(&self, plan: &mut Plan, objection: impl Fn(&Step) -> Option<String>) -> Result<()> {
        let hint = match self.foreign {
            Foreign::Adopt => return Ok(()),
            Foreign::Skip => {
                plan.spare(|step| {
                    objection(step).map(|why| self.run.warn(format!("not rolled back: {why}"))).is_some()
                });
                return Ok(());
            }
            Foreign::Refuse => "to make it this release's, pass --take-ownership",
            Foreign::RefuseUnlessHook => "choose another revision, or upgrade with --take-ownership",
        };
        Error::unless_none(plan.steps().iter().filter_map(|step| {
            let said = Diagnostic::from(objection(step)?).at(step.place().as_ref());
            Some(Error::new(ErrorKind::Refused, said.hint(hint)))
        }))
    }

    fn unmarked(&self, step: &Step) -> Option<String> {
        if matches!(step.intent(), Intent::Create | Intent::Undecided | Intent::Fail) {
            return None;
        }
        let Some(metadata) = step.live_metadata() else {
            return Some(format!("{} cannot be read, so it may be someone else's", described(step.id())));
        };
        let owner = objects::Owner::new(&self.run.name, self.run.namespace());
        let missing = owner.missing_marks(&metadata);
        (!missing.is_empty()).then(|| {
            let why = format!("invalid ownership metadata; {}", missing.join("; "));
            format!("{} exists and cannot be imported into the current release: {why}", described(step.id()))
        })
    }

    fn taken(&self, step: &Step) -> Option<String> {
        let rival = self.run.owner().rival(&step.live_metadata()?)?;
        Some(format!("{} belongs to {rival}", described(step.id())))
    }
}

/// As Helm names it.
fn described(id: &ObjectId) -> String {
    format!("{} {:?} in namespace {:?}", id.kind(), id.name(), id.namespace().unwrap_or_default())
}

/// The objects of `plan` that are members of an ApplySet.
pub(crate) fn set_members(plan: &Plan) -> Vec<ObjectId> {
    let is_member = |metadata: Value| metadata["labels"][SET_LABEL].is_string();
    plan.steps().iter().filter(|step| step.live_metadata().is_some_and(is_member)).map(|it| it.id().clone()).collect()
}

/// Takes adopted objects out of their ApplySet, or both it and the release would count them as the other's.
pub(crate) async fn leave_sets(run: &Run, members: &[ObjectId]) -> Result<()> {
    for id in members {
        let objects = run.cluster.collection(&id.api_version(), id.kind()).await?.in_namespace(id.namespace());
        objects.merge(id.name(), &json!({"metadata": {"labels": {SET_LABEL: null}}}), MANAGER).await?;
    }
    Ok(())
}
