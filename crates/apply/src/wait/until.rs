//! What a wait waits for.

use serde_json::Value;

use super::Readiness;
use super::readiness::{condition, pod_trouble};

/// When an object has been waited for long enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// It is [ready](Readiness::of).
    Ready,
    /// It is ready, but a Job need only have started.
    Running,
    /// A Job or a Pod has ended well. Any other object is not waited for.
    Finished,
}

impl Until {
    pub(super) fn judge(self, object: &Value) -> Readiness {
        let is = |api_version: &str, kind: &str| object["apiVersion"] == api_version && object["kind"] == kind;
        let (is_job, is_pod) = (is("batch/v1", "Job"), is("v1", "Pod"));
        let phase = object["status"]["phase"].as_str().unwrap_or("Pending");
        match (self, Readiness::of(object)) {
            (Self::Running, Readiness::Progressing(_)) if is_job && !object["status"]["startTime"].is_null() => {
                Readiness::Ready
            }
            (Self::Finished, _) if !is_job && !is_pod => Readiness::Ready,
            // The watch may see a Job that removes itself only as it goes.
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
            let verdicts = [Until::Running, Until::Ready, Until::Finished].map(|until| until.judge(&object));
            assert_eq!(verdicts.map(|verdict| verdict == Readiness::Ready), reached, "{object}");
        }
    }
}
