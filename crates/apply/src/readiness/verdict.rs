//! A verdict, and the checks that all rules are made of.
//!
//! Conditions are read as JSON, in one way for every kind, since a custom resource's may have any shape.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json;

/// How far an object is on its way to what its spec asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Readiness {
    /// It is there.
    Ready,
    /// It may still get there. The text says what is missing.
    Progressing(String),
    /// It will not get there by itself. The text says why.
    Failed(String),
}

impl Readiness {
    /// What is missing, or why it failed. `None` if it is ready.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Ready => None,
            Self::Progressing(reason) | Self::Failed(reason) => Some(reason),
        }
    }
}

/// `Err` is the verdict of the first check that does not pass.
pub(super) type Checked = Result<(), Readiness>;

pub(super) const NOT_SEEN: &str = "its controller has not seen the latest change";

pub(super) fn conclude(checked: Checked) -> Readiness {
    checked.err().unwrap_or(Readiness::Ready)
}

pub(super) fn require(holds: bool, missing: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(Readiness::Progressing(missing())) }
}

pub(super) fn forbid(condition: Option<&Value>, verdict: fn(String) -> Readiness) -> Checked {
    condition.map_or(Ok(()), |condition| Err(verdict(describe(condition))))
}

pub(super) fn condition<'v>(object: &'v Value, name: &str, status: &str) -> Option<&'v Value> {
    json::items(object, &["status", "conditions"]).iter().find(|it| it["type"] == name && it["status"] == status)
}

/// The reason and message of a condition, or else its state.
pub(super) fn describe(condition: &Value) -> String {
    let text = |field| json::text(condition, &[field]);
    explanation(Some(text("reason")), Some(text("message")))
        .unwrap_or_else(|| format!("{} is {}", text("type"), text("status")))
}

/// The reason and message of a condition, an event or a container's state, if it has either.
pub(crate) fn explanation(reason: Option<&str>, message: Option<&str>) -> Option<String> {
    match (reason.unwrap_or_default(), message.unwrap_or_default()) {
        ("", "") => None,
        (text, "") | ("", text) => Some(text.into()),
        (reason, message) => Some(format!("{reason}: {message}")),
    }
}

pub(super) fn status<T: DeserializeOwned + Default>(object: &Value) -> Result<T, Readiness> {
    match &object["status"] {
        Value::Null => Ok(T::default()),
        status => T::deserialize(status)
            .map_err(|cause| Readiness::Progressing(format!("its status cannot be read: {cause}"))),
    }
}

/// Whether `observer`, a status or a condition, is about an older generation. `None` if it names none.
pub(super) fn is_behind(object: &Value, observer: &Value) -> Option<bool> {
    let seen = &observer["observedGeneration"];
    let seen = seen.as_i64().or_else(|| seen.as_str()?.parse().ok())?;
    Some(seen < object["metadata"]["generation"].as_i64()?)
}

/// What holds for every kind and every rule: the status must be about the object as it is.
pub(super) fn is_current(object: &Value) -> Checked {
    require(object["metadata"]["deletionTimestamp"].is_null(), || "it is being deleted".into())?;
    require(is_behind(object, &object["status"]) != Some(true), || NOT_SEEN.into())
}

pub(crate) fn group_kind(object: &Value) -> (&str, &str) {
    (rk_core::split_api_version(json::text(object, &["apiVersion"])).0, json::text(object, &["kind"]))
}
