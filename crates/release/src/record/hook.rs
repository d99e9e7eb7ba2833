use std::fmt;

use rk_chart::Document;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::time::{is_blank, now, time_of};
use crate::manifest::{CRD, Piece};

/// The only phase of Helm's that claims no result.
const SKIPPED: &str = "Unknown";

/// A hook or test of a revision, with its last run. `Debug` leaves out its manifest.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Hook {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    path: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    manifest: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    events: Vec<String>,
    last_run: LastRun,
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) weight: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    delete_policies: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output_log_policies: Vec<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct LastRun {
    #[serde(skip_serializing_if = "is_blank")]
    started_at: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    completed_at: Option<String>,
    phase: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// The moments at which a hook's policies delete it or show its logs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    BeforeCreation,
    Succeeded,
    Failed,
}

impl Phase {
    fn policy(self) -> &'static str {
        match self {
            Self::BeforeCreation => "before-hook-creation",
            Self::Succeeded => "hook-succeeded",
            Self::Failed => "hook-failed",
        }
    }
}

fn is_zero(weight: &i64) -> bool {
    *weight == 0
}

impl Hook {
    pub(crate) fn hide_if_secret(&mut self) {
        self.manifest = Piece { path: &self.path, text: &self.manifest }.unless_secret().into();
    }

    pub(crate) fn set_manifest(&mut self, manifest: String) {
        self.manifest = manifest;
    }

    /// Its object's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its object's kind.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Its template.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its object.
    pub fn manifest(&self) -> &str {
        &self.manifest
    }

    /// Whether it runs at this event, such as `pre-install` or `test`.
    pub fn runs_at(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// When its last run began.
    pub fn started(&self) -> Option<&str> {
        time_of(&self.last_run.started_at)
    }

    /// When its last run ended.
    pub fn completed(&self) -> Option<&str> {
        time_of(&self.last_run.completed_at)
    }

    /// `Running`, `Succeeded`, `Failed`, or `Unknown` if its object was left to someone else; nothing if it never ran.
    pub fn phase(&self) -> &str {
        &self.last_run.phase
    }

    pub(crate) fn of(document: &Document) -> Self {
        let listed = |key: &str| -> Vec<String> {
            let items = document.annotation(key).into_iter().flat_map(|list| list.split(','));
            items.map(|item| item.trim().to_lowercase()).collect()
        };
        let current_name = |event: String| if event == "test-success" { "test".to_owned() } else { event };
        Self {
            name: document.name().into(),
            kind: document.kind().into(),
            path: document.path().into(),
            manifest: document.text().into(),
            events: listed("helm.sh/hook").into_iter().map(current_name).collect(),
            weight: document.annotation("helm.sh/hook-weight").and_then(|weight| weight.parse().ok()).unwrap_or(0),
            delete_policies: listed("helm.sh/hook-delete-policy"),
            output_log_policies: listed("helm.sh/hook-output-log-policy"),
            ..Self::default()
        }
    }

    /// Whether it has an end to wait for.
    pub(crate) fn is_awaited(&self) -> bool {
        matches!(self.kind(), "Job" | "Pod")
    }

    /// Deleting a CRD would take all its objects along, so no policy does.
    pub(crate) fn is_deleted(&self, phase: Phase) -> bool {
        self.kind != CRD && self.delete_policies.iter().any(|policy| policy == phase.policy())
    }

    pub(crate) fn shows_logs(&self, phase: Phase) -> bool {
        self.output_log_policies.iter().any(|policy| policy == phase.policy())
    }

    pub(crate) fn start(&mut self) {
        if self.delete_policies.is_empty() {
            self.delete_policies.push(Phase::BeforeCreation.policy().into());
        }
        self.last_run = LastRun { started_at: Some(now()), phase: "Running".into(), ..LastRun::default() };
    }

    /// Its object is someone else's, so it was not written.
    pub(crate) fn skip(&mut self) {
        self.last_run.phase = SKIPPED.into();
    }

    pub(crate) fn was_skipped(&self) -> bool {
        self.last_run.phase == SKIPPED
    }

    pub(crate) fn finish(&mut self, end: Phase) {
        self.last_run.completed_at = Some(now());
        if !self.was_skipped() {
            self.last_run.phase = if end == Phase::Succeeded { "Succeeded" } else { "Failed" }.into();
        }
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").field("kind", &self.kind).field("name", &self.name).finish_non_exhaustive()
    }
}
