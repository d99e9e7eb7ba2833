//! What a run would change, field by field and with its consequences, for a person to review.
//!
//! A [`Summary`] is plain data. It serialises, and holds no value of a Secret.
//!
//! ```no_run
//! # async fn review(cluster: rk_apply::Cluster, manifests: rk_apply::Manifests) -> Result<(), rk_apply::Error> {
//! use rk_apply::{Request, summary::Summary};
//!
//! let plan = cluster.plan(Request::new(manifests).for_diff()).await?;
//! let report = cluster.execute(plan, |_| ()).await;
//! for object in Summary::of(report.entries(), report.kept(), "kubectl").objects {
//!     println!("{} {:?} {:?}", object.id, object.action, object.effects);
//! }
//! # Ok(())
//! # }
//! ```

mod fields;
pub(crate) mod leaves;
mod model;
mod object;
mod overwrites;
mod restarts;
mod rights;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::model::is_within;
pub use self::model::{Action, Change, Effect, Group, Hook, Note, Object};
pub(crate) use self::overwrites::{Manager, Owners};
use crate::{Diff, Entry, Error, Kept, Outcome, json};

const VERSION: u32 = 1;

/// The changes of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The version of the serialised form.
    pub version: u32,
    /// The objects that change, in the order of the input, followed by those that are deleted.
    pub objects: Vec<Object>,
    /// The objects whose write would fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<Note>,
    /// The objects that the [`Gate`](crate::Gate) keeps from being deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Note>,
    /// The hooks that run, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Hook>,
    /// How the hooks' manifests differ from those of the run before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_hooks: Vec<Object>,
}

impl Summary {
    /// Sums up a dry run. `manager` is the run's field manager: what others wrote counts as their edit.
    pub fn of(entries: &[Entry], kept: &[Kept], manager: &str) -> Self {
        let last: HashMap<_, _> = entries.iter().enumerate().map(|(at, entry)| (entry.id(), at)).collect();
        let (mut objects, mut rejected) = (Vec::new(), Vec::new());
        for (at, entry) in entries.iter().enumerate() {
            // Of two manifests for one object, the last one stands.
            let stands = entry.id().name().is_empty() || last.get(entry.id()) == Some(&at);
            if let Some(error) = entry.error() {
                rejected.push(Note { id: entry.id().clone(), reason: reason(error) });
            } else if stands && entry.wrote() {
                let (before, after) = entry.states();
                let live = entry.before.as_ref().and_then(|live| json::remove(&mut live.value().ok()?, &["metadata"]));
                let owners = Owners::new(live.unwrap_or_default(), manager);
                objects.extend(object::between(
                    entry.id(),
                    before,
                    after,
                    entry.outcome() == Outcome::Recreated,
                    &owners,
                ));
            }
        }
        let kept = kept.iter().map(|kept| Note { id: kept.id().clone(), reason: kept.reason().to_string() }).collect();
        Self { version: VERSION, objects, rejected, kept, hooks: Vec::new(), changed_hooks: Vec::new() }
    }

    /// Adds the hooks that run, and the changes to the hooks' manifests.
    #[must_use]
    pub fn with_hooks(self, hooks: Vec<Hook>, changed: &[Diff]) -> Self {
        let changed = changed.iter().filter_map(|diff| {
            let (before, after) = diff.states();
            object::of_masked(diff.id(), before, after, false)
        });
        Self { hooks, changed_hooks: changed.collect(), ..self }
    }

    /// Whether an object or a hook changes.
    pub fn has_changes(&self) -> bool {
        !self.objects.is_empty() || !self.changed_hooks.is_empty()
    }

    /// Every distinct change once, beside the others that exactly the same objects have.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let objects: Vec<_> = self.objects.iter().chain(&self.changed_hooks).collect();
        let changes = || objects.iter().enumerate().flat_map(|(at, it)| it.changes.iter().map(move |it| (at, it)));
        let mut holders: HashMap<&Change, Vec<usize>> = HashMap::new();
        changes().for_each(|(at, change)| holders.entry(change).or_default().push(at));

        let (mut groups, mut positions) = (Vec::new(), HashMap::new());
        for (_, change) in changes() {
            let Some(mut holders) = holders.remove(change) else { continue };
            holders.dedup();
            let position = *positions.entry(holders).or_insert_with_key(|holders| {
                groups.push(Group { objects: holders.iter().map(|at| objects[*at]).collect(), changes: Vec::new() });
                groups.len() - 1
            });
            groups[position].changes.push(change);
        }
        groups
    }
}

fn reason(error: &Error) -> String {
    let details = error.details().iter().map(|detail| detail.message());
    [error.unnamed_message()].into_iter().chain(details).collect::<Vec<_>>().join(": ")
}
