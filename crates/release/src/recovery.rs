//! Opens a release, and puts right what a dead run left.

use std::time::Duration;

use rk_apply::ObjectSet;

use crate::delete_rules;
use crate::engine::{Engine, succeeded};
use crate::error::{ErrorKind, Result};
use crate::event::Events;
use crate::hooks;
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::record::{Phase, Record};
use crate::state::{Lock, Recovery, Revision, Unleased};
use crate::store::History;

/// Takes the Lease and reads the history. A revision that a dead run left unfinished is marked as failed.
///
/// With [`Locks`] that only read, it gives the history as it would then be, and may show a running upgrade as failed.
pub(crate) async fn open(
    engine: &Engine,
    locks: &Locks,
    release: &ReleaseId,
    unleased: Unleased,
    timeout: Duration,
) -> Result<History> {
    let lock = locks.lock(engine, release, Duration::ZERO).await?;
    let mut history = History::read(engine.cluster(), release).await?;
    history.write_under(lock, engine.holder());
    match history.revisions().recovery(lock, unleased)? {
        Some(recovery) if lock == Lock::NotAsked => presume(&mut history, recovery, engine.events()).await,
        Some(recovery) => recover(engine, &mut history, recovery, timeout).await?,
        None => {}
    }
    Ok(history)
}

async fn presume(history: &mut History, recovery: Recovery, events: &Events) {
    let Revision { number, status, .. } = recovery.revision;
    events.warn(format!("revision {number} is {status}; this preview takes it to have failed"));
    match history.record(number).await {
        Err(error) if error.kind() == ErrorKind::Corrupt && recovery.may_discard => history.presume_deleted(number),
        _ => history.presume_abandoned(number),
    }
}

async fn recover(engine: &Engine, history: &mut History, recovery: Recovery, timeout: Duration) -> Result<()> {
    let Revision { number, status, .. } = recovery.revision;
    let mut record = match history.record(number).await {
        Err(error) if error.kind() == ErrorKind::Corrupt && recovery.may_discard => {
            return history.delete(&[number]).await;
        }
        record => record?,
    };
    engine.events().warn(format!("revision {number} was left {status} by a run that has ended; marking it as failed"));
    remove_passing_hooks(engine, history.release(), &record, timeout).await;
    engine.check().await?;
    record.abandon(status);
    history.update(&mut record).await
}

/// Hooks that are meant to go when they have run would stay for good, or be in the next run's way.
async fn remove_passing_hooks(engine: &Engine, release: &ReleaseId, record: &Record, timeout: Duration) {
    let events = ["pre", "post"].map(|when| format!("{when}-{}", record.status().operation()));
    for hook in &record.hooks {
        if hook.is_deleted(Phase::Succeeded) && events.iter().any(|event| hook.runs_at(event)) {
            // What the dead run created is unknown, so the stricter rules apply.
            let gate = delete_rules::before_hook(release.owner(), ObjectSet::default());
            let removed = async {
                succeeded(&engine.apply(hooks::deletion(hooks::objects_of(hook)?, gate, Some(timeout))).await?)
            };
            // A hook that could never be created must not keep the release stuck.
            if let Err(error) = removed.await {
                engine.events().warn_of(&error.during(format!("cannot remove the hook {}", hook.path())));
            }
        }
    }
}
