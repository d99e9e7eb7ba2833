//! A lock that this run has, from its renewals to its release.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use k8s_openapi::api::coordination::v1::{Lease as LeaseObject, LeaseSpec};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{DURATION, Home, holder_of, is_forbidden, now};
use crate::Error;
use crate::ErrorKind::{Conflict, NotFound};

const RENEWAL: Duration = Duration::from_secs(2);

/// A lock that is renewed until it is released. If it is dropped, it is left to expire.
pub struct Lease {
    pub(super) tenure: Arc<Tenure>,
    keeper: JoinHandle<()>,
    /// The resource version of the free lock that this run took; `None` if it was new, or a dead run's.
    pub(crate) found_free_at: Option<String>,
}

pub(super) struct Tenure {
    home: Home,
    subject: String,
    /// As last written, and when that request began; `None` once another run has it.
    state: Mutex<Option<(LeaseObject, Moment)>>,
    /// Writes look at this alone, so that they never wait for a renewal that is merely slow.
    certain_since: std::sync::Mutex<Option<Moment>>,
}

/// A time on two clocks. The steady one stands still while the machine sleeps, and the other may be set back.
#[derive(Clone, Copy)]
pub(super) struct Moment(Instant, SystemTime);

impl Moment {
    pub(super) fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    /// Half the duration leaves a write the other half to arrive.
    fn is_recent(self) -> bool {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default()) < DURATION / 2
    }
}

impl Lease {
    pub(super) fn keep(home: &Home, subject: &str, lease: LeaseObject, asked: Moment) -> Self {
        let tenure = Arc::new(Tenure {
            home: home.urgent(),
            subject: subject.into(),
            state: Some((lease, asked)).into(),
            certain_since: Some(asked).into(),
        });
        let renewed = Arc::clone(&tenure);
        let keeper = tokio::spawn(async move {
            loop {
                sleep(RENEWAL).await;
                renewed.renew(&mut *renewed.state.lock().await).await;
            }
        });
        Self { tenure, keeper, found_free_at: None }
    }

    /// Tells whether that is known to have worked. If not, the Lease is left to expire.
    pub async fn release(self) -> bool {
        let Some((mut lease, _)) = self.tenure.state.lock().await.take() else { return true };
        let home = &self.tenure.home;
        let give_up = async {
            match home.remove(&lease).await {
                Err(error) if matches!(error.kind(), Conflict | NotFound) => match self.tenure.if_ours(&lease).await? {
                    Some(current) => home.remove(&current).await,
                    None => Ok(()),
                },
                Err(error) if is_forbidden(&error) => {
                    lease.spec = Some(LeaseSpec::default());
                    home.write(&lease).await.map(drop)
                }
                removed => removed,
            }
        };
        matches!(timeout(DURATION, give_up).await, Ok(Ok(())))
    }
}

impl Tenure {
    /// Says why, unless the lock is certain to be this run's for a while yet.
    pub(super) async fn check(&self) -> Result<(), String> {
        if rk_client::transport::lock(&self.certain_since).is_some_and(Moment::is_recent) {
            return Ok(());
        }
        let mut state = self.state.lock().await;
        if state.as_ref().is_some_and(|(_, at)| !at.is_recent()) {
            self.renew(&mut state).await;
        }
        match *state {
            Some((_, at)) if at.is_recent() => Ok(()),
            Some(_) => Err(format!("this run cannot renew its lock on {}, so another may take over", self.subject)),
            None => Err(format!("another run has taken {} over", self.subject)),
        }
    }

    async fn renew(&self, state: &mut Option<(LeaseObject, Moment)>) {
        let Some((mut lease, _)) = state.clone() else { return };
        let asked = Moment::now();
        lease.spec.get_or_insert_default().renew_time = Some(now());
        let renewal = async {
            match self.home.write(&lease).await {
                // An earlier renewal may have taken effect unanswered.
                Err(error) if matches!(error.kind(), Conflict | NotFound) => match self.if_ours(&lease).await? {
                    Some(mut current) => {
                        current.spec.clone_from(&lease.spec);
                        self.home.write(&current).await.map(Some)
                    }
                    None => Ok(None),
                },
                // Without the right to renew, the lock is this run's until someone is seen to have taken it.
                Err(error) if is_forbidden(&error) => match self.if_ours(&lease).await {
                    Err(error) if is_forbidden(&error) => Ok(Some(lease.clone())),
                    current => current,
                },
                written => written.map(Some),
            }
        };
        if let Ok(Ok(renewed)) = timeout(DURATION / 3, renewal).await {
            *state = renewed.map(|lease| (lease, asked));
            *rk_client::transport::lock(&self.certain_since) = state.as_ref().map(|(_, at)| *at);
        }
    }

    async fn if_ours(&self, lease: &LeaseObject) -> Result<Option<LeaseObject>, Error> {
        Ok(self.home.read().await?.filter(|current| holder_of(current) == holder_of(lease)))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.keeper.abort();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renewal_from_before_the_machine_slept_is_not_recent() {
        assert!(Moment::now().is_recent());
        assert!(!Moment(Instant::now(), SystemTime::now() - DURATION).is_recent());
        assert!(Moment(Instant::now(), SystemTime::now() + DURATION).is_recent());
    }
}
