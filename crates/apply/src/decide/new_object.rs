//! The object that a strategy creates where there is none.

use serde_json::Value;

use crate::policy::Policy;
use crate::strategy::Verb;
use crate::target::Target;
use crate::{json, last_applied};

/// Metadata that belongs to one incarnation of an object.
const IDENTITY: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"];

pub(crate) fn new_object(policy: &Policy, target: &Target) -> Value {
    let object = match policy.strategy.verb {
        Verb::ClientSide => annotated(target).unwrap_or_else(|| target.desired()),
        Verb::ThreeWay | Verb::ServerSide => target.desired(),
        _ => with_saved_config(policy, target),
    };
    finished(policy, object)
}

/// The object that takes the place of one which is deleted to be created anew.
pub(crate) fn replacement(policy: &Policy, target: &Target) -> Value {
    without_identity(new_object(policy, target))
}

pub(super) fn finished(policy: &Policy, mut object: Value) -> Value {
    if matches!(policy.strategy.verb, Verb::ClientSide | Verb::ServerSide) {
        rk_merge::remove_nulls(&mut object);
    }
    if policy.for_diff {
        json::remove(&mut object, &last_applied::PATH);
    }
    creatable(object)
}

/// The server refuses a new object that has a resource version, as an exported manifest does.
pub(crate) fn creatable(mut object: Value) -> Value {
    json::remove(&mut object, &["metadata", "resourceVersion"]);
    object
}

/// The object as it can be created again after it was deleted.
pub(crate) fn without_identity(mut object: Value) -> Value {
    for field in IDENTITY {
        json::remove(&mut object, &["metadata", field]);
    }
    object
}

/// The desired object with its last-applied annotation, or `None` if it is too big for one.
pub(super) fn annotated(target: &Target) -> Option<Value> {
    let mut object = target.desired();
    let annotation = last_applied::prepare(&mut object);
    last_applied::fits(&annotation, &object, None, None).then(|| {
        last_applied::set(&mut object, annotation);
        object
    })
}

/// The desired object, with a current annotation if one is asked for or the manifest carries an old one.
pub(super) fn with_saved_config(policy: &Policy, target: &Target) -> Value {
    let mut object = target.desired();
    if policy.strategy.save_config || last_applied::text(&object).is_some_and(|text| !text.is_empty()) {
        let annotation = last_applied::prepare(&mut object);
        last_applied::set(&mut object, annotation);
    }
    object
}
