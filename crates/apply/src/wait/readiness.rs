//! Whether an object is ready, from its status alone.
//!
//! The statuses of built-in kinds are typed. Conditions are read as JSON, in one way for every kind, since a custom
//! resource's may have any shape.

use k8s_openapi::api::apps::v1::{DaemonSetStatus, DeploymentStatus, ReplicaSetStatus, StatefulSetStatus};
use k8s_openapi::api::batch::v1::JobStatus;
use k8s_openapi::api::core::v1::{ContainerStatus, PodStatus};
use rk_core::split_api_version;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json;

/// How far an object is on its way to what its spec asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    /// It is there.
    Ready,
    /// It may still get there. The text says what is missing.
    Progressing(String),
    /// It will not get there by itself. The text says why.
    Failed(String),
}

/// `Err` is the verdict of the first check that does not pass.
type Checked = Result<(), Readiness>;

impl Readiness {
    /// Judges an object as kstatus does, except that a Job must complete and a Pod must not have failed.
    ///
    /// ```
    /// use rk_apply::Readiness;
    /// use serde_json::json;
    ///
    /// let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Bound"}});
    /// assert_eq!(Readiness::of(&claim), Readiness::Ready);
    /// ```
    pub fn of(object: &Value) -> Self {
        let kind = (split_api_version(json::text(object, &["apiVersion"])).0, json::text(object, &["kind"]));
        let checked = common(object).and_then(|()| match kind {
            ("apps", "Deployment") => deployment(object),
            ("apps", "StatefulSet") => stateful_set(object),
            ("apps", "DaemonSet") => daemon_set(object),
            ("apps", "ReplicaSet") | ("", "ReplicationController") => replica_set(object),
            ("batch", "Job") => job(object),
            ("", "Pod") => pod(object),
            ("", "PersistentVolumeClaim") => {
                require(object["status"]["phase"] == "Bound", || "it is not bound to a volume".into())
            }
            ("", "Service") => service(object),
            ("apiextensions.k8s.io", "CustomResourceDefinition") => crd(object),
            _ => ready_condition(object),
        });
        checked.err().unwrap_or(Self::Ready)
    }
}

fn require(holds: bool, missing: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Readiness::Progressing(missing())) }
}

fn forbid(condition: Option<&Value>, verdict: fn(String) -> Readiness) -> Checked {
    condition.map_or(Ok(()), |condition| Err(verdict(describe(condition))))
}

pub(super) fn condition<'v>(object: &'v Value, name: &str, status: &str) -> Option<&'v Value> {
    json::items(object, &["status", "conditions"]).iter().find(|it| it["type"] == name && it["status"] == status)
}

/// The reason and message of a condition, or else its state.
fn describe(condition: &Value) -> String {
    let text = |field| json::text(condition, &[field]);
    explanation(Some(text("reason")), Some(text("message")))
        .unwrap_or_else(|| format!("{} is {}", text("type"), text("status")))
}

/// The reason and message of a condition, an event or a container's state, if it has either.
pub(super) fn explanation(reason: Option<&str>, message: Option<&str>) -> Option<String> {
    match (reason.unwrap_or_default(), message.unwrap_or_default()) {
        ("", "") => None,
        (text, "") | ("", text) => Some(text.into()),
        (reason, message) => Some(format!("{reason}: {message}")),
    }
}

fn status<T: DeserializeOwned + Default>(object: &Value) -> Result<T, Readiness> {
    match &object["status"] {
        Value::Null => Ok(T::default()),
        status => T::deserialize(status)
            .map_err(|cause| Readiness::Progressing(format!("its status cannot be read: {cause}"))),
    }
}

fn wanted_replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Each of these counts of Pods must have reached `wanted`. The server leaves out a count of zero.
fn all_reach(wanted: i64, counts: &[(Option<i32>, &str)]) -> Checked {
    for (count, state) in counts {
        let count = count.unwrap_or(0);
        require(i64::from(count) >= wanted, || format!("{count} of {wanted} Pods are {state}"))?;
    }
    Ok(())
}

fn no_surplus(wanted: i64, replicas: i32) -> Checked {
    let surplus = i64::from(replicas).saturating_sub(wanted);
    require(surplus <= 0, || format!("{surplus} old Pods have yet to go"))
}

fn is_current(object: &Value, observer: &Value) -> Checked {
    let generations = observer["observedGeneration"].as_i64().zip(object["metadata"]["generation"].as_i64());
    require(generations.is_none_or(|(seen, current)| seen >= current), || {
        "its controller has not seen the latest change".into()
    })
}

fn common(object: &Value) -> Checked {
    require(object["metadata"]["deletionTimestamp"].is_null(), || "it is being deleted".into())?;
    is_current(object, &object["status"])?;
    forbid(condition(object, "Reconciling", "True"), Readiness::Progressing)?;
    let stalled = condition(object, "Stalled", "True");
    stalled.map_or(Ok(()), |stalled| is_current(object, stalled))?;
    forbid(stalled, Readiness::Failed)
}

fn ready_condition(object: &Value) -> Checked {
    forbid(condition(object, "Ready", "False").or(condition(object, "Ready", "Unknown")), Readiness::Progressing)?;
    condition(object, "Ready", "True").map_or(Ok(()), |ready| is_current(object, ready))
}

fn deployment(object: &Value) -> Checked {
    let conditions = json::items(object, &["status", "conditions"]);
    let failure = condition(object, "ReplicaFailure", "True");
    if let Some(overdue) =
        conditions.iter().find(|it| it["type"] == "Progressing" && it["reason"] == "ProgressDeadlineExceeded")
    {
        let causes: Vec<_> = [overdue].into_iter().chain(failure).map(describe).collect();
        return Err(Readiness::Failed(causes.join(" ")));
    }
    let (status, wanted) = (status::<DeploymentStatus>(object)?, wanted_replicas(object));
    let counts = [
        (status.replicas, "created"),
        (status.updated_replicas, "updated"),
        (status.ready_replicas, "ready"),
        (status.available_replicas, "available"),
    ];
    let counted = all_reach(wanted, &counts).and_then(|()| no_surplus(wanted, status.replicas.unwrap_or(0)));
    counted.or_else(|shortfall| forbid(failure, Readiness::Progressing).and(Err(shortfall)))?;

    // Without a deadline, the controller keeps no Progressing condition.
    let has_deadline = object["spec"]["progressDeadlineSeconds"].as_i64().is_some_and(|it| it != i64::from(i32::MAX));
    let is_rolled_out =
        condition(object, "Progressing", "True").is_some_and(|it| it["reason"] == "NewReplicaSetAvailable");
    require(is_rolled_out || !has_deadline, || "the new ReplicaSet is not available".into())?;
    require(condition(object, "Available", "True").is_some(), || "it is not available".into())
}

fn stateful_set(object: &Value) -> Checked {
    let strategy = &object["spec"]["updateStrategy"];
    if strategy["type"] == "OnDelete" {
        return Ok(());
    }
    let (status, wanted) = (status::<StatefulSetStatus>(object)?, wanted_replicas(object));
    all_reach(wanted, &[(Some(status.replicas), "created"), (status.ready_replicas, "ready")])?;
    no_surplus(wanted, status.replicas)?;
    if let Some(partition) = strategy["rollingUpdate"]["partition"].as_i64() {
        return all_reach(wanted.saturating_sub(partition), &[(status.updated_replicas, "updated")]);
    }
    all_reach(wanted, &[(status.current_replicas, "current")])?;
    require(status.current_revision == status.update_revision, || "the update is under way".into())
}

fn daemon_set(object: &Value) -> Checked {
    let status: DaemonSetStatus = status(object)?;
    require(status.observed_generation.is_some(), || "its controller has not seen it".into())?;
    let counts = [
        (Some(status.current_number_scheduled), "scheduled"),
        (status.updated_number_scheduled, "updated"),
        (Some(status.number_ready), "ready"),
        (status.number_available, "available"),
    ];
    all_reach(status.desired_number_scheduled.into(), &counts)
}

/// A ReplicationController has the same counts.
fn replica_set(object: &Value) -> Checked {
    forbid(condition(object, "ReplicaFailure", "True"), Readiness::Progressing)?;
    let (status, wanted) = (status::<ReplicaSetStatus>(object)?, wanted_replicas(object));
    let counts = [
        (status.fully_labeled_replicas, "created"),
        (status.ready_replicas, "ready"),
        (status.available_replicas, "available"),
    ];
    all_reach(wanted, &counts)?;
    no_surplus(wanted, status.replicas)
}

fn job(object: &Value) -> Checked {
    forbid(condition(object, "Failed", "True").or(condition(object, "FailureTarget", "True")), Readiness::Failed)?;
    // The Suspended condition outlasts the suspension, and a Job has no observed generation to show that.
    if condition(object, "Complete", "True").is_some() || object["spec"]["suspend"] == true {
        return Ok(());
    }
    let JobStatus { active, succeeded, failed, .. } = status(object)?;
    let [active, succeeded, failed] = [active, succeeded, failed].map(Option::unwrap_or_default);
    let counts = format!("{active} Pods active, {succeeded} succeeded, {failed} failed");
    Err(Readiness::Progressing(format!("it is not complete: {counts}")))
}

fn pod(object: &Value) -> Checked {
    let status: PodStatus = status(object)?;
    match status.phase.as_deref() {
        Some("Succeeded") => Ok(()),
        Some("Failed") => Err(Readiness::Failed(trouble(&status).unwrap_or_else(|| "the Pod failed".into()))),
        Some("Running") if condition(object, "Ready", "True").is_some() => Ok(()),
        phase => {
            let mut waiting = containers(&status).filter_map(|container| container.state.as_ref()?.waiting.as_ref());
            let is_looping = waiting.any(|waiting| waiting.reason.as_deref() == Some("CrashLoopBackOff"));
            let verdict = if is_looping { Readiness::Failed } else { Readiness::Progressing };
            let state = if phase == Some("Running") { "running but not ready" } else { "pending" };
            Err(verdict(trouble(&status).unwrap_or_else(|| format!("it is {state}"))))
        }
    }
}

fn containers(pod: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    pod.init_container_statuses.iter().chain(&pod.container_statuses).flatten()
}

/// What keeps a Pod from running: the scheduler's objection, an image that cannot be pulled, a container that crashes.
pub(super) fn pod_trouble(pod: &Value) -> Option<String> {
    trouble(&status(pod).ok()?)
}

fn trouble(pod: &PodStatus) -> Option<String> {
    if pod.reason.is_some() {
        return explanation(pod.reason.as_deref(), pod.message.as_deref());
    }
    if let Some(unscheduled) =
        pod.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False")
    {
        let why = explanation(unscheduled.reason.as_deref(), unscheduled.message.as_deref());
        return Some(why.unwrap_or_else(|| "PodScheduled is False".into()));
    }
    containers(pod)
        .find_map(|container| Some(format!("container {}: {}", container.name, container_trouble(container)?)))
}

fn container_trouble(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref()?;
    match (&state.waiting, &state.terminated) {
        (Some(waiting), _) => match waiting.reason.as_deref()? {
            "" | "ContainerCreating" | "PodInitializing" => None,
            reason => explanation(Some(reason), waiting.message.as_deref()),
        },
        (None, Some(ended)) if ended.exit_code != 0 => Some(format!("exit code {}", ended.exit_code)),
        (None, _) => None,
    }
}

fn service(object: &Value) -> Checked {
    let lacks_address =
        object["spec"]["type"] == "LoadBalancer" && json::text(object, &["spec", "clusterIP"]).is_empty();
    require(!lacks_address, || "it has no cluster IP".into())
}

fn crd(object: &Value) -> Checked {
    forbid(condition(object, "NamesAccepted", "False"), Readiness::Failed)?;
    forbid(condition(object, "Established", "False").filter(|it| it["reason"] != "Installing"), Readiness::Failed)?;
    require(condition(object, "Established", "True").is_some(), || "it is not established".into())
}
