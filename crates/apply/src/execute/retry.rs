//! Repeats work of several requests, which can also fail for a reason that no other try would change.

use rk_client::api::{self, Fault};

pub(super) enum Failure<E> {
    /// A request failed, which may pass.
    Request(Fault),
    Final(E),
}

impl<E> From<Fault> for Failure<E> {
    fn from(fault: Fault) -> Self {
        Self::Request(fault)
    }
}

/// Repeats `work` for as long as one of its requests fails in a way that may pass.
pub(super) async fn until_final<T, E, F>(work: impl Fn() -> F) -> Result<T, Failure<E>>
where
    F: Future<Output = Result<T, Failure<E>>>,
{
    let attempt = || {
        let work = work();
        async move {
            match work.await {
                Err(Failure::Request(fault)) => Err(fault),
                ended => Ok(ended),
            }
        }
    };
    api::persistently(attempt).await?
}
