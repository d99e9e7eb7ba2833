//! The changes of a dry run, as `diff -u` or another program shows them.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use anstyle::Style;
use anyhow::{Context, Result, bail};
use rk_apply::{Entry, Outcome};

use crate::diagnostic::Diagnostic;
use crate::scratch::Scratch;
use crate::terminal::{self, BOLD, CYAN, GREEN, RED, for_output};

const EXTERNAL_DIFF: &str = "KUBECTL_EXTERNAL_DIFF";

/// Prints what a dry run would change in each object, and tells whether that is anything.
pub(crate) fn show(entries: &[Entry], shows_managed_fields: bool) -> Result<bool> {
    show_with(entries, Vec::new(), shows_managed_fields)
}

/// The same, and among them `others` that no entry stands for.
pub(crate) fn show_with(entries: &[Entry], others: Vec<rk_apply::Diff>, shows_managed_fields: bool) -> Result<bool> {
    let program = std::env::var(EXTERNAL_DIFF).unwrap_or_default();
    let compare = if shows_managed_fields { rk_apply::Diff::with_managed_fields } else { rk_apply::Diff::of };
    // The last entry for an object is the one that stands.
    let last_entries: BTreeMap<_, _> = entries.iter().map(|entry| (entry.id(), entry)).collect();
    let is_wanted =
        |entry: &&Entry| entry.outcome() != Outcome::Unchanged || shows_managed_fields || !program.is_empty();
    let mut diffs: Vec<_> = last_entries.into_values().filter(is_wanted).map(compare).chain(others).collect();
    diffs.sort_by(|a, b| a.name().cmp(b.name()));
    if !program.is_empty() {
        return run_external(&program, &diffs);
    }
    diffs.retain(|diff| !diff.is_empty());
    diffs.iter().for_each(print);
    Ok(!diffs.is_empty())
}

fn print(diff: &rk_apply::Diff) {
    let [live, merged] = ["LIVE", "MERGED"].map(|folder| quoted(&format!("{folder}/{}", diff.name())));
    let head = format!("diff -u -N {live} {merged}\n--- {live}\n+++ {merged}");
    let mut text = format!("{}\n", for_output(BOLD, &head));
    for line in diff.hunks().split_terminator('\n') {
        let style = match line.chars().next() {
            Some('-') => RED,
            Some('+') => GREEN,
            Some('@') => CYAN,
            _ => Style::new(),
        };
        text.extend([&*for_output(style, line), "\n"]);
    }
    terminal::print(text);
}

/// A path as GNU diff prints it: in C's notation if it has a space or anything but plain ASCII.
fn quoted(path: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'\t' | b'\n' | b'\r' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let escaped: String = path.bytes().map(escape).collect();
    if escaped == path && !path.contains(' ') { escaped } else { format!("\"{escaped}\"") }
}

fn folder<'d>(prefix: &str, files: impl Iterator<Item = (&'d str, &'d str)>) -> Result<Scratch> {
    let write = || {
        let folder = Scratch::new(prefix)?;
        for (name, text) in files {
            // A namespace or kind that the server would refuse must not lead out of the folder.
            folder.write(&name.replace(std::path::is_separator, "_"), text)?;
        }
        std::io::Result::Ok(folder)
    };
    write().context("cannot write the objects to a temporary folder")
}

fn run_external(command_line: &str, diffs: &[rk_apply::Diff]) -> Result<bool> {
    // As with kubectl, a new object has an empty live file, and a pruned one has no merged file.
    let live = folder("LIVE-", diffs.iter().map(|diff| (diff.name(), diff.live())))?;
    let merged = diffs.iter().filter(|diff| !diff.merged().is_empty()).map(|diff| (diff.name(), diff.merged()));
    let merged = folder("MERGED-", merged)?;

    let mut words = command_line.split(' ').filter(|word| !word.is_empty());
    let program = words.next().unwrap_or_default();
    let is_plain = |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '=');
    let (arguments, dropped): (Vec<_>, Vec<_>) = words.partition(is_plain);
    for word in dropped {
        let warning = Diagnostic::warning(format!("{word:?} in {EXTERNAL_DIFF} is left out, as kubectl leaves it out"));
        warning.hint("only letters, digits, - and = are passed on; put the command in a script").print();
    }
    let status = Command::new(program).args([live.path(), merged.path()]).args(arguments).stdin(Stdio::null()).status();
    let status = status.with_context(|| format!("failed to run {program:?}"))?;
    match status.code() {
        Some(0) => Ok(false),
        Some(1) => Ok(true),
        _ => bail!("failed to run {program:?}: {status}"),
    }
}
