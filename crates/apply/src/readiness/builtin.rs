//! The rules for the kinds that Kubernetes itself defines.

use k8s_openapi::api::apps::v1::{DaemonSetStatus, DeploymentStatus, ReplicaSetStatus, StatefulSetStatus};
use k8s_openapi::api::batch::v1::JobStatus;
use serde_json::Value;

use super::pods;
use super::verdict::{Checked, Readiness, condition, describe, forbid, group_kind, require, status};
use crate::json;

/// `binds_late` tells of a PVC that its class binds only once a Pod uses it.
pub(super) fn check(object: &Value, binds_late: bool) -> Checked {
    match group_kind(object) {
        ("apps", "Deployment") => deployment(object),
        ("apps", "StatefulSet") => stateful_set(object),
        ("apps", "DaemonSet") => daemon_set(object),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => replica_set(object),
        ("batch", "Job") => job(object),
        ("", "Pod") => pods::check(object),
        ("", "PersistentVolumeClaim") => pvc(object, binds_late),
        ("", "Service") => service(object),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => crd(object),
        ("apiregistration.k8s.io", "APIService") => {
            forbid(condition(object, "Available", "False"), Readiness::Progressing)?;
            require(condition(object, "Available", "True").is_some(), || "it is not available".into())
        }
        _ => forbid(
            condition(object, "Ready", "False").or(condition(object, "Ready", "Unknown")),
            Readiness::Progressing,
        ),
    }
}

pub(super) fn wanted_replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Each of these counts of Pods must have reached `wanted`. The server leaves out a count of zero.
pub(super) fn all_reach(wanted: i64, counts: &[(Option<i32>, &str)]) -> Checked {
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
    let (status, wanted) = (status::<StatefulSetStatus>(object)?, wanted_replicas(object));
    all_reach(wanted, &[(Some(status.replicas), "created"), (status.ready_replicas, "ready")])?;
    no_surplus(wanted, status.replicas)?;
    if strategy["type"] == "OnDelete" {
        return Ok(());
    }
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

fn pvc(object: &Value, binds_late: bool) -> Checked {
    // The scheduler sets this annotation once a Pod needs the volume.
    let has_consumer = object["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_string();
    let awaits_consumer = binds_late && !has_consumer && json::text(object, &["spec", "volumeName"]).is_empty();
    require(object["status"]["phase"] == "Bound" || awaits_consumer, || "it is not bound to a volume".into())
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
