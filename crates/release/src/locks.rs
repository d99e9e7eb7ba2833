//! The Leases that one operation holds, on its own release and on any other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rk_apply::{Acquired, Claim, Lease};
use rk_core::Diagnostic;

use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::id::{ReleaseId, check_name};
use crate::state::Lock;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LeaseName {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl LeaseName {
    fn of(release: &ReleaseId) -> Self {
        Self { namespace: release.namespace.clone(), name: release.lease_name() }
    }
}

/// Dropping it ends the renewals, as a kill would. The default is for a run that writes.
#[derive(Default)]
pub(crate) struct Locks {
    only_reads: bool,
    leases: Mutex<Leases>,
}

#[derive(Default)]
struct Leases {
    /// `None` where the user may not have one.
    held: BTreeMap<LeaseName, Option<Lease>>,
    /// Those that could not be given up.
    stuck: BTreeSet<LeaseName>,
}

impl Locks {
    /// Those of a dry run take no Lease. So no release that is opened with them is recovered either.
    pub(crate) fn new(is_dry_run: bool) -> Self {
        Self { only_reads: is_dry_run, ..Self::default() }
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.only_reads
    }

    /// Takes a release's Lease, and waits as long as `patience` for a holder that is alive.
    pub(crate) async fn lock(&self, engine: &Engine, release: &ReleaseId, patience: Duration) -> Result<Lock> {
        check_name(&release.name)?;
        self.lock_named(engine, LeaseName::of(release), &format!("the release {:?}", release.name), patience).await
    }

    /// Messages call what the Lease stands for `subject`.
    pub(crate) async fn lock_named(
        &self,
        engine: &Engine,
        lease: LeaseName,
        subject: &str,
        patience: Duration,
    ) -> Result<Lock> {
        if self.only_reads {
            return Ok(Lock::NotAsked);
        }
        if let Some(known) = self.leases().held.get(&lease) {
            return Ok(if known.is_some() { Lock::Held } else { Lock::Forbidden });
        }
        let (cluster, events) = (engine.cluster().in_namespace(&lease.namespace), engine.events());
        let claim = Claim { subject, patience, interrupt: engine.interrupt() };
        let acquired = engine.holder().acquire(&cluster, &lease.name, claim, |waiting| events.warn(waiting)).await;
        let acquired = acquired.map_err(|error| match error.kind() {
            rk_apply::ErrorKind::Interrupted => Error::interrupted(),
            _ => Error::from(error).during(format!("cannot lock {subject}")),
        });
        let (held, lock) = match acquired? {
            Acquired::Held(held) => (Some(held), Lock::Held),
            Acquired::Nowhere => return Ok(Lock::NoNamespace),
            Acquired::Busy(why) => {
                let message = format!("another operation (install/upgrade/rollback) is in progress: {why}");
                return Err(Error::new(ErrorKind::Busy, message)
                    .hint("wait for it to end; if it is killed, the next run takes over by itself"));
            }
            Acquired::Forbidden(why) => {
                events.warn(
                    Diagnostic::new(format!("going on without a Lease on {subject}, as Helm does: {why}"))
                        .with_hint("with rights on Leases, runs exclude each other and a killed one is taken over"),
                );
                (None, Lock::Forbidden)
            }
        };
        self.leases().held.insert(lease, held);
        Ok(lock)
    }

    pub(crate) async fn unlock(&self, release: &ReleaseId) {
        let own = LeaseName::of(release);
        self.unlock_where(|lease| *lease == own).await;
    }

    /// Gives up every Lease but that of `release`.
    pub(crate) async fn unlock_others(&self, release: &ReleaseId) {
        let own = LeaseName::of(release);
        self.unlock_where(|lease| *lease != own).await;
    }

    /// Ends an operation on `release`. Its Lease goes last, and stays if another in its namespace does: the next run on
    /// the release may not need that one, but it clears away all that the holder of the release's Lease has left.
    pub(crate) async fn unlock_all(self, release: &ReleaseId, events: &Events) {
        self.unlock_others(release).await;
        let stuck = self.leases().stuck.iter().find(|lease| lease.namespace == release.namespace).cloned();
        match stuck {
            Some(LeaseName { name, .. }) => {
                events.warn(format!("cannot give up the Lease {name}; the next run waits for it to expire"));
            }
            None => self.unlock(release).await,
        }
    }

    async fn unlock_where(&self, is_done: impl Fn(&LeaseName) -> bool) {
        let done: Vec<_> = self.leases().held.extract_if(.., |name, _| is_done(name)).collect();
        let give_up = |(name, lease): (_, Option<Lease>)| async move {
            let Some(lease) = lease else { return };
            if lease.release().await {
                self.leases().stuck.remove(&name);
            } else {
                self.leases().stuck.insert(name);
            }
        };
        futures::future::join_all(done.into_iter().map(give_up)).await;
    }

    fn leases(&self) -> MutexGuard<'_, Leases> {
        self.leases.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
