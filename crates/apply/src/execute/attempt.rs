//! Carries out one step, and plans it again when the plan turns out to be stale.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde_json::json;

use super::{preview, recreate, server_side};
use crate::api::Fault;
use crate::decide::{Action, Decision};
use crate::object::Live;
use crate::plan::{self, Found, State, Step};
use crate::run::Run;
use crate::strategy::Verb;
use crate::{DryRun, Entry, Note, Outcome, explain, json, redact};

/// Parallel creates under one quota collide often, so this is well above kubectl's six.
const ATTEMPTS: u32 = 12;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// How long after its definition was written a kind may be unknown to the server, or be checked by the old schema.
const UNTIL_SERVED: Duration = Duration::from_secs(15);
/// The server establishes definitions one after another.
const PER_DEFINITION: Duration = Duration::from_millis(250);
const UNTIL_SCHEMA_IS_CURRENT: Duration = Duration::from_secs(2);

/// What the server, or a prediction, made of a write.
pub(super) struct Written {
    /// For a delete: `None` once the object is known to be gone.
    pub(super) after: Option<Live>,
    pub(super) is_predicted: bool,
    /// A delete that was sent without a read found no object.
    was_absent: bool,
    pub(super) warnings: Vec<String>,
}

impl Written {
    pub(super) fn new(after: Option<Live>) -> Self {
        Self { after, is_predicted: false, was_absent: false, warnings: Vec::new() }
    }

    pub(super) fn predicted(after: Option<Live>, warnings: Vec<String>) -> Self {
        Self { is_predicted: true, warnings, ..Self::new(after) }
    }
}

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
        let (mut entry, fault) = match send(run, &decision).await {
            Ok(written) => return succeeded(run, &decision, before_cut.as_ref(), written),
            Err(fault) => (begun(&decision, Outcome::Failed), fault),
        };
        if fault.was_cut() && !run.is_dry() {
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

        let planned = decision.found.live().map(|live| live.meta.uid.clone());
        match replan(run, &decision, planned.filter(|_| before_cut.is_some() || run.pruning.is_some())).await {
            Ok(Some(fresh)) => decision = fresh,
            Ok(None) => return succeeded(run, &decision, None, Written::new(None)),
            Err(error) => return Entry { error: Some(error), ..entry },
        }
    }
}

/// A fresh decision; or `None` if the object was to be deleted and is gone. With `only_uid`, a new object of the
/// same name counts as gone too.
async fn replan(run: &Run, stale: &Decision, only_uid: Option<String>) -> Result<Option<Decision>, crate::Error> {
    if !matches!(stale.action, Action::Delete) {
        return plan::prepare(run, &stale.target.manifest).await.map(Some);
    }
    let lenient = run.with(|options| options.strategy.ignore_not_found = true);
    let fresh = plan::prepare(&lenient, &stale.target.manifest).await?;
    let is_gone = match &fresh.found {
        Found::Present(live) => only_uid.is_some_and(|uid| uid != live.meta.uid),
        Found::Absent => true,
        Found::Unread => false,
    };
    Ok((!is_gone).then_some(fresh))
}

async fn send(run: &Run, decision: &Decision) -> Result<Written, Fault> {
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
        Action::Patch { format, body, .. } => run.api.patch(at, format.content_type(), body.clone(), write).await,
        Action::ServerSide(how) => server_side::apply(run, decision, how).await.map(|(live, warnings)| {
            yielded = warnings;
            live
        }),
    };
    let mut written =
        if run.is_dry() { preview::completed(run, decision, answer).await? } else { Written::new(Some(answer?)) };
    written.warnings.append(&mut yielded);
    Ok(written)
}

async fn delete(run: &Run, decision: &Decision) -> Result<Written, Fault> {
    let live = decision.found.live();
    // A pruned object must still be the member that was listed.
    let version = live.filter(|_| run.pruning.is_some()).map(|live| &live.meta.resource_version);
    let preconditions = json!({"uid": live.map(|live| &live.meta.uid), "resourceVersion": version});
    let lingering = run.api.delete(decision.target.address(), preconditions, &run.options.deletion, run.is_dry()).await;
    match lingering {
        Err(fault) if fault.code() == Some(404) && run.options.strategy.ignore_not_found && live.is_none() => {
            Ok(Written { was_absent: true, ..Written::new(None) })
        }
        other => other.map(Written::new),
    }
}

/// Whether reading the object again may lead to a write that works.
fn is_stale(run: &Run, decision: &Decision, fault: &Fault) -> bool {
    let is_plain_create = run.options.strategy.verb == Verb::Create;
    if run.options.interrupt.is_triggered() && !fault.was_cut() {
        return false;
    }
    match fault.code() {
        // Sent again, it could make a second object under another generated name.
        _ if fault.was_cut() => !decision.target.id.name().is_empty() || run.is_dry(),
        Some(409) if fault.is_already_exists() => !is_plain_create,
        Some(409) if matches!(decision.action, Action::Create(_) | Action::Delete) => true,
        Some(409) => fault.field_conflicts().next().is_none() && !is_guarded(decision),
        Some(404) => decision.found.live().is_some() && run.options.strategy.subresource.is_none(),
        _ => false,
    }
}

/// Whether the manifest names a resource version that the object has left behind for good.
fn is_guarded(decision: &Decision) -> bool {
    let guard = json::text(decision.target.manifest.value(), &["metadata", "resourceVersion"]);
    !guard.is_empty() && decision.found.live().is_none_or(|live| live.meta.resource_version != guard)
}

pub(super) fn awaits_its_definition(run: &Run, decision: &Decision, fault: &Fault) -> bool {
    let patience = match fault.code() {
        _ if run.is_dry() || run.options.interrupt.is_triggered() => return false,
        _ if fault.is_unserved() => UNTIL_SERVED + PER_DEFINITION * run.incoming.definitions_written(),
        Some(400 | 422) => UNTIL_SCHEMA_IS_CURRENT,
        Some(500) if matches!(decision.action, Action::ServerSide(_)) => UNTIL_SCHEMA_IS_CURRENT,
        _ => return false,
    };
    run.incoming.defined_since(&decision.target.id).is_some_and(|since| since < patience)
}

/// None before the first retry; then doubling, with jitter so that colliding writes part.
pub(crate) fn backoff(attempt: u32) -> Duration {
    let jitter = 0.5 + (RandomState::new().hash_one(attempt) % 512) as f64 / 1024.0;
    (Duration::from_millis(10) * ((1 << attempt.min(10)) - 2)).min(LONGEST_PAUSE).mul_f64(jitter)
}

pub(super) fn begun(decision: &Decision, outcome: Outcome) -> Entry {
    let Decision { target, found, warnings, .. } = decision;
    Entry {
        before: found.live().cloned(),
        warnings: warnings.clone(),
        ..Entry::new(&target.id, &target.manifest, outcome)
    }
}

/// The entry of a step that has nothing to send.
pub(super) fn kept(run: &Run, decision: &Decision) -> Entry {
    succeeded(run, decision, None, Written::new(decision.found.live().cloned()))
}

fn succeeded(run: &Run, decision: &Decision, before_cut: Option<&Found>, written: Written) -> Entry {
    let before = before_cut.unwrap_or(&decision.found);
    let outcome =
        if written.was_absent { Outcome::Absent } else { outcome(run, decision, before, written.after.as_ref()) };
    let mut entry =
        Entry { before: before.live().cloned(), is_predicted: written.is_predicted, ..begun(decision, outcome) };
    let mut warnings = written.warnings;
    if let Some(after) = &written.after {
        entry.id = entry.id.named(&after.meta.name);
        let is_apply = matches!(run.options.strategy.verb, Verb::ClientSide | Verb::Against | Verb::ServerSide);
        if is_apply && after.meta.deletion_timestamp.is_some() {
            warnings
                .push(format!("Detected changes to resource {} which is currently being deleted.", after.meta.name));
        }
    }
    entry.warnings.extend(warnings.into_iter().map(|text| Note::new(text, None)));
    Entry { after: written.after, ..entry }
}

/// Judged by the server's answer, since only the server knows whether a write changed anything.
fn outcome(run: &Run, decision: &Decision, before: &Found, after: Option<&Live>) -> Outcome {
    let is_unchanged = |before: &Live, after: &Live| {
        let content = |live: &Live| {
            let mut object = json::content(live.value().ok()?);
            // A controller may have written the status between the read and the write.
            if run.options.strategy.subresource.is_none() && before.meta.resource_version != after.meta.resource_version
            {
                json::remove(&mut object, &["status"]);
            }
            Some(object)
        };
        before.meta.resource_version == after.meta.resource_version && (!run.is_dry() || before.is_same_text(after))
            || content(before).is_some_and(|old| Some(old) == content(after))
    };
    match (&decision.action, before, after) {
        (Action::Delete, ..) if run.pruning.is_some() => Outcome::Pruned,
        (Action::Delete, ..) => Outcome::Deleted,
        (Action::Keep, _, None) => Outcome::Absent,
        (_, Found::Absent, _) | (Action::Create(_), ..) => Outcome::Created,
        (Action::Patch { is_certain_change: true, .. }, ..) => Outcome::Configured,
        (_, Found::Present(before), Some(after)) if is_unchanged(before, after) => Outcome::Unchanged,
        _ => Outcome::Configured,
    }
}

/// Repeats a request that is safe to repeat, for as long as it fails in a way that may pass.
pub(crate) async fn persistently<T, F: Future<Output = Result<T, Fault>>>(request: impl Fn() -> F) -> Result<T, Fault> {
    const TRIES: u32 = 7;
    for attempt in 1..TRIES {
        match request().await {
            Err(fault) if fault.leaves_doubt() || (fault.code() == Some(409) && !fault.is_already_exists()) => {
                tokio::time::sleep(backoff(attempt)).await;
            }
            result => return result,
        }
    }
    request().await
}
