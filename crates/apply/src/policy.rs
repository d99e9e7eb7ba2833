//! All that a request says about which write an object needs.

use std::sync::Arc;

use rk_client::Connection;
use rk_client::api::Live;
use serde::{Deserialize, Serialize};

use crate::prune::Membership;
use crate::strategy::Verb;
use crate::target::Target;
use crate::{Approval, Gate, ObjectId, ObjectSet, Owner, Strategy};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Policy {
    pub(crate) strategy: Strategy,
    pub(crate) namespace: ChosenNamespace,
    /// The ID of the ApplySet that the objects become members of.
    pub(crate) set: Option<Arc<str>>,
    /// Objects that join no set, and are never deleted.
    pub(crate) exempt: Arc<ObjectSet>,
    pub(crate) gate: Option<Arc<Gate>>,
    /// For a prune's deletes: what an object must still be.
    pub(crate) membership: Option<Membership>,
    /// The Services that are deleted after the writes, and that give way to one which asks for their ports.
    pub(crate) leaving: Arc<Vec<Live>>,
    /// Where objects may be recreated: the UID of each owner that an object of the input has, with that object.
    #[serde(default)]
    pub(crate) owned: Arc<Vec<(String, ObjectId)>>,
    /// An object that a rival of this owner takes after the plan was made is not written.
    pub(crate) owner: Option<Owner>,
    /// The last-applied annotation is left alone, since a diff would show every change in it again.
    pub(crate) for_diff: bool,
    /// Each entry of the dry run notes what a later run is to expect of its object.
    pub(crate) for_review: bool,
    /// The only changes that may be made.
    pub(crate) approval: Option<Approval>,
    /// No server will see the writes, so defaults are assumed and manifests are held against their schemas here.
    pub(crate) is_offline: bool,
    /// An object that cannot be read is not written either.
    pub(crate) must_read: bool,
}

/// The namespace of objects whose manifests name none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChosenNamespace {
    pub(crate) name: String,
    /// The user gave it, so no manifest may name another.
    pub(crate) is_explicit: bool,
}

impl ChosenNamespace {
    pub(crate) fn of(connection: &Connection) -> Self {
        Self { name: connection.namespace().into(), is_explicit: connection.namespace_is_explicit() }
    }

    pub(crate) fn if_explicit(&self) -> Option<&str> {
        self.is_explicit.then_some(&self.name)
    }
}

impl Policy {
    /// The policy of the deletes that follow the writes of this one.
    pub(crate) fn for_prune(&self, gate: Gate, membership: Membership) -> Self {
        Self {
            strategy: Strategy::delete().ignore_not_found(true),
            set: None,
            gate: Some(Arc::new(gate)),
            membership: Some(membership),
            ..self.clone()
        }
    }

    /// On whose behalf objects are deleted.
    pub(crate) fn deleter(&self) -> Owner {
        self.set.as_deref().map_or(Owner::Nobody, |id| Owner::ApplySet(id.into()))
    }

    /// Makes the object a member of the set, unless it is exempt.
    pub(crate) fn enrol(&self, target: Target) -> Target {
        if self.exempt.has(&target.id) { target } else { Target { set: self.set.clone(), ..target } }
    }

    /// Whether live objects are looked at at all. Like kubectl's, a client's dry run of a plain verb does not.
    pub(crate) fn needs_live(&self) -> bool {
        match self.strategy.verb {
            Verb::ClientSide | Verb::ThreeWay | Verb::ServerSide | Verb::SetLastApplied => true,
            Verb::Delete if self.gate.is_some() => true,
            Verb::Replace | Verb::Delete => !self.is_offline,
            Verb::Create => false,
        }
    }

    /// kubectl sends these verbs without a read, so a user who may not read must not be stopped.
    pub(crate) fn may_write_unread(&self) -> bool {
        let needs_the_object = self.must_read || self.for_diff || self.is_offline || self.strategy.recreate;
        matches!(self.strategy.verb, Verb::ServerSide | Verb::Replace | Verb::Delete) && !needs_the_object
    }
}
