//! Names the fields behind a refusal to change an object. The server often names only their parent.

use rk_client::api::Cause;
use rk_merge::{Path, Segment};
use serde_json::Value;

pub(super) struct Change<'v> {
    pub(super) path: Path,
    pub(super) live: Option<&'v Value>,
    pub(super) wanted: Option<&'v Value>,
}

pub(super) fn is_refusal(cause: &Cause) -> bool {
    const PHRASES: [&str; 12] = [
        "immutable",
        "may not change",
        "cannot change",
        "may not be changed",
        "cannot be changed",
        "can not be changed",
        "can't be changed",
        "may not be updated",
        "cannot be updated",
        "cannot be modified",
        "updates to",
        // A transition rule without a message of its own.
        "self == oldSelf",
    ];
    // The rejected value comes first, and may hold any text.
    let reason = cause.message.rsplit(['}', ']']).next().unwrap_or_default();
    PHRASES.iter().any(|phrase| {
        reason.contains(phrase) || (cause.reason == "FieldValueForbidden" && cause.message.contains(phrase))
    })
}

/// What differs at or below `blamed`, leaving out the fields of this kind that may change.
pub(super) fn changes<'v>(kind: &str, blamed: &Path, live: &'v Value, wanted: &'v Value) -> Vec<Change<'v>> {
    let path = as_written(kind, blamed, live, wanted);
    let mut changes = Vec::new();
    collect(path.clone(), path.find(live), path.find(wanted), &mut changes);
    // Even these are refused at times, as is the size of a claim that is not bound.
    narrow(&mut changes, |it| !may_change(kind, it.path.segments().get(path.segments().len()..).unwrap_or_default()));
    // What is missing from the wanted object is most likely a default.
    narrow(&mut changes, |change| change.wanted.is_some());
    changes
}

/// Keeps the likely ones, if there are any.
fn narrow<'v>(changes: &mut Vec<Change<'v>>, is_likely: impl Fn(&Change<'v>) -> bool) {
    if changes.iter().any(&is_likely) {
        changes.retain(is_likely);
    }
}

/// The server blames some changes on a field that it derived from them, or on one that only its code has.
fn as_written(kind: &str, blamed: &Path, live: &Value, wanted: &Value) -> Path {
    let spec = Path::default().key("spec");
    match (kind, blamed.to_string().as_str()) {
        ("Service", "spec.clusterIPs[0]") if live["spec"]["clusterIP"] != wanted["spec"]["clusterIP"] => {
            spec.key("clusterIP")
        }
        ("PersistentVolume", "spec.persistentvolumesource") => spec,
        _ => blamed.clone(),
    }
}

fn collect<'v>(path: Path, live: Option<&'v Value>, wanted: Option<&'v Value>, changes: &mut Vec<Change<'v>>) {
    match (live, wanted) {
        _ if live == wanted => {}
        (Some(Value::Object(live)), Some(Value::Object(wanted))) => {
            for key in wanted.keys().chain(live.keys().filter(|key| !wanted.contains_key(*key))) {
                collect(path.clone().key(key), live.get(key), wanted.get(key), changes);
            }
        }
        (Some(Value::Array(live)), Some(Value::Array(wanted))) if live.len() == wanted.len() => {
            for (index, (live, wanted)) in live.iter().zip(wanted).enumerate() {
                collect(path.clone().index(index), Some(live), Some(wanted), changes);
            }
        }
        _ => changes.push(Change { path, live, wanted }),
    }
}

/// For the kinds whose whole `spec` is refused at once; `below` leads from there to the change.
fn may_change(kind: &str, below: &[Segment]) -> bool {
    let keys: Vec<&str> =
        below.iter().filter_map(|it| if let Segment::Key(key) = it { Some(key.as_str()) } else { None }).collect();
    matches!(
        (kind, keys.as_slice()),
        ("StatefulSet", ["replicas" | "ordinals" | "template" | "updateStrategy" | "minReadySeconds", ..])
            | ("StatefulSet", ["revisionHistoryLimit" | "persistentVolumeClaimRetentionPolicy", ..])
            | ("Pod", ["containers" | "initContainers", "image"] | ["activeDeadlineSeconds" | "tolerations", ..])
            | ("PersistentVolume", ["capacity" | "accessModes" | "claimRef" | "mountOptions", ..])
            | ("PersistentVolume", ["persistentVolumeReclaimPolicy" | "storageClassName"])
            | ("PersistentVolumeClaim", ["volumeAttributesClassName"] | ["resources", "requests", "storage"])
    )
}
