//! How results are printed.

mod console;
mod format;
pub(crate) mod jsonpath;
mod lines;
mod progress;
mod report_file;

pub(crate) use console::Console;
pub(crate) use format::Format;
pub(crate) use lines::{Lines, Wording};
pub(crate) use progress::leave_on_screen;
pub(crate) use report_file::ReportFile;
