//! Whether an object is ready, from its status alone.

use rk_core::split_api_version;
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
            ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(object),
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

/// The reason and message of a condition, an event or a container's state.
pub(super) fn describe(condition: &Value) -> String {
    match (json::text(condition, &["reason"]), json::text(condition, &["message"])) {
        ("", "") => format!("{} is {}", json::text(condition, &["type"]), json::text(condition, &["status"])),
        (text, "") | ("", text) => text.into(),
        (reason, message) => format!("{reason}: {message}"),
    }
}

fn count(object: &Value, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or(0)
}

fn wanted_replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Each of these counts of the status must have reached `wanted`.
fn all_reach(object: &Value, wanted: i64, counts: &[(&str, &str)]) -> Checked {
    counts.iter().try_for_each(|(field, state)| {
        require(count(object, field) >= wanted, || format!("{} of {wanted} Pods are {state}", count(object, field)))
    })
}

fn no_surplus(object: &Value) -> Checked {
    let surplus = count(object, "replicas").saturating_sub(wanted_replicas(object));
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
    let wanted = wanted_replicas(object);
    let counted = all_reach(object, wanted, &[("replicas", "created"), ("updatedReplicas", "updated")])
        .and_then(|()| all_reach(object, wanted, &[("readyReplicas", "ready"), ("availableReplicas", "available")]))
        .and_then(|()| no_surplus(object));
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
    let wanted = wanted_replicas(object);
    all_reach(object, wanted, &[("replicas", "created"), ("readyReplicas", "ready")])?;
    no_surplus(object)?;
    if let Some(partition) = strategy["rollingUpdate"]["partition"].as_i64() {
        return all_reach(object, wanted.saturating_sub(partition), &[("updatedReplicas", "updated")]);
    }
    all_reach(object, wanted, &[("currentReplicas", "current")])?;
    require(object["status"]["currentRevision"] == object["status"]["updateRevision"], || {
        "the update is under way".into()
    })
}

fn daemon_set(object: &Value) -> Checked {
    require(object["status"]["observedGeneration"].is_i64(), || "its controller has not seen it".into())?;
    let counts = [
        ("currentNumberScheduled", "scheduled"),
        ("updatedNumberScheduled", "updated"),
        ("numberReady", "ready"),
        ("numberAvailable", "available"),
    ];
    all_reach(object, count(object, "desiredNumberScheduled"), &counts)
}

fn replica_set(object: &Value) -> Checked {
    forbid(condition(object, "ReplicaFailure", "True"), Readiness::Progressing)?;
    let counts = [("fullyLabeledReplicas", "created"), ("readyReplicas", "ready"), ("availableReplicas", "available")];
    all_reach(object, wanted_replicas(object), &counts)?;
    no_surplus(object)
}

fn job(object: &Value) -> Checked {
    forbid(condition(object, "Failed", "True").or(condition(object, "FailureTarget", "True")), Readiness::Failed)?;
    // The Suspended condition outlasts the suspension, and a Job has no observed generation to show that.
    let is_settled = condition(object, "Complete", "True").is_some() || object["spec"]["suspend"] == true;
    require(is_settled, || {
        let [active, succeeded, failed] = ["active", "succeeded", "failed"].map(|field| count(object, field));
        format!("it is not complete: {active} Pods active, {succeeded} succeeded, {failed} failed")
    })
}

fn pod(object: &Value) -> Checked {
    let status = &object["status"];
    match json::text(status, &["phase"]) {
        "Succeeded" => Ok(()),
        "Failed" => Err(Readiness::Failed(pod_trouble(object).unwrap_or_else(|| "the Pod failed".into()))),
        "Running" if condition(object, "Ready", "True").is_some() => Ok(()),
        phase => {
            let is_looping = |container: &Value| container["state"]["waiting"]["reason"] == "CrashLoopBackOff";
            let verdict = if containers(object).any(is_looping) { Readiness::Failed } else { Readiness::Progressing };
            let state = if phase == "Running" { "running but not ready" } else { "pending" };
            Err(verdict(pod_trouble(object).unwrap_or_else(|| format!("it is {state}"))))
        }
    }
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|field| json::items(&pod["status"], &[field]))
}

/// What keeps a Pod from running: the scheduler's objection, an image that cannot be pulled, a container that crashes.
pub(super) fn pod_trouble(pod: &Value) -> Option<String> {
    let of_container = |container: &Value| {
        let (waiting, ended) = (&container["state"]["waiting"], &container["state"]["terminated"]);
        let state = match json::text(waiting, &["reason"]) {
            "" if ended["exitCode"].as_i64().is_some_and(|code| code != 0) => {
                format!("exit code {}", ended["exitCode"])
            }
            "" | "ContainerCreating" | "PodInitializing" => return None,
            _ => describe(waiting),
        };
        Some(format!("container {}: {state}", json::text(container, &["name"])))
    };
    let own_reason = pod["status"]["reason"].is_string().then(|| describe(&pod["status"]));
    own_reason
        .or_else(|| condition(pod, "PodScheduled", "False").map(describe))
        .or_else(|| containers(pod).find_map(of_container))
}

fn service(object: &Value) -> Checked {
    let lacks_address =
        object["spec"]["type"] == "LoadBalancer" && json::text(object, &["spec", "clusterIP"]).is_empty();
    require(!lacks_address, || "it has no cluster IP".into())
}

fn definition(object: &Value) -> Checked {
    forbid(condition(object, "NamesAccepted", "False"), Readiness::Failed)?;
    forbid(condition(object, "Established", "False").filter(|it| it["reason"] != "Installing"), Readiness::Failed)?;
    require(condition(object, "Established", "True").is_some(), || "it is not established".into())
}
