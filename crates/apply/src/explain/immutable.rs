//! Names the fields behind a refusal to change an object. The server often names only their parent.

use rk_merge::{Path, Segment};
use serde_json::Value;

use crate::api::Cause;

pub(super) struct Change<'v> {
    pub(super) path: Path,
    pub(super) live: Option<&'v Value>,
    pub(super) wanted: Option<&'v Value>,
}

pub(super) fn is_refusal(cause: &Cause) -> bool {
    const PHRASES: [&str; 6] =
        ["immutable", "may not change", "cannot change", "may not be changed", "cannot be changed", "updates to"];
    // The rejected value comes first, and may hold any text.
    let reason = cause.message.rsplit(['}', ']']).next().unwrap_or_default();
    PHRASES.iter().any(|phrase| {
        reason.contains(phrase) || (cause.reason == "FieldValueForbidden" && cause.message.contains(phrase))
    })
}

/// What differs at or below `path`, leaving out the fields of this kind that may change.
pub(super) fn changes<'v>(kind: &str, path: &Path, live: &'v Value, wanted: &'v Value) -> Vec<Change<'v>> {
    let mut changes = Vec::new();
    collect(path.clone(), path.find(live), path.find(wanted), &mut changes);
    changes.retain(|change| !may_change(kind, change.path.segments().get(path.segments().len()..).unwrap_or_default()));
    // What is missing from the wanted object is most likely a default, unless nothing else differs.
    if changes.iter().any(|change| change.wanted.is_some()) {
        changes.retain(|change| change.wanted.is_some());
    }
    changes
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
            | ("PersistentVolumeClaim", ["volumeAttributesClassName"] | ["resources", "requests", "storage"])
    )
}
