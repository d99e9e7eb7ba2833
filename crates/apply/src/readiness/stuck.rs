//! Tells the Pods of a rollout that cannot recover from those that are only slow.

use std::collections::HashMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ContainerStatus, PodStatus};
use serde_json::Value;

use super::pods::{container_trouble, containers, is_in_crash_loop, waiting_reason};
use super::replica_sets::{HASH_LABEL, new_replica_set};
use super::verdict::{is_behind, status};
use super::waiting::Waiting;
use crate::json;

/// A registry that answers like this may answer better the next time.
const PASSING: [&str; 8] = [
    "timeout",
    "deadline exceeded",
    "toomanyrequests",
    "too many requests",
    "qps exceeded",
    "connection re",
    "service unavailable",
    "bad gateway",
];

#[derive(Clone, Copy, PartialEq)]
enum Snag {
    Image,
    Configuration,
    Crash,
}

fn snag(container: &ContainerStatus) -> Option<Snag> {
    let message = container.state.as_ref()?.waiting.as_ref()?.message.as_deref().unwrap_or_default().to_lowercase();
    match waiting_reason(container)? {
        _ if is_in_crash_loop(container) => Some(Snag::Crash),
        _ if PASSING.iter().any(|words| message.contains(words)) => None,
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => Some(Snag::Image),
        "CreateContainerConfigError" | "CreateContainerError" => Some(Snag::Configuration),
        _ => None,
    }
}

pub(crate) fn is_suspect(pod: &Value) -> bool {
    status::<PodStatus>(pod).is_ok_and(|status| containers(&status).any(|container| snag(container).is_some()))
}

/// Whether the Pod is of the workload's latest template. An old one may be broken, and the rollout its cure.
pub(crate) fn is_new_pod(workload: &Value, replica_sets: &[Value], pod: &Value) -> bool {
    let label = |name| &pod["metadata"]["labels"][name];
    let (own, latest) = match json::text(workload, &["kind"]) {
        _ if !pod["metadata"]["deletionTimestamp"].is_null() => return false,
        _ if is_behind(workload, &workload["status"]) == Some(true) => return false,
        "Deployment" => {
            let new = new_replica_set(workload, replica_sets).unwrap_or(&Value::Null);
            (label(HASH_LABEL), &new["metadata"]["labels"][HASH_LABEL])
        }
        "StatefulSet" => (label("controller-revision-hash"), &workload["status"]["updateRevision"]),
        "DaemonSet" => {
            let annotations = &workload["metadata"]["annotations"];
            (label("pod-template-generation"), &annotations["deprecated.daemonset.template.generation"])
        }
        _ => return true,
    };
    own == latest
}

/// The containers of one workload that have been seen in trouble, by their Pod's UID and their name.
#[derive(Default)]
pub(crate) struct Suspects {
    /// When each was first seen unable to start.
    blocked_since: HashMap<(String, String), Duration>,
    /// How often each had restarted when it was first seen.
    restarts_at_first: HashMap<(String, String), i32>,
    /// The Pods are older than the run, which may have mended what they crash on. So only a further crash counts.
    pub(crate) may_be_mended: bool,
    /// A Job has a limit of its own for crashes.
    pub(crate) may_crash: bool,
}

impl Suspects {
    /// Why the rollout cannot recover, given its new Pods at the time `now`. With `expects_settings`, something else
    /// that is still awaited may yet create a missing Secret or ConfigMap.
    pub(crate) fn judge(
        &mut self,
        pods: &[Value],
        rule: &Waiting,
        now: Duration,
        expects_settings: bool,
    ) -> Option<String> {
        let earlier = std::mem::take(&mut self.blocked_since);
        let mut verdict = None;
        for pod in pods {
            let (Ok(status), metadata) = (status::<PodStatus>(pod), &pod["metadata"]) else { continue };
            let init_containers = status.init_container_statuses.as_ref().map_or(0, Vec::len);
            for (position, container) in containers(&status).enumerate() {
                let key = (json::text(metadata, &["uid"]).to_owned(), container.name.clone());
                let restarts = container.restart_count;
                let at_first = *self.restarts_at_first.entry(key.clone()).or_insert(restarts);
                let how = match snag(container) {
                    None => None,
                    Some(Snag::Configuration) if expects_settings => None,
                    // An init container often exits until something else is up.
                    Some(Snag::Crash) if position < init_containers || self.may_crash => None,
                    Some(Snag::Crash) => {
                        let is_many = rule.max_restarts.is_some_and(|most| i64::from(restarts) >= most.into());
                        (is_many && (!self.may_be_mended || restarts > at_first))
                            .then(|| format!("has restarted {restarts} times"))
                    }
                    Some(Snag::Image | Snag::Configuration) => {
                        let since =
                            *self.blocked_since.entry(key.clone()).or_insert(*earlier.get(&key).unwrap_or(&now));
                        let limit = rule.stuck_after.filter(|limit| now.saturating_sub(since) >= *limit);
                        limit.map(|limit| format!("could not start for {limit:?}"))
                    }
                };
                if let Some((how, trouble)) = how.zip(container_trouble(container)) {
                    verdict.get_or_insert(format!("pod/{} {how}: {trouble}", json::text(metadata, &["name"])));
                }
            }
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(list: &str, reason: &str, message: &str, restarts: u32) -> Value {
        let state = json!({"waiting": {"reason": reason, "message": message}});
        json!({"metadata": {"name": "p"}, "status": {list: [{"name": "c", "restartCount": restarts, "state": state}]}})
    }

    /// The verdicts on a Pod that is seen every 15 seconds.
    fn fails<const N: usize>(mut suspects: Suspects, expects_settings: bool, states: [&Value; N]) -> [bool; N] {
        let (rule, mut seconds) = (Waiting::new(Duration::MAX), (0..).step_by(15).map(Duration::from_secs));
        states.map(|pod| {
            suspects.judge(std::slice::from_ref(pod), &rule, seconds.next().unwrap(), expects_settings).is_some()
        })
    }

    #[test]
    fn a_container_must_stay_unable_to_start() {
        let missing = &pod("initContainerStatuses", "ErrImagePull", "not found", 0);
        let throttled = &pod("initContainerStatuses", "ErrImagePull", "429 Too Many Requests", 0);
        let unset = &pod("containerStatuses", "CreateContainerConfigError", "secret not found", 0);
        assert_eq!(fails(Suspects::default(), true, [missing; 3]), [false, false, true]);
        assert_eq!(fails(Suspects::default(), false, [missing, throttled, missing, missing]), [false; 4]);
        assert_eq!(fails(Suspects::default(), false, [unset; 3]), [false, false, true]);
        assert_eq!(fails(Suspects::default(), true, [unset; 3]), [false; 3]);
    }

    #[test]
    fn crashes_count_unless_they_are_retries_or_old() {
        let [four, five, six] = &[4, 5, 6].map(|restarts| pod("containerStatuses", "CrashLoopBackOff", "", restarts));
        assert_eq!(fails(Suspects::default(), false, [four, five]), [false, true]);
        let mended = Suspects { may_be_mended: true, ..Suspects::default() };
        assert_eq!(fails(mended, false, [five, five, six]), [false, false, true]);
        assert_eq!(fails(Suspects { may_crash: true, ..Suspects::default() }, false, [six]), [false]);
        let retrying = &pod("initContainerStatuses", "CrashLoopBackOff", "", 9);
        assert_eq!(fails(Suspects::default(), false, [retrying; 3]), [false; 3]);
    }
}
