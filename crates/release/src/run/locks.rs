//! The Leases that a run holds.

use std::time::Duration;

use rk_apply::{Acquired, Claim, Lease};

use super::{Run, lock};
use crate::{Diagnostic, Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Locked {
    Yes,
    /// The user has no rights on Leases.
    No,
    NoNamespace,
}

impl Run {
    pub(crate) fn own_lease(&self) -> (String, String) {
        (self.namespace().into(), format!("rk.release.{}", self.name))
    }

    /// Who holds the release's Lease, if this run does.
    pub(crate) fn holder(&self) -> Option<&str> {
        lock(&self.shared.leases).get(&self.own_lease())?.as_ref().map(|_| self.shared.holder.identity())
    }

    /// Takes the release's Lease, and waits as long as `patience` for a holder that is alive.
    pub(crate) async fn lock(&self, patience: Duration) -> Result<Locked> {
        self.lock_named(self.own_lease(), &format!("the release {:?}", self.name), patience).await
    }

    pub(crate) async fn lock_named(&self, key: (String, String), subject: &str, patience: Duration) -> Result<Locked> {
        if let Some(lease) = lock(&self.shared.leases).get(&key) {
            return Ok(if lease.is_some() { Locked::Yes } else { Locked::No });
        }
        let (cluster, claim) =
            (self.cluster.in_namespace(&key.0), Claim { subject, patience, interrupt: &self.interrupt });
        let acquired = self.shared.holder.acquire(&cluster, &key.1, claim, |waiting| self.warn(waiting)).await;
        let acquired = acquired.map_err(|error| match error.kind() {
            rk_apply::ErrorKind::Interrupted => Error::interrupted(),
            _ => Error::from(error).during(format!("cannot lock {subject}")),
        });
        let (lease, locked) = match acquired? {
            Acquired::Held(lease) => (Some(lease), Locked::Yes),
            Acquired::Nowhere => return Ok(Locked::NoNamespace),
            Acquired::Busy(why) => {
                let message = format!("another operation (install/upgrade/rollback) is in progress: {why}");
                return Err(Error::new(ErrorKind::Busy, message)
                    .hint("wait for it to end; if it is killed, the next run takes over by itself"));
            }
            Acquired::Forbidden(why) => {
                let warning = Diagnostic::from(format!("going on without a Lease on {subject}, as Helm does: {why}"));
                self.warn(
                    warning.hint("with rights on Leases, runs exclude each other and a killed one is taken over"),
                );
                (None, Locked::No)
            }
        };
        lock(&self.shared.leases).insert(key, lease);
        Ok(locked)
    }

    /// Fails if the run must not begin further writes.
    pub(crate) async fn check(&self) -> Result<()> {
        if self.interrupt.is_triggered() {
            return Err(Error::interrupted());
        }
        self.check_locks().await
    }

    pub(crate) async fn check_locks(&self) -> Result<()> {
        self.shared.holder.check().await.map_err(|error| Error::new(ErrorKind::Busy, error.to_string()))
    }

    /// Gives up every Lease but the release's own.
    pub(crate) async fn unlock_others(&self) {
        let own = self.own_lease();
        self.unlock_where(|key| *key != own).await;
    }

    pub(crate) async fn unlock(&self) {
        let own = self.own_lease();
        self.unlock_where(|key| *key == own).await;
    }

    /// The release's own Lease goes last, and stays if another beside it does: the next run on the release may not
    /// need that one, but it clears away all that the holder of its own has left.
    pub(super) async fn unlock_all(&self) {
        self.unlock_others().await;
        let stuck = lock(&self.shared.stuck_leases).iter().find(|key| key.0 == self.namespace()).cloned();
        match stuck {
            Some((_, name)) => {
                lock(&self.shared.leases).clear();
                self.warn(format!("cannot give up the Lease {name}; the next run waits for it to expire"));
            }
            None => self.unlock().await,
        }
    }

    async fn unlock_where(&self, is_done: impl Fn(&(String, String)) -> bool) {
        let leases: Vec<_> = lock(&self.shared.leases).extract_if(.., |key, _| is_done(key)).collect();
        let release = |(key, lease): (_, Option<Lease>)| async move {
            let Some(lease) = lease else { return };
            let is_given_up = lease.release().await;
            let mut stuck = lock(&self.shared.stuck_leases);
            if is_given_up {
                stuck.remove(&key);
            } else {
                stuck.insert(key);
            }
        };
        futures::future::join_all(leases.into_iter().map(release)).await;
    }
}
