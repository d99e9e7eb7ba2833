//! Carries out one step, and plans it again when the plan turns out to be stale.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rk_client::api::{Api, Fault, backoff};

use super::executor::Executor;
use super::outcome::begun;
use super::staleness::{cannot_change, is_stale, may_have_been_stored};
use super::succession;
use super::writer::{Try, Written};
use crate::approval::Fate;
use crate::decide::{Action, Decision};
use crate::observe;
use crate::plan::{Open, State};
use crate::target::Found;
use crate::{Diagnostic, Entry, Error, ErrorKind, Manifest, Outcome, Step, drift, rejection};

/// Parallel creates under one quota collide often, so this is well above kubectl's six.
const ATTEMPTS: u32 = 12;
const WHILE_A_CRD_SETTLES: Duration = Duration::from_millis(40);
const NOT_SHOWN: &str = "it appeared after the plan was made, so it was not deleted: look at it, and run this again";

/// Whether a step goes by the plan's decision.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freshness {
    AsPlanned,
    /// Other steps have written since, and may have removed the cause of its failure.
    ReadAgain,
}

impl Executor {
    pub(super) async fn step(&self, step: Step, freshness: Freshness) -> Entry {
        if let Some(entry) = self.without_requests(&step) {
            return entry;
        }
        let (started, api) = (Instant::now(), self.api.apart());
        let decided = match (&step.0, freshness) {
            (State::Decided(decision), Freshness::AsPlanned) => Ok(decision.clone()),
            (State::Open { why: Open::Failed(error), .. }, Freshness::AsPlanned) => Err(error.clone()),
            _ => Box::pin(self.decide_anew(step.manifest())).await,
        };
        let for_review = if self.planner.policy.for_review { decided.as_ref().ok().cloned() } else { None };
        let mut entry = match decided {
            Ok(decision) if decision.growth.is_some() => Box::pin(self.grow(&api, &step, decision)).await,
            Ok(decision) => self.until_settled(&api, &step, decision).await,
            Err(error) => Entry::failed(step.id(), step.manifest(), error),
        };
        entry.expected = for_review.map(|decision| Arc::new(drift::expected(&decision, &entry)));
        if let Some(error) = &mut entry.error
            && let Some(backend) = self.planner.observer.incoming.backend_behind(&entry.id, error)
        {
            entry.is_deferred = self.settings.waiting.is_some() && !self.deletes() && !entry.has_deleted;
            *error = error.clone().with_hints((!entry.is_deferred && !self.deletes()).then(|| backend.hint()));
        }
        entry.warnings.extend(api.take_warnings().into_iter().map(|text| rejection::warning(text, step.manifest())));
        Entry { elapsed: started.elapsed(), ..entry }.redacted()
    }

    pub(super) async fn decide_anew(&self, manifest: &Manifest) -> Result<Decision, Error> {
        self.vetted(self.planner.replan(manifest).await?).await
    }

    async fn vetted(&self, mut decision: Decision) -> Result<Decision, Error> {
        if self.writer.vet(&self.planner, &decision).await? == drift::Standing::Settled {
            decision.keep(None);
        }
        Ok(decision)
    }

    /// The entry of a step that has nothing to send.
    pub(super) fn without_requests(&self, step: &Step) -> Option<Entry> {
        match &step.0 {
            State::Decided(decision @ Decision { action: Action::Keep, found, growth: None, .. }) => {
                Some(self.succeeded(decision, found, Written::new(found.live().cloned())))
            }
            State::Open { id, manifest, why: Open::Spared } => Some(Entry::new(id, manifest, Outcome::Unchanged)),
            _ => None,
        }
    }

    /// Tries the write, each time by a fresh decision, until it has worked or cannot.
    pub(super) async fn until_settled(&self, api: &Api, planned: &Step, mut decision: Decision) -> Entry {
        let policy = &*self.planner.policy;
        // The object as it was before a write whose answer was lost.
        let mut before_cut: Option<Found> = None;
        let mut attempts = 0;
        loop {
            if matches!(decision.action, Action::Delete) {
                self.reconsider_delete(api, &mut decision).await;
            }
            let attempt = Try { api, policy, decision: &decision, is_contended: attempts >= ATTEMPTS / 2 };
            let answer = match &decision.action {
                Action::Keep => Ok(Written::new(decision.found.live().cloned())),
                Action::Recreate(_) if is_unshown_recreation(planned, &decision) => return not_replaced(&decision),
                Action::Recreate(_) => return Box::pin(self.recreate(attempt, None)).await,
                _ => self.writer.write(attempt).await,
            };
            let fault = match answer {
                Ok(written) => {
                    return self.succeeded(&decision, before_cut.as_ref().unwrap_or(&decision.found), written);
                }
                Err(fault) => fault,
            };
            if self.writer.stores() && (fault.was_cut() || fault.may_be_self_inflicted()) {
                before_cut.get_or_insert_with(|| decision.found.clone());
            }
            let is_in_doubt = self.writer.stores() && (before_cut.is_some() || may_have_been_stored(&fault));

            if self.writer.awaits_crd(&decision, &fault) {
                tokio::time::sleep(WHILE_A_CRD_SETTLES).await;
            } else if attempts + 1 < ATTEMPTS && self.may_try_again(&decision, &fault) {
                attempts += 1;
                tokio::time::sleep(backoff(attempts)).await;
            } else {
                return Box::pin(self.after_refusal(attempt, planned, &fault, is_in_doubt)).await;
            }
            match Box::pin(self.replan(&decision)).await {
                Ok(Some(fresh)) => decision = fresh,
                Ok(None) => return self.succeeded(&decision, &decision.found, Written::new(None)),
                Err(error) => return Entry { error: Some(error), is_in_doubt, ..begun(&decision, Outcome::Failed) },
            }
        }
    }

    /// What would go along with an object is looked at as late as can be, when all else that goes is gone.
    async fn reconsider_delete(&self, api: &Api, decision: &mut Decision) {
        let policy = &self.planner.policy;
        let Some(live) = decision.found.live() else { return };
        if let Some(gate) = &policy.gate
            && let Some(kept) = observe::by_dependents(api, gate, live).await
        {
            return decision.keep(Some(kept));
        }
        // A Namespace or CRD that the review showed as kept may have been emptied since.
        if policy.approval.as_ref().is_some_and(|approval| !approval.shows(live, Fate::Delete)) {
            let warning = format!("{} is not deleted, since the plan does not show that", decision.target.id);
            decision.warnings.push(Diagnostic::new(warning));
            decision.keep(None);
        }
    }

    /// For a write that another try will not mend: deletes what is in its way if the run may, and otherwise fails.
    async fn after_refusal(&self, attempt: Try<'_>, planned: &Step, fault: &Fault, is_in_doubt: bool) -> Entry {
        let Try { policy, decision, .. } = attempt;
        let is_withheld = cannot_change(fault) && is_unshown_recreation(planned, decision);
        if !self.interrupt.is_triggered() {
            let holders = succession::holders(policy, decision, fault);
            if !holders.is_empty() {
                return self.take_over_ports(attempt, planned, holders).await;
            }
            if cannot_change(fault) && decision.may_recreate && !is_withheld {
                return self.recreate(attempt, Some(fault)).await;
            }
        }
        let error = self.rejected(decision, fault, is_in_doubt).await.with_hints(is_withheld.then_some(NOT_SHOWN));
        Entry { error: Some(error), is_in_doubt, ..begun(decision, Outcome::Failed) }
    }

    fn may_try_again(&self, decision: &Decision, fault: &Fault) -> bool {
        if fault.was_cut() {
            // Sent again, it could make a second object under another generated name.
            return !decision.target.id.name().is_empty() || !self.writer.stores();
        }
        !self.interrupt.is_triggered() && is_stale(&self.planner.policy.strategy, decision, fault)
    }

    /// A fresh decision; or `None` if the object was to be deleted and is gone. A new object of the same name is not
    /// the one that the plan showed, so that counts as gone too.
    async fn replan(&self, stale: &Decision) -> Result<Option<Decision>, Error> {
        let (target, found) = self.planner.observe(&stale.target.manifest).await?;
        let is_gone = match &found {
            Found::Present(live) => stale.found.live().is_some_and(|planned| planned.meta.uid != live.meta.uid),
            Found::Absent => true,
            Found::Unread => false,
        };
        if is_gone && matches!(stale.action, Action::Delete) {
            return Ok(None);
        }
        self.vetted(self.planner.decide(&target, &found).await?).await.map(Some)
    }
}

/// Whether the object may now be recreated, although the plan did not show that of this very object.
fn is_unshown_recreation(planned: &Step, now: &Decision) -> bool {
    let is_same = |uid: &str| now.found.live().is_some_and(|live| live.meta.uid == uid);
    now.may_recreate && !(planned.may_recreate() && planned.live_uid().is_none_or(is_same))
}

fn not_replaced(decision: &Decision) -> Entry {
    let target = &decision.target;
    let error = Error::new(ErrorKind::Conflict, format!("{} is not replaced", target.id)).with_hint(NOT_SHOWN);
    Entry { error: Some(error.about(&target.id).at(target.start())), ..begun(decision, Outcome::Failed) }
}
