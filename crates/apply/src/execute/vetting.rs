//! Holds a plan, or one decision, against what was approved.

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use rk_client::discovery::DiscoveryError;

use super::dry_run;
use crate::approval::Approval;
use crate::decide::{Action, Decision};
use crate::drift::{self, Standing};
use crate::plan::{Contents, Open, Pruning};
use crate::planner::Planner;
use crate::policy::Policy;
use crate::request::Settings;
use crate::strategy::Verb;
use crate::target::Target;
use crate::{Entry, Error, ErrorKind, Intent, Step, explain, tasks};

/// Gives the standing of each step, and then of each object that is pruned.
pub(super) async fn plan(plan: &Contents, planner: &Planner, approval: &Approval) -> Result<Vec<Standing>, Error> {
    let share = plan.steps.len().div_ceil(plan.settings.concurrency.get()).max(1);
    let shares = plan.steps.chunks(share).map(|steps| {
        let (planner, settings, steps) = (planner.clone(), Arc::clone(&plan.settings), steps.to_vec());
        async move {
            let mut verdicts = Vec::with_capacity(steps.len());
            for it in &steps {
                verdicts.push(step(&planner, &settings, it).await);
            }
            verdicts
        }
    });
    let mut verdicts: Vec<_> = tasks::all(shares.collect::<Vec<_>>()).await.into_iter().flatten().collect();
    if let Some(pruning) = &plan.pruning {
        verdicts.extend(prune(pruning, planner, approval).await?);
    }

    let standings = verdicts.iter().flatten().copied().collect();
    let (stale, other): (Vec<_>, Vec<_>) =
        verdicts.into_iter().filter_map(Result::err).partition(|error| error.kind() == ErrorKind::Stale);
    if !stale.is_empty() {
        return Err(drift::stale_plan(&stale));
    }
    other.into_iter().next().map_or(Ok(standings), Err)
}

async fn step(planner: &Planner, settings: &Arc<Settings>, step: &Step) -> Result<Standing, Error> {
    match (step.decision(), step.error()) {
        // What a Namespace or CRD holds is looked at only when its turn comes, and then it stays unless it was shown.
        _ if step.intent() == Intent::Delete && step.id().is_container() && !is_reviewed(planner, step) => {
            Ok(Standing::Done)
        }
        (Some(decided), _) => decision(planner, settings, decided).await,
        (None, Some(error)) => Err(error.clone()),
        (None, None) => Ok(Standing::Done),
    }
}

fn is_reviewed(planner: &Planner, step: &Step) -> bool {
    planner.policy.approval.as_ref().is_some_and(|approval| approval.get(step.id()).is_some())
}

/// The members that would go now, and the reviewed ones that are no longer found as members.
async fn prune(pruning: &Pruning, planner: &Planner, approval: &Approval) -> Result<Vec<Verdict>, Error> {
    if let Some(failure) = pruning.failures.first() {
        return Err(failure.clone());
    }
    let members: HashSet<_> = pruning.steps.iter().map(|step| step.id().without_version()).collect();
    let mut others = Vec::new();
    for expected in approval.deletes().filter(|it| !members.contains(&it.id.without_version())) {
        match planner.observer.resource(&expected.id.api_version(), expected.id.kind()).await {
            Ok(resource) => others.push(Target::named(expected.id.clone(), resource)),
            // A kind that is no longer served has no objects left.
            Err(DiscoveryError::NotServed { .. }) => {}
            Err(error) => return Err(explain::fault(&error.into(), &expected.id)),
        }
    }
    let members = pruning.steps.iter().filter_map(Step::decision);
    let mut verdicts: Vec<_> = members.map(|member| drift::of_delete(approval, member)).collect();
    for (found, target) in planner.observer.read_all(&others).await.into_iter().zip(others) {
        match found.map_err(|fault| explain::fault(&fault, &target.id)) {
            Ok(found) => verdicts.push(drift::of_delete(approval, &Decision::new(target, found, Action::Keep))),
            Err(error) if error.kind() == ErrorKind::UnknownKind => {}
            Err(error) => return Err(error),
        }
    }
    Ok(verdicts)
}

type Verdict = Result<Standing, Error>;

/// Without an approval, anything is due.
pub(super) async fn decision(planner: &Planner, settings: &Arc<Settings>, decision: &Decision) -> Verdict {
    let Some(approval) = &planner.policy.approval else { return Ok(Standing::Due) };
    if planner.policy.strategy.verb == Verb::Delete {
        return drift::of_delete(approval, decision);
    }
    match drift::of_write(approval, decision)? {
        Some(standing) => Ok(standing),
        None => by_dry_run(planner, settings, approval, decision).boxed().await,
    }
}

async fn by_dry_run(planner: &Planner, settings: &Arc<Settings>, approval: &Approval, decision: &Decision) -> Verdict {
    let Target { id, manifest, .. } = &decision.target;
    let compare = |entry: &Entry| {
        let fresh = entry.expected.clone().unwrap_or_else(|| Arc::new(drift::unchanged(entry)));
        match approval.get(id).zip(entry.before.as_ref()) {
            Some((reviewed, live)) => drift::compare(reviewed, &fresh, live, &planner.policy.strategy.manager),
            None => Err(drift::stale(id, "has been deleted")),
        }
    };
    let mut policy = Policy { for_review: true, ..Policy::clone(&planner.policy) };
    let entry = dry_run::alone(planner, settings, policy.clone(), Step::decided(decision.clone())).await;
    let Some(refusal) = entry.error.clone() else { return compare(&entry) };

    // The refusal may be a conflict with the very write that has made the plan stale, whose values say more.
    (policy.is_offline, policy.strategy.force_conflicts) = (true, policy.strategy.verb == Verb::ServerSide);
    let again = Step::open(id, manifest, Open::Later { may_recreate: decision.may_recreate });
    let predicted = dry_run::alone(planner, settings, policy, again).await;
    if predicted.error.is_some() {
        return Err(drift::refused_now(id, refusal));
    }
    let standing = compare(&predicted)?;
    // The server has judged the object by a CRD that this run has yet to update.
    let is_early =
        matches!(refusal.kind(), ErrorKind::Invalid | ErrorKind::UnknownKind) && planner.observer.incoming.defines(id);
    if is_early { Ok(standing) } else { Err(drift::refused_now(id, refusal)) }
}
