//! How far a run is. A terminal gets a bar on long runs, and a live list of what is being waited for. Anything else gets
//! lines about the wait.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rk_apply::{ObjectId, Pending};

use super::wait_log::WaitLog;
use crate::terminal::{self, counted, harmless};

/// A run that is over sooner gets no bar, which would only flicker.
const QUIET_START: Duration = Duration::from_millis(300);
const TICK: Duration = Duration::from_millis(100);
const MOST_ROWS: usize = 15;
const COUNTING: &str = "{bar:40.cyan/dim} {pos}/{len} {elapsed}";
const WAITING: &str = "{spinner:.cyan} {prefix} {elapsed}{msg}";

/// The latest bar, for the signal handler.
static LATEST: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Stops drawing the bar. The terminal's echo of Ctrl-C moves the cursor, so clearing it would erase the wrong lines.
pub(crate) fn leave_on_screen() {
    if let Some(bar) = LATEST.lock().unwrap_or_else(PoisonError::into_inner).take().filter(|bar| !bar.is_finished()) {
        bar.set_draw_target(ProgressDrawTarget::hidden());
        terminal::say("");
    }
}

pub(crate) struct Progress {
    started: Instant,
    /// The bar on display, and its template.
    shown: Option<(ProgressBar, &'static str)>,
    /// Takes the place of the bar where there is no terminal.
    log: Option<WaitLog>,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { started: Instant::now(), shown: None, log: (!io::stderr().is_terminal()).then(WaitLog::default) }
    }

    pub(crate) fn is_on_terminal(&self) -> bool {
        self.log.is_none()
    }

    pub(crate) fn ready(&mut self, id: &ObjectId) {
        self.log.iter_mut().filter_map(|log| log.ready(id)).for_each(|line| terminal::say(&harmless(&line)));
    }

    pub(crate) fn count(&mut self, done: usize, total: usize) {
        if done == total {
            self.clear();
        } else if self.is_on_terminal() && self.started.elapsed() > QUIET_START {
            let bar = self.bar(COUNTING);
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    }

    pub(crate) fn wait_for(&mut self, pending: &[Pending]) {
        if let Some(log) = &mut self.log {
            let lines = log.waiting(pending.iter().map(|it| (it.id(), it.reason())), self.started.elapsed());
            return lines.iter().for_each(|line| terminal::say(&harmless(line)));
        }
        if pending.is_empty() {
            return self.clear();
        }
        let mut rows: Vec<_> =
            pending.iter().take(MOST_ROWS).map(|it| format!("\n  {}: {}", it.id(), it.reason())).collect();
        rows.extend((pending.len() > MOST_ROWS).then(|| format!("\n  and {} more", pending.len() - MOST_ROWS)));
        let bar = self.bar(WAITING);
        bar.set_prefix(format!("waiting for {}", counted(pending.len(), "object")));
        bar.set_message(harmless(&rows.concat()).into_owned());
    }

    fn bar(&mut self, template: &'static str) -> &ProgressBar {
        if self.shown.as_ref().is_some_and(|(_, shown)| *shown != template) {
            self.clear();
        }
        let (bar, _) = self.shown.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::no_length().with_style(style);
            bar.enable_steady_tick(TICK);
            *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.clone());
            (bar, template)
        });
        bar
    }

    pub(crate) fn suspend(&self, print: impl FnOnce()) {
        match &self.shown {
            Some((bar, _)) => bar.suspend(print),
            None => print(),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.shown.take().into_iter().for_each(|(bar, _)| bar.finish_and_clear());
    }
}
