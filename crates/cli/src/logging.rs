//! The log that `-v` asks for.

use log::{LevelFilter, Log, Metadata, Record};

use crate::terminal::{self, DIM};

/// kubectl shows its requests from this level on.
const REQUESTS: u8 = 6;

struct Logger;

pub(crate) fn start(verbosity: u8) {
    if verbosity > 0 && log::set_logger(&Logger).is_ok() {
        log::set_max_level(if verbosity >= REQUESTS { LevelFilter::Debug } else { LevelFilter::Info });
    }
}

impl Log for Logger {
    /// Other crates log whole requests and answers, which may be Secrets.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("rk")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            terminal::say(&terminal::for_errors(DIM, &record.args().to_string()));
        }
    }

    fn flush(&self) {}
}
