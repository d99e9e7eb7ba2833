//! Chooses the rules for an object.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::promise::Promise;
use super::verdict::{
    Checked, NOT_SEEN, Readiness, conclude, condition, forbid, group_kind, is_behind, is_current, require,
};
use super::{builtin, custom};
use crate::{crd, json};

/// What bears on a verdict beyond the object itself.
#[derive(Default)]
pub(crate) struct Facts {
    /// What the CRD of a custom resource says about its status.
    pub(crate) promise: Option<Arc<Promise>>,
    /// For a PVC: its class binds it only once a Pod uses it.
    pub(crate) binds_late: bool,
    /// For Helm 3's rules: a Deployment's ReplicaSets, or a ReplicaSet's Pods, once they have been read.
    pub(crate) dependents: Option<Vec<Value>>,
    /// How long the object has been waited for.
    pub(crate) waited: Duration,
}

impl Readiness {
    /// Judges an object by its status alone.
    ///
    /// A custom resource that has no status yet is not ready, unless its kind is known to get none. Where you have the
    /// CRD, [`defined_by`](Self::defined_by) tells the two apart.
    ///
    /// ```
    /// use rk_apply::Readiness;
    /// use serde_json::json;
    ///
    /// let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Bound"}});
    /// assert_eq!(Readiness::of(&claim), Readiness::Ready);
    /// ```
    pub fn of(object: &Value) -> Self {
        Self::given(object, &Facts::default())
    }

    /// Judges a custom resource by its status, and by what `crd` declares of that status and shows in its columns.
    pub fn defined_by(object: &Value, crd: &Value) -> Self {
        let (_, version) = rk_core::split_api_version(json::text(object, &["apiVersion"]));
        Self::given(object, &Facts { promise: Some(Promise::of_crd(crd, version).into()), ..Facts::default() })
    }

    pub(super) fn given(object: &Value, facts: &Facts) -> Self {
        // A Job that removes itself is being deleted as soon as it has ended.
        if group_kind(object) == ("batch", "Job")
            && ["Complete", "Failed"].iter().any(|end| condition(object, end, "True").is_some())
        {
            return conclude(builtin::check(object, false));
        }
        let is_custom = crd::is_custom(json::text(object, &["apiVersion"]), json::text(object, &["kind"]));
        conclude(common(object).and_then(|()| match is_custom {
            true => custom::check(object, facts.promise.as_deref(), facts.waited),
            false => builtin::check(object, facts.binds_late),
        }))
    }
}

/// The conditions that kstatus defines for every kind.
fn common(object: &Value) -> Checked {
    is_current(object)?;
    forbid(condition(object, "Reconciling", "True"), Readiness::Progressing)?;
    let stalled = condition(object, "Stalled", "True");
    require(stalled.is_none_or(|stalled| is_behind(object, stalled) != Some(true)), || NOT_SEEN.into())?;
    forbid(stalled, Readiness::Failed)
}
