//! The descriptions that revisions are read by.
//!
//! Helm stores nowhere else that a superseded revision had failed, or that a revision was a rollback. So these are
//! Helm's words, and rk both writes and reads them.

use std::fmt::Display;

use super::status::Status;

/// A description may quote any number of errors, and the record has to stay storable.
pub(super) const LONGEST: usize = 8 << 10;

pub(crate) fn of_rollback(target: u32) -> String {
    format!("Rollback to {target}")
}

pub(super) fn rollback_target(description: &str) -> Option<u32> {
    description.strip_prefix("Rollback to ")?.parse().ok()
}

/// Whether it is that of a rollback, failed or not.
pub(super) fn is_of_rollback(description: &str) -> bool {
    description.starts_with("Rollback")
}

/// For a revision that failed while it was `pending`.
pub(super) fn of_failure(release: &str, pending: Status, why: impl Display) -> String {
    let subject = match pending {
        Status::PendingUpgrade => "Upgrade",
        Status::PendingRollback => "Rollback",
        _ => "Release",
    };
    format!("{subject} {release:?} failed: {why}")
}

pub(super) fn is_of_failure(description: &str, release: &str) -> bool {
    let has_subject = |subject| description.starts_with(&format!("{subject} {release:?} failed"));
    ["Release", "Upgrade", "Rollback"].into_iter().any(has_subject)
}

/// For a revision that a dead run left as `unfinished`.
pub(super) fn of_abandoned(release: &str, unfinished: Status) -> String {
    format!("Release {release:?} failed: the run of its {} ended without a result", unfinished.operation())
}

/// How a revision was abandoned, for a record without the annotation that says so: rk 0.1 wrote none, and Helm drops it
/// when it rewrites a record.
pub(super) fn abandoned_as(description: &str, release: &str) -> Option<Status> {
    let ending = description.strip_prefix(&format!("Release {release:?} failed: the run of its "))?;
    match ending.strip_suffix(" ended without a result")? {
        "install" => Some(Status::PendingInstall),
        "upgrade" => Some(Status::PendingUpgrade),
        "rollback" => Some(Status::PendingRollback),
        "delete" => Some(Status::Uninstalling),
        _ => None,
    }
}
