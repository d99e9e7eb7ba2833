//! Hands the node ports and the cluster IP of a Service that is about to be deleted to the one that asks for them.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_client::api::{Address, Api, Fault, Live};
use serde_json::json;

use super::executor::Executor;
use super::outcome::begun;
use super::retry::{Failure, until_final};
use super::send::{check_creation, leave_out_held_ports};
use super::writer::{Try, Written};
use super::{endpoints, recreate};
use crate::decide::{self, Action, Decision};
use crate::planner::Planner;
use crate::policy::Policy;
use crate::report::Displaced;
use crate::target::{Found, Target};
use crate::{Approval, Diagnostic, Entry, Error, Outcome, Step, drift, explain, predict};

/// The leaving Services that hold what the write was refused for.
pub(super) fn holders(policy: &Policy, decision: &Decision, fault: &Fault) -> Vec<Live> {
    if policy.leaving.is_empty() || !fault.status().is_some_and(|it| it.message.contains("already allocated")) {
        return Vec::new();
    }
    let wanted = decision.target.desired();
    let holds = |old: &&Live| {
        let mut rest = wanted.clone();
        leave_out_held_ports(&mut rest, &old.value().unwrap_or_default());
        rest != wanted
    };
    policy.leaving.iter().filter(holds).cloned().collect()
}

impl Executor {
    /// Nothing is deleted until the server has shown that it would take the new Service, and if it then refuses that all
    /// the same, the old ones are created again.
    pub(super) fn take_over_ports<'a>(
        &'a self,
        attempt: Try<'a>,
        planned: &'a Step,
        holders: Vec<Live>,
    ) -> BoxFuture<'a, Entry> {
        self.displace_and_write(attempt, planned, holders).boxed()
    }

    async fn displace_and_write(&self, attempt: Try<'_>, planned: &Step, holders: Vec<Live>) -> Entry {
        let Try { api, policy, decision, .. } = attempt;
        let failed = |error| Entry { error: Some(error), ..begun(decision, Outcome::Failed) };
        let (mut object, write) =
            (decide::replacement(policy, &decision.target), self.settings.write(&policy.strategy));
        holders.iter().flat_map(Live::value).for_each(|old| leave_out_held_ports(&mut object, &old));
        if let Err(fault) = check_creation(attempt, &object, write).await {
            return failed(self.rejected(decision, &fault, false).await);
        }
        let notes = |was: &str| {
            let note = |old: &Live| {
                format!("{} {was} deleted first, to free its ports and address for {}", old.id(), decision.target.id)
            };
            Vec::from_iter(holders.iter().map(note))
        };
        if !self.writer.stores() {
            let merged = predict::merged(decision).map(|it| it.map_or(object, |prediction| prediction.object));
            return match merged.and_then(|object| Written::predicted(decision, &object)) {
                Ok(written) => self.succeeded(decision, &decision.found, written.warning(notes("would be"))),
                Err(fault) => failed(self.rejected(decision, &fault, false).await),
            };
        }

        let (mut displaced, mut failure) = (Vec::new(), None);
        for old in &holders {
            let removed = match displace(api, old, policy.approval.as_ref()).await {
                Ok(None) => continue,
                Ok(Some(last)) => {
                    displaced.push(last);
                    recreate::remove(api, &self.settings.deletion, old).await
                }
                Err(Failure::Final(stale)) => Err(stale),
                Err(Failure::Request(fault)) => Err(explain::fault(&fault, &old.id())),
            };
            failure = failure.or(removed.err());
        }
        let mut entry = match failure {
            Some(error) => failed(error),
            None => {
                let policy = Arc::new(Policy { leaving: Arc::default(), ..policy.clone() });
                let alone = Self { planner: Planner { policy, ..self.planner.clone() }, ..self.clone() };
                alone.until_settled(api, planned, decision.clone()).await
            }
        };
        let Some(mut error) = entry.error.take() else {
            entry.warnings.extend(notes("was").into_iter().map(Diagnostic::new));
            return Entry { displaced, ..entry };
        };
        for old in &displaced {
            error = error.with_hint(match endpoints::bring_back(api, write, old).await {
                Ok(()) => format!("{} was deleted for it, and has been created again as it was", old.service.id()),
                Err(loss) => format!("{} was deleted for it, and is not as it was: {loss}", old.service.id()),
            });
        }
        Entry { error: Some(error), has_deleted: entry.has_deleted || !displaced.is_empty(), ..entry }
    }
}

async fn displace(api: &Api, old: &Live, approval: Option<&Approval>) -> Result<Option<Displaced>, Failure<Error>> {
    let endpoints = endpoints::save(api, Some(old)).await?;
    let last = until_final(|| delete_if_unchanged(api, old, approval)).await?;
    Ok(last.map(|service| Displaced { service, endpoints }))
}

/// Gives the Service as it last was, or `None` if it has changed hands. The gate has judged it by its marks, so a new
/// status does not matter. The final error says that it is no longer the one that was approved.
async fn delete_if_unchanged(
    api: &Api,
    old: &Live,
    approval: Option<&Approval>,
) -> Result<Option<Live>, Failure<Error>> {
    let Some(now) = api.get(Address::of(old)).await? else { return Ok(Some(old.clone())) };
    let delete = Decision::new(Target::of(&now), Found::Present(now.clone()), Action::Delete);
    if let Some(approval) = approval {
        drift::of_delete(approval, &delete).map_err(Failure::Final)?;
    }
    let marks = |live: &Live| live.metadata().map(|it| ["uid", "labels", "annotations"].map(|key| it[key].clone()));
    if marks(&now)? != marks(old)? {
        return Ok(None);
    }
    let preconditions = json!({"uid": now.meta.uid, "resourceVersion": now.meta.resource_version});
    api.delete(Address::of(old), preconditions, &crate::Deletion::default(), false).await?;
    Ok(Some(now))
}
