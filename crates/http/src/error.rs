//! Why a request got no complete answer.

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io, iter};

pub(crate) type BoxError = Box<dyn StdError + Send + Sync>;

/// A request that got no complete answer. It holds no password and no query, but may quote a peer's own words.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    status: Option<u16>,
    source: Option<Arc<dyn StdError + Send + Sync>>,
}

/// How far a request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The URL or the request cannot be put on the wire.
    Invalid,
    /// `HTTPS_PROXY` or `HTTP_PROXY` is no usable URL.
    ProxyVariable,
    /// Nothing listens on the port.
    Refused,
    /// No connection could be made, for another reason.
    Connect,
    /// The proxy did not open a tunnel to the server.
    Tunnel,
    /// The peer does not speak TLS.
    NotTls,
    /// No trusted authority issued the peer's certificate.
    UnknownAuthority,
    /// The peer's certificate is for other names.
    WrongName,
    /// The peer's certificate has another flaw.
    Certificate,
    /// The server ended the TLS session, as it does when it misses a client certificate.
    Alert,
    /// The server closed the connection, and provably did not act on the request.
    NotSent,
    /// The connection broke after the request was handed to it, and before an answer began.
    Dropped,
    /// The connection broke while the body of the answer was arriving.
    CutShort,
    /// The answer came too late.
    TimedOut,
    /// The body is larger than the limit.
    TooLarge,
    /// The body cannot be decompressed.
    Corrupt,
    /// A redirect leads where the client does not go.
    BadRedirect,
    /// There are more than [`MAX_REDIRECTS`](crate::MAX_REDIRECTS) redirects.
    TooManyRedirects,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, source: None }
    }

    pub(crate) fn caused_by(self, cause: impl Into<BoxError>) -> Self {
        Self { source: Some(cause.into().into()), ..self }
    }

    pub(crate) fn with_status(self, status: Option<u16>) -> Self {
        Self { status, ..self }
    }

    /// The time limit of a request to `peer` has run out.
    pub fn timed_out(peer: &str, limit: Duration) -> Self {
        Self::new(ErrorKind::TimedOut, format!("the request to {peer} timed out after {limit:?}"))
    }

    /// Classifies the failure of a hyper client, before the head of the answer arrived.
    pub fn unanswered(peer: &str, cause: impl Into<BoxError>) -> Self {
        let cause = cause.into();
        let is_turned_away = |error: &h2::Error| {
            error.is_remote() && (error.is_go_away() || error.reason() == Some(h2::Reason::REFUSED_STREAM))
        };
        let reason = root_cause(&*cause);
        if find(&*cause).is_some_and(is_turned_away) {
            Self::not_sent(peer).caused_by(cause)
        } else if reason.starts_with("received fatal alert") {
            // TLS 1.3 turns down a client certificate after the handshake, and h2 keeps only the text of that error.
            Self::new(ErrorKind::Alert, format!("{peer} ended the TLS session: {reason}")).caused_by(cause)
        } else if find(&*cause).is_some_and(hyper_util::client::legacy::Error::is_connect) {
            Self::cannot_connect(peer, cause)
        } else {
            Self::lost(ErrorKind::Dropped, peer, cause)
        }
    }

    pub(crate) fn not_sent(peer: &str) -> Self {
        Self::new(ErrorKind::NotSent, format!("{peer} closed the connection before it took the request"))
    }

    pub(crate) fn lost(kind: ErrorKind, peer: &str, cause: BoxError) -> Self {
        Self::new(kind, format!("the connection to {peer} was lost: {}", root_cause(&*cause))).caused_by(cause)
    }

    pub(crate) fn cannot_connect(peer: &str, cause: BoxError) -> Self {
        let error = if io_kind(&*cause) == Some(io::ErrorKind::ConnectionRefused) {
            Self::new(ErrorKind::Refused, format!("the connection to {peer} was refused"))
        } else {
            Self::new(ErrorKind::Connect, format!("cannot connect to {peer}: {}", root_cause(&*cause)))
        };
        error.caused_by(cause)
    }

    /// How far the request got.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The HTTP status with which a proxy refused a tunnel.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// Whether the server cannot be reached at all, so that nothing was sent and any other request would fail too.
    pub fn is_unreachable(&self) -> bool {
        use ErrorKind::*;
        matches!(self.kind, Refused | Connect | Tunnel | NotTls | UnknownAuthority | WrongName | Certificate | Alert)
    }

    /// Whether the peer closed the connection before it began to answer, as it may with one that was idle.
    pub fn is_hang_up(&self) -> bool {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        let is_closed = matches!(io_kind(self), Some(BrokenPipe | ConnectionReset | UnexpectedEof));
        let is_unanswered = find(self).is_some_and(|it: &hyper::Error| it.is_incomplete_message() || it.is_canceled());
        match self.kind {
            ErrorKind::NotSent => true,
            ErrorKind::Dropped | ErrorKind::Connect => is_closed || is_unanswered,
            _ => false,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.source.as_deref().map(|cause| cause as _)
    }
}

type Cause<'a> = &'a (dyn StdError + 'static);

fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    iter::successors(Some(error), |&error| error.source())
}

fn find<T: StdError + 'static>(error: Cause<'_>) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

pub(crate) fn io_kind(error: Cause<'_>) -> Option<io::ErrorKind> {
    find(error).map(io::Error::kind)
}

pub(crate) fn root_cause(error: Cause<'_>) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
