//! The chart and release libraries' errors and warnings, for the terminal.

use rk_chart::ErrorKind;

use crate::diagnostic::Diagnostic;

/// A recursion can make a chain of any length.
const MAX_FURTHER_PLACES: usize = 12;

/// What a command's failure says. A context around a release's error goes before its first message.
pub(super) fn failure(failure: &anyhow::Error) -> Vec<Diagnostic> {
    let Some(cause) = failure.downcast_ref::<rk_release::Error>() else {
        return vec![failure.downcast_ref().map_or_else(|| Diagnostic::from(failure), error)];
    };
    let mut context = (failure.chain().len() > 1).then(|| format!("{failure}: "));
    let all = cause
        .diagnostics()
        .map(|said| of_release(Diagnostic::error(context.take().unwrap_or_default() + said.message()), said));
    all.collect()
}

pub(super) fn of_release(start: Diagnostic, said: &rk_release::Diagnostic) -> Diagnostic {
    said.details().fold(start.at(said.location()).hints(said.hints()), |all, (text, at)| all.detail(text, at))
}

pub(super) fn error(error: &rk_chart::Error) -> Diagnostic {
    let is_chain = matches!(error.kind(), ErrorKind::Template | ErrorKind::Output | ErrorKind::Limit);
    let said = error.diagnostic();
    let diagnostic =
        complete(Diagnostic::error(said.message()), said, if is_chain { "called from" } else { "also at" });
    let can_be_fetched = error.kind() == ErrorKind::MissingDependency;
    let diagnostic = diagnostic.hints(can_be_fetched.then_some("`rk chart dependency build` fetches them"));
    diagnostic.hints(error.unchecked_output().map(|_| "--debug prints what the templates wrote"))
}

pub(super) fn warn(warnings: &[rk_chart::Diagnostic]) {
    warnings.iter().for_each(|said| complete(Diagnostic::warning(said.message()), said, "also at").print());
}

/// Prints what is wrong with the values, as errors if `strict`. Returns whether the command may succeed.
#[must_use]
pub(super) fn values(findings: &[rk_chart::Diagnostic], strict: bool) -> bool {
    for said in findings {
        let start = if strict { Diagnostic::error(said.message()) } else { Diagnostic::warning(said.message()) };
        complete(start, said, "printed by").print();
    }
    !strict || findings.is_empty()
}

fn complete(diagnostic: Diagnostic, said: &rk_chart::Diagnostic, label: &str) -> Diagnostic {
    let mut places = said.places().iter();
    let diagnostic = diagnostic.at(places.next()).hints(said.hint());
    places.take(MAX_FURTHER_PLACES).fold(diagnostic, |diagnostic, place| diagnostic.detail(label, Some(place)))
}
