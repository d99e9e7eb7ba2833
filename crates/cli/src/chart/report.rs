//! The chart and release libraries' errors and warnings, for the terminal.

use rk_chart::{ErrorKind, Warning};

use super::repository::explained;
use crate::diagnostic::Diagnostic;

/// What a command's failure says. A context around a release's error goes before its first message.
pub(super) fn failure(failure: &anyhow::Error) -> Vec<Diagnostic> {
    if let Some(cause) = failure.chain().next().and_then(|outermost| outermost.downcast_ref()) {
        return vec![explained(cause)];
    }
    let Some(cause) = failure.downcast_ref::<rk_release::Error>() else {
        return vec![failure.downcast_ref().map_or_else(|| Diagnostic::from(failure), error)];
    };
    let has_context = failure.chain().next().is_some_and(|outermost| !outermost.is::<rk_release::Error>());
    let mut said: Vec<_> = cause.diagnostics().cloned().collect();
    if cause.kind() == rk_release::ErrorKind::Connection {
        said[0] = said[0].clone().during("kubernetes cluster unreachable");
    }
    if has_context {
        said[0] = said[0].clone().during(failure);
    }
    said.iter().map(Diagnostic::error_of).collect()
}

pub(super) fn error(error: &rk_chart::Error) -> Diagnostic {
    let mut diagnostic = Diagnostic::error_of(error.diagnostic());
    if error.kind() == ErrorKind::MissingDependency {
        diagnostic = diagnostic.hint("`rk chart dependency build` fetches them");
    }
    if error.unchecked_output().is_some() {
        diagnostic = diagnostic.hint("--debug prints what the templates wrote");
    }
    diagnostic
}

pub(super) fn warn(warnings: &[Warning]) {
    for warning in warnings {
        Diagnostic::warning_of(warning).print();
    }
}

/// Prints what is wrong with the values, as errors if `strict`. Returns whether the command may succeed.
#[must_use]
pub(super) fn values(findings: &[Warning], strict: bool) -> bool {
    for finding in findings {
        if strict { Diagnostic::error_of(finding) } else { Diagnostic::warning_of(finding) }.print();
    }
    !strict || findings.is_empty()
}
