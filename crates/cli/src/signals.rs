//! Ctrl-C, SIGTERM and SIGHUP: the first ends the run in good order, the second at once.

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use rk_apply::Interrupt;

use crate::quit::{ENDING, HANGUP, is_ignored, listen, quit};
use crate::{output, terminal};

#[derive(Default)]
pub(crate) struct Signals {
    /// The exit status that a shell gives a process which the first signal killed.
    status: Arc<OnceLock<u8>>,
}

impl Signals {
    pub(crate) fn forward_to(&self, interrupt: Interrupt) {
        for kind in ENDING.into_iter().filter(|kind| *kind != HANGUP || !is_ignored(HANGUP)) {
            let (first, interrupt) = (Arc::clone(&self.status), interrupt.clone());
            listen(kind, move |status| {
                if first.set(status).is_ok() {
                    output::leave_on_screen();
                    terminal::say("stopping; interrupt again to quit at once");
                    interrupt.trigger();
                } else if kind != HANGUP {
                    // A closed terminal sends SIGHUP twice, through the shell and the kernel, so that is no insisting.
                    quit(status);
                }
            });
        }
    }

    pub(crate) fn exit_status(&self) -> Option<ExitCode> {
        self.status.get().copied().map(ExitCode::from)
    }
}

/// For work that writes nothing, and so can simply be dropped.
pub(crate) async fn unless_interrupted<T>(interrupt: &Interrupt, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        result = work => result,
        () = interrupt.triggered() => bail!("interrupted before anything was written"),
    }
}
