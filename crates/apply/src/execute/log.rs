//! The report as it grows, and the events that tell of it.

use rk_client::api::Api;

use crate::report::Sink;
use crate::{Diagnostic, Entry, Error, ErrorKind, Event, Outcome, Report, Step};

pub(super) struct Log<'s> {
    pub(super) report: Report,
    pub(super) sink: Sink<'s>,
}

/// The position and the entry of a step that had to be carried out before the others.
pub(super) type Ahead = Option<(usize, Entry)>;

impl<'s> Log<'s> {
    pub(super) fn new(sink: Sink<'s>) -> Self {
        Self { report: Report::default(), sink }
    }

    pub(super) fn finish(&mut self, entry: Entry) {
        (self.sink)(Event::Finished(&entry));
        self.report.entries.push(entry);
    }

    /// Adds entries whose events have been sent.
    pub(super) fn add(&mut self, entries: Vec<Entry>) {
        self.report.kept.extend(entries.iter().filter_map(|entry| entry.kept.clone()));
        self.report.entries.extend(entries);
    }

    /// For a run that ends before its writes.
    pub(super) fn skip_all(&mut self, steps: &[Step], mut ahead: Ahead) {
        for (position, step) in steps.iter().enumerate() {
            let done = ahead.take_if(|(at, _)| *at == position).map(|(_, entry)| entry);
            self.finish(done.unwrap_or_else(|| Entry::new(step.id(), step.manifest(), Outcome::Skipped)));
        }
    }

    pub(super) fn warn(&mut self, warning: &Diagnostic) {
        (self.sink)(Event::Warning(warning));
    }

    /// The server's warnings about requests that belong to no step.
    pub(super) fn pass_on_warnings(&mut self, api: &Api) {
        for text in api.take_warnings() {
            self.warn(&Diagnostic::from_server(text));
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        (self.sink)(Event::Failed(&error));
        self.report.errors.push(error);
    }

    pub(super) fn fail_as_interrupted(&mut self) {
        self.fail(Error::new(ErrorKind::Interrupted, "interrupted"));
    }
}
