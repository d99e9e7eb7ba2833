//! The threads on which a command does its asynchronous work.

use std::sync::LazyLock;
use std::thread::available_parallelism;

use anyhow::{Context, Result};
use tokio::runtime::Builder;

/// How many threads share a piece of work. Each has a heap of its own, and beyond these the server is the limit.
pub(crate) fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, usize::from).min(4));
    *THREADS
}

/// Gives the result of `work`, and does not wait for what it has left running, such as a read of standard input.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = Builder::new_multi_thread().worker_threads(threads()).enable_all().build().context("cannot start")?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    Ok(result)
}
