//! Ctrl-C and SIGTERM: the first ends the run in good order, the second at once.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use rk_apply::Interrupt;
use tokio::signal::unix::{SignalKind, signal};

use crate::{output, terminal};

#[derive(Default)]
pub(crate) struct Signals {
    /// The exit status that a shell gives a process which the first signal killed.
    status: Arc<OnceLock<u8>>,
}

impl Signals {
    pub(crate) fn forward_to(&self, interrupt: Interrupt) {
        for (kind, status) in [(SignalKind::interrupt(), 130), (SignalKind::terminate(), 143)] {
            // Without a handler, the signal ends the process as it does any other.
            let Ok(mut received) = signal(kind) else { continue };
            let (first, interrupt) = (Arc::clone(&self.status), interrupt.clone());
            tokio::spawn(async move {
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
