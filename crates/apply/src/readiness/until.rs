//! What a wait waits for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::judge::Facts;
use super::legacy;
use super::pods::pod_trouble;
use super::verdict::{Readiness, conclude, condition};

/// When an object has been waited for long enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Until {
    /// It is [ready](Readiness::of).
    Ready,
    /// It is ready, but a Job need only have started.
    Running,
    /// A Job or a Pod has ended well. Any other object is not waited for.
    Finished,
    /// Helm 3 would call it ready. It waits for no Job, and for no custom resource.
    Helm3,
    /// The same, but a Job must have completed.
    Helm3WithJobs,
}

impl Until {
    pub(crate) fn is_helm3(self) -> bool {
        matches!(self, Self::Helm3 | Self::Helm3WithJobs)
    }

    /// The goal for an object that others depend on. A Job that has only started has not done its work.
    pub(crate) fn for_prerequisite(self) -> Self {
        match self {
            Self::Running => Self::Ready,
            Self::Helm3 => Self::Helm3WithJobs,
            other => other,
        }
    }

    pub(super) fn judge(self, object: &Value, facts: &Facts) -> Readiness {
        if self.is_helm3() {
            return conclude(legacy::check(object, facts.dependents.as_deref(), self == Self::Helm3WithJobs));
        }
        // A paused rollout goes no further, however long the wait.
        if object["apiVersion"] == "apps/v1" && object["spec"]["paused"] == true {
            return Readiness::Ready;
        }
        let is = |api_version: &str, kind: &str| object["apiVersion"] == api_version && object["kind"] == kind;
        let (is_job, is_pod) = (is("batch/v1", "Job"), is("v1", "Pod"));
        let phase = object["status"]["phase"].as_str().unwrap_or("Pending");
        match (self, Readiness::given(object, facts)) {
            (Self::Running, Readiness::Progressing(_)) if is_job && !object["status"]["startTime"].is_null() => {
                Readiness::Ready
            }
            (Self::Finished, _) if !is_job && !is_pod => Readiness::Ready,
            (Self::Finished, _) if is_job && condition(object, "Complete", "True").is_some() => Readiness::Ready,
            (Self::Finished, Readiness::Ready) if is_job => Readiness::Progressing("it is suspended".into()),
            (Self::Finished, _) if is_pod && !matches!(phase, "Succeeded" | "Failed") => {
                Readiness::Progressing(pod_trouble(object).unwrap_or_else(|| format!("it is {}", phase.to_lowercase())))
            }
            (_, verdict) => verdict,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_runs_before_it_is_ready_and_a_pod_is_ready_before_it_has_finished() {
        let job = |spec: Value, status: Value| json!({"apiVersion": "batch/v1", "kind": "Job", "spec": spec, "status": status});
        let pod = |status: Value| json!({"apiVersion": "v1", "kind": "Pod", "status": status});
        let holds = |name: &str| json!([{"type": name, "status": "True"}]);
        for (object, reached) in [
            (job(json!({}), json!({})), [false, false, false]),
            (job(json!({}), json!({"startTime": "2026-01-01T00:00:00Z"})), [true, false, false]),
            (job(json!({"suspend": true}), json!({})), [true, true, false]),
            (job(json!({}), json!({"conditions": holds("Complete")})), [true, true, true]),
            (pod(json!({"phase": "Running", "conditions": holds("Ready")})), [true, true, false]),
            (pod(json!({"phase": "Succeeded"})), [true, true, true]),
            (json!({"apiVersion": "apps/v1", "kind": "Deployment"}), [false, false, true]),
        ] {
            let verdicts =
                [Until::Running, Until::Ready, Until::Finished].map(|until| until.judge(&object, &Facts::default()));
            assert_eq!(verdicts.map(|verdict| verdict == Readiness::Ready), reached, "{object}");
        }
    }
}
