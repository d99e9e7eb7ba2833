//! The repository library's errors, as the command line prints them.

use rk_repository::Error;

use crate::diagnostic::Diagnostic;

pub(in crate::chart) fn explained(error: Error) -> Diagnostic {
    Diagnostic::error_of(&error.diagnostic())
}
