//! One server-side apply, and the client-side past that it takes over.

use std::collections::BTreeSet;

use rk_client::api::{Fault, FieldConflict};
use rk_merge::{FieldPath, ManagedFields, ManagerEntry, Operation, ServerSide};
use rk_schemas::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::strategy::{CLIENT_SIDE_MANAGER, KUBECTL_MANAGER, ROLLBACK_MANAGER};
use crate::{Strategy, json, last_applied};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ServerSideWrite {
    pub(crate) manager: String,
    pub(crate) force: bool,
    /// After a conflict, the contested fields are left out and the rest is sent again.
    pub(crate) yields: bool,
    pub(crate) subresource: Option<String>,
    /// A plan stores each schema once, apart from its steps.
    #[serde(skip, default = "Schema::unknown")]
    pub(crate) schema: Schema,
    /// The managed fields that the object must have before the apply.
    pub(crate) handover: Option<Value>,
    pub(super) past: Past,
    /// The managers of earlier client-side applies, as far as a read has shown them.
    pub(super) predecessors: Vec<String>,
    /// Conflicts with them that are none: their annotation has the same value, which the server then stored differently.
    /// Each is given by [`key_of`].
    pub(super) excused: BTreeSet<(String, String)>,
    /// An autoscaler controls the replicas, so they must not be this manager's to remove.
    pub(super) keeps_replicas: bool,
}

/// Which client-side writes a server-side apply takes over.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Past {
    /// Those of whoever wrote the last-applied annotation.
    Annotated,
    /// The same, and those of `manager`. It stands in for a client-side apply whose annotation would not fit.
    Oversize { manager: String },
    /// Those of its own manager.
    OwnUpdates,
}

impl ServerSideWrite {
    pub(super) fn new(strategy: &Strategy, manager: &str, force: bool, past: Past) -> Self {
        Self {
            manager: manager.into(),
            force,
            yields: strategy.yield_conflicts,
            subresource: strategy.subresource.clone(),
            schema: Schema::unknown(),
            handover: None,
            past,
            predecessors: Vec::new(),
            excused: BTreeSet::new(),
            keeps_replicas: false,
        }
    }

    pub(super) fn is_oversize(&self) -> bool {
        matches!(self.past, Past::Oversize { .. })
    }

    pub(crate) fn foresee<'a>(&'a self, desired: &'a Value) -> ServerSide<'a> {
        let subresource = self.subresource.as_deref().unwrap_or_default();
        ServerSide::new(&self.schema, desired, &self.manager).force(self.force).subresource(subresource)
    }

    /// Whether the conflict is only with an earlier client-side apply by the same user.
    pub(crate) fn is_with_own_past(&self, conflict: &FieldConflict) -> bool {
        let is_update = conflict.updated_in.is_some() && conflict.subresource.is_none();
        let is_with = |manager: &str| is_update && conflict.manager == manager;
        (self.manager == KUBECTL_MANAGER && is_with(CLIENT_SIDE_MANAGER))
            || (self.predecessors.contains(&self.manager) && is_with(&self.manager))
            || self.excused.contains(&key_of(conflict))
    }

    /// Fails with those of the conflicts that are not with the applier's own past.
    pub(crate) fn refuse_for_others(&self, conflicts: impl Iterator<Item = FieldConflict>) -> Result<(), Fault> {
        let others: Vec<_> = conflicts.filter(|conflict| !self.is_with_own_past(conflict)).collect();
        if others.is_empty() { Ok(()) } else { Err(Fault::conflicting(others)) }
    }

    /// What the annotation's own manager is to apply after `desired` has become `object`, if anything.
    pub(crate) fn annotation_alone(&self, desired: &Value, object: &Value) -> Option<Value> {
        let annotations = json!({last_applied::ANNOTATION: self.annotation_to_save(object)?});
        let metadata = json!({"name": desired["metadata"]["name"], "annotations": annotations});
        Some(json!({"apiVersion": desired["apiVersion"], "kind": desired["kind"], "metadata": metadata}))
    }

    /// The last-applied annotation, if it needs an owner of its own so that the next apply does not remove it. The
    /// server keeps it current for kubectl's manager only.
    pub(super) fn annotation_to_save<'v>(&self, object: &'v Value) -> Option<&'v str> {
        if self.manager != KUBECTL_MANAGER || self.is_oversize() {
            return None;
        }
        let text = last_applied::text(object)?;
        let managed = ManagedFields::of(object).ok()?;
        let annotation = FieldPath::through(last_applied::PATH);
        let is_saved = managed.owners_of(&annotation).any(|owner| owner.operation() == Operation::Apply);
        (!is_saved).then_some(text)
    }

    /// A client-side apply is known by its annotation, which an object that outgrew it has lost.
    pub(super) fn predecessors_in(&self, object: &Value) -> Vec<String> {
        if self.past == Past::OwnUpdates {
            let is_own_update = |it: &Value| {
                it["manager"] == self.manager && it["operation"] == "Update" && it["subresource"].is_null()
            };
            let own = json::items(object, &["metadata", "managedFields"]).iter().any(is_own_update);
            return Vec::from_iter(own.then(|| self.manager.clone()));
        }
        // A rollback that was killed halfway still owns what it put back, and counts as one.
        let has_rollback =
            json::items(object, &["metadata", "managedFields"]).iter().any(|it| it["manager"] == ROLLBACK_MANAGER);
        let may_have_any = self.is_oversize() || has_rollback || last_applied::text(object).is_some();
        if self.subresource.is_some() || !may_have_any {
            return self.predecessors.clone();
        }
        let annotation = FieldPath::through(last_applied::PATH);
        let is_client_side = |entry: &&ManagerEntry| {
            let is_known = self.predecessors.iter().any(|it| it == entry.manager())
                || entry.manager() == ROLLBACK_MANAGER
                || matches!(&self.past, Past::Oversize { manager } if manager == entry.manager());
            (is_known || entry.fields().contains(&annotation))
                && entry.operation() == Operation::Update
                && entry.subresource().is_none()
        };
        let managed = ManagedFields::of(object).ok();
        managed.iter().flat_map(ManagedFields::entries).filter(is_client_side).map(|it| it.manager().into()).collect()
    }
}

/// What stands for a conflict in a serialised plan.
pub(super) fn key_of(conflict: &FieldConflict) -> (String, String) {
    (conflict.field.clone(), conflict.to_string())
}
