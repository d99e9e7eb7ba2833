//! Asking once for what many callers want, without giving any of them an answer that is older than its question.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::DiscoveryError;
use crate::transport::lock;

/// Long enough that a run does not ask again for each object, short enough that a long run recovers.
const FAILURES_LAST: Duration = Duration::from_secs(5);

pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<Cell<V>>>>);

struct Cell<V> {
    latest: Mutex<Option<Answer<V>>>,
    /// Held while the server is asked, so that all who come meanwhile share the next request, if they need one.
    asking: tokio::sync::Mutex<()>,
}

struct Answer<V> {
    asked: Instant,
    answered: Instant,
    outcome: Result<V, DiscoveryError>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// An answer that was asked for at `since` or later.
    pub(super) async fn get<F>(&self, key: K, since: Instant, ask: impl FnOnce() -> F) -> Result<V, DiscoveryError>
    where
        F: Future<Output = Result<V, DiscoveryError>>,
    {
        let empty = || Arc::new(Cell { latest: Mutex::new(None), asking: tokio::sync::Mutex::default() });
        let cell = Arc::clone(lock(&self.0).entry(key).or_insert_with(empty));
        if let Some(outcome) = cell.known(since) {
            return outcome;
        }
        let _asking = cell.asking.lock().await;
        if let Some(outcome) = cell.known(since) {
            return outcome;
        }
        let asked = Instant::now();
        // Boxed, so that the many callers who find the answer here do not each carry room for a request.
        let outcome = Box::pin(ask()).await;
        *lock(&cell.latest) = Some(Answer { asked, answered: Instant::now(), outcome: outcome.clone() });
        outcome
    }
}

impl<V: Clone> Cell<V> {
    fn known(&self, since: Instant) -> Option<Result<V, DiscoveryError>> {
        let latest = lock(&self.latest);
        let Answer { asked, answered, outcome } = latest.as_ref()?;
        let has_expired = outcome.is_err() && answered.elapsed() > FAILURES_LAST;
        (*asked >= since && !has_expired).then(|| outcome.clone())
    }
}
