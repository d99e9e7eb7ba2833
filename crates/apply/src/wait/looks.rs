//! Looks at what is around an awaited object, which no watch on the object itself shows.

use std::time::Duration;

use rk_client::api::{Api, Fault, Live};
use rk_core::{Remedy, hint};
use serde_json::Value;
use tokio::time::Instant;

use super::awaited::Awaited;
use super::facts;
use crate::{Readiness, Until, Waiting};

const BETWEEN_LOOKS: Duration = Duration::from_secs(2);

pub(super) enum Look {
    BindsLate(bool),
    Dependents(Vec<Value>),
    TroubledPods(Vec<Value>),
}

/// When the first look is due, if any is. Most rollouts are well, so their Pods are left alone at first.
pub(super) fn first(awaited: &Awaited, waiting: &Waiting) -> Option<Instant> {
    let is_urgent = awaited.until.is_helm3() || awaited.is("", "PersistentVolumeClaim");
    let delay = if is_urgent { Duration::ZERO } else { BETWEEN_LOOKS };
    awaited.needs_looks(waiting).then(|| Instant::now() + delay)
}

pub(super) async fn look(api: &Api, live: &Live, until: Until) -> Result<Look, Fault> {
    let object = live.without_managed_fields()?;
    if until.is_helm3() {
        facts::dependents(api, &object).await.map(Look::Dependents)
    } else if object["kind"] == "PersistentVolumeClaim" {
        Ok(Look::BindsLate(facts::binds_late(api, live).await))
    } else {
        facts::troubled_pods(api, object).await.map(Look::TroubledPods)
    }
}

/// Judges the object by a look, and sets the time of the next. `now` counts from the start of the wait.
/// `expects_settings` tells whether another pending object may yet make a Secret or ConfigMap that Pods lack.
pub(super) fn take_in(
    awaited: &mut Awaited,
    look: Result<Look, Fault>,
    waiting: &Waiting,
    now: Duration,
    expects_settings: bool,
) {
    awaited.next_look = Some(Instant::now() + if awaited.until.is_helm3() { Duration::ZERO } else { BETWEEN_LOOKS });
    match look {
        Ok(Look::BindsLate(binds_late)) => {
            awaited.facts.binds_late = binds_late;
            if binds_late {
                awaited.next_look = None;
            }
            awaited.judge_latest(waiting);
        }
        Ok(Look::Dependents(dependents)) => {
            awaited.facts.dependents = Some(dependents);
            awaited.judge_latest(waiting);
        }
        Ok(Look::TroubledPods(pods)) => {
            if let Some(why) = awaited.suspects.judge(&pods, waiting, now, expects_settings) {
                awaited.verdict = Readiness::Failed(why);
                awaited.hint =
                    Some(hint!["if it only needs more time, raise ", Remedy::StuckAfter, " or ", Remedy::MaxRestarts]);
            }
        }
        Err(fault) if fault.code() != Some(403) => {}
        Err(fault) if awaited.until.is_helm3() => awaited.verdict = Readiness::Failed(fault.to_string()),
        Err(_) => awaited.next_look = None,
    }
}
