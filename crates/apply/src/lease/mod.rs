//! Locks that outlive no run.
//!
//! A holder renews its Lease while it lives. Nobody compares clocks: a Lease is dead once it has been watched for its
//! whole duration and has not changed.

mod held;
mod home;

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use futures::FutureExt;
use k8s_openapi::api::coordination::v1::{Lease as LeaseObject, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use rk_client::transport::{Fence, TransportError, lock};
use tokio::time::timeout;

pub use self::held::Lease;
use self::held::{Moment, Tenure};
pub(crate) use self::home::Home;
use crate::ErrorKind::{AlreadyExists, Conflict, Forbidden, NotFound};
use crate::{Cluster, Error, ErrorKind, Interrupt};

const DURATION: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(100);

/// One run, as the holder of locks. Clones are the same run.
#[derive(Clone)]
pub struct Holder {
    identity: Arc<str>,
    /// A run that left one Lease to die has left all of them.
    known_dead: Arc<Mutex<Vec<String>>>,
    held: Arc<Mutex<Vec<Weak<Tenure>>>>,
}

/// What came of asking for a lock.
pub enum Acquired {
    /// It is this run's.
    Held(Lease),
    /// A run that is alive has it. The text says which, and since when.
    Busy(String),
    /// The user may not take it, or admission refuses it, in the server's words.
    Forbidden(String),
    /// The namespace or the object that would store it does not exist.
    Nowhere,
}

/// How a run asks for a lock.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    /// What the lock stands for, in a message.
    pub subject: &'a str,
    /// How long to wait for a holder that is alive.
    pub patience: Duration,
    /// Ends the wait.
    pub interrupt: &'a Interrupt,
}

enum Watched {
    /// Nobody holds it, or its holder is dead.
    Free(Box<LeaseObject>),
    Gone,
    Busy(String),
}

fn holder_of(lease: &LeaseObject) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}

/// A policy answers 422 unless it says otherwise, and a webhook any code, so only the server's words tell their refusals.
fn is_forbidden(error: &Error) -> bool {
    let is_denial = |text: String| text.contains("' denied request") || text.contains("\" denied the request");
    let mut texts = error.details().iter().map(ToString::to_string).chain([error.to_string()]);
    error.kind() == Forbidden || texts.any(is_denial)
}

fn now() -> MicroTime {
    MicroTime(jiff::Timestamp::now())
}

impl Cluster {
    /// The same connection, on which no write starts unless every lock that `holder` has taken is certain to be its
    /// own still.
    #[must_use]
    pub fn fenced_by(&self, holder: &Holder) -> Self {
        Self { connection: self.connection.fenced(Some(holder.fence())), ..self.clone() }
    }
}

impl Holder {
    /// A run of `operation`, such as `upgrade`, by this process.
    pub fn new(operation: &str) -> Self {
        let variable = |name: &str| std::env::var(name).ok();
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok().or_else(|| variable("HOSTNAME"));
        let user = variable("USER").map(|user| user + "@").unwrap_or_default();
        let (host, process, run) = (host.unwrap_or_default(), std::process::id(), fastrand::u32(..));
        let identity = format!("{operation} by {user}{}, process {process}, run {run:08x}", host.trim());
        Self { identity: identity.into(), known_dead: Arc::default(), held: Arc::default() }
    }

    /// How its locks name it.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Fails with a conflict unless every lock that it has is certain to be its own for a while yet.
    pub async fn check(&self) -> Result<(), Error> {
        let held: Vec<_> = lock(&self.held).iter().filter_map(Weak::upgrade).collect();
        for tenure in held {
            tenure.check().await.map_err(|why| Error::new(Conflict, why))?;
        }
        Ok(())
    }

    pub(crate) fn fence(&self) -> Fence {
        let holder = self.clone();
        Arc::new(move || {
            let holder = holder.clone();
            async move { holder.check().await.map_err(|error| TransportError::unreachable(error.to_string())) }.boxed()
        })
    }

    /// Takes the Lease `name` in the cluster's namespace. `on_wait` is told once, of a holder that has to be waited for.
    pub async fn acquire(
        &self,
        cluster: &Cluster,
        name: &str,
        claim: Claim<'_>,
        on_wait: impl FnOnce(&str) + Send,
    ) -> Result<Acquired, Error> {
        let leases = cluster.collection("coordination.k8s.io/v1", "Lease").await?;
        self.acquire_at(&Home::lease(leases, name), claim, on_wait).await
    }

    pub(crate) async fn acquire_at(
        &self,
        home: &Home,
        claim: Claim<'_>,
        on_wait: impl FnOnce(&str) + Send,
    ) -> Result<Acquired, Error> {
        match self.take(home, claim, &mut Some(on_wait)).await {
            Err(error) if is_forbidden(&error) => Ok(Acquired::Forbidden(error.to_string())),
            result => result,
        }
    }

    async fn take(
        &self,
        home: &Home,
        claim: Claim<'_>,
        on_wait: &mut Option<impl FnOnce(&str)>,
    ) -> Result<Acquired, Error> {
        let started = Instant::now();
        // A Lease is usually missing, and creating it at once saves a read.
        let mut watched = match home.is_annotation {
            true => self.watch(home, claim, started, on_wait).await?,
            false => Watched::Gone,
        };
        loop {
            let mut lease = match watched {
                Watched::Busy(by) => return Ok(Acquired::Busy(by)),
                Watched::Gone if home.is_annotation => return Ok(Acquired::Nowhere),
                Watched::Gone => LeaseObject::default(),
                Watched::Free(lease) => {
                    // Once this one is taken over, nothing leads to the dead run's other Leases.
                    self.delete_dead_leases(home).await;
                    *lease
                }
            };
            let version = lease.metadata.resource_version.clone();
            let was_free = holder_of(&lease).is_empty();
            let asked = Moment::now();
            lease.spec = Some(LeaseSpec {
                holder_identity: Some(self.identity().to_owned()),
                lease_duration_seconds: DURATION.as_secs().try_into().ok(),
                acquire_time: Some(now()),
                renew_time: Some(now()),
                ..LeaseSpec::default()
            });
            watched = match home.write(&lease).await {
                Ok(written) => {
                    let mut lease = Lease::keep(home, claim.subject, written, asked);
                    lease.found_free_at = if was_free { version } else { None };
                    lock(&self.held).push(Arc::downgrade(&lease.tenure));
                    return Ok(Acquired::Held(lease));
                }
                Err(error) if is_forbidden(&error) => return Err(error),
                Err(error) if error.kind() == NotFound && version.is_none() => return Ok(Acquired::Nowhere),
                Err(error) if matches!(error.kind(), AlreadyExists | Conflict | NotFound) => {
                    self.watch(home, claim, started, on_wait).await?
                }
                Err(error) => return Err(error),
            };
        }
    }

    /// Deletes the other Leases of dead runs, which nobody may ever ask for again. It does no harm if this fails.
    async fn delete_dead_leases(&self, home: &Home) {
        if home.is_annotation {
            return;
        }
        for lease in home.neighbours().await.unwrap_or_default() {
            if self.is_dead(holder_of(&lease)) {
                let _ = home.remove(&lease).await;
            }
        }
    }

    fn is_dead(&self, holder: &str) -> bool {
        lock(&self.known_dead).iter().any(|dead| dead == holder)
    }

    async fn watch(
        &self,
        home: &Home,
        claim: Claim<'_>,
        started: Instant,
        on_wait: &mut Option<impl FnOnce(&str)>,
    ) -> Result<Watched, Error> {
        let mut seen: Option<(LeaseSpec, Instant)> = None;
        loop {
            let asked = Instant::now();
            let Some(lease) = home.read().await? else { return Ok(Watched::Gone) };
            let holder = holder_of(&lease);
            if holder.is_empty() || holder == self.identity() || self.is_dead(holder) {
                return Ok(Watched::Free(lease.into()));
            }
            let spec = lease.spec.clone().unwrap_or_default();
            let seconds = spec.lease_duration_seconds.and_then(|seconds| seconds.try_into().ok());
            let duration = seconds.map_or(DURATION, Duration::from_secs);
            match &seen {
                Some((earlier, since)) if *earlier == spec => {
                    if asked.saturating_duration_since(*since) > duration {
                        lock(&self.known_dead).push(holder.into());
                        return Ok(Watched::Free(lease.into()));
                    }
                }
                Some(_) if started.elapsed() >= claim.patience => {
                    let since = spec.acquire_time.map_or_else(|| "?".to_owned(), |time| format!("{:.0}", time.0));
                    return Ok(Watched::Busy(format!("{} is held by the {holder} since {since}", claim.subject)));
                }
                _ => seen = Some((spec, Instant::now())),
            }
            if let Some(on_wait) = on_wait.take() {
                on_wait(&format!("{} is held by the {holder}; waiting to see if it ends", claim.subject));
            }
            // Those who wait together must not all ask at once.
            if timeout(POLL.mul_f64(0.5 + fastrand::f64()), claim.interrupt.triggered()).await.is_ok() {
                return Err(Error::new(ErrorKind::Interrupted, "interrupted"));
            }
        }
    }
}
