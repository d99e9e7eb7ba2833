//! Why a request got no answer, and what may be done about it.

use std::error::Error;
use std::time::Duration;
use std::{io, iter};

use super::printable;

type Cause<'a> = &'a (dyn Error + 'static);

/// A request that got no complete answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct TransportError {
    pub(super) fault: Fault,
    message: String,
    hint: Option<String>,
    is_write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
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
    fn new(fault: Fault, message: &str) -> Self {
        Self { fault, message: printable(message), hint: None, is_write: false }
    }

    pub(super) fn invalid(message: String) -> Self {
        Self::new(Fault::Invalid, &message)
    }

    pub(crate) fn unreachable(message: impl AsRef<str>) -> Self {
        Self::new(Fault::Unreachable, message.as_ref())
    }

    pub(super) fn unfinished(message: String) -> Self {
        Self::new(Fault::Unfinished, &message)
    }

    pub(super) fn timed_out(peer: &str, limit: Duration) -> Self {
        Self::unfinished(format!("the request to {peer} timed out after {limit:?}"))
    }

    pub(super) fn not_sent(peer: &str) -> Self {
        Self::new(Fault::NotSent, &format!("{peer} closed the connection before it took the request"))
    }

    /// The connection broke while the body of the answer was arriving.
    pub(super) fn cut_short(peer: &str, error: Cause<'_>) -> Self {
        Self::new(Fault::Dropped, &format!("the connection to {peer} was lost: {}", root_cause(error)))
    }

    /// A request failed before the head of its answer arrived.
    pub(super) fn unanswered(peer: &str, error: Cause<'_>) -> Self {
        let turned_away = |error: &h2::Error| {
            error.is_remote() && (error.is_go_away() || error.reason() == Some(h2::Reason::REFUSED_STREAM))
        };
        if find::<h2::Error>(error).is_some_and(turned_away) {
            Self::not_sent(peer)
        } else if root_cause(error).starts_with("received fatal alert") {
            // TLS 1.3 turns down a client certificate after the handshake, and h2 keeps only the text of that error.
            Self::unreachable(format!("{peer} ended the TLS session: {}", root_cause(error)))
                .with_hint("the server may need a client certificate, or a different one")
        } else if find::<hyper_util::client::legacy::Error>(error).is_some_and(|error| error.is_connect()) {
            Self::cannot_connect(peer, error)
        } else {
            Self::cut_short(peer, error)
        }
    }

    pub(super) fn cannot_connect(peer: &str, error: Cause<'_>) -> Self {
        if find::<io::Error>(error).is_some_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            Self::unreachable(format!("the connection to {peer} was refused"))
                .with_hint("check that the server is running, and that the host and port are right")
        } else {
            Self::unreachable(format!("cannot connect to {peer}: {}", root_cause(error)))
        }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(super) fn of_write(mut self, is_write: bool) -> Self {
        self.is_write = is_write;
        self
    }

    pub(crate) fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether this was a write that the server may have carried out.
    pub(crate) fn may_have_arrived(&self) -> bool {
        self.is_write && matches!(self.fault, Fault::Dropped | Fault::Unfinished)
    }

    /// Whether every other request would fail in the same way.
    pub(crate) fn is_unreachable(&self) -> bool {
        self.fault == Fault::Unreachable
    }
}

fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    iter::successors(Some(error), |&error| error.source())
}

fn find<T: Error + 'static>(error: Cause<'_>) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn root_cause(error: Cause<'_>) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
