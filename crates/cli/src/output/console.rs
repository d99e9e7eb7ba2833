//! Shows a run's events: results on standard output, everything else on standard error.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use rk_apply::{Entry, Event, Outcome, Report};

use super::lines::{self, Lines, Wording};
use super::progress::Progress;
use crate::diagnostic::Diagnostic;
use crate::terminal::{self, DIM, YELLOW, counted, for_errors};

pub(crate) struct Console {
    progress: Progress,
    shown_warnings: HashSet<String>,
    server_warnings: usize,
}

impl Console {
    pub(crate) fn new() -> Self {
        Self { progress: Progress::new(), shown_warnings: HashSet::new(), server_warnings: 0 }
    }

    pub(crate) fn server_warnings(&self) -> usize {
        self.server_warnings
    }

    pub(crate) fn show(&mut self, event: Event<'_>, lines: &Lines) {
        match (event, &mut self.progress) {
            (Event::Progress { done, total, .. }, progress) => progress.count(done, total),
            (Event::Waiting(pending), progress) => progress.wait_for(pending),
            (Event::Ready(id), progress) => progress.ready(id),
            (Event::Finished(entry), _) => {
                self.problems(entry);
                lines.line(entry).into_iter().for_each(|line| self.progress.suspend(|| terminal::print(line)));
            }
            (Event::Undone(entry), _) if entry.error().is_some() => self.problems(entry),
            (Event::Undone(entry), _) => {
                let how = if entry.outcome() == Outcome::Deleted { "deleted" } else { "restored" };
                self.say(&for_errors(YELLOW, &format!("{} rolled back: {how}", entry.id())));
            }
            (Event::Warning(note), _) => self.warn(note),
            (Event::Failed(error), _) => self.say(&Diagnostic::from(error).render()),
            _ => {}
        }
    }

    fn problems(&mut self, entry: &Entry) {
        entry.warnings().iter().for_each(|note| self.warn(note));
        entry.error().into_iter().for_each(|error| self.say(&Diagnostic::from(error).render()));
    }

    fn warn(&mut self, note: &rk_core::Diagnostic) {
        let text = Diagnostic::warning_of(note).render();
        if !self.shown_warnings.contains(&text) {
            self.say(&text);
            self.server_warnings += usize::from(note.is_from_server());
            self.shown_warnings.insert(text);
        }
    }

    fn say(&self, text: &str) {
        self.progress.suspend(|| terminal::say(text));
    }

    /// Says how many objects were left out, and on a terminal sums the run up.
    pub(crate) fn conclude(&mut self, report: &Report, lines: &Lines, elapsed: Duration) {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        report.entries().iter().for_each(|entry| *counts.entry(entry.outcome()).or_default() += 1);
        if !self.progress.is_on_terminal() {
            let skipped = counts.get(&Outcome::Skipped);
            return skipped
                .into_iter()
                .for_each(|count| terminal::say(&format!("{} not attempted", counted(*count, "object"))));
        }
        self.progress.clear();
        if lines.wording != Wording::Silent && report.entries().len() > 1 {
            let part = |(outcome, count): (Outcome, usize)| {
                for_errors(lines::style(outcome), &format!("{count} {outcome}")).into_owned()
            };
            let parts: Vec<_> = counts.into_iter().map(part).collect();
            let undone = if report.undone().is_empty() { "" } else { ", then a rollback" };
            let tail = format!("{undone} in {:.2}s{}", elapsed.as_secs_f64(), lines.dry_run_suffix());
            terminal::say(&format!("{}{}", parts.join(", "), for_errors(DIM, &tail)));
        }
    }
}
