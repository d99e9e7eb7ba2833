//! One object that is waited for, and what is known of it.

use std::time::Duration;

use rk_client::api::{Api, Live};
use rk_core::{Hint, Place};
use serde_json::Value;
use tokio::time::Instant;

use super::{facts, follow};
use crate::readiness::{Facts, LONGEST_DOUBT, Leftovers, Suspects};
use crate::{Entry, Outcome, Readiness, Until, Waiting, crd};

const TIME_TO_RECALL: Duration = Duration::from_secs(3);

pub(super) struct Awaited {
    /// Its latest known state.
    pub(super) live: Live,
    pub(super) place: Option<Place>,
    pub(super) until: Until,
    pub(super) verdict: Readiness,
    /// The way around a failure that a rule of rk's own has declared.
    pub(super) hint: Option<Hint>,
    pub(super) facts: Facts,
    pub(super) suspects: Suspects,
    /// When what is around it is next read. `None` if it never is, or while that is under way.
    pub(super) next_look: Option<Instant>,
    leftovers: Leftovers,
    since: Instant,
}

impl Awaited {
    /// `run_wrote` tells whether the run has changed anything at all.
    pub(super) fn left_by(entry: &Entry, until: Until, run_wrote: bool) -> Option<(Self, Value)> {
        let live = entry.after.clone()?;
        let object = live.without_managed_fields().unwrap_or_default();
        // The status of a new object cannot be an older one's.
        let leftovers = Leftovers::of(&object, entry.outcome == Outcome::Configured);
        let had_template = |before: &Live| {
            let template = &object["spec"]["template"];
            template.is_object() && before.without_managed_fields().is_ok_and(|it| it["spec"]["template"] == *template)
        };
        let mut suspects = Suspects::default();
        suspects.may_be_mended = run_wrote && entry.before.as_ref().is_some_and(had_template);
        suspects.may_crash = entry.id.kind() == "Job" || until == Until::Finished;
        let (verdict, facts, since) = (Readiness::Ready, Facts::default(), Instant::now());
        let place = entry.place();
        Some((
            Self { live, place, until, verdict, hint: None, facts, suspects, next_look: None, leftovers, since },
            object,
        ))
    }

    pub(super) fn is(&self, group: &str, kind: &str) -> bool {
        self.live.resource().group == group && self.live.resource().kind == kind
    }

    pub(super) fn is_custom(&self) -> bool {
        crd::is_custom(&self.live.resource().api_version(), &self.live.resource().kind)
    }

    /// Whether its verdict can turn on other objects, which no watch of its own tells of.
    pub(super) fn needs_looks(&self, waiting: &Waiting) -> bool {
        let fails_early = waiting.stuck_after.is_some() || waiting.max_restarts.is_some();
        match (self.live.resource().group.as_str(), self.live.resource().kind.as_str()) {
            ("apps", "Deployment" | "ReplicaSet") | ("", "ReplicationController") if self.until.is_helm3() => true,
            _ if self.until.is_helm3() => false,
            ("apps", _) | ("batch", "Job") | ("", "Pod" | "ReplicationController") => fails_early,
            ("", "PersistentVolumeClaim") => !self.facts.binds_late,
            _ => false,
        }
    }

    pub(super) fn judge(&mut self, waiting: &Waiting, object: Value) {
        self.facts.waited = self.since.elapsed();
        let judge = |object: &Value| waiting.judge(self.until, self.live.resource(), object, &self.facts);
        self.verdict = self.leftovers.judge(judge, object);
    }

    pub(super) fn judge_latest(&mut self, waiting: &Waiting) {
        match self.live.without_managed_fields() {
            Ok(object) => self.judge(waiting, object),
            Err(fault) => self.verdict = Readiness::Progressing(format!("it cannot be read: {fault}")),
        }
    }

    /// Judges the same state again, if time alone may have changed the verdict.
    pub(super) fn let_time_pass(&mut self, waiting: &Waiting) {
        let is_overdue = self.leftovers.deadline.is_some_and(|deadline| self.since.elapsed() >= deadline);
        if is_overdue {
            self.leftovers = Leftovers::default();
        }
        if is_overdue || (self.facts.waited < LONGEST_DOUBT && self.is_custom()) {
            self.judge_latest(waiting);
        }
    }

    /// The verdict on an object that is no longer there, given its `last` state if the watch saw that.
    pub(super) async fn judge_gone(&mut self, api: &Api, waiting: &Waiting, last: Option<Live>) {
        let removes_itself = self.live.value().is_ok_and(|it| it["spec"]["ttlSecondsAfterFinished"].is_number());
        if removes_itself || self.is("batch", "Job") {
            let recalled = || tokio::time::timeout(TIME_TO_RECALL, follow::last_state(api, &self.live));
            let last = if last.is_some() { last } else { recalled().await.ok().flatten() };
            if let Some(last) = last {
                self.live = last;
                self.judge_latest(waiting);
                if !matches!(self.verdict, Readiness::Progressing(_)) {
                    return;
                }
            }
            // The server keeps an object's history for a few minutes, and its events for an hour.
            if facts::events(api, &self.live).await.iter().any(|event| event.reason.as_deref() == Some("Completed")) {
                self.verdict = Readiness::Ready;
                return;
            }
        }
        self.verdict = Readiness::Failed(match removes_itself {
            true => "it was removed, and nothing shows that it had succeeded".into(),
            false => "it was deleted".into(),
        });
    }
}
