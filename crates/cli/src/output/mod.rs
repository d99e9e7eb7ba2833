//! How results are printed.

mod console;
pub(crate) mod diffs;
mod format;
mod go_template;
pub(crate) mod jsonpath;
mod lines;
mod progress;
mod report_file;
pub(crate) mod review;
mod wait_log;

pub(crate) use console::Console;
pub(crate) use format::Format;
pub(crate) use lines::{Lines, Wording};
pub(crate) use progress::{Progress, leave_on_screen};
pub(crate) use report_file::ReportFile;
