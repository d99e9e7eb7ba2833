//! The repository library's errors, with what to do about each kind.

use rk_repository::{Error, ErrorKind};

use crate::diagnostic::Diagnostic;

pub(in crate::chart) fn explained(error: Error) -> Diagnostic {
    let hint = match error.kind() {
        ErrorKind::UnknownRepository => {
            Some("`rk chart repo add NAME URL` adds a repository, and `repo list` shows all")
        }
        ErrorKind::NameTaken => Some("--force-update replaces it"),
        ErrorKind::StaleIndex => Some("`rk chart repo update` gets the latest indexes"),
        ErrorKind::Certificate => Some("--ca-file names the authority that issued the server's certificate"),
        ErrorKind::NotTls => Some("a registry without TLS needs --plain-http, and such a repository an http:// URL"),
        ErrorKind::Denied => Some(
            "check the login of `rk chart repo add`, `rk chart registry login` or --username and --password; \
             a repository's login goes to another host only with --pass-credentials",
        ),
        ErrorKind::Digest => Some(
            "nothing was saved; if the chart was published anew, run `rk chart repo update`; if the repository's own \
             index is stale, --skip-digest-check or RK_SKIP_DIGEST_CHECK=true takes the archive as Helm does",
        ),
        ErrorKind::OutOfSync => Some("`rk chart dependency update` writes the lock file anew"),
        _ => None,
    };
    let said = error.chart_error().map(rk_chart::Error::diagnostic);
    let place = said.and_then(|said| said.places().first());
    Diagnostic::error(&error).at(place).hints(hint.or(said.and_then(rk_chart::Diagnostic::hint)))
}
