//! The questions that can be asked about a server-side apply.

use std::fmt;

use rk_schemas::Schema;
use serde_json::Value;

use super::scope::Scope;
use super::simulation::{Apply, Simulation};
use super::storage::Storage;
use super::{Conflict, Locator, OwnershipError, Verdict};
use crate::stored::with_string_data_folded;

/// A server-side apply, foreseen from the live object alone.
///
/// The live object must come with its managed fields, and be read in the manifest's API version. For one that does not
/// exist yet, pass `{}`. What admission controllers do is beyond all of this.
///
/// ```
/// use rk_merge::{ServerSide, Verdict};
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("v1", "ConfigMap").unwrap().schema();
/// let fast = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"mode": "fast"}});
/// let safe = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"mode": "safe"}});
///
/// let live = ServerSide::new(&schema, &fast, "alice").merge(&json!({}))?;
/// assert!(ServerSide::new(&schema, &fast, "alice").changes_nothing(&live));
///
/// let Verdict::Conflicts(conflicts) = ServerSide::new(&schema, &safe, "bob").check(&live) else { panic!() };
/// assert_eq!((conflicts[0].manager(), &*conflicts[0].path().to_string()), ("alice", ".data.mode"));
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
#[derive(Clone, Copy)]
pub struct ServerSide<'a> {
    apply: Apply<'a>,
}

impl<'a> ServerSide<'a> {
    /// An apply of `desired`, exactly as it would be sent, by the field manager `manager`.
    pub fn new(schema: &'a Schema, desired: &'a Value, manager: &'a str) -> Self {
        Self { apply: Apply { schema, manifest: desired, manager, subresource: "", force: false } }
    }

    /// Sends it to a subresource; the empty name is the main resource. Only `status` can be foreseen.
    #[must_use]
    pub fn subresource(self, subresource: &'a str) -> Self {
        Self { apply: Apply { subresource, ..self.apply } }
    }

    /// Whether it takes fields from other managers instead of conflicting with them.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { apply: Apply { force, ..self.apply } }
    }

    /// Whether the server would refuse it for conflicts.
    pub fn check(&self, live: &Value) -> Verdict {
        let (likely, other) = match self.scopes() {
            Ok(scopes) => scopes,
            Err(reason) => return Verdict::Unknown(reason),
        };
        let verdict = self.check_in(likely, live);
        let agrees = other.is_none_or(|other| self.check_in(other, live) == verdict);
        if agrees { verdict } else { Verdict::Unknown(OwnershipError::UnknownScope) }
    }

    fn check_in(&self, scope: Scope, live: &Value) -> Verdict {
        let conflicts = match Simulation::of(&self.apply, live, scope) {
            Ok(simulation) => simulation.conflicts(&self.apply),
            Err(OwnershipError::OtherVersion { .. }) if self.apply.force => return Verdict::Clear,
            Err(reason) => return Verdict::Unknown(reason),
        };
        let [mut live, mut wanted] = [live, self.apply.manifest].map(|object| Locator::new(object, self.apply.schema));
        let describe = |(path, owner)| Conflict {
            live: live.value(&path).cloned(),
            wanted: wanted.value(&path).cloned(),
            path,
            owner,
        };
        if conflicts.is_empty() {
            Verdict::Clear
        } else {
            Verdict::Conflicts(conflicts.into_iter().map(describe).collect())
        }
    }

    /// The object that the server would store, with its managed fields.
    ///
    /// New and removed fields do not get their defaults, the version and generation do not advance, and the entry of a
    /// manager who changes the object has no time.
    pub fn merge(&self, live: &Value) -> Result<Value, OwnershipError> {
        let (likely, other) = self.scopes()?;
        let merged = self.merge_in(likely, live);
        let agrees = other.is_none_or(|other| self.merge_in(other, live) == merged);
        if agrees { merged } else { Err(OwnershipError::UnknownScope) }
    }

    fn merge_in(&self, scope: Scope, live: &Value) -> Result<Value, OwnershipError> {
        let simulation = Simulation::of(&self.apply, live, scope)?;
        let mut contested: Vec<_> = simulation.conflicts(&self.apply).into_iter().map(|(path, _)| path).collect();
        contested.dedup();
        if !contested.is_empty() {
            return Err(OwnershipError::Conflicts(contested));
        }

        let storage = Storage::of(self.apply.schema);
        let mut merged = with_string_data_folded(self.apply.schema, &simulation.after).into_owned();
        storage.respell(&mut merged);
        storage.restore(&mut merged, &simulation.before);
        let object_changes = merged != simulation.before;
        let entries = simulation.into_entries(object_changes);
        if !entries.entries().is_empty()
            && let Some(object) = merged.as_object_mut()
            && let Value::Object(metadata) = object.entry("metadata").or_insert_with(|| serde_json::json!({}))
        {
            metadata.insert("managedFields".to_owned(), entries.to_json());
        }
        Ok(merged)
    }

    /// Whether it would provably succeed and change neither the object nor who owns what. When in doubt, false.
    ///
    /// The server may still move the time of the manager's entry, as it does for every apply of `stringData`.
    pub fn changes_nothing(&self, live: &Value) -> bool {
        let is_idle = |scope| {
            Simulation::of(&self.apply, live, scope).is_ok_and(|simulation| {
                let after = with_string_data_folded(self.apply.schema, &simulation.after);
                !simulation.changes_ownership() && Storage::of(self.apply.schema).settles(&after, &simulation.before)
            })
        };
        self.scopes().is_ok_and(|(likely, other)| is_idle(likely) && other.is_none_or(is_idle))
    }

    fn scopes(&self) -> Result<(Scope, Option<Scope>), OwnershipError> {
        if self.apply.schema.is_unknown() {
            return Err(OwnershipError::NoSchema);
        }
        Scope::candidates(self.apply.schema, self.apply.subresource)
    }
}

/// Without the manifest, which may be a Secret.
impl fmt::Debug for ServerSide<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerSide")
            .field("manager", &self.apply.manager)
            .field("subresource", &self.apply.subresource)
            .field("force", &self.apply.force)
            .finish_non_exhaustive()
    }
}
