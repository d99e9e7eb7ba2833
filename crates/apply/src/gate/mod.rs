//! The one gate for every delete that the user did not name.
//!
//! `rules` judges an object by itself, and `contents` a Namespace or CRD by what it holds. Both are pure;
//! `observe` does the reading that they need.

pub(crate) mod contents;
mod kept;
mod marks;
mod own_rules;
mod references;
mod rules;
#[cfg(test)]
mod tests;

use rk_client::api::Live;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::kept::{Kept, Reason};
pub use self::own_rules::Candidate;
use self::own_rules::OwnRules;
pub(crate) use self::references::{References, can_be_referred_to, secrets_used_by};
use crate::{ObjectId, ObjectSet, Owner};

/// Why objects are to be deleted. It decides which of the gate's rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Occasion {
    /// They left a set.
    Prune,
    /// A new version of an app no longer has them.
    Upgrade,
    /// All of an app or set goes.
    Uninstall,
    /// The run that created them failed.
    Undo,
    /// They cannot change in place, and are to be created anew.
    Recreate,
    /// They have the names of short-lived objects, such as Jobs, that are about to be created.
    MakeRoom,
    /// They are short-lived objects that have done their work.
    CleanUp,
}

/// Keeps what a delete would lose. With [`Request::gate`](crate::Request::gate), each delete has to pass it.
///
/// ```
/// use rk_apply::{Gate, Manifests, Occasion, Owner, Request, Strategy};
///
/// let gate = Gate::new(Occasion::Uninstall, Owner::release("shop", "prod"));
/// let request = Request::new(Manifests::default()).strategy(Strategy::delete()).gate(gate);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Gate {
    pub(crate) occasion: Occasion,
    owner: Owner,
    staying: Vec<ObjectId>,
    pub(crate) going: ObjectSet,
    created: Option<ObjectSet>,
    recognisers: OwnRules,
    protections: OwnRules,
    /// Only a prune has these, and it reads them when its turn comes.
    #[serde(skip)]
    pub(crate) references: References,
    /// Only namespaced objects may go.
    pub(crate) is_confined: bool,
}

impl Gate {
    /// For deletes on behalf of `owner`.
    pub fn new(occasion: Occasion, owner: Owner) -> Self {
        Self {
            occasion,
            owner,
            staying: Vec::new(),
            going: ObjectSet::default(),
            created: None,
            recognisers: OwnRules::default(),
            protections: OwnRules::default(),
            references: References::default(),
            is_confined: false,
        }
    }

    /// The objects that the run leaves. They keep their Namespaces and CRDs, even if a dry run did not create them.
    pub fn staying(self, staying: Vec<ObjectId>) -> Self {
        Self { staying, ..self }
    }

    /// Objects that the caller deletes in another way, so that they keep no Namespace.
    pub fn going(self, going: ObjectSet) -> Self {
        Self { going, ..self }
    }

    /// Lets only these go, for a run that takes back its own work.
    pub fn only_created(self, created: ObjectSet) -> Self {
        Self { created: Some(created), ..self }
    }

    /// What a failed run created, if these deletes take that run back.
    pub(crate) fn taken_back(&self) -> Option<&ObjectSet> {
        self.created.as_ref().filter(|_| self.occasion != Occasion::CleanUp)
    }

    /// Adds a rule that keeps an object which is not the owner's, although nobody else has marked it. It comes before
    /// the keep marks, so that a stranger's object is always named as one.
    pub fn recognising(mut self, rule: impl Fn(&Candidate<'_>) -> Option<Reason> + Send + Sync + 'static) -> Self {
        self.recognisers.add(rule);
        self
    }

    /// Adds a rule that keeps some of the owner's own objects.
    pub fn protecting(mut self, rule: impl Fn(&Candidate<'_>) -> Option<Reason> + Send + Sync + 'static) -> Self {
        self.protections.add(rule);
        self
    }

    /// What the object itself says against its delete. `live` is `None` if the user may not read it. What a Namespace or
    /// CRD holds is not looked at.
    pub fn judge(&self, id: &ObjectId, live: Option<&Value>, manifest: &Value) -> Option<Kept> {
        let reason = rules::first_objection(self, &Candidate { id, live, manifest });
        reason.map(|reason| self.keep(id, reason))
    }

    /// The same for an object that has no manifest.
    pub(crate) fn judge_live(&self, live: &Live) -> Option<Kept> {
        self.judge(&live.id(), live.value().ok().as_ref(), &Value::Null)
    }

    pub(crate) fn keep(&self, id: &ObjectId, reason: Reason) -> Kept {
        Kept { id: id.clone(), occasion: self.occasion, reason }
    }
}
