//! What a server answered: whole, or line by line.

use std::{fmt, mem};

use bytes::{Bytes, BytesMut};
use http::header::WARNING;
use http::{HeaderMap, Response};
use rk_http::Body;

use super::error::Progress;
use super::{TransportError, printable};

const MAX_REPLY_BYTES: u64 = 1 << 30;
/// Far above the largest object, so only a server that never ends a line meets it.
const MAX_LINE_BYTES: usize = 64 << 20;

/// A complete answer, whatever its status.
#[derive(Clone)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The body, decompressed.
    pub body: Bytes,
    /// The texts of the server's `Warning` headers.
    pub warnings: Vec<String>,
    pub(crate) headers: HeaderMap,
    /// The request was sent again after a server error, and may have taken effect the first time.
    pub follows_failure: bool,
}

impl Reply {
    /// Reads and decompresses the body.
    pub(super) async fn read(response: Response<Body>) -> Result<Self, TransportError> {
        let (head, body) = response.into_parts();
        let bytes = body.read(&head.headers, MAX_REPLY_BYTES).await?;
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

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the body is a Status, with which the API server reports on a request and a gateway does not.
    pub fn is_status(&self) -> bool {
        #[derive(serde::Deserialize)]
        struct Head {
            kind: String,
        }
        // A struct can be read from a list too.
        self.body.trim_ascii_start().starts_with(b"{")
            && serde_json::from_slice(&self.body).is_ok_and(|head: Head| head.kind == "Status")
    }

    /// Whether it is Go's plain 404, which is how the API server answers for a group or kind that it does not serve.
    pub fn is_plain_not_found(&self) -> bool {
        self.status == 404 && self.body.trim_ascii() == b"404 page not found"
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").field("status", &self.status).field("bytes", &self.body.len()).finish_non_exhaustive()
    }
}

/// The lines of a watch, as they arrive. Dropping it ends the request.
pub struct Lines {
    /// `None` after an error.
    body: Option<Body>,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
}

impl Lines {
    pub(super) fn new(body: Body) -> Self {
        Self { body: Some(body), buffer: BytesMut::new(), searched: 0 }
    }

    /// The next line that is not blank, without its line break. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Result<Bytes, TransportError>> {
        loop {
            if let Some(offset) = self.buffer.iter().skip(self.searched).position(|&byte| byte == b'\n') {
                let line = self.buffer.split_to(mem::take(&mut self.searched) + offset + 1).freeze();
                match line.trim_ascii() {
                    [] => continue,
                    text => return Some(Ok(line.slice_ref(text))),
                }
            }
            self.searched = self.buffer.len();
            let body = self.body.as_mut()?;
            let error = match body.chunk().await {
                Ok(Some(_)) if self.searched > MAX_LINE_BYTES => {
                    let message = format!("cannot read the answer of {}: a line does not end", body.peer());
                    TransportError::new(Progress::Unfinished, message)
                }
                Ok(Some(chunk)) => {
                    self.buffer.extend_from_slice(&chunk);
                    continue;
                }
                Ok(None) if self.buffer.is_empty() => return None,
                Ok(None) => {
                    self.buffer.extend_from_slice(b"\n");
                    continue;
                }
                Err(error) => error.into(),
            };
            (self.body, self.buffer, self.searched) = (None, BytesMut::new(), 0);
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
