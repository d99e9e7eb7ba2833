//! Whether a release is still where a review left it.
//!
//! The only revisions that may have come since are those with the reviewed content: earlier tries, or the one that worked.

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::record::{Hook, Record, Status};
use crate::store::History;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Latest {
    revision: u32,
    uid: Option<String>,
    status: String,
}

impl Latest {
    pub(super) fn of(history: &History) -> Option<Self> {
        let latest = history.revisions().latest()?;
        let uid = history.uid(latest.number).map(Into::into);
        // The next run marks an unfinished uninstall as failed, which is no change since the review.
        let status = if latest.is_half_uninstalled() { Status::Uninstalling } else { settled(latest.status) };
        Some(Self { revision: latest.number, uid, status: status.to_string() })
    }
}

/// A revision that is still pending when the next run has the Lease counts as failed.
fn settled(status: Status) -> Status {
    if status.is_pending() { Status::Failed } else { status }
}

/// Gives the deployed revision if it has the `reviewed` content, and `None` if that is still to be deployed.
pub(super) async fn applied(history: &mut History, then: Option<&Latest>, reviewed: &Record) -> Result<Option<Record>> {
    let (now, release) = (Latest::of(history), history.release().clone());
    let moved_on = |now: &str| {
        let then = then.map_or("did not exist".into(), |it| format!("was at revision {} ({})", it.revision, it.status));
        Err(Error::stale(format!("the release {release} {then}, and {now}")))
    };
    let Some(now) = now else { return if then.is_none() { Ok(None) } else { moved_on("has been uninstalled") } };
    let is_at = format!("is now at revision {} ({})", now.revision, now.status);
    if let Some(then) = then {
        // The tries since may have trimmed that revision from the history.
        if now.revision < then.revision
            || history.uid(then.revision).is_some_and(|uid| then.uid.as_deref() != Some(uid))
        {
            return moved_on("has been installed anew");
        }
        if now.revision == then.revision {
            return if now.status == then.status { Ok(None) } else { moved_on(&is_at) };
        }
    }

    let is_deployed = Status::named(&now.status) == Status::Deployed;
    let mut latest = None;
    for revision in history.revisions().numbers().into_iter().filter(|it| then.is_none_or(|then| *it > then.revision)) {
        match history.record(revision).await {
            Ok(record) if is_same(&record, reviewed) && (is_deployed || settled(record.status()) == Status::Failed) => {
                latest = Some(record);
            }
            // A try that was killed between its record and the record's parts has written nothing else.
            Err(error) if error.kind() == ErrorKind::Corrupt && is_unfinished(history, revision) => {}
            Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
            _ => return moved_on(&is_at),
        }
    }
    Ok(if is_deployed { latest } else { None })
}

fn is_unfinished(history: &History, revision: u32) -> bool {
    history.revisions().latest().is_some_and(|latest| latest.number == revision && latest.status.is_pending())
}

fn is_same(one: &Record, other: &Record) -> bool {
    one.manifest() == other.manifest()
        && one.chart_metadata() == other.chart_metadata()
        && one.values().ok() == other.values().ok()
        && one.hooks().iter().map(Hook::manifest).eq(other.hooks().iter().map(Hook::manifest))
}
