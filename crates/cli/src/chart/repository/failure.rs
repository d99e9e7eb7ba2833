//! The repository library's errors, as the command line prints them.

use rk_repository::{Error, ErrorKind};

use crate::diagnostic::Diagnostic;

pub(in crate::chart) fn explained(error: &Error) -> Diagnostic {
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
