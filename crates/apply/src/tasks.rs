use tokio::task::{JoinError, JoinSet};

/// Runs `jobs` on all cores, and gives their results in order. They stop when the future is dropped.
pub(crate) async fn all<T: Send + 'static>(
    jobs: impl IntoIterator<Item = impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    let mut running = JoinSet::new();
    for (position, job) in jobs.into_iter().enumerate() {
        running.spawn(async move { (position, job.await) });
    }
    let mut results = Vec::with_capacity(running.len());
    while let Some(joined) = running.join_next().await {
        match finished(joined) {
            Some(result) => results.push(result),
            // A part must not pass for the whole, and the shutdown is about to drop this future too.
            None => std::future::pending().await,
        }
    }
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A task's result. There is none if the runtime is shutting down, and a panic is passed on.
pub(crate) fn finished<T>(joined: Result<T, JoinError>) -> Option<T> {
    joined.map_err(|error| error.try_into_panic().map(std::panic::resume_unwind)).ok()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    #[test]
    fn a_shutdown_gives_neither_a_panic_nor_a_part_of_the_results() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let mut all = super::all([std::future::pending::<()>()]).boxed();
        assert!(runtime.block_on(async { all.as_mut().now_or_never() }).is_none());
        drop(runtime);
        assert!(all.now_or_never().is_none());
    }
}
