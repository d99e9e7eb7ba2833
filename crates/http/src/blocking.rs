//! Requests from blocking code, which may itself be running inside a Tokio runtime.

use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use tokio::runtime::{Builder, Handle};

use crate::{Error, ErrorKind};

/// Blocks the calling thread until `work` is done. Unlike Tokio's own `block_on`, it may be called inside a runtime.
///
/// `work` runs on the calling thread. Its sockets and timers belong to one background thread, which the first call
/// starts, so they make progress even while the caller blocks the only thread of its own runtime.
pub fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let driver = driver().map_err(|cause| {
        Error::new(ErrorKind::Connect, format!("cannot start a thread for the network: {cause}")).caused_by(cause)
    })?;
    let _context = driver.enter();
    // Inside a task, Tokio would ask `work` to yield to a scheduler that cannot run until this returns.
    let mut work = pin!(tokio::task::unconstrained(work));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => thread::park(),
        }
    }
}

fn driver() -> io::Result<Handle> {
    static DRIVER: Mutex<Option<Handle>> = Mutex::new(None);
    let mut driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handle) = &*driver {
        return Ok(handle.clone());
    }
    // The runtime is built on its own thread, because dropping it after a failure here could panic inside another.
    let (sender, receiver) = std::sync::mpsc::channel();
    thread::Builder::new().name("rk-http".into()).spawn(move || {
        match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                let _ = sender.send(Ok(runtime.handle().clone()));
                runtime.block_on(std::future::pending())
            }
            Err(error) => drop(sender.send(Err(error))),
        }
    })?;
    Ok(driver.insert(receiver.recv().map_err(io::Error::other)??).clone())
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Takes more turns than Tokio grants a task at a time, and needs a timer and a spawned task.
    fn sum() -> u32 {
        let work = async {
            let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
            tokio::spawn(async move { (0..1000).try_for_each(|_| sender.send(1)) });
            tokio::time::sleep(Duration::from_millis(20)).await;
            let mut sum = 0;
            while let Some(number) = receiver.recv().await {
                sum += number;
            }
            Ok(sum)
        };
        block_on(work).unwrap()
    }

    #[test]
    fn it_blocks_outside_a_runtime_and_inside_either_kind() {
        assert_eq!(sum(), 1000);
        for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
            let runtime = builder.build().unwrap();
            assert_eq!(runtime.block_on(async { sum() + tokio::spawn(async { sum() }).await.unwrap() }), 2000);
        }
    }
}
