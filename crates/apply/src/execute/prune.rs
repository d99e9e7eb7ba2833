//! Deletes what has left a set, once the writes have succeeded.

use std::collections::HashMap;

use super::batch;
use super::executor::Executor;
use super::log::Log;
use crate::observe::Members;
use crate::plan::Pruning;
use crate::planner::Planner;
use crate::policy::Policy;
use crate::prune::{Applied, Extent};
use crate::request::Settings;
use crate::{Entry, Error, Event, Kept, Outcome, Step, decide};

/// A plan's prune as it stands after the writes.
pub(super) struct Deletes {
    pub(super) policy: Policy,
    pub(super) steps: Vec<Step>,
    /// Why some members could not be read.
    pub(super) failures: Vec<Error>,
    pub(super) applied: Applied,
}

impl Deletes {
    /// Judges the plan's deletes again. That can only keep more, unless the caller has asked for a new plan.
    pub(super) async fn after(written: &[Entry], pruning: &Pruning, planner: &Planner) -> Self {
        let mut applied = Applied::default();
        for entry in written {
            applied.add(&entry.id, entry.after.as_ref());
        }
        let Members { mut live, failures } = match &pruning.again {
            // The writes may have brought the missing rights.
            Some(prune) if !pruning.failures.is_empty() => {
                let mut members = planner.observer.members(&pruning.set, &applied, &planner.policy.namespace).await;
                members.live.retain(|live| !prune.spares(&live.id()));
                members
            }
            _ => Members {
                live: pruning.steps.iter().filter_map(|step| step.decision()?.found.live().cloned()).collect(),
                failures: pruning.failures.clone(),
            },
        };
        live.retain(|live| !applied.has(live));

        let manifests: Vec<_> = written.iter().map(|entry| (&entry.id, &entry.manifest)).collect();
        let gate = planner.prune_gate(&pruning.set, pruning.pod_selector.as_deref(), &live, &applied, &manifests).await;
        let shown_as_kept: HashMap<_, _> = match pruning.again {
            Some(_) => HashMap::new(),
            None => pruning.steps.iter().filter(|it| it.kept().is_some()).map(|it| (it.live_uid(), it)).collect(),
        };
        let steps = live.iter().map(|live| match shown_as_kept.get(&Some(live.meta.uid.as_str())) {
            Some(&step) => step.clone(),
            None => Step::decided(decide::prune(&gate, live)),
        });
        let steps = steps.collect();
        Self { policy: planner.policy.for_prune(gate, pruning.set.membership()), steps, failures, applied }
    }

    /// An atomic run cannot take a delete back, so it begins none unless it can finish.
    pub(super) fn may_begin(&self, settings: &Settings) -> bool {
        self.failures.is_empty() || !settings.atomic
    }

    /// `executor` has this prune's policy.
    pub(super) async fn carry_out(&self, executor: &Executor, log: &mut Log<'_>) {
        // An object that stays has no line of its own: the gate kept it, or it left the set after it was listed.
        let stays = |entry: &Entry| entry.outcome == Outcome::Unchanged;
        let sink = &mut *log.sink;
        let mut tell = |event: Event<'_>| match event {
            Event::Finished(entry) if stays(entry) => entry.warnings.iter().for_each(|it| sink(Event::Warning(it))),
            _ => sink(event),
        };
        let entries = batch::carry_out(executor, &self.steps, None, &mut tell).await;
        let (staying, deleted): (Vec<_>, Vec<_>) = entries.into_iter().partition(stays);
        log.report.entries.extend(deleted);
        log.report.kept.extend(staying.into_iter().filter_map(|entry| entry.kept));
    }

    /// The kinds and namespaces that still have members.
    pub(super) fn remaining(&self, kept: &[Kept]) -> Extent {
        let mut extent = Extent::default();
        for id in self.applied.ids().filter(|id| !self.policy.exempt.has(id)).chain(kept.iter().map(Kept::id)) {
            extent.add(id);
        }
        extent
    }
}
