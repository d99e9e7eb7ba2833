//! The library's events and errors as text.

use anyhow::{Result, anyhow};
use rk_apply::DryRun;
use rk_instances::{Error, Event, Report};

use crate::diagnostic::Diagnostic;
use crate::output::{Console, Lines};
use crate::session::Session;
use crate::terminal;

pub(super) fn show(event: Event<'_>, console: &mut Console, lines: &Lines) {
    match event {
        Event::Warning(said) => warn(said),
        Event::Objects(event) => console.show(event, lines),
        Event::Finished { report, elapsed, .. } => console.conclude(report, lines, elapsed),
        Event::Steps(steps) => terminal::say(&order(steps)),
        Event::LeftBehind(pvcs) => name_left_behind(pvcs, lines.dry_run),
        _ => {}
    }
}

pub(super) fn order(steps: &[Vec<String>]) -> String {
    let steps: Vec<_> = steps.iter().map(|step| step.join(" and ")).collect();
    format!("in this order, each ready before the next: {}", steps.join(", then "))
}

/// Leaves out the source line, since the message names the field already and there may be many warnings.
pub(super) fn warn(said: &rk_core::Diagnostic) {
    Diagnostic::warning_of(said).at(said.place().map(|place| place.without_excerpt())).print();
}

pub(super) fn name_left_behind(pvcs: &[String], dry_run: DryRun) {
    let verb = if dry_run == DryRun::None { "are" } else { "would be" };
    Diagnostic::warning(format!("these volume claims {verb} left behind: {}", pvcs.join(", ")))
        .hint("rk never deletes a claim, and an instance of the same name takes it up again")
        .print();
}

/// Keeps the objects' results for `--report`, and fails if something else stopped the run.
pub(super) fn conclude(session: &mut Session<'_>, report: &Report) -> Result<()> {
    session.report = Some(report.objects().clone());
    report.error().cloned().map(failure).map_or(Ok(()), Err)
}

/// Prints all of the error's problems but the last, which it gives as the error that ends the command.
pub(super) fn failure(error: Error) -> anyhow::Error {
    // `--report` takes the kind of a failed request from the original error.
    if let Some(cause) = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<rk_apply::Error>()) {
        return cause.clone().into();
    }
    let Some((last, earlier)) = error.problems().split_last() else { return anyhow!(error) };
    for problem in earlier {
        Diagnostic::error_of(problem.diagnostic()).print();
    }
    Diagnostic::error_of(last.diagnostic()).into()
}
