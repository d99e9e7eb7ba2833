//! The repository library's errors, as the command line prints them.

use rk_repository::Error;

use crate::diagnostic::Diagnostic;

pub(in crate::chart) fn explained(error: Error) -> Diagnostic {
    let hint = error.hint();
    let said = error.chart_error().map(rk_chart::Error::diagnostic);
    let place = said.and_then(|said| said.place());
    Diagnostic::error(&error).at(place).hints(hint).hints(said.into_iter().flat_map(rk_chart::Diagnostic::hints))
}
