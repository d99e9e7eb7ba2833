//! Running a program in a sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use xtask::tether::{Process, Streams};

use super::{Outcome, Proxy, Sandbox};

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A command line: a string, which is split at white space, or a list of words.
pub trait Args {
    /// The words.
    fn into_words(self) -> Vec<String>;
}

impl Args for &str {
    fn into_words(self) -> Vec<String> {
        self.split_whitespace().map(str::to_owned).collect()
    }
}

impl Args for String {
    fn into_words(self) -> Vec<String> {
        self.as_str().into_words()
    }
}

impl<const N: usize> Args for [&str; N] {
    fn into_words(self) -> Vec<String> {
        self.as_slice().into_words()
    }
}

impl Args for &[&str] {
    fn into_words(self) -> Vec<String> {
        self.iter().map(|word| (*word).to_owned()).collect()
    }
}

/// A program that is ready to run.
#[must_use = "nothing runs until `succeeds`, `fails`, `exits` or `run`"]
pub struct Run<'s> {
    sandbox: &'s Sandbox<'s>,
    program: OsString,
    args: Vec<String>,
    variables: BTreeMap<String, OsString>,
    stdin: Vec<u8>,
    switch: KillSwitch,
}

impl<'s> Run<'s> {
    pub(super) fn new(sandbox: &'s Sandbox<'s>, program: OsString, args: Vec<String>) -> Self {
        Self { sandbox, program, args, variables: BTreeMap::new(), stdin: Vec::new(), switch: KillSwitch::default() }
    }

    /// Sets its input, which is otherwise empty.
    pub fn stdin(self, input: impl AsRef<[u8]>) -> Self {
        Self { stdin: input.as_ref().to_vec(), ..self }
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    /// Sends its requests through a proxy.
    pub fn through(self, proxy: &Proxy) -> Self {
        self.env("KUBECONFIG", proxy.kubeconfig())
    }

    /// Lets another thread, such as a proxy's, kill it.
    pub fn kill_switch(self, switch: &KillSwitch) -> Self {
        Self { switch: switch.clone(), ..self }
    }

    /// Runs it, and asserts the exit status 0.
    #[track_caller]
    pub fn succeeds(self) -> Outcome {
        self.exits(0)
    }

    /// Runs it, and asserts the exit status 1.
    #[track_caller]
    pub fn fails(self) -> Outcome {
        self.exits(1)
    }

    /// Runs it, and asserts an exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Outcome {
        let outcome = self.run();
        assert!(outcome.status == Some(status), "expected the exit status {status} of {outcome}");
        outcome
    }

    /// Runs it to whatever end.
    #[track_caller]
    pub fn run(self) -> Outcome {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let [stdin, stdout, stderr] =
            ["in", "out", "err"].map(|name| self.sandbox.root().join(format!("{number}.{name}")));
        fs::write(&stdin, &self.stdin).unwrap();
        let streams = Streams { stdin: &stdin, stdout: &stdout, stderr: &stderr };

        let mut slot = self.switch.0.lock().unwrap();
        let started = self.sandbox.root.start(&self.program, streams, |command| {
            command.args(&self.args).envs(&self.variables).current_dir(self.sandbox.path(""));
        });
        *slot = Some(started.unwrap());
        drop(slot);

        let deadline = Instant::now() + TIME_LIMIT;
        let status = loop {
            let status = self.switch.0.lock().unwrap().as_mut().and_then(|process| process.status().unwrap());
            if status.is_some() || Instant::now() > deadline {
                break status;
            }
            thread::sleep(Duration::from_millis(3));
        };
        // Also ends whatever it left running in the background.
        self.switch.pull();

        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        let outcome = Outcome {
            command: format!("{} {}", self.program.display(), self.args.join(" ")),
            status: status.and_then(|status| status.code()),
            stdout: text(&stdout),
            stderr: text(&stderr),
        };
        assert!(status.is_some(), "no end after {TIME_LIMIT:?} of {outcome}");
        outcome
    }
}

/// Kills the program that was given it by [`Run::kill_switch`].
#[derive(Clone, Default)]
pub struct KillSwitch(Arc<Mutex<Option<Process>>>);

impl KillSwitch {
    /// Sends a signal, such as `INT`, unless the program has ended.
    pub fn signal(&self, name: &str) {
        if let Some(process) = self.0.lock().unwrap().as_mut()
            && process.status().unwrap().is_none()
        {
            Command::new("sh").args(["-c", "kill -s \"$0\" \"$1\"", name, &process.id().to_string()]).status().unwrap();
        }
    }

    /// Sends SIGKILL, and returns when the program is gone.
    pub fn pull(&self) {
        if let Some(process) = self.0.lock().unwrap().as_mut() {
            process.kill();
        }
    }
}
