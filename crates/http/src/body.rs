//! The body of an answer, while it arrives.

use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::{Frame, SizeHint};

use crate::error::{BoxError, io_kind};
use crate::{Error, ErrorKind};

/// A body that is still arriving. Dropping it ends the request.
pub struct Body {
    /// `None` after the end or an error.
    source: Option<UnsyncBoxBody<Bytes, BoxError>>,
    /// Gives the connection back to its pool. It is only called once the body has been read to its end.
    on_end: Option<Box<dyn FnOnce() + Send>>,
    /// Only the closing of the connection marks the end, and it counts even without TLS's `close_notify`.
    pub(crate) ends_at_any_close: bool,
    peer: String,
}

impl Body {
    /// Wraps the body that another HTTP client got from `peer`.
    pub fn new<B>(body: B, peer: &str) -> Self
    where
        B: hyper::body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let source = Some(body.map_err(Into::into).boxed_unsync());
        Self { source, on_end: None, ends_at_any_close: false, peer: peer.to_owned() }
    }

    pub(crate) fn on_end(self, on_end: impl FnOnce() + Send + 'static) -> Self {
        Self { on_end: Some(Box::new(on_end)), ..self }
    }

    /// The host and port that it comes from, for messages.
    pub fn peer(&self) -> &str {
        &self.peer
    }

    /// The next piece, or `None` at the end. Nothing is lost if the future is dropped.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        Ok(self.frame().await.transpose()?.map(|frame| frame.into_data().unwrap_or_default()))
    }

    /// Reads to the end, and decompresses if `headers` say so. Neither form may have more than `limit` bytes.
    pub async fn read(mut self, headers: &HeaderMap, limit: u64) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes, is_gzip(headers), limit, |_| {}).await?;
        // A growing buffer ends up to twice as large as its content, and callers keep many.
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// `progress` is told how many bytes have arrived so far. After an error, `bytes` has what came before it.
    pub(crate) async fn read_into(
        &mut self,
        bytes: &mut Vec<u8>,
        is_gzip: bool,
        limit: u64,
        progress: impl Fn(u64),
    ) -> Result<(), Error> {
        let mut sink = Limited { bytes, limit };
        if !is_gzip {
            return self.copy_to(&mut sink, limit, progress).await.map(drop);
        }
        let mut decoder = MultiGzDecoder::new(sink);
        if self.copy_to(&mut decoder, limit, progress).await? == 0 {
            return Ok(());
        }
        decoder.try_finish().map_err(|cause| self.unreadable(cause))
    }

    async fn copy_to(&mut self, sink: &mut impl Write, limit: u64, progress: impl Fn(u64)) -> Result<u64, Error> {
        let mut arrived = 0;
        while let Some(chunk) = self.chunk().await? {
            arrived += chunk.len() as u64;
            progress(arrived);
            sink.write_all(&chunk).map_err(|cause| self.unreadable(cause))?;
            // An endless gzip stream may decompress to nothing.
            if arrived > limit {
                return Err(self.unreadable(too_large(limit)));
            }
        }
        Ok(arrived)
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        let kind = if cause.kind() == io::ErrorKind::FileTooLarge { ErrorKind::TooLarge } else { ErrorKind::Corrupt };
        Error::new(kind, format!("cannot read the answer of {}: {cause}", self.peer)).caused_by(cause)
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let Some(source) = &mut self.source else { return Poll::Ready(None) };
        let failure = match ready!(Pin::new(source).poll_frame(context)) {
            Some(Ok(frame)) => return Poll::Ready(Some(Ok(frame))),
            Some(Err(cause)) => Some(cause),
            None => None,
        };
        self.source = None;
        Poll::Ready(match (failure, self.on_end.take()) {
            (None, Some(on_end)) => {
                on_end();
                None
            }
            (None, None) => None,
            (Some(cause), _) if self.ends_at_any_close && io_kind(&*cause) == Some(io::ErrorKind::UnexpectedEof) => {
                None
            }
            (Some(cause), _) => Some(Err(Error::lost(ErrorKind::CutShort, &self.peer, cause))),
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.source.as_ref().map_or_else(|| SizeHint::with_exact(0), UnsyncBoxBody::size_hint)
    }
}

pub(crate) fn is_gzip(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_ENCODING).is_some_and(|coding| coding.as_bytes().eq_ignore_ascii_case(b"gzip"))
}

struct Limited<'a> {
    bytes: &'a mut Vec<u8>,
    limit: u64,
}

impl Write for Limited<'_> {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let room = self.limit.saturating_sub(self.bytes.len() as u64);
        if room == 0 && !more.is_empty() {
            return Err(too_large(self.limit));
        }
        self.bytes.write(&more[..room.min(more.len() as u64) as usize])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MiB", limit >> 20))
}

#[cfg(test)]
mod tests {
    use http_body_util::Full;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    async fn length_of(compressed: Vec<u8>, limit: u64) -> Result<usize, ErrorKind> {
        let headers = HeaderMap::from_iter([(CONTENT_ENCODING, "gzip".try_into().unwrap())]);
        let body = Body::new(Full::new(Bytes::from(compressed)), "peer");
        body.read(&headers, limit).await.map(|bytes| bytes.len()).map_err(|error| error.kind())
    }

    #[tokio::test]
    async fn the_limit_holds_before_and_after_decompression() {
        assert_eq!(length_of(gzip(&[0; 100_000]), 100_000).await, Ok(100_000));
        assert_eq!(length_of(gzip(&[0; 100_001]), 100_000).await, Err(ErrorKind::TooLarge));
        assert_eq!(length_of(gzip(b"").repeat(100), 1000).await, Err(ErrorKind::TooLarge));
        assert_eq!(length_of(Vec::new(), 0).await, Ok(0));
    }

    #[tokio::test]
    async fn gzip_that_is_cut_anywhere_is_corrupt() {
        let (first, both) = (gzip(b"one ").len(), [gzip(b"one "), gzip(b"two")].concat());
        assert_eq!(length_of(both.clone(), 100).await, Ok(7));
        for length in (1..both.len()).filter(|length| *length != first) {
            assert_eq!(length_of(both[..length].to_vec(), 100).await, Err(ErrorKind::Corrupt), "{length}");
        }
    }
}
