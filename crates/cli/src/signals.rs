//! Ctrl-C, SIGTERM and SIGHUP: the first ends the run in good order, the second at once. None leaves a temporary file.

use std::process::{Command, ExitCode};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread;

use rk_apply::Interrupt;
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};

use crate::{output, scratch, terminal};

const HANGUP: SignalKind = SignalKind::hangup();
const QUIT: SignalKind = SignalKind::quit();
const ENDING: [SignalKind; 3] = [SignalKind::interrupt(), SignalKind::terminate(), HANGUP];

/// Signals get a thread of their own, since the run's own may all be blocked. Where that fails, or a handler cannot
/// be set, a signal ends the process as it does any other.
static LISTENER: LazyLock<Option<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_io().build().ok()?;
    let handle = runtime.handle().clone();
    thread::Builder::new().spawn(move || runtime.block_on(std::future::pending::<()>())).ok()?;
    Some(handle)
});

/// The signals that [`quit_cleanly`] must leave alone, since something listens to them already.
static HEARD: Mutex<Vec<SignalKind>> = Mutex::new(Vec::new());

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

/// Has the signals that would kill the process remove its temporary files first.
pub(crate) fn quit_cleanly() {
    for kind in ENDING.into_iter().chain([QUIT]) {
        let is_heard = HEARD.lock().unwrap_or_else(PoisonError::into_inner).contains(&kind);
        if !is_heard && !is_ignored(kind) {
            listen(kind, |status| quit(status));
        }
    }
}

fn listen(kind: SignalKind, react: impl Fn(u8) + Send + 'static) {
    let Some(handle) = &*LISTENER else { return };
    let _entered = handle.enter();
    let Ok(mut received) = signal(kind) else { return };
    HEARD.lock().unwrap_or_else(PoisonError::into_inner).push(kind);
    handle.spawn(async move {
        while received.recv().await.is_some() {
            react(128 + kind.as_raw_value() as u8);
        }
    });
}

fn quit(status: u8) -> ! {
    let _held = (scratch::remove_all(), rk_repository::pause_settings_writes());
    std::process::exit(status.into())
}

/// Whether the program that started rk has it ignore the signal, as `nohup` does.
fn is_ignored(kind: SignalKind) -> bool {
    let number = kind.as_raw_value();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    match mask {
        Some(mask) => mask >> (number - 1) & 1 == 1,
        // A child inherits the ignoring, and then survives the signal.
        None => {
            let probe = Command::new("/bin/sh").args(["-c", &format!("ulimit -c 0; kill -{number} $$")]).output();
            probe.is_ok_and(|probe| probe.status.success())
        }
    }
}
