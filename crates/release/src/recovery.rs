//! Opens a release for writing, and puts right what a dead run left.

use std::time::Duration;

use rk_apply::{Gate, Occasion};

use crate::record::Phase;
use crate::run::{Locked, Run};
use crate::store::History;
use crate::{Error, ErrorKind, Record, Result, Status, hooks};

/// What to do about a pending revision whose run held no Lease, and so may be alive.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unleased {
    Refuse,
    TakeOver,
    /// Refuse only if this run has the Lease. Without one it goes on, as Helm's rollback does.
    RefuseIfLocked,
}

/// Takes the Lease and reads the history. A revision that a dead run left unfinished is marked as failed.
pub(crate) async fn open(run: &Run, unleased: Unleased, timeout: Duration) -> Result<(History, Locked)> {
    let locked = run.lock(Duration::ZERO).await?;
    let mut history = run.history().await?;
    let Some(latest) = history.latest().cloned() else { return Ok((history, locked)) };
    let is_dead = latest.was_leased() && locked == Locked::Yes;
    match (latest.status, unleased) {
        (Status::Uninstalling, _) if is_dead => {}
        (status, _) if !status.is_pending() => return Ok((history, locked)),
        (_, Unleased::TakeOver) => {}
        _ if is_dead => {}
        (_, Unleased::RefuseIfLocked) if locked != Locked::Yes => return Ok((history, locked)),
        _ => return Err(in_progress(&history)),
    }

    let mut record = match history.record(latest.revision).await {
        // It was killed between its record and the record's parts, so it wrote nothing else.
        Err(error) if error.kind() == ErrorKind::Corrupt && is_dead && latest.status.is_pending() => {
            history.delete(&[latest.revision]).await?;
            return Ok((history, locked));
        }
        record => record?,
    };
    run.warn(format!(
        "revision {} was left {} by a run that has ended; marking it as failed",
        record.revision, latest.status
    ));
    remove_passing_hooks(run, &record, timeout).await?;
    record.info.deleted = None;
    record.conclude(Status::Failed, &abandoned(&record, verb(latest.status)));
    run.update(&mut history, &mut record).await?;
    Ok((history, locked))
}

/// Reads the history for a dry run, which takes over nothing and may show a running upgrade as failed.
pub(crate) async fn peek(run: &Run, unleased: Unleased) -> Result<History> {
    let mut history = run.history().await?;
    if let Some(latest) = history.latest().filter(|latest| latest.status.is_pending()) {
        if !latest.was_leased() && unleased == Unleased::Refuse {
            return Err(in_progress(&history));
        }
        run.warn(format!("revision {} is {}; this preview takes it to have failed", latest.revision, latest.status));
        history.heads.last_mut().into_iter().for_each(|latest| latest.status = Status::Failed);
    }
    Ok(history)
}

/// Whether this revision is an install whose run died. The same install may then be run again.
pub(crate) fn is_abandoned_install(record: &Record) -> bool {
    record.status() == Status::Failed && record.description() == abandoned(record, "install")
}

/// Whether an uninstall has begun with this revision, and has not come to its end.
pub(crate) fn is_half_uninstalled(record: &Record) -> bool {
    record.status() == Status::Uninstalling || record.description() == abandoned(record, verb(Status::Uninstalling))
}

/// Later runs know such a revision by this sentence, which Helm keeps too, so it must never change.
fn abandoned(record: &Record, verb: &str) -> String {
    format!("Release {:?} failed: the run of its {verb} ended without a result", record.name)
}

fn verb(unfinished: Status) -> &'static str {
    match unfinished {
        Status::PendingInstall => "install",
        Status::PendingUpgrade => "upgrade",
        Status::PendingRollback => "rollback",
        _ => "delete",
    }
}

fn in_progress(history: &History) -> Error {
    let latest = history.latest().map(|latest| format!(": revision {} is {}", latest.revision, latest.status));
    let message = format!("another operation (install/upgrade/rollback) is in progress{}", latest.unwrap_or_default());
    Error::new(ErrorKind::Busy, message).hint(
        "without a Lease, as with Helm, nothing tells whether that run is alive; if it has ended, pass --take-over",
    )
}

/// Hooks that are meant to go when they have run would stay for good, or be in the next run's way.
async fn remove_passing_hooks(run: &Run, record: &Record, timeout: Duration) -> Result<()> {
    let events = ["pre", "post"].map(|when| format!("{when}-{}", verb(record.status())));
    for hook in &record.hooks {
        if hook.is_deleted(Phase::Succeeded) && events.iter().any(|event| hook.runs_at(event)) {
            // What the dead run created is unknown, so the stricter rules apply.
            let gate = Gate::new(Occasion::BeforeHook, run.owner());
            let removed = async { run.carry_out(hooks::deletion(hooks::objects_of(hook)?, gate, Some(timeout))).await };
            // A hook that could never be created must not keep the release stuck.
            if let Err(error) = removed.await {
                run.warn_of(&error.during(format!("cannot remove the hook {}", hook.path())));
            }
        }
    }
    run.check().await
}
