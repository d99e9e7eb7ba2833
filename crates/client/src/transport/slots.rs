//! The limit on requests in flight.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Semaphore, SemaphorePermit};

/// How many requests one connection has in flight at most, unless a caller asks for more.
pub const DEFAULT_CONCURRENCY: usize = 32;

/// One limit that all handles on a connection share, and perhaps a lower one for this handle and its clones.
#[derive(Clone)]
pub(super) struct Slots {
    shared: Arc<Shared>,
    own: Option<Arc<Semaphore>>,
}

struct Shared {
    free: Semaphore,
    limit: AtomicUsize,
}

impl Slots {
    pub(super) fn new() -> Self {
        let shared = Shared { free: Semaphore::new(DEFAULT_CONCURRENCY), limit: DEFAULT_CONCURRENCY.into() };
        Self { shared: shared.into(), own: None }
    }

    /// At most `limit` of the shared slots. The shared limit rises to `limit` if it is lower.
    pub(super) fn at_most(&self, limit: usize) -> Self {
        let limit = limit.clamp(1, Semaphore::MAX_PERMITS);
        let before = self.shared.limit.fetch_max(limit, Ordering::Relaxed);
        self.shared.free.add_permits(limit.saturating_sub(before));
        Self { shared: Arc::clone(&self.shared), own: Some(Semaphore::new(limit).into()) }
    }

    /// The handle's own slot comes first, so that a request which waits for that keeps no other handle waiting.
    pub(super) async fn acquire(&self) -> [Option<SemaphorePermit<'_>>; 2] {
        let own = match &self.own {
            Some(own) => own.acquire().await.ok(),
            None => None,
        };
        [own, self.shared.free.acquire().await.ok()]
    }
}
