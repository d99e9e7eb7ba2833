use std::fmt;
use std::path::Path;

use rk_core::{Diagnostic, Hint, Remedy, hint};

/// Why a chart could not be found, fetched or published. It never holds a password.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    status: Option<u16>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read, written or locked.
    Io,
    /// A name, a URL, a version range or a pattern is malformed, or a file is in the way.
    Argument,
    /// The list of repositories, the logins, a credential helper or a certificate cannot be used.
    Settings,
    /// The repository is not in the list.
    UnknownRepository,
    /// The list has another repository of that name.
    NameTaken,
    /// The cached index is missing or broken, or lacks the chart or its version.
    StaleIndex,
    /// The server has no such chart or version.
    NotFound,
    /// The server could not be reached, or stopped answering.
    Network,
    /// The server's certificate is not trusted.
    Certificate,
    /// The server does not speak TLS.
    NotTls,
    /// The server wants a login, or another one.
    Denied,
    /// The server sent an error, or something that is not what was asked for.
    Answer,
    /// What was downloaded does not have the digest that was announced.
    Digest,
    /// The lock file does not fit the declared dependencies.
    OutOfSync,
    /// A chart is malformed.
    Chart,
    /// One of the [`limits`](crate::limits) was reached.
    Limit,
    /// A provenance file is missing or damaged, is not about this archive, or was not signed by a trusted key.
    Signature,
    /// A plugin comes without a signature.
    Unsigned,
    /// The keyring cannot be read.
    Keyring,
    /// The keyring has no secret key of that name, or several.
    SigningKey,
    /// A plugin is malformed, cannot be installed, or has failed.
    Plugin,
    /// No plugin serves the scheme of a URL.
    UnknownScheme,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The fault in a chart behind it, which knows its file and line.
    pub fn chart_error(&self) -> Option<&rk_chart::Error> {
        self.source.as_ref()?.downcast_ref()
    }

    /// All that it says: the message, the place in a chart if it is about one, and hints.
    pub fn diagnostic(&self) -> Diagnostic {
        let said = Diagnostic::new(&self.message).with_hints(self.hint());
        match self.chart_error().map(rk_chart::Error::diagnostic) {
            Some(chart) => said.at(chart.place().cloned()).with_hints(chart.hints()),
            None => said,
        }
    }

    /// What to do about it, if there is a likely cure.
    pub fn hint(&self) -> Option<Hint> {
        use Remedy::*;
        Some(match self.kind {
            ErrorKind::UnknownRepository => {
                hint![AddRepository, " adds a repository, and ", ListRepositories, " shows all"]
            }
            ErrorKind::NameTaken => hint![ReplaceRepository, " replaces it"],
            ErrorKind::StaleIndex => hint![UpdateRepositories, " gets the latest indexes"],
            ErrorKind::Certificate => hint![CaFile, " names the authority that issued the server's certificate"],
            ErrorKind::NotTls => {
                hint!["a registry without TLS needs ", PlainHttp, ", and such a repository an http:// URL"]
            }
            ErrorKind::Denied => hint![
                hint!["check the login of ", AddRepository, ", ", RegistryLogin, " or ", Login],
                hint!["; a repository's login goes to another host only with ", PassCredentials],
            ],
            ErrorKind::Digest => hint![
                hint!["nothing was saved; if the chart was published anew, run ", UpdateRepositories],
                hint!["; if the repository's own index is stale, ", SkipDigestCheck, " takes the archive as Helm does"],
            ],
            ErrorKind::OutOfSync => hint![UpdateDependencies, " writes the lock file anew"],
            _ => return None,
        })
    }

    /// The HTTP status, if a server or a proxy refused.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, source: None }
    }

    pub(crate) fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Box::new(cause)), ..self }
    }

    pub(crate) fn with_status(self, status: impl Into<Option<u16>>) -> Self {
        Self { status: status.into(), ..self }
    }

    pub(crate) fn io(verb: &str, path: &Path, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display())).caused_by(cause)
    }

    pub(crate) fn yaml(kind: ErrorKind, cause: &rk_yaml::Error) -> Self {
        Self::new(kind, format!("line {}, column {}: {cause}", cause.line(), cause.column()))
    }

    /// Puts what was being done before the message.
    pub(crate) fn context(self, doing: impl fmt::Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

impl From<rk_chart::Error> for Error {
    fn from(cause: rk_chart::Error) -> Self {
        Self::new(ErrorKind::Chart, cause.diagnostic().message()).caused_by(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|cause| cause as _)
    }
}

/// A server's words, on one line and cut to a length that a message can hold.
pub(crate) fn excerpt(text: &str) -> String {
    const MOST_BYTES: usize = 300;
    let text = text.trim();
    let kept = &text[..text.floor_char_boundary(MOST_BYTES)];
    kept.replace(char::is_control, " ") + if kept.len() < text.len() { "..." } else { "" }
}
