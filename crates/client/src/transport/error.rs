//! Why a request got no answer, and what may be done about it.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, Hint, Remedy, hint};
use rk_http::ErrorKind;

use super::printable;

/// A request that got no complete answer.
#[derive(Clone, Debug)]
pub struct TransportError {
    pub(super) progress: Progress,
    said: Box<Diagnostic>,
    source: Option<Arc<rk_http::Error>>,
    is_write: bool,
}

/// How far a request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    /// This request cannot be put on the wire.
    Invalid,
    /// No request can work.
    Unreachable,
    /// The server provably did not act on the request.
    NotSent,
    /// The connection broke at some point after the request was handed to it.
    Dropped,
    /// The answer came too late or was unusable; asking again would do no better.
    Unfinished,
}

impl TransportError {
    pub(super) fn new(progress: Progress, message: impl AsRef<str>) -> Self {
        Self { progress, said: Diagnostic::new(printable(message.as_ref())).into(), source: None, is_write: false }
    }

    pub(super) fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(Progress::Invalid, message)
    }

    /// A failure that every other request would meet too. Nothing was sent.
    pub fn unreachable(message: impl AsRef<str>) -> Self {
        Self::new(Progress::Unreachable, message)
    }

    pub(crate) fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self { said: self.said.with_hint(hint).into(), ..self }
    }

    pub(super) fn of_write(self, is_write: bool) -> Self {
        Self { is_write, ..self }
    }

    /// All that it says: the cause, and its hint.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }

    /// What to do about it, if there is a likely cure.
    pub fn hint(&self) -> Option<Hint> {
        self.said.hints().first().cloned()
    }

    /// The HTTP status with which a proxy refused to connect.
    pub fn status(&self) -> Option<u16> {
        self.source.as_ref()?.status()
    }

    /// Whether this was a write that the server may have carried out.
    pub fn may_have_arrived(&self) -> bool {
        self.is_write && matches!(self.progress, Progress::Dropped | Progress::Unfinished)
    }

    /// Whether every other request would fail in the same way.
    pub fn is_unreachable(&self) -> bool {
        self.progress == Progress::Unreachable
    }
}

impl From<rk_http::Error> for TransportError {
    fn from(cause: rk_http::Error) -> Self {
        let progress = match cause.kind() {
            _ if cause.is_unreachable() => Progress::Unreachable,
            ErrorKind::Invalid => Progress::Invalid,
            ErrorKind::NotSent => Progress::NotSent,
            ErrorKind::Dropped | ErrorKind::CutShort => Progress::Dropped,
            _ => Progress::Unfinished,
        };
        let said = Diagnostic::new(printable(&cause.to_string())).with_hints(cure(cause.kind()));
        Self { progress, said: said.into(), source: Some(cause.into()), is_write: false }
    }
}

fn cure(kind: ErrorKind) -> Option<Hint> {
    Some(match kind {
        ErrorKind::Refused => hint!["check that the server is running, and that the host and port are right"],
        ErrorKind::Tunnel => {
            hint!["the proxy comes from proxy-url in the kubeconfig, or else from HTTPS_PROXY and NO_PROXY"]
        }
        ErrorKind::NotTls => hint!["if it serves plain HTTP, start its URL with http://"],
        ErrorKind::UnknownAuthority => {
            hint!["check certificate-authority in the kubeconfig: a cluster that was made anew has a new one"]
        }
        ErrorKind::WrongName => {
            hint!["use a name that the certificate has for the server, or give it as ", Remedy::TlsServerName]
        }
        ErrorKind::Alert => hint!["the server may need a client certificate, or a different one"],
        ErrorKind::TimedOut => hint![Remedy::RequestTimeout, " sets this limit"],
        _ => return None,
    })
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.said.fmt(f)
    }
}

impl Error for TransportError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|cause| cause as _)
    }
}
