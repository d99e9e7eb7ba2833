//! What a server answered: whole, or line by line.

use std::io::{self, Read};
use std::time::Duration;
use std::{fmt, mem};

use bytes::{Bytes, BytesMut};
use flate2::bufread::MultiGzDecoder;
use http::header::{CONTENT_ENCODING, RETRY_AFTER, WARNING};
use http::{HeaderMap, Response};
use http_body_util::BodyExt;

use super::pool::Lease;
use super::{TransportError, printable};

/// Far above the largest object, so only a server that never ends a line meets it.
const MAX_LINE_BYTES: usize = 64 << 20;

/// A complete answer, whatever its status.
#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Bytes,
    pub(crate) warnings: Vec<String>,
    pub(crate) headers: HeaderMap,
    /// The request was sent again after a server error, and may have taken effect the first time.
    pub(crate) follows_failure: bool,
}

impl Reply {
    /// Reads and decompresses the body, which may grow to `limit` bytes.
    pub(super) async fn read(response: Response<Body>, limit: usize) -> Result<Self, TransportError> {
        let (head, mut body) = response.into_parts();
        let mut bytes = body.whole(limit).await?;
        let coding = head.headers.get(CONTENT_ENCODING);
        if coding.is_some_and(|coding| coding.as_bytes().eq_ignore_ascii_case(b"gzip")) && !bytes.is_empty() {
            bytes = gunzip(&bytes, limit).map_err(|error| body.unreadable(&error))?;
        }
        let warnings =
            head.headers.get_all(WARNING).iter().flat_map(|value| parse_warnings(value.as_bytes())).collect();
        Ok(Self {
            status: head.status.as_u16(),
            body: bytes.into(),
            warnings,
            headers: head.headers,
            follows_failure: false,
        })
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the body is a Status, with which the API server reports on a request and a gateway does not.
    pub(crate) fn is_status(&self) -> bool {
        #[derive(serde::Deserialize)]
        struct Head {
            kind: String,
        }
        // A struct can be read from a list too.
        self.body.trim_ascii_start().starts_with(b"{")
            && serde_json::from_slice(&self.body).is_ok_and(|head: Head| head.kind == "Status")
    }

    /// Whether it is Go's plain 404, which is how the API server answers for a group or kind that it does not serve.
    pub(crate) fn is_plain_not_found(&self) -> bool {
        self.status == 404 && self.body.trim_ascii() == b"404 page not found"
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok().map(Duration::from_secs)
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").field("status", &self.status).field("bytes", &self.body.len()).finish_non_exhaustive()
    }
}

/// A body that is still arriving.
pub(super) struct Body {
    source: Source,
    peer: String,
}

enum Source {
    Pooled(hyper::body::Incoming, Lease),
    #[cfg(feature = "kube")]
    Kube(kube::client::Body),
    Ended,
}

impl Body {
    pub(super) fn pooled(incoming: hyper::body::Incoming, lease: Lease, peer: &str) -> Self {
        Self { source: Source::Pooled(incoming, lease), peer: peer.to_owned() }
    }

    #[cfg(feature = "kube")]
    pub(super) fn kube(body: kube::client::Body, peer: &str) -> Self {
        Self { source: Source::Kube(body), peer: peer.to_owned() }
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        let peer = &self.peer;
        let frame = match &mut self.source {
            Source::Pooled(body, _) => body.frame().await.transpose().map_err(|e| TransportError::cut_short(peer, &e)),
            #[cfg(feature = "kube")]
            Source::Kube(body) => body.frame().await.transpose().map_err(|e| TransportError::cut_short(peer, &e)),
            Source::Ended => Ok(None),
        };
        match frame {
            Ok(Some(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
            Ok(None) => {
                if let Source::Pooled(_, lease) = mem::replace(&mut self.source, Source::Ended) {
                    lease.finish();
                }
                Ok(None)
            }
            Err(error) => {
                self.source = Source::Ended;
                Err(error)
            }
        }
    }

    /// Joined at the end, because a report keeps many answers, and a growing buffer ends up to twice as large.
    async fn whole(&mut self, limit: usize) -> Result<Vec<u8>, TransportError> {
        let (mut chunks, mut length) = (Vec::new(), 0);
        while let Some(chunk) = self.chunk().await? {
            length += chunk.len();
            if length > limit {
                return Err(self.unreadable(&too_large(limit)));
            }
            chunks.push(chunk);
        }
        Ok(chunks.concat())
    }

    fn unreadable(&self, reason: &dyn fmt::Display) -> TransportError {
        TransportError::unfinished(format!("cannot read the answer of {}: {reason}", self.peer))
    }
}

fn gunzip(compressed: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    // The trailer states the length, which serves to reserve room and is not trusted further.
    let stated = compressed.last_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize);
    let mut bytes = Vec::with_capacity(stated.min(compressed.len().saturating_mul(100)).min(limit));
    let length = MultiGzDecoder::new(compressed).take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if length > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it is larger than {} MiB", limit >> 20))
}

/// The lines of a watch, as they arrive. Dropping it ends the request.
pub(crate) struct Lines {
    body: Body,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
}

impl Lines {
    pub(super) fn new(body: Body) -> Self {
        Self { body, buffer: BytesMut::new(), searched: 0 }
    }

    /// The next line that is not blank, without its line break. Nothing is lost if the future is dropped.
    pub(crate) async fn next(&mut self) -> Option<Result<Bytes, TransportError>> {
        loop {
            if let Some(offset) = self.buffer.iter().skip(self.searched).position(|&byte| byte == b'\n') {
                let line = self.buffer.split_to(mem::take(&mut self.searched) + offset + 1).freeze();
                match line.trim_ascii() {
                    [] => continue,
                    text => return Some(Ok(line.slice_ref(text))),
                }
            }
            self.searched = self.buffer.len();
            let error = match self.body.chunk().await {
                Ok(Some(_)) if self.searched > MAX_LINE_BYTES => self.body.unreadable(&"a line does not end"),
                Ok(Some(chunk)) => {
                    self.buffer.extend_from_slice(&chunk);
                    continue;
                }
                Ok(None) if self.buffer.is_empty() => return None,
                Ok(None) => {
                    self.buffer.extend_from_slice(b"\n");
                    continue;
                }
                Err(error) => error,
            };
            (self.body.source, self.buffer, self.searched) = (Source::Ended, BytesMut::new(), 0);
            return Some(Err(error));
        }
    }
}

/// The texts of a header such as `299 - "one", 299 - "two" "date"`. Other codes come from caches, not from Kubernetes.
fn parse_warnings(header: &[u8]) -> Vec<String> {
    let header = String::from_utf8_lossy(header);
    let mut rest = header.chars();
    let mut warnings = Vec::new();
    loop {
        let code_and_agent: String = rest.by_ref().take_while(|&c| c != '"').collect();
        let mut text = String::new();
        loop {
            match rest.next() {
                Some('"') => break,
                Some('\\') => text.extend(rest.next()),
                Some(other) => text.push(other),
                None => return warnings,
            }
        }
        if code_and_agent.trim_start_matches([',', ' ']).starts_with("299 ") && !text.is_empty() {
            warnings.push(printable(&text));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse_warnings;

    #[test]
    fn warnings_are_split_and_unquoted() {
        let header =
            r#"299 - "unknown field \"a, b\\\"", 110 cache "stale", 299 - "é" "Sat, 25 Aug 2012", 299 - "open"#;
        assert_eq!(parse_warnings(header.as_bytes()), [r#"unknown field "a, b\""#, "é"]);
    }

    #[test]
    fn a_warning_cannot_steer_the_terminal() {
        assert_eq!(parse_warnings("299 - \"a\u{9b}2J\"".as_bytes()), ["a\\u{9b}2J"]);
    }
}
