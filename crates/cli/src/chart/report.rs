//! The chart and release libraries' errors and warnings, for the terminal.

use std::fmt;

use rk_chart::{ErrorKind, Warning};

use crate::diagnostic::Diagnostic;

/// A failure with the words that Helm puts before it, such as `UPGRADE FAILED`.
#[derive(Debug)]
pub(super) struct Prefixed(pub(super) &'static str, pub(super) anyhow::Error);

impl fmt::Display for Prefixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0, self.1)
    }
}

impl std::error::Error for Prefixed {}

/// What a command's failure says.
pub(crate) fn failure(failure: &anyhow::Error) -> Vec<Diagnostic> {
    if let Some(Prefixed(words, cause)) = failure.downcast_ref() {
        return first_during(self::failure(cause), words);
    }
    if let Some(cause) = failure.chain().next().and_then(|outermost| outermost.downcast_ref()) {
        return vec![explained(cause)];
    }
    let Some(cause) = failure.downcast_ref::<rk_release::Error>() else {
        return vec![failure.downcast_ref().map_or_else(|| Diagnostic::from(failure), error)];
    };
    let said = cause.diagnostics().map(Diagnostic::error_of).collect();
    match cause.kind() {
        rk_release::ErrorKind::Connection => first_during(said, "kubernetes cluster unreachable"),
        _ => said,
    }
}

fn first_during(said: Vec<Diagnostic>, words: &str) -> Vec<Diagnostic> {
    let mut said = said.into_iter();
    said.next().map(|first| first.during(words)).into_iter().chain(said).collect()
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

/// An error of the repository library, with the flag that would help.
pub(super) fn explained(error: &rk_repository::Error) -> Diagnostic {
    use rk_repository::ErrorKind;
    let hint = match error.kind() {
        ErrorKind::Keyring => Some("--keyring names a file of keys, such as `gpg --export` writes"),
        ErrorKind::SigningKey => {
            Some("--key and --keyring name one key of a file that `gpg --export-secret-keys` wrote")
        }
        ErrorKind::Unsigned => Some("if you trust the source, use --verify=false to skip verification"),
        ErrorKind::UnknownScheme => Some("a plugin can serve this scheme; see `rk chart plugin install`"),
        _ => None,
    };
    Diagnostic::error_of(&error.diagnostic()).hints(hint)
}
