//! Asking once for what many callers want.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;

use super::DiscoveryError;
use crate::transport::lock;

/// Long enough that a run does not ask again for each object, short enough that a controller recovers.
const FAILURES_LAST: Duration = Duration::from_secs(5);

type Cell<V> = OnceCell<Result<V, (Instant, DiscoveryError)>>;

pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<Cell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub(super) async fn get<F>(&self, key: K, work: impl FnOnce() -> F) -> Result<V, DiscoveryError>
    where
        F: Future<Output = Result<V, DiscoveryError>>,
    {
        let cell = {
            let mut cells = lock(&self.0);
            let cell = cells.entry(key).or_default();
            if matches!(cell.get(), Some(Err((when, _))) if when.elapsed() > FAILURES_LAST) {
                *cell = Arc::default();
            }
            cell.clone()
        };
        // Boxed, so that the many callers who find the answer here do not each carry room for a request.
        let outcome = cell.get_or_init(|| Box::pin(async { work().await.map_err(|error| (Instant::now(), error)) }));
        outcome.await.clone().map_err(|(_, error)| error)
    }

    pub(super) fn clear(&self) {
        lock(&self.0).clear();
    }
}
