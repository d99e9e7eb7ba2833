//! What a run changes in one object, as two YAML texts.

mod alignment;
mod hunks;

use serde_json::Value;

pub use self::hunks::changed_lines;
use crate::{ObjectId, json, redact};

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
    id: ObjectId,
    name: String,
    live: String,
    merged: String,
}

/// Which states of an object a [`Diff`] is between, and how they are shown.
pub(crate) struct States<'a> {
    pub(crate) id: &'a ObjectId,
    pub(crate) before: Option<Value>,
    pub(crate) after: Option<Value>,
    /// `after` was worked out here, so both are respelled as the server would store them.
    pub(crate) is_predicted: bool,
    /// Fields that are left out of both.
    pub(crate) hidden: &'a [&'a [&'a str]],
}

impl States<'_> {
    /// Before and after, not yet masked.
    pub(crate) fn shown(self) -> (Option<Value>, Option<Value>) {
        let Self { id, before, after, is_predicted, hidden } = self;
        let shown = |mut object: Value| {
            for path in hidden {
                json::remove(&mut object, path);
            }
            match rk_schemas::builtin(json::text(&object, &["apiVersion"]), id.kind()) {
                // The live side too, since respelling also drops the nulls that the server sends.
                Some(kind) if is_predicted => rk_merge::as_stored(&kind.schema(), &object),
                _ => object,
            }
        };
        (before.map(shown), after.map(shown))
    }
}

impl Diff {
    /// The change from one manifest of an object to another, whatever is live.
    pub fn of_manifests(id: &ObjectId, before: Option<Value>, after: Option<Value>) -> Self {
        Self::between(States { id, before, after, is_predicted: true, hidden: &[] })
    }

    pub(crate) fn between(states: States<'_>) -> Self {
        let id = states.id;
        let (mut live, mut merged) = states.shown();
        if id.is_secret() {
            redact::states(live.as_mut(), merged.as_mut());
        }
        let text = |object: Option<Value>| object.as_ref().map(rk_yaml::to_yaml).unwrap_or_default();
        Self { id: id.clone(), name: file_name(id), live: text(live), merged: text(merged) }
    }

    pub(crate) fn id(&self) -> &ObjectId {
        &self.id
    }

    /// The two texts as objects, still masked.
    pub(crate) fn states(&self) -> (Option<Value>, Option<Value>) {
        let read = |text: &str| rk_yaml::read(text.as_bytes()).ok()?.into_documents().into_iter().next();
        let [before, after] = [&self.live, &self.merged].map(|text| read(text).map(|it| it.value().clone()));
        (before.filter(Value::is_object), after.filter(Value::is_object))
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
