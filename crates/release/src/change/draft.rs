//! What an install, an upgrade or a rollback asks for.

use std::sync::Arc;

use rk_apply::{Approval, Manifests, ObjectSet};

use super::namespace::Namespace;
use super::ownership::{Foreign, Ownership};
use crate::crds::Crds;
use crate::hooks;
use crate::id::ReleaseId;
use crate::inventory::Inventory;
use crate::options::Rollout;
use crate::record::{Hook, Record};
use crate::render::Rendering;
use crate::state::Action;
use crate::store::History;

/// A new revision and the rules for writing it, before anything is checked against the live objects.
pub(crate) struct Draft {
    pub(crate) action: Action,
    pub(crate) history: History,
    /// The pending revision.
    pub(crate) record: Record,
    /// `None` for a rollback.
    pub(crate) rendering: Option<Arc<Rendering>>,
    pub(crate) inventory: Inventory,
    pub(crate) namespace: Namespace,
    pub(crate) crds: Crds,
    pub(crate) rollout: Rollout,
    /// What the history says if it succeeds.
    pub(crate) description: String,
    /// The revision that an upgrade starts from.
    pub(crate) base: Option<u32>,
    pub(crate) foreign: Foreign,
    /// Leaves the fields that other managers own to them.
    pub(crate) yields_conflicts: bool,
    pub(crate) allows_other_chart: bool,
    /// Only a comparison may go on with kinds that the cluster does not serve.
    pub(crate) allows_unknown_kinds: bool,
    /// For the rollback of a failed run: what that run created, which is all that may be deleted.
    pub(crate) undoes: Option<ObjectSet>,
    /// Set if it was reviewed earlier.
    pub(crate) approved: Option<Approved>,
}

pub(crate) struct Approved {
    pub(crate) approval: Approval,
    /// The keys of `stringData` that stay. Working them out takes the chart, which is no longer there.
    pub(crate) install_only: Manifests,
}

/// What a change owes to other releases.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dependents {
    /// The release must have a deployed revision even after a failed rollback.
    pub(crate) need_a_deployed_revision: bool,
    /// The PVCs and Secrets that the revision drops must stay.
    pub(crate) need_dropped_data: bool,
}

impl Draft {
    pub(crate) fn release(&self) -> &ReleaseId {
        self.history.release()
    }

    pub(super) fn approval(&self) -> Option<&Approval> {
        self.approved.as_ref().map(|approved| &approved.approval)
    }

    /// The hooks that will run at `event`, in their order.
    pub(crate) fn hooks_at(&self, event: &str) -> Vec<&Hook> {
        if !self.rollout.hooks {
            return Vec::new();
        }
        hooks::due(&self.record.hooks, event).into_iter().map(|at| &self.record.hooks[at]).collect()
    }

    /// Some charts get around an immutable field with a hook that deletes the object first.
    pub(super) fn may_delete_in_a_hook(&self) -> bool {
        let is_part_of_a_word = |c: char| c.is_alphanumeric() || c == '-';
        let says_delete = |hook: &&Hook| {
            let mut words = hook.manifest().split(|c| !is_part_of_a_word(c));
            words.any(|word| ["delete", "replace"].contains(&word.to_lowercase().as_str()))
        };
        let due = self.hooks_at(self.action.before());
        due.iter().any(|hook| hook.is_awaited()) && due.iter().any(says_delete)
    }

    pub(super) fn ownership(&self) -> Ownership<'_> {
        Ownership { release: self.release(), inventory: &self.inventory, foreign: self.foreign }
    }
}
