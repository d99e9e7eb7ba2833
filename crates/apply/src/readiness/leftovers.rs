//! What an object's status said before this run changed it.
//!
//! A controller may report the new generation and still carry an old failure along: a Deployment that goes back to an
//! existing ReplicaSet keeps `ProgressDeadlineExceeded` until it first makes progress.

use std::time::Duration;

use serde_json::Value;

use super::verdict::Readiness;
use crate::json;

/// The lists of a status in which a failure can be reported.
const REPORTS: [&str; 3] = ["conditions", "containerStatuses", "initContainerStatuses"];

/// The conditions and container states that have not changed since the write.
#[derive(Default)]
pub(crate) struct Leftovers {
    reports: Vec<Value>,
    /// A Deployment that has made no progress for this long is stuck again, though its condition is still the old one.
    pub(crate) deadline: Option<Duration>,
}

impl Leftovers {
    /// From the answer to the write. If it changed nothing, a status that is up to date is about the same spec.
    pub(crate) fn of(written: &Value, is_changed: bool) -> Self {
        let generations =
            written["status"]["observedGeneration"].as_i64().zip(written["metadata"]["generation"].as_i64());
        let is_behind = generations.is_some_and(|(seen, current)| seen < current);
        // No write revives a Job that has failed.
        let is_job = written["apiVersion"] == "batch/v1" && written["kind"] == "Job";
        if is_job || !(is_changed || is_behind) {
            return Self::default();
        }
        let seconds =
            written["spec"]["progressDeadlineSeconds"].as_u64().filter(|_| written["apiVersion"] == "apps/v1");
        Self { reports: reports(written).map(identity).collect(), deadline: seconds.map(Duration::from_secs) }
    }

    /// The verdict on a later state, in which only a failure that is new counts as one.
    pub(crate) fn judge(&mut self, judge: impl Fn(&Value) -> Readiness, mut object: Value) -> Readiness {
        // One that has gone is news if it comes back.
        self.reports.retain(|old| reports(&object).any(|report| identity(report) == *old));
        let verdict = judge(&object);
        let Readiness::Failed(reason) = &verdict else { return verdict };
        for list in REPORTS {
            if let Some(Value::Array(items)) = object.get_mut("status").and_then(|status| status.get_mut(list)) {
                items.retain(|report| !self.reports.contains(&identity(report)));
            }
        }
        match judge(&object) {
            Readiness::Failed(_) => verdict,
            _ => Readiness::Progressing(format!("its status is still that from before the change: {reason}")),
        }
    }
}

fn reports(object: &Value) -> impl Iterator<Item = &Value> {
    REPORTS.into_iter().flat_map(|list| json::items(object, &["status", list]))
}

/// A container's crash is new only once it has been started again.
fn identity(report: &Value) -> Value {
    match report.get("restartCount") {
        Some(restarts) => {
            Value::from([report["name"].clone(), restarts.clone(), (!report["state"]["waiting"].is_null()).into()])
        }
        None => report.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether each of the states that follow a write is a failure. The first is the write's answer.
    fn failures<const N: usize>(kind: [&str; 2], is_changed: bool, statuses: [Value; N]) -> [bool; N] {
        let states = statuses.map(|status| json!({"apiVersion": kind[0], "kind": kind[1], "status": status}));
        let mut leftovers = Leftovers::of(&states[0], is_changed);
        states.map(|state| matches!(leftovers.judge(Readiness::of, state), Readiness::Failed(_)))
    }

    fn condition(name: &str, status: &str, message: &str) -> Value {
        json!({"conditions": [{"type": name, "status": status, "message": message}]})
    }

    #[test]
    fn an_old_condition_counts_once_it_has_changed_or_come_back() {
        let (widget, stalled) = (["example.org/v1", "Widget"], |message| condition("Stalled", "True", message));
        assert_eq!(failures(widget, true, [stalled("a"), stalled("a"), stalled("b")]), [false, false, true]);
        assert_eq!(failures(widget, true, [stalled("a"), json!({}), stalled("a")]), [false, false, true]);
        assert_eq!(failures(widget, false, [stalled("a")]), [true]);
        let crd = ["apiextensions.k8s.io/v1", "CustomResourceDefinition"];
        assert_eq!(failures(crd, true, [condition("NamesAccepted", "False", "in use")]), [false]);
    }

    #[test]
    fn an_old_crash_counts_once_the_container_has_run_again() {
        let crashed = |restarts: u32| {
            let state = json!({"waiting": {"reason": "CrashLoopBackOff"}});
            json!({"containerStatuses": [{"name": "main", "restartCount": restarts, "state": state}]})
        };
        assert_eq!(failures(["v1", "Pod"], true, [crashed(3), crashed(3), crashed(4)]), [false, false, true]);
    }

    #[test]
    fn a_job_or_a_pod_that_has_ended_stays_failed() {
        assert_eq!(failures(["batch/v1", "Job"], true, [condition("Failed", "True", "")]), [true]);
        assert_eq!(failures(["v1", "Pod"], true, [json!({"phase": "Failed"})]), [true]);
    }
}
