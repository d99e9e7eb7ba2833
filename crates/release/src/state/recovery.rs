//! What becomes of a revision that its run left unfinished.

use rk_core::{Remedy, hint};

use super::revisions::{Revision, Revisions};
use crate::error::{Error, ErrorKind, Result};
use crate::record::Status;

/// What came of asking for a release's Lease.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lock {
    Held,
    /// The user has no rights on Leases.
    Forbidden,
    NoNamespace,
    /// The run only reads.
    NotAsked,
}

/// What to do about a pending revision whose run may be alive, since it held no Lease or this run holds none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unleased {
    Refuse,
    TakeOver,
    /// Refuse only if this run has the Lease. Without one it goes on, as Helm's rollback does.
    RefuseIfLocked,
}

/// A revision that is to be marked as failed before the release is used.
#[derive(Debug, PartialEq)]
pub(crate) struct Recovery {
    pub(crate) revision: Revision,
    /// If its record cannot be read, its run was killed between the record and the record's parts. It then wrote
    /// nothing else, so the record may be deleted.
    pub(crate) may_discard: bool,
}

impl Revisions {
    /// It fails if another run may be at work. A dry run cannot know, and presumes that the Lease is to be had.
    pub(crate) fn recovery(&self, lock: Lock, unleased: Unleased) -> Result<Option<Recovery>> {
        let Some(latest) = self.latest() else { return Ok(None) };
        // A run holds its Lease until it ends, so whoever holds that Lease now has outlived it.
        let is_dead = latest.was_leased && matches!(lock, Lock::Held | Lock::NotAsked);
        let recovery = Recovery { revision: latest, may_discard: is_dead && latest.status.is_pending() };
        if !latest.status.is_pending() {
            return Ok((is_dead && latest.status == Status::Uninstalling).then_some(recovery));
        }
        match unleased {
            _ if is_dead => Ok(Some(recovery)),
            Unleased::TakeOver => Ok(Some(recovery)),
            Unleased::RefuseIfLocked if lock == Lock::NotAsked => Ok(Some(recovery)),
            Unleased::RefuseIfLocked if lock != Lock::Held => Ok(None),
            Unleased::Refuse | Unleased::RefuseIfLocked => Err(in_progress(latest)),
        }
    }
}

fn in_progress(Revision { number, status, .. }: Revision) -> Error {
    let message = format!("another operation (install/upgrade/rollback) is in progress: revision {number} is {status}");
    Error::new(ErrorKind::Busy, message).hint(hint![
        "without a Lease, as with Helm, nothing tells whether that run is alive; if it has ended, pass ",
        Remedy::TakeOver
    ])
}
