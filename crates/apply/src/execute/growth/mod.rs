//! Grows a StatefulSet's volumes: expands its PVCs, and replaces it by a copy with the new sizes while its Pods run on.
//!
//! The copy is in a Secret from before the delete until the new StatefulSet is whole. So whichever request is the last,
//! the next run finds either the old StatefulSet or that Secret.

mod hold;
mod set;

use std::sync::Arc;

use rk_client::api::{Api, Live};
use serde_json::Value;

use self::set::{DRY_RUN, Set, WRITE};
use super::executor::Executor;
use super::outcome::begun;
use crate::decide::{Action, Decision};
use crate::volumes::{self, Growth};
use crate::{Diagnostic, Entry, Error, Outcome, Step, predict};

impl Executor {
    /// Carries out a decision that has a growth, and then the write that it was in the way of.
    pub(super) async fn grow(&self, api: &Api, planned: &Step, first: Decision) -> Entry {
        let mut notes = Vec::new();
        let result = match self.writer.stores() {
            true => self.grow_and_write(api, planned, first.clone(), &mut notes).await,
            false => self.preview_growth(api, planned, &first, &mut notes).await,
        };
        let mut entry = result.unwrap_or_else(|error| Entry {
            error: Some(error.about(&first.target.id).at(first.target.start())),
            ..begun(&first, Outcome::Failed)
        });
        entry.has_deleted = self.writer.stores();
        if entry.outcome == Outcome::Unchanged {
            entry.outcome = Outcome::Configured;
        }
        entry.warnings.extend(notes.into_iter().map(Diagnostic::new));
        entry
    }

    async fn grow_and_write(
        &self,
        api: &Api,
        planned: &Step,
        mut decision: Decision,
        notes: &mut Vec<String>,
    ) -> Result<Entry, Error> {
        // An earlier growth may have to be finished before this one begins.
        for _ in 0..2 {
            let Some(growth) = decision.growth.take() else { break };
            let set = Set { api, executor: self, target: &decision.target };
            let grown = async {
                let copy = match *growth {
                    Growth::Begin { sizes, pvcs } => {
                        set.expand(&pvcs, &sizes, WRITE, notes).await?;
                        set.take_away(decision.found.live(), &sizes).await.map_err(|fault| set.failure(&fault))?
                    }
                    Growth::Resume { copy } => copy,
                };
                set.bring_back(&copy, notes).await
            };
            grown.await.map_err(|error| error.with_hint("its Pods run on; run the same command again to finish"))?;
            decision = self.decide_anew(&decision.target.manifest).await?;
        }
        // The entry starts from the grown StatefulSet, so an undo leaves the sizes, as it must leave the volumes.
        Ok(self.until_settled(api, planned, decision).await)
    }

    /// The server would refuse the new sizes, so it judges the manifest's other changes, and the PVCs' expansion.
    async fn preview_growth(
        &self,
        api: &Api,
        planned: &Step,
        decision: &Decision,
        notes: &mut Vec<String>,
    ) -> Result<Entry, Error> {
        let set = Set { api, executor: self, target: &decision.target };
        let predicted =
            |object: &Value| Live::new(Arc::clone(&decision.target.resource), object).map_err(|it| set.failure(&it));
        let (sizes, pvcs) = match decision.growth.as_deref() {
            Some(Growth::Begin { sizes, pvcs }) => (sizes, pvcs),
            Some(Growth::Resume { copy }) => {
                notes.push(format!(
                    "an earlier run was growing the volumes of {}; that would be finished",
                    decision.target.id
                ));
                let merged = match decision.action {
                    Action::Create(_) => None,
                    _ => predict::merged(decision).ok().flatten(),
                };
                let after = predicted(merged.as_ref().map_or(copy, |prediction| &prediction.object))?;
                return Ok(Entry { after: Some(after), is_predicted: true, ..begun(decision, Outcome::Configured) });
            }
            None => return Ok(self.until_settled(api, planned, decision.clone()).await),
        };
        let mut entry = self.until_settled(api, planned, self.planner.decide_without_growth(decision).await?).await;
        let Some(mut after) = entry.after.as_ref().and_then(|after| after.value().ok()) else { return Ok(entry) };
        volumes::set_sizes(&mut after, sizes);
        if !self.planner.policy.is_offline {
            set.check(&after).await.map_err(|fault| set.refusal(&fault, "it cannot be replaced: "))?;
        }
        set.expand(pvcs, sizes, DRY_RUN, notes).await?;
        notes.push(format!("{} would be replaced, and its Pods would run on", decision.target.id));
        entry.after = Some(predicted(&after)?);
        Ok(entry)
    }
}
