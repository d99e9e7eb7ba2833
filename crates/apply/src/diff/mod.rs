//! What a run changes in one object, as two YAML texts.

mod alignment;
mod hunks;

use serde_json::Value;

use crate::object::Live;
use crate::{Entry, ObjectId, Outcome, json, redact};

/// One object before and after a run, in kubectl's YAML. A Secret's values are masked.
///
/// ```no_run
/// # async fn show(cluster: rk_apply::Cluster, manifests: rk_apply::Manifests) -> Result<(), rk_apply::Error> {
/// use rk_apply::{Diff, Request};
///
/// let plan = cluster.plan(Request::new(manifests).for_diff()).await?;
/// for entry in cluster.execute(plan, |_| ()).await.entries() {
///     print!("{}", Diff::of(entry).hunks());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Diff {
    name: String,
    live: String,
    merged: String,
}

impl Diff {
    /// The change that `entry` stands for, leaving out managed fields.
    pub fn of(entry: &Entry) -> Self {
        Self::new(entry, false)
    }

    /// The same, with managed fields.
    pub fn with_managed_fields(entry: &Entry) -> Self {
        Self::new(entry, true)
    }

    fn new(entry: &Entry, shows_managed_fields: bool) -> Self {
        let after = match entry.outcome {
            Outcome::Deleted | Outcome::Pruned => None,
            Outcome::Failed | Outcome::Skipped => entry.before.as_ref(),
            Outcome::Unchanged if !shows_managed_fields => entry.before.as_ref(),
            _ => entry.after.as_ref(),
        };
        let state = |live: Option<&Live>| {
            let mut object = live?.value().ok()?;
            if !shows_managed_fields {
                json::remove(&mut object, &["metadata", "managedFields"]);
            }
            let kind = rk_schemas::builtin(json::text(&object, &["apiVersion"]), entry.id.kind());
            // The live side too, since respelling also drops the nulls that the server sends.
            Some(
                kind.filter(|_| entry.is_predicted)
                    .map(|kind| rk_merge::as_stored(&kind.schema(), &object))
                    .unwrap_or(object),
            )
        };
        let (mut live, mut merged) = (state(entry.before.as_ref()), state(after));
        if entry.id.is_secret() {
            redact::states(live.as_mut(), merged.as_mut());
        }
        let text = |object: Option<Value>| object.as_ref().map(rk_yaml::to_yaml).unwrap_or_default();
        Self { name: file_name(&entry.id), live: text(live), merged: text(merged) }
    }

    /// The name that kubectl gives the object's two files, such as `apps.v1.Deployment.default.web`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The object before; empty if it did not exist.
    pub fn live(&self) -> &str {
        &self.live
    }

    /// The object after; empty if it is deleted.
    pub fn merged(&self) -> &str {
        &self.merged
    }

    /// Whether the two are the same.
    pub fn is_empty(&self) -> bool {
        self.live == self.merged
    }

    /// The differing lines in unified format with three lines of context, without the two lines that name the files.
    pub fn hunks(&self) -> String {
        hunks::unified(&self.live, &self.merged)
    }
}

fn file_name(id: &ObjectId) -> String {
    let dot = if id.group().is_empty() { "" } else { "." };
    format!("{}{dot}{}.{}.{}.{}", id.group(), id.version(), id.kind(), id.namespace().unwrap_or_default(), id.name())
}
