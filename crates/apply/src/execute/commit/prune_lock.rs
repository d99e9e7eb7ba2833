//! Keeps two pruning runs from each deleting what the other applied.
//!
//! A run deletes only while it has the set's lock, and only if all that it applied is still there. So of two runs, the
//! second finds that the first has deleted one of its objects, and deletes nothing.

use std::time::Duration;

use rk_client::api::Api;

use crate::execute::executor::Executor;
use crate::execute::log::Log;
use crate::execute::parent::ParentWriter;
use crate::lease::Home;
use crate::observe::Observer;
use crate::planner::Planner;
use crate::target::{Found, Target};
use crate::{Acquired, Claim, Collection, Diagnostic, Entry, Error, ErrorKind, Holder, Lease, explain};

const PATIENCE: Duration = Duration::from_secs(300);
const NOTHING_PRUNED: &str = "nothing is pruned";

/// A run's right to delete from a set.
pub(super) struct PruneLock {
    /// It starts no write once the lock is in doubt.
    pub(super) api: Api,
    lock: Option<(Holder, Lease)>,
}

impl PruneLock {
    /// For a run that deletes nothing.
    pub(super) fn unlocked(api: &Api) -> Self {
        Self { api: api.clone(), lock: None }
    }

    /// A prune by label has no parent to lock, and only looks.
    pub(super) async fn take(
        executor: &Executor,
        writer: Option<&ParentWriter<'_>>,
        log: &mut Log<'_>,
    ) -> Result<Self, Error> {
        let Executor { api, interrupt, planner: Planner { observer, .. }, .. } = executor;
        let Some(ParentWriter { parent, undisturbed_at, .. }) = writer else {
            return confirm(observer, &log.report.entries).await.map(|()| Self::unlocked(api));
        };
        let home = Home::annotation(Collection::of(api, &parent.resource, parent.id.namespace()), parent.id.name());
        let (holder, subject) = (Holder::new("prune"), format!("the ApplySet {}", parent.id));
        let claim = Claim { subject: &subject, patience: PATIENCE, interrupt };
        let on_wait = |text: &str| log.warn(&Diagnostic::new(text));
        let refuse = |kind, why: &str| Err(Error::new(kind, format!("{NOTHING_PRUNED}: {why}")).about(&parent.id));
        let lease = match holder.acquire_at(&home, claim, on_wait).await? {
            Acquired::Held(lease) => lease,
            Acquired::Busy(why) => return refuse(ErrorKind::Conflict, &why),
            Acquired::Forbidden(why) => return refuse(ErrorKind::Forbidden, &why),
            Acquired::Nowhere => return refuse(ErrorKind::Conflict, &format!("{subject} was deleted meanwhile")),
        };

        // Every run that deletes writes the parent, so if nobody else has, there is no need to look.
        let is_alone = lease.found_free_at.is_some() && lease.found_free_at == *undisturbed_at;
        if !is_alone && let Err(error) = confirm(observer, &log.report.entries).await {
            lease.release().await;
            return Err(error);
        }
        let api = Api::new(api.connection.fenced(Some(holder.fence())));
        Ok(Self { api, lock: Some((holder, lease)) })
    }

    /// Fails if the lock was lost. One that cannot be given up only makes the next prune wait until it has expired.
    pub(super) async fn end(self) -> Result<(), Error> {
        let Some((holder, lease)) = self.lock else { return Ok(()) };
        let checked = holder.check().await;
        lease.release().await;
        checked
    }
}

/// Fails if someone has deleted an object that the run applied.
async fn confirm(observer: &Observer, applied: &[Entry]) -> Result<(), Error> {
    // These may go by themselves when they have finished.
    let is_passing = |entry: &Entry| matches!(entry.id.group_kind(), ("batch", "Job") | ("", "Pod"));
    let lasting = applied.iter().filter(|entry| !entry.is_being_deleted() && !is_passing(entry));
    let targets: Vec<_> = lasting.filter_map(|entry| entry.after.as_ref()).map(Target::of).collect();
    for (target, found) in targets.iter().zip(observer.read_all(&targets).await) {
        match found {
            Ok(Found::Present(live)) if live.meta.deletion_timestamp.is_none() => {}
            Ok(_) => {
                let message = format!("{NOTHING_PRUNED}: {} has been deleted since this run applied it", target.id);
                return Err(Error::new(ErrorKind::Conflict, message)
                    .about(&target.id)
                    .with_hint("another run may have pruned the same set; apply again, one run at a time"));
            }
            Err(fault) => {
                return Err(explain::about(&fault, &format!("{NOTHING_PRUNED}: cannot read {}: ", target.id)));
            }
        }
    }
    Ok(())
}
