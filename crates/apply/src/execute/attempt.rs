//! Carries out one step, and plans it again when the plan turns out to be stale.

use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::{Value, json};

use super::outcome::{Written, begun, succeeded};
use super::staleness::{awaits_its_definition, is_stale};
use super::{preview, recreate, server_side};
use crate::api::{self, Fault, backoff};
use crate::decide::{Action, Decision};
use crate::gate::survey;
use crate::plan::{self, Found, State, Step};
use crate::run::Run;
use crate::{DryRun, Entry, Outcome, explain, json, redact};

/// Parallel creates under one quota collide often, so this is well above kubectl's six.
const ATTEMPTS: u32 = 12;

pub(super) async fn step(run: &Run, step: Step) -> Entry {
    let started = Instant::now();
    let Step { id, manifest, state } = step;
    let decided = match state {
        State::Decided(decision) => Ok(decision),
        State::Later => plan::prepare(run, &manifest).await,
        State::Failed(error) => Err(error),
        State::Done(entry) => return *entry,
    };
    let mut entry = match decided {
        Ok(decision) => until_settled(run, decision).await,
        Err(error) => Entry::failed(&id, &manifest, error),
    };
    let warnings = run.api.take_warnings().into_iter().map(|text| explain::warning(text, &manifest));
    entry.warnings.extend(warnings);
    entry.elapsed = started.elapsed();
    redact::entry(&mut entry);
    entry
}

async fn until_settled(run: &Run, mut decision: Decision) -> Entry {
    // The object as it was before a write whose answer was lost.
    let mut before_cut: Option<Found> = None;
    let mut attempts = 0;
    loop {
        if matches!(decision.action, Action::Recreate) {
            return recreate::object(run, &decision, None).await;
        }
        // As late as can be, when all else that goes is gone.
        if let (Action::Delete, Some(gate), Some(live)) = (&decision.action, &run.options.gate, decision.found.live())
            && let Some(kept) = survey::container(&run.api, gate, live).await
        {
            (decision.action, decision.kept) = (Action::Keep, Some(kept));
        }
        // An object that never stands still must not fail, or be created anew, for the guard's sake.
        let guard = guard(run, &decision).filter(|_| attempts < ATTEMPTS / 2);
        let (mut entry, fault) = match send(run, &decision, guard).await {
            Ok(written) => return succeeded(run, &decision, before_cut.as_ref(), written),
            Err(fault) => (begun(&decision, Outcome::Failed), fault),
        };
        if (fault.was_cut() || fault.may_be_self_inflicted()) && !run.is_dry() {
            before_cut.get_or_insert_with(|| decision.found.clone());
        }
        entry.is_in_doubt = !run.is_dry() && (before_cut.is_some() || fault.leaves_doubt());

        let pause = if awaits_its_definition(run, &decision, &fault) {
            Duration::from_millis(40)
        } else if attempts + 1 < ATTEMPTS && is_stale(run, &decision, &fault) {
            attempts += 1;
            backoff(attempts)
        } else if recreate::is_the_way_out(run, &decision, &fault) {
            return recreate::object(run, &decision, Some(&fault)).await;
        } else {
            entry.error = Some(explain::rejection(run, &decision, &fault, entry.is_in_doubt).await);
            return entry;
        };
        tokio::time::sleep(pause).await;

        match replan(run, &decision).await {
            Ok(Some(fresh)) => decision = fresh,
            Ok(None) => return succeeded(run, &decision, None, Written::new(None)),
            Err(error) => return Entry { error: Some(error), ..entry },
        }
    }
}

/// A fresh decision; or `None` if the object was to be deleted and is gone. A new object of the same name is not
/// the one that the plan showed, so that counts as gone too.
async fn replan(run: &Run, stale: &Decision) -> Result<Option<Decision>, crate::Error> {
    if !matches!(stale.action, Action::Delete) {
        return plan::prepare(run, &stale.target.manifest).await.map(Some);
    }
    let lenient = run.with(|options| options.strategy.ignore_not_found = true);
    let fresh = plan::prepare(&lenient, &stale.target.manifest).await?;
    let is_gone = match &fresh.found {
        Found::Present(live) => stale.found.live().is_some_and(|planned| planned.meta.uid != live.meta.uid),
        Found::Absent => true,
        Found::Unread => false,
    };
    Ok((!is_gone).then_some(fresh))
}

async fn send(run: &Run, decision: &Decision, guard: Option<&str>) -> Result<Written, Fault> {
    if run.options.dry_run == DryRun::Client {
        return preview::locally(run, decision);
    }
    let (at, write) = (decision.target.address(), run.write());
    let mut yielded = Vec::new();
    let answer = match &decision.action {
        Action::Keep | Action::Recreate => return Ok(Written::new(decision.found.live().cloned())),
        Action::Delete => return delete(run, decision).await,
        Action::Create(body) => run.api.create(at, body.clone(), write).await,
        Action::Replace(body) => run.api.replace(at, body.clone(), write).await,
        Action::Patch { format, body, .. } => {
            run.api.patch(at, format.content_type(), guarded(body, guard)?, write).await
        }
        Action::ServerSide(how) => server_side::apply(run, decision, how, guard).await.map(|(live, warnings)| {
            yielded = warnings;
            live
        }),
    };
    let mut written =
        if run.is_dry() { preview::completed(run, decision, answer).await? } else { Written::new(Some(answer?)) };
    written.warnings.append(&mut yielded);
    Ok(written)
}

/// The resource version that the write is for. An atomic run undoes the difference between what it read and what it
/// wrote, so nobody else's write may come between the two. A guarded one must not land on what it has not seen.
fn guard<'d>(run: &Run, decision: &'d Decision) -> Option<&'d str> {
    /// No object has it, and the server ignores it when an apply creates one.
    const ONLY_IF_ABSENT: &str = "1";
    let has_its_own = || !json::text(decision.target.manifest.value(), &["metadata", "resourceVersion"]).is_empty();
    let version = match &decision.found {
        Found::Present(live) => &live.meta.resource_version,
        Found::Absent => ONLY_IF_ABSENT,
        Found::Unread => return None,
    };
    ((run.options.atomic || run.options.guarded) && !run.is_dry() && !has_its_own()).then_some(version)
}

fn guarded(patch: &Bytes, version: Option<&str>) -> Result<Bytes, Fault> {
    let Some(version) = version else { return Ok(patch.clone()) };
    let mut patch: Value = serde_json::from_slice(patch).map_err(Fault::unreadable)?;
    json::map_at(&mut patch, &["metadata"]).insert("resourceVersion".into(), version.into());
    Ok(api::body(&patch))
}

async fn delete(run: &Run, decision: &Decision) -> Result<Written, Fault> {
    let live = decision.found.live();
    // The gate's verdict holds only for the state that it saw.
    let version = live.filter(|_| run.options.gate.is_some()).map(|live| &live.meta.resource_version);
    let preconditions = json!({"uid": live.map(|live| &live.meta.uid), "resourceVersion": version});
    let lingering = run.api.delete(decision.target.address(), preconditions, &run.options.deletion, run.is_dry()).await;
    match lingering {
        Err(fault) if fault.code() == Some(404) && run.options.strategy.ignore_not_found && live.is_none() => {
            Ok(Written::absent())
        }
        other => other.map(Written::new),
    }
}
