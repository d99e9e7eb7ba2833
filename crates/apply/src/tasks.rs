use tokio::task::{JoinError, JoinSet};

/// Runs `jobs` on all cores, and gives their results in order. They stop when the future is dropped.
pub(crate) async fn all<T: Send + 'static>(
    jobs: impl IntoIterator<Item = impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    let mut running = JoinSet::new();
    for (position, job) in jobs.into_iter().enumerate() {
        running.spawn(async move { (position, job.await) });
    }
    let mut results = running.join_all().await;
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A task's result. There is none if the runtime is shutting down, and a panic is passed on.
pub(crate) fn finished<T>(joined: Result<T, JoinError>) -> Option<T> {
    joined.map_err(|error| error.try_into_panic().map(std::panic::resume_unwind)).ok()
}
