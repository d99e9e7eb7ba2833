//! Work that takes long, or that blocks, beside the requests that are under way.

use tokio::task::{JoinError, JoinHandle};

use crate::error::{Error, Result};

/// Work that has been started on a blocking thread.
pub(crate) struct Task<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(tokio::task::spawn_blocking(work))
    }

    pub(crate) async fn result(self) -> Result<T> {
        match self.0.await.map_err(JoinError::try_into_panic) {
            Ok(result) => result,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            Err(Err(_)) => Err(Error::interrupted()),
        }
    }
}

pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    Task::start(work).result().await
}
