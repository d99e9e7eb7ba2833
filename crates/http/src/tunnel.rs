//! Asking a proxy for a byte stream to a server, with hyper-util's tunnels.

use std::sync::{Arc, OnceLock};
use std::{future, io};

use http::header::USER_AGENT;
use http::{HeaderMap, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::InspectReader;
use tower::{Service, ServiceExt};

use crate::Login;
use crate::error::{BoxError, root_cause};

pub(crate) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}
pub(crate) type Stream = Box<dyn Io>;

/// Why a proxy opened no tunnel.
pub(crate) struct Refusal {
    pub(crate) cause: BoxError,
    /// The start of the proxy's answer. hyper-util's errors leave out what it said.
    answer: Vec<u8>,
}

impl Refusal {
    /// The status and its phrase, such as `407 Log in`.
    fn status_line(&self) -> Option<String> {
        let answer = String::from_utf8_lossy(self.answer.strip_prefix(b"HTTP/")?);
        Some(answer.lines().next()?.split_once(' ')?.1.replace(char::is_control, " "))
    }

    pub(crate) fn status(&self) -> Option<u16> {
        self.status_line()?.get(..3)?.parse().ok()
    }

    pub(crate) fn reason(&self) -> String {
        self.status_line().map_or_else(|| root_cause(&*self.cause), |status| format!("it answered {status}"))
    }

    /// Whether a SOCKS5 proxy agreed to check a user name and password.
    pub(crate) fn asked_for_login(&self) -> bool {
        self.answer.starts_with(&[5, 2])
    }
}

/// HTTP `CONNECT`.
pub(crate) async fn http(proxy: Stream, target: Uri, login: Option<Login>) -> Result<Stream, Refusal> {
    let (connector, answer) = connected(proxy);
    let mut tunnel = Tunnel::new(Uri::default(), connector);
    tunnel = tunnel.with_headers(HeaderMap::from_iter([(USER_AGENT, crate::user_agent())]));
    if let Some(login) = login {
        tunnel = tunnel.with_auth(login.basic());
    }
    opened(tunnel.oneshot(target).await, &answer)
}

/// SOCKS5. The proxy resolves the name, as it does for Go's clients.
pub(crate) async fn socks5(proxy: Stream, target: Uri, login: Option<Login>) -> Result<Stream, Refusal> {
    let (connector, answer) = connected(proxy);
    let mut tunnel = SocksV5::new(Uri::default(), connector);
    if let Some(Login { name, password }) = login {
        tunnel = tunnel.with_auth(String::from_utf8_lossy(&name).into(), String::from_utf8_lossy(&password).into());
    }
    opened(tunnel.oneshot(target).await, &answer)
}

type Connecting = future::Ready<io::Result<TokioIo<Stream>>>;
type FirstRead = Arc<OnceLock<Vec<u8>>>;

/// A connector that hands out a stream which is open already, and the first bytes that are read from that stream.
fn connected(
    stream: Stream,
) -> (impl Service<Uri, Response = TokioIo<Stream>, Error = io::Error, Future = Connecting> + Send, FirstRead) {
    const MOST_BYTES: usize = 200;
    let first = FirstRead::default();
    let record = Arc::clone(&first);
    let inspect = move |bytes: &[u8]| {
        record.get_or_init(|| bytes[..bytes.len().min(MOST_BYTES)].to_vec());
    };
    let mut stream = Some(TokioIo::new(Box::new(InspectReader::new(stream, inspect)) as Stream));
    (tower::service_fn(move |_| future::ready(stream.take().ok_or(io::ErrorKind::NotConnected.into()))), first)
}

fn opened(outcome: Result<TokioIo<Stream>, impl Into<BoxError>>, answer: &FirstRead) -> Result<Stream, Refusal> {
    let refusal = |cause| Refusal { cause: Into::into(cause), answer: answer.get().cloned().unwrap_or_default() };
    outcome.map(TokioIo::into_inner).map_err(refusal)
}
