//! Helm 3's idea of readiness. It asks less of a rollout than rk's own, and more of a load balancer.

use serde_json::Value;

use super::builtin::wanted_replicas;
use super::pods::pod_trouble;
use super::replica_sets::new_replica_set;
use super::verdict::{Checked, NOT_SEEN, Readiness, condition, group_kind, require};
use crate::json;

/// `dependents` are a Deployment's ReplicaSets, or the Pods of a ReplicaSet or ReplicationController.
pub(super) fn check(object: &Value, dependents: Option<&[Value]>, awaits_jobs: bool) -> Checked {
    let (spec, status) = (&object["spec"], &object["status"]);
    match group_kind(object) {
        ("", "Pod") => pod(object),
        ("batch", "Job") if awaits_jobs => {
            if count(status, "failed") > spec["backoffLimit"].as_i64().unwrap_or(i64::MAX) {
                return Err(Readiness::Failed("it has failed more often than its backoffLimit allows".into()));
            }
            reach(count(status, "succeeded"), count(spec, "completions"), "complete")
        }
        ("apps", "Deployment") if spec["paused"] != true => deployment(object, dependents.unwrap_or_default()),
        ("apps", "DaemonSet") => daemon_set(object),
        ("apps", "StatefulSet") => stateful_set(object),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            is_observed(object)?;
            require(dependents.is_some(), || "its Pods have not been read".into())?;
            dependents.into_iter().flatten().try_for_each(pod)
        }
        ("", "PersistentVolumeClaim") => require(status["phase"] == "Bound", || "it is not bound to a volume".into()),
        ("", "Service") if spec["type"] != "ExternalName" => {
            require(!json::text(spec, &["clusterIP"]).is_empty(), || "it has no cluster IP".into())?;
            let has_address =
                !json::items(spec, &["externalIPs"]).is_empty() || status["loadBalancer"]["ingress"].is_array();
            require(spec["type"] != "LoadBalancer" || has_address, || "its load balancer has no address".into())
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            let settled = condition(object, "Established", "True").or(condition(object, "NamesAccepted", "False"));
            require(settled.is_some(), || "it is not established".into())
        }
        _ => Ok(()),
    }
}

fn count(part: &Value, field: &str) -> i64 {
    part[field].as_i64().unwrap_or(0)
}

fn reach(count: i64, wanted: i64, state: &str) -> Checked {
    require(count >= wanted, || format!("{count} of {wanted} Pods are {state}"))
}

fn is_observed(object: &Value) -> Checked {
    let is_seen = count(&object["status"], "observedGeneration") == count(&object["metadata"], "generation");
    require(is_seen, || NOT_SEEN.into())
}

fn pod(pod: &Value) -> Checked {
    require(condition(pod, "Ready", "True").is_some(), || {
        pod_trouble(pod).unwrap_or_else(|| "a Pod is not ready".into())
    })
}

/// A number, or a percentage of `total` that `round` makes whole.
fn share(value: &Value, total: i64, round: fn(f64) -> f64) -> Option<i64> {
    let percentage = || value.as_str()?.strip_suffix('%')?.parse::<f64>().ok();
    value.as_i64().or_else(|| Some(round(percentage()? * total as f64 / 100.0) as i64))
}

fn deployment(object: &Value, replica_sets: &[Value]) -> Checked {
    is_observed(object)?;
    let Some(new) = new_replica_set(object, replica_sets) else {
        return Err(Readiness::Progressing("it has no ReplicaSet for its template".into()));
    };
    is_observed(new)?;
    let (wanted, strategy) = (wanted_replicas(object), &object["spec"]["strategy"]);
    let surge = share(&strategy["rollingUpdate"]["maxSurge"], wanted, f64::ceil);
    let spare = match (surge, share(&strategy["rollingUpdate"]["maxUnavailable"], wanted, f64::floor)) {
        _ if strategy["type"] != "RollingUpdate" => 0,
        // With both rounded to nothing, a rollout could not move.
        (Some(0), Some(0)) => 1,
        (_, spare) => spare.unwrap_or(0),
    };
    reach(count(&new["status"], "readyReplicas"), wanted.saturating_sub(spare), "ready")
}

fn daemon_set(object: &Value) -> Checked {
    is_observed(object)?;
    let (strategy, status) = (&object["spec"]["updateStrategy"], &object["status"]);
    if strategy["type"] != "RollingUpdate" {
        return Ok(());
    }
    let (wanted, updated) = (count(status, "desiredNumberScheduled"), count(status, "updatedNumberScheduled"));
    require(updated == wanted, || format!("{updated} of {wanted} Pods are updated"))?;
    let spare = share(&strategy["rollingUpdate"]["maxUnavailable"], wanted, f64::ceil).unwrap_or(wanted);
    reach(count(status, "numberReady"), wanted.saturating_sub(spare), "ready")
}

fn stateful_set(object: &Value) -> Checked {
    is_observed(object)?;
    let (strategy, status) = (&object["spec"]["updateStrategy"], &object["status"]);
    if strategy["type"] != "RollingUpdate" {
        return Ok(());
    }
    let (wanted, partition) = (wanted_replicas(object), count(&strategy["rollingUpdate"], "partition"));
    reach(count(status, "updatedReplicas"), wanted.saturating_sub(partition), "updated")?;
    let ready = count(status, "readyReplicas");
    require(ready == wanted, || format!("{ready} of {wanted} Pods are ready"))?;
    require(partition > 0 || status["currentRevision"] == status["updateRevision"], || "the update is under way".into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Value {
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"uid": "1"}, "spec": spec, "status": status})
    }

    #[test]
    fn a_deployment_may_lack_as_many_new_pods_as_its_strategy_spares() {
        let strategy = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}});
        let spec = json!({"replicas": 7, "strategy": strategy, "template": {"spec": "new"}});
        let deployment = object("apps/v1", "Deployment", spec, json!({}));
        let is_ready = |template: &str, ready: u32| {
            let metadata = json!({"ownerReferences": [{"uid": "1"}]});
            let set = json!({"metadata": metadata, "spec": {"template": {"spec": template}}, "status": {"readyReplicas": ready}});
            check(&deployment, Some(&[set]), false).is_ok()
        };
        assert_eq!([is_ready("new", 6), is_ready("new", 5), is_ready("old", 7)], [true, false, false]);
    }

    #[test]
    fn only_a_job_can_fail_and_only_if_it_is_waited_for() {
        let job = object("batch/v1", "Job", json!({"backoffLimit": 0, "completions": 1}), json!({"failed": 1}));
        assert!(matches!((check(&job, None, false), check(&job, None, true)), (Ok(()), Err(Readiness::Failed(_)))));
        for phase in ["Failed", "Succeeded"] {
            let pod = object("v1", "Pod", json!({}), json!({"phase": phase}));
            assert!(matches!(check(&pod, None, true), Err(Readiness::Progressing(_))));
        }
        let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
        assert_eq!(check(&object("example.org/v1", "Widget", json!({}), unready), None, true), Ok(()));
    }
}
