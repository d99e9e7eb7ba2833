//! Listens for signals, and ends the process without leaving a temporary folder behind.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, panic, thread};

use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};

/// The exit status of any Rust program that panics.
const PANICKED: u8 = 101;

pub(crate) const HANGUP: SignalKind = SignalKind::hangup();
const QUIT: SignalKind = SignalKind::quit();
pub(crate) const ENDING: [SignalKind; 3] = [SignalKind::interrupt(), SignalKind::terminate(), HANGUP];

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

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The temporary folders that exist.
pub(crate) fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every folder. No other is made or filled while the guard is held.
fn remove_all() -> MutexGuard<'static, Vec<PathBuf>> {
    let mut folders = folders();
    folders.drain(..).for_each(|folder| drop(fs::remove_dir_all(folder)));
    folders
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

/// Has a panic end the process as a second Ctrl-C does. The release build does not unwind, so no destructor would run.
pub(crate) fn quit_on_panic() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |cause| {
        report(cause);
        quit(PANICKED)
    }));
}

pub(crate) fn listen(kind: SignalKind, react: impl Fn(u8) + Send + 'static) {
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

pub(crate) fn quit(status: u8) -> ! {
    let _held = (remove_all(), rk_repository::pause_settings_writes());
    std::process::exit(status.into())
}

/// Whether the program that started rk has it ignore the signal, as `nohup` does.
pub(crate) fn is_ignored(kind: SignalKind) -> bool {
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

#[cfg(test)]
mod tests {
    use std::env;

    use super::*;

    /// It runs itself again, since the hook ends the process.
    #[test]
    fn a_panic_leaves_no_temporary_folder() {
        const FOLDER: &str = "RK_FOLDER_AT_PANIC";
        if let Some(folder) = env::var_os(FOLDER) {
            folders().push(folder.into());
            quit_on_panic();
            panic!("on purpose");
        }
        let folder = tempfile::tempdir().unwrap();
        let mut again = Command::new(env::current_exe().unwrap());
        let output = again.arg("a_panic_leaves_no_temporary_folder").env(FOLDER, folder.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(PANICKED.into()));
        assert!(!folder.path().exists());
    }
}
