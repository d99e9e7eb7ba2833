//! The chart library's errors and warnings, for the terminal.

use rk_chart::{ErrorKind, Place};

use crate::diagnostic::{Diagnostic, Location};

/// A recursion can make a chain of any length.
const MAX_FURTHER_PLACES: usize = 12;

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

impl From<&Place> for Location {
    fn from(place: &Place) -> Self {
        let excerpt = place.excerpt().map(|(text, marked)| {
            let start = text[..marked.start].rfind('\n').map_or(0, |newline| newline + 1);
            let line = text[start..].lines().next().unwrap_or_default();
            (line.to_owned(), marked.start - start..line.len().min(marked.end - start))
        });
        Self { file: place.file().into(), line: place.line(), column: place.column(), excerpt }
    }
}
