//! The repository library's errors, as the command line prints them.

use rk_repository::Error;

use crate::diagnostic::Diagnostic;

pub(in crate::chart) fn explained(error: Error) -> Diagnostic {
    let hint = error.hint();
    let said = error.chart_error().map(rk_chart::Error::diagnostic);
    let place = said.and_then(|said| said.places().first());
    Diagnostic::error(&error).at(place).hints(hint).hints(said.and_then(rk_chart::Diagnostic::hint))
}
