//! Locks that outlive no run.
//!
//! A holder renews its Lease while it lives. Nobody compares clocks: a Lease is dead once it has been watched for its
//! whole duration and has not changed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rk_apply::ErrorKind::{AlreadyExists, Conflict, Forbidden, NotFound};
use rk_apply::{Collection, Interrupt};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::{Error, ErrorKind, Result};

const DURATION: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);
const LABEL: &str = "release.rk/lock";
const MANAGER: &str = "rk";

/// Who a run is.
pub(crate) struct Holder {
    pub(crate) identity: String,
    /// A run that left one Lease to die has left all of them.
    known_dead: Mutex<Vec<String>>,
}

pub(crate) enum Acquired {
    Held(Lease),
    /// With the server's words.
    Forbidden(String),
    NoNamespace,
}

pub(crate) struct Lease {
    shared: Arc<Shared>,
    keeper: JoinHandle<()>,
}

struct Shared {
    leases: Collection,
    /// As last written, and when that request began; `None` once another run has it.
    state: tokio::sync::Mutex<Option<(Value, Instant)>>,
}

/// One run's wish for one Lease.
pub(crate) struct Claim<'a> {
    pub(crate) leases: Collection,
    pub(crate) name: &'a str,
    /// What it stands for, in a message.
    pub(crate) subject: &'a str,
    /// How long to wait for a holder that is alive.
    pub(crate) patience: Duration,
    pub(crate) interrupt: &'a Interrupt,
}

fn holder_of(lease: &Value) -> &str {
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
}

fn now() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

impl Holder {
    pub(crate) fn new(operation: &str) -> Self {
        let variable = |name: &str| std::env::var(name).ok();
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok().or_else(|| variable("HOSTNAME"));
        let user = variable("USER").map(|user| user + "@").unwrap_or_default();
        let (host, process, run) = (host.unwrap_or_default(), std::process::id(), fastrand::u32(..));
        let identity = format!("{operation} by {user}{}, process {process}, run {run:08x}", host.trim());
        Self { identity, known_dead: Mutex::default() }
    }

    /// `on_wait` is told once, of a holder that has to be waited for.
    pub(crate) async fn acquire(&self, claim: Claim<'_>, on_wait: impl Fn(&str)) -> Result<Acquired> {
        let started = Instant::now();
        let mut lease =
            json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": claim.name}});
        let mut is_told = false;
        loop {
            let asked = Instant::now();
            lease["spec"] = json!({
                "holderIdentity": self.identity,
                "leaseDurationSeconds": DURATION.as_secs(),
                "acquireTime": now(),
                "renewTime": now(),
            });
            lease["metadata"]["labels"] = json!({LABEL: "true"});
            let is_new = lease["metadata"]["uid"].is_null();
            let written = if is_new {
                claim.leases.create(&lease, MANAGER).await
            } else {
                claim.leases.replace(&lease, MANAGER).await
            };
            let watched = match written {
                Ok(lease) => return Ok(Acquired::Held(Lease::keep(claim.leases.clone(), lease, asked))),
                Err(error) if error.kind() == NotFound && is_new => return Ok(Acquired::NoNamespace),
                Err(error) if matches!(error.kind(), AlreadyExists | Conflict | NotFound) => {
                    self.watch(&claim, started, |holder| {
                        (!std::mem::replace(&mut is_told, true)).then(|| on_wait(holder))
                    })
                    .await?
                }
                Err(error) => Err(error),
            };
            lease["metadata"] = match watched {
                Ok(Some(mut dead)) => {
                    // Once this one is taken over, nothing leads to the others.
                    self.bury_the_dead(&claim).await;
                    dead["metadata"].take()
                }
                Ok(None) => json!({"name": claim.name}),
                Err(error) if error.kind() == Forbidden => return Ok(Acquired::Forbidden(error.to_string())),
                Err(error) => return Err(Error::from(error).during(format!("cannot lock {}", claim.subject))),
            };
        }
    }

    /// Deletes the other Leases of dead runs, which nobody may ever ask for again. It does no harm if this fails.
    async fn bury_the_dead(&self, claim: &Claim<'_>) {
        let dead = self.dead().clone();
        for lease in claim.leases.list(LABEL).await.unwrap_or_default() {
            if lease["metadata"]["name"] != claim.name && dead.iter().any(|holder| holder == holder_of(&lease)) {
                let _ = claim.leases.delete(&lease["metadata"]).await;
            }
        }
    }

    fn dead(&self) -> MutexGuard<'_, Vec<String>> {
        self.known_dead.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when the Lease is gone or dead.
    async fn watch(
        &self,
        claim: &Claim<'_>,
        started: Instant,
        mut on_wait: impl FnMut(&str) -> Option<()>,
    ) -> Result<Result<Option<Value>, rk_apply::Error>> {
        let mut seen: Option<(Value, Instant)> = None;
        loop {
            let asked = Instant::now();
            let lease = match claim.leases.get(claim.name).await {
                Ok(Some(lease)) => lease,
                other => return Ok(other),
            };
            let holder = holder_of(&lease);
            let duration = lease["spec"]["leaseDurationSeconds"].as_u64().map_or(DURATION, Duration::from_secs);
            let unchanged_since = seen.as_ref().filter(|(spec, _)| *spec == lease["spec"]).map(|(_, since)| *since);
            if holder.is_empty() || holder == self.identity || self.dead().iter().any(|dead| dead == holder) {
                return Ok(Ok(Some(lease)));
            }
            if unchanged_since.is_some_and(|since| asked.saturating_duration_since(since) > duration) {
                self.dead().push(holder.into());
                return Ok(Ok(Some(lease)));
            }
            if unchanged_since.is_none() {
                if seen.is_some() && started.elapsed() >= claim.patience {
                    return Err(held(claim.subject, &lease));
                }
                seen = Some((lease["spec"].clone(), Instant::now()));
            }
            on_wait(holder);
            // Those who wait together must not all ask at once.
            if timeout(POLL.mul_f64(0.5 + fastrand::f64()), claim.interrupt.triggered()).await.is_ok() {
                return Err(Error::interrupted());
            }
        }
    }
}

fn held(subject: &str, lease: &Value) -> Error {
    let since = lease["spec"]["acquireTime"].as_str().and_then(|time| time.get(..19)).unwrap_or("?");
    let message = format!(
        "another operation (install/upgrade/rollback) is in progress: {subject} is held by the {} since {since}Z",
        holder_of(lease)
    );
    Error::new(ErrorKind::Busy, message).hint("wait for it to end; if it is killed, the next run takes over by itself")
}

impl Lease {
    fn keep(leases: Collection, lease: Value, asked: Instant) -> Self {
        let shared = Arc::new(Shared { leases, state: Some((lease, asked)).into() });
        let keeper = tokio::spawn({
            let shared = Arc::clone(&shared);
            async move {
                loop {
                    sleep(RENEWAL).await;
                    shared.renew().await;
                }
            }
        });
        Self { shared, keeper }
    }

    /// Fails unless the Lease is certain to be this run's for a while yet.
    pub(crate) fn check(&self) -> impl Future<Output = Result<()>> + use<> {
        let shared = Arc::clone(&self.shared);
        async move {
            let is_fresh = async || shared.state.lock().await.as_ref().map(|(_, at)| at.elapsed() < DURATION / 2);
            if is_fresh().await == Some(false) {
                shared.renew().await;
            }
            match is_fresh().await {
                Some(true) => Ok(()),
                Some(false) => {
                    Err(Error::new(ErrorKind::Busy, "this run cannot renew its Lease, so another may take over"))
                }
                None => Err(Error::new(ErrorKind::Busy, "another run has taken the release over")),
            }
        }
    }

    /// Tells whether that is known to have worked. If not, the Lease is left to die.
    pub(crate) async fn release(self) -> bool {
        let Some((mut lease, _)) = self.shared.state.lock().await.take() else { return true };
        let leases = &self.shared.leases;
        let give_up = async {
            match leases.delete(&lease["metadata"]).await {
                Err(error) if error.kind() == Conflict => match self.shared.if_ours(&lease).await? {
                    Some(current) => leases.delete(&current["metadata"]).await,
                    None => Ok(()),
                },
                Err(error) if error.kind() == Forbidden => {
                    lease["spec"] = json!({});
                    leases.replace(&lease, MANAGER).await.map(drop)
                }
                deleted => deleted,
            }
        };
        matches!(timeout(DURATION, give_up).await, Ok(Ok(())))
    }
}

impl Shared {
    async fn renew(&self) {
        let mut state = self.state.lock().await;
        let Some((mut lease, _)) = state.clone() else { return };
        let asked = Instant::now();
        lease["spec"]["renewTime"] = now().into();
        let renewal = async {
            match self.leases.replace(&lease, MANAGER).await {
                // An earlier renewal may have taken effect unanswered.
                Err(error) if matches!(error.kind(), Conflict | NotFound) => match self.if_ours(&lease).await? {
                    Some(mut current) => {
                        current["spec"] = lease["spec"].clone();
                        self.leases.replace(&current, MANAGER).await.map(Some)
                    }
                    None => Ok(None),
                },
                written => written.map(Some),
            }
        };
        match timeout(DURATION / 3, renewal).await {
            Ok(Ok(renewed)) => *state = renewed.map(|lease| (lease, asked)),
            // Whoever lacks the right to renew lacks that to take over, too.
            Ok(Err(error)) if error.kind() == Forbidden => state.iter_mut().for_each(|(_, at)| *at = asked),
            _ => {}
        }
    }

    async fn if_ours(&self, lease: &Value) -> Result<Option<Value>, rk_apply::Error> {
        let current = self.leases.get(lease["metadata"]["name"].as_str().unwrap_or_default()).await?;
        Ok(current.filter(|current| holder_of(current) == holder_of(lease)))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.keeper.abort();
    }
}
