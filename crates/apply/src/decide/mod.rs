//! What to send for one object, given what is live. It is pure: no request, no clock, no randomness.

mod autoscalers;
mod client_side;
mod decision;
mod handover;
mod merge;
mod mutation;
mod new_object;
mod plain;
mod server_side;
mod server_side_write;
#[cfg(test)]
mod tests;
mod three_way;

use rk_client::api::Live;

use self::decision::Undecided;
pub(crate) use self::decision::{Action, Body, Decision};
pub(crate) use self::new_object::{creatable, new_object, replacement, without_identity};
pub(crate) use self::server_side_write::ServerSideWrite;
use crate::approval::Fate;
use crate::owner::PART_OF_LABEL;
use crate::policy::Policy;
use crate::snapshot::{Question, Snapshot};
use crate::strategy::Verb;
use crate::target::{Found, Target};
use crate::{Error, ErrorKind, Gate, json};

/// Decides one object, or fails it. The outer error is what the snapshot has yet to learn.
pub(crate) fn decide(
    policy: &Policy,
    snapshot: &Snapshot,
    target: &Target,
    found: &Found,
) -> Result<Result<Decision, Error>, Question> {
    let mut decision = Decision::new(target.clone(), found.clone(), Action::Keep);
    if let Some(warning) = taken_from_other_set(&decision) {
        decision.warn(warning);
    }
    match action(policy, snapshot, &mut decision) {
        Ok(action) => {
            let is_change = matches!(action, Action::Patch { .. } | Action::ServerSide(_) | Action::Recreate(_));
            let is_shown = |live| policy.approval.as_ref().is_none_or(|it| it.shows(live, Fate::Recreate));
            let may_recreate = policy.strategy.recreate && is_change && found.live().is_some_and(is_shown);
            Ok(Ok(Decision { action, may_recreate, ..decision }))
        }
        Err(Undecided::Failed(error)) => Ok(Err(error)),
        Err(Undecided::Needs(question)) => Err(question),
    }
}

fn action(policy: &Policy, snapshot: &Snapshot, decision: &mut Decision) -> Result<Action, Undecided> {
    match policy.strategy.verb {
        Verb::ClientSide => client_side::action(policy, snapshot, decision),
        Verb::ThreeWay => three_way::action(policy, snapshot, decision),
        Verb::ServerSide => server_side::action(policy, snapshot, decision),
        Verb::Create => Ok(Action::Create(Body::of(&new_object(policy, &decision.target)))),
        Verb::Replace => Ok(plain::replace(policy, decision)),
        Verb::Delete => Ok(plain::delete(policy, decision)?),
        Verb::SetLastApplied => Ok(plain::set_last_applied(policy, decision)?),
    }
}

/// Decides a member of a set that the input no longer has.
pub(crate) fn prune(gate: &Gate, live: &Live) -> Decision {
    let mut decision = Decision::new(Target::of(live), Found::Present(live.clone()), Action::Delete);
    if let Some(kept) = gate.judge_live(live) {
        decision.keep(Some(kept));
    }
    decision
}

/// For an object that is read again after the plan was made: fails if it is no longer the caller's to write.
pub(crate) fn refuse_if_taken(policy: &Policy, target: &Target, found: &Found) -> Result<(), Error> {
    if let Some((owner, live)) = policy.owner.as_ref().zip(found.live())
        && let Some(rival) = owner.rival(&live.metadata().unwrap_or_default())
    {
        let message = format!("{} is not written: it has come to belong to {rival}", target.id);
        return Err(Error::new(ErrorKind::Conflict, message).about(&target.id).at(target.start()));
    }
    Ok(())
}

/// A warning, if applying the object moves it from another ApplySet into its new one.
fn taken_from_other_set(decision: &Decision) -> Option<String> {
    let ours = decision.target.set.as_deref()?;
    let metadata = decision.found.live()?.metadata().ok()?;
    let theirs = json::at(&metadata, &["labels", PART_OF_LABEL]).as_str().filter(|theirs| *theirs != ours)?;
    Some(format!("{} is a member of {theirs}, and moves to this ApplySet", decision.target.id))
}
