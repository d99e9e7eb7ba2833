//! The lines of `kubectl rollout status`, which scripts look for.

use rk_apply::ObjectId;
use serde_json::Value;

/// The line for this state of a workload, and whether its rollout is done. A `revision` of zero is any.
pub(super) fn of(id: &ObjectId, object: &Value, revision: u64) -> Result<(String, bool), String> {
    let (name, spec, status) = (id.name(), &object["spec"], &object["status"]);
    let count = |field: &str| status[field].as_i64().unwrap_or(0);
    let (wanted, updated) = (spec["replicas"].as_i64().unwrap_or(0), count("updatedReplicas"));
    let is_observed = count("observedGeneration") >= object["metadata"]["generation"].as_i64().unwrap_or(0);
    let noun = match id.group_kind() {
        ("apps", "Deployment") => "deployment",
        ("apps", "DaemonSet") => "daemon set",
        ("apps", "StatefulSet") => "statefulset",
        ("", kind) => return Err(format!("no status viewer has been implemented for {kind}")),
        (group, kind) => return Err(format!("no status viewer has been implemented for {kind}.{group}")),
    };
    if noun != "deployment" && spec["updateStrategy"]["type"] != "RollingUpdate" {
        return Err("rollout status is only available for RollingUpdate strategy type".into());
    }
    let running = object["metadata"]["annotations"]["deployment.kubernetes.io/revision"].as_str().unwrap_or("0");
    if noun == "deployment" && revision > 0 && running != revision.to_string() {
        return Err(format!("desired revision ({revision}) is different from the running revision ({running})"));
    }
    if !is_observed {
        return Ok((format!("Waiting for {noun} spec update to be observed..."), false));
    }

    let lack = match noun {
        "deployment" => {
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            if conditions.any(|it| it["type"] == "Progressing" && it["reason"] == "ProgressDeadlineExceeded") {
                return Err(format!("deployment {name:?} exceeded its progress deadline"));
            }
            let (old, available) = (count("replicas") - updated, count("availableReplicas"));
            [
                (updated < wanted, format!("{updated} out of {wanted} new replicas have been updated")),
                (old > 0, format!("{old} old replicas are pending termination")),
                (available < updated, format!("{available} of {updated} updated replicas are available")),
            ]
            .into_iter()
            .find(|(applies, _)| *applies)
        }
        "daemon set" => {
            let [wanted, updated, available] =
                ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"].map(count);
            [
                (updated < wanted, format!("{updated} out of {wanted} new pods have been updated")),
                (available < wanted, format!("{available} of {wanted} updated pods are available")),
            ]
            .into_iter()
            .find(|(applies, _)| *applies)
        }
        _ => return Ok(stateful_set(spec, status, wanted, count)),
    };
    Ok(match lack {
        Some((_, lack)) => (format!("Waiting for {noun} {name:?} rollout to finish: {lack}..."), false),
        None => (format!("{noun} {name:?} successfully rolled out"), true),
    })
}

fn stateful_set(spec: &Value, status: &Value, wanted: i64, count: impl Fn(&str) -> i64) -> (String, bool) {
    let (unready, updated) = (wanted - count("readyReplicas"), count("updatedReplicas"));
    let [current, latest] =
        ["currentRevision", "updateRevision"].map(|field| status[field].as_str().unwrap_or_default());
    let rolling = &spec["updateStrategy"]["rollingUpdate"];
    let due = rolling["partition"].as_i64().map_or(0, |partition| wanted - partition);
    match rolling.is_object() {
        _ if unready > 0 => (format!("Waiting for {unready} pods to be ready..."), false),
        true if updated < due => {
            let lack = format!("{updated} out of {due} new pods have been updated");
            (format!("Waiting for partitioned roll out to finish: {lack}..."), false)
        }
        true => (format!("partitioned roll out complete: {updated} new pods have been updated..."), true),
        false if current != latest => (
            format!("waiting for statefulset rolling update to complete {updated} pods at revision {latest}..."),
            false,
        ),
        false => {
            let pods = count("currentReplicas");
            (format!("statefulset rolling update complete {pods} pods at revision {current}..."), true)
        }
    }
}
