//! Keeps two pruning runs from each deleting what the other applied.
//!
//! A run deletes only while it has the set's lock, and only if all that it applied is still there. So of two runs, the
//! second finds that the first has deleted one of its objects, and deletes nothing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::apply_set::Parent;
use crate::api::Api;
use crate::execute::Sink;
use crate::plan::{Found, read_many};
use crate::run::Run;
use crate::target::Target;
use crate::{Acquired, Claim, Diagnostic, Entry, Error, ErrorKind, Event, Holder, Lease, explain};

const PATIENCE: Duration = Duration::from_secs(300);
const NOTHING_PRUNED: &str = "nothing is pruned";

/// A run's turn to delete.
pub(super) struct Turn {
    /// It starts no write once the lock is in doubt.
    pub(super) run: Run,
    lock: Option<(Holder, Lease)>,
}

impl Turn {
    /// For a run that deletes nothing.
    pub(super) fn unlocked(run: &Run) -> Self {
        Self { run: run.clone(), lock: None }
    }

    /// A prune by label has no parent to lock, and only looks.
    pub(super) async fn take(
        run: &Run,
        parent: Option<&Parent>,
        applied: &[Entry],
        sink: Sink<'_>,
    ) -> Result<Self, Error> {
        let Some(parent) = parent else { return confirm(run, applied).await.map(|()| Self::unlocked(run)) };
        let (holder, subject) = (Holder::new("prune"), format!("the ApplySet {}", parent.id));
        let claim = Claim { subject: &subject, patience: PATIENCE, interrupt: &run.options.interrupt };
        let on_wait = |text: &str| sink(Event::Warning(&Diagnostic::new(text)));
        let refuse = |kind, why: &str| Err(Error::new(kind, format!("{NOTHING_PRUNED}: {why}")).about(&parent.id));
        let lease = match holder.acquire_at(&parent.lock(run), claim, on_wait).await? {
            Acquired::Held(lease) => lease,
            Acquired::Busy(why) => return refuse(ErrorKind::Conflict, &why),
            Acquired::Forbidden(why) => return refuse(ErrorKind::Forbidden, &why),
            Acquired::Nowhere => return refuse(ErrorKind::Conflict, &format!("{subject} was deleted meanwhile")),
        };

        // Every run that deletes writes the parent, so if nobody else has, there is no need to look.
        let is_alone = lease.found_free_at.is_some() && lease.found_free_at == parent.undisturbed_at;
        if !is_alone && let Err(error) = confirm(run, applied).await {
            lease.release().await;
            return Err(error);
        }
        let api = Api::new(run.api.connection.fenced(Some(holder.fence())));
        Ok(Self { run: Run { api, ..run.clone() }, lock: Some((holder, lease)) })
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
async fn confirm(run: &Run, applied: &[Entry]) -> Result<(), Error> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for entry in applied.iter().filter(|entry| !entry.is_being_deleted()) {
        // These may go by themselves when they have finished.
        let is_passing = matches!(entry.id.group_kind(), ("batch", "Job") | ("", "Pod"));
        if let Some(live) = entry.after.as_ref().filter(|_| !is_passing) {
            groups.entry((Arc::clone(live.resource()), entry.id.namespace())).or_default().push(Target::of(live)?);
        }
    }
    let reads: Vec<_> = groups.values().map(|targets| read_many(run, targets)).collect();
    let found = futures::future::join_all(reads).await;
    for (target, found) in groups.values().flatten().zip(found.into_iter().flatten()) {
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
