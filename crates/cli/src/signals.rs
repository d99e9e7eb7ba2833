//! Ctrl-C and SIGTERM: the first ends the run in good order, the second at once.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::thread;

use rk_apply::Interrupt;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

use crate::{output, terminal};

#[derive(Default)]
pub(crate) struct Signals {
    /// The exit status that a shell gives a process which the first signal killed.
    status: Arc<OnceLock<u8>>,
}

impl Signals {
    /// They get a thread of their own, since the run's only one may be blocked. Where that fails, or a handler cannot
    /// be set, a signal ends the process as it does any other.
    pub(crate) fn forward_to(&self, interrupt: Interrupt) {
        let Ok(runtime) = Builder::new_current_thread().enable_io().build() else { return };
        let handle = runtime.handle().clone();
        if thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>())).is_err() {
            return;
        }
        let _entered = handle.enter();
        for (kind, status) in [(SignalKind::interrupt(), 130), (SignalKind::terminate(), 143)] {
            let Ok(mut received) = signal(kind) else { continue };
            let (first, interrupt) = (Arc::clone(&self.status), interrupt.clone());
            handle.spawn(async move {
                while received.recv().await.is_some() {
                    if first.set(status).is_err() {
                        std::process::exit(status.into());
                    }
                    output::leave_on_screen();
                    terminal::say("stopping; interrupt again to quit at once");
                    interrupt.trigger();
                }
            });
        }
    }

    pub(crate) fn exit_status(&self) -> Option<ExitCode> {
        self.status.get().copied().map(ExitCode::from)
    }
}
