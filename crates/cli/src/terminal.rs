//! Standard output and standard error. A failure to print never cuts a run short.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

static OUTPUT_FAILURE: OnceLock<io::Error> = OnceLock::new();
static OUTPUT_IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
static OUTPUT_HAS_COLOUR: LazyLock<bool> = LazyLock::new(|| AutoStream::choice(&io::stdout()) != ColorChoice::Never);
static ERRORS_HAVE_COLOUR: LazyLock<bool> = LazyLock::new(|| AutoStream::choice(&io::stderr()) != ColorChoice::Never);

/// Writes to standard output as it is. Once that has failed, it writes nothing more.
pub(crate) fn print(bytes: impl AsRef<[u8]>) {
    let mut stdout = io::stdout().lock();
    if OUTPUT_FAILURE.get().is_none()
        && let Err(error) = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush())
    {
        OUTPUT_FAILURE.get_or_init(|| error);
    }
}

/// Prints what a chart or a repository wrote: on a terminal it is made harmless, and elsewhere every byte stays.
pub(crate) fn print_foreign(bytes: impl AsRef<[u8]>) {
    if *OUTPUT_IS_TERMINAL {
        print(harmless(&String::from_utf8_lossy(bytes.as_ref()).replace("\r\n", "\n")).as_bytes());
    } else {
        print(bytes);
    }
}

/// Prints a line that may hold a server's or a chart's words.
pub(crate) fn print_line(line: impl AsRef<str>) {
    print(format!("{}\n", for_output(Style::new(), line.as_ref())));
}

/// Writes a line to standard error.
pub(crate) fn say(line: &str) {
    // There is nowhere left to report a failure of this.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Why output was lost, unless its reader simply left.
pub(crate) fn output_failure() -> Option<&'static io::Error> {
    OUTPUT_FAILURE.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
}

pub(crate) fn errors_have_colour() -> bool {
    *ERRORS_HAVE_COLOUR
}

/// Text for standard output: on a terminal it is made harmless and styled, and elsewhere it stays as it is.
pub(crate) fn for_output(style: Style, text: &str) -> Cow<'_, str> {
    let text = if *OUTPUT_IS_TERMINAL { harmless(text) } else { text.into() };
    if *OUTPUT_HAS_COLOUR && !style.is_plain() { format!("{style}{text}{style:#}").into() } else { text }
}

/// Text for standard error.
pub(crate) fn for_errors(style: Style, text: &str) -> Cow<'_, str> {
    let text = harmless(text);
    if errors_have_colour() && !style.is_plain() { format!("{style}{text}{style:#}").into() } else { text }
}

/// Text with the control characters spelt out that would steer a terminal.
pub(crate) fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// "1 object", "2 objects".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
