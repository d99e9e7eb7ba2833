//! A Pod's service account, which the server keeps in two fields.

use rk_schemas::Schema;
use serde_json::Value;

use crate::{Path, pod_spec_keys};

const NAME: &str = "serviceAccountName";
const ALIAS: &str = "serviceAccount";

/// The two fields in which one kind names its Pod's service account: `serviceAccountName` and the deprecated
/// `serviceAccount`.
///
/// The server fills either from the other, so a write that drops the account must clear both.
/// [`ThreeWay`](crate::ThreeWay) does that by itself. Before a server-side apply, give the
/// [`leftovers`](Self::leftovers) to [`Handover::take`](crate::Handover::take).
///
/// ```
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("v1", "PodTemplate").expect("a built-in kind").schema();
/// let fields = rk_merge::AccountFields::of(&schema).expect("a kind with a Pod's spec");
/// let live = json!({"template": {"spec": {"serviceAccountName": "shop", "serviceAccount": "shop"}}});
/// let leftovers = fields.leftovers(&json!({"template": {"spec": {}}}), &live, true);
/// assert_eq!(leftovers[1].to_string(), "template.spec.serviceAccount");
/// ```
#[derive(Clone, Debug)]
pub struct AccountFields {
    spec: &'static [&'static str],
    name: Path,
    alias: Path,
}

impl AccountFields {
    /// `None` for a kind without a Pod's spec, and for a custom resource, which is stored as it is written.
    pub fn of(schema: &Schema) -> Option<Self> {
        let spec = pod_spec_keys(schema)?;
        let path = spec.iter().copied().fold(Path::default(), Path::key);
        Some(Self { spec, name: path.clone().key(NAME), alias: path.key(ALIAS) })
    }

    /// The paths of `serviceAccountName` and `serviceAccount`, in that order.
    pub fn paths(&self) -> [&Path; 2] {
        [&self.name, &self.alias]
    }

    /// The fields that `desired` leaves out and that would bring back the live account. `was_applied` tells whether
    /// that account came from an earlier version of `desired`.
    pub fn leftovers(&self, desired: &Value, live: &Value, was_applied: bool) -> Vec<Path> {
        let Some(current) = self.account(live) else { return Vec::new() };
        let is_stated = |path: &Path| path.find(desired).is_some();
        let has_to_go = match self.account(desired) {
            Some(wanted) => wanted != current && text(&self.name, desired).is_none(),
            // Admission gives a Pod that names no account the default one, and it cannot change afterwards.
            None if self.spec == ["spec"] => was_applied && current != "default",
            None => was_applied || self.paths().into_iter().any(is_stated),
        };
        self.paths().into_iter().filter(|path| has_to_go && !is_stated(path)).cloned().collect()
    }

    /// The account in effect. The newer field wins.
    pub(crate) fn account<'v>(&self, object: &'v Value) -> Option<&'v str> {
        text(&self.name, object).or_else(|| text(&self.alias, object))
    }

    /// Gives `value` to each of the chosen fields that the object's Pod spec lacks.
    pub(crate) fn fill(&self, object: &mut Value, value: &Value, is_chosen: impl Fn(&Path) -> bool) {
        if let Some(Value::Object(spec)) = self.spec.iter().try_fold(object, |parent, key| parent.get_mut(key)) {
            for (field, path) in [(NAME, &self.name), (ALIAS, &self.alias)] {
                if is_chosen(path) {
                    spec.entry(field).or_insert_with(|| value.clone());
                }
            }
        }
    }
}

fn text<'v>(path: &Path, object: &'v Value) -> Option<&'v str> {
    path.find(object)?.as_str().filter(|text| !text.is_empty())
}
