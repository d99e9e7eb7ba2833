//! Opening one byte stream to a server: TCP, then a proxy's tunnel, then TLS.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tower::ServiceExt;

use crate::tls::handshake_failure;
use crate::tunnel::{self, Stream};
use crate::{Address, Error, ErrorKind, Identity, Trust};

/// How long it may take to connect, and to open a proxy's tunnel.
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
pub(crate) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http1,
    Http2,
}

/// How to reach one server.
#[derive(Clone, Debug)]
pub struct Route {
    /// The server. Only its scheme, host and port count.
    pub server: Address,
    /// The proxy to go through.
    pub proxy: Option<Address>,
    /// Which certificates to accept.
    pub trust: Trust,
    /// The name to expect in the server's certificate, if not its host.
    pub tls_name: Option<String>,
    /// Whether to offer HTTP/2 in the TLS handshake.
    pub http2: bool,
    /// How long the TLS handshake may take.
    pub handshake_timeout: Duration,
    /// How long a connection may go without moving a byte.
    pub silence: Option<Duration>,
}

impl Route {
    /// A direct route that trusts the system's authorities, offers HTTP/2 and bears any silence.
    pub fn to(server: Address) -> Self {
        let (trust, handshake_timeout) = (Trust::System, HANDSHAKE_TIMEOUT);
        Self { server, proxy: None, trust, tls_name: None, http2: true, handshake_timeout, silence: None }
    }

    /// The proxy that takes whole requests: plain HTTP is forwarded, not tunnelled.
    pub(crate) fn forwarder(&self) -> Option<&Address> {
        self.proxy.as_ref().filter(|proxy| !self.server.is_https() && !proxy.is_socks())
    }

    pub(crate) async fn dial(&self, identity: Option<&Identity>) -> Result<(Stream, Protocol), Error> {
        let peer = self.server.host_and_port();
        let stream = match &self.proxy {
            Some(proxy) => self.dial_through(proxy, identity).await?,
            None => self.connect(&self.server, &peer).await?,
        };
        if !self.server.is_https() {
            return Ok((stream, Protocol::Http1));
        }
        let name = self.tls_name.as_deref().unwrap_or(self.server.host());
        let protocols: &[&[u8]] = if self.http2 { &[b"h2", b"http/1.1"] } else { &[] };
        let stream = self.secure(stream, name, &self.trust, identity, protocols).await;
        let stream = stream.map_err(|cause| handshake_failure(&peer, cause))?;
        let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok((Box::new(stream), if is_http2 { Protocol::Http2 } else { Protocol::Http1 }))
    }

    async fn dial_through(&self, proxy: &Address, identity: Option<&Identity>) -> Result<Stream, Error> {
        let peer = format!("the proxy {}", proxy.host_and_port());
        let stream = self.connect_to_proxy(proxy, &peer, identity).await?;
        if self.forwarder().is_some() {
            return Ok(stream);
        }
        let target = self.server.socket_uri()?;
        let open = async {
            if !proxy.is_socks() {
                return Ok(tunnel::http(stream, target, proxy.login()).await);
            }
            Ok(match tunnel::socks5(stream, target.clone(), proxy.login()).await {
                // Go offers to do without the login as well, and hyper-util offers only one way at a time.
                Err(refusal) if proxy.login().is_some() && !refusal.asked_for_login() => {
                    tunnel::socks5(self.connect(proxy, &peer).await?, target, None).await
                }
                outcome => outcome,
            })
        };
        let failure = |reason: String| {
            let message = format!("{peer} did not connect to {}: {reason}", self.server.host_and_port());
            Error::new(ErrorKind::Tunnel, message)
        };
        match timeout(CONNECT_TIMEOUT, open).await {
            Ok(Ok(Ok(stream))) => Ok(stream),
            Ok(Ok(Err(refusal))) => {
                Err(failure(refusal.reason()).with_status(refusal.status()).caused_by(refusal.cause))
            }
            Ok(Err(error)) => Err(error),
            Err(_) => Err(failure(format!("timed out after {CONNECT_TIMEOUT:?}"))),
        }
    }

    async fn connect_to_proxy(
        &self,
        proxy: &Address,
        peer: &str,
        identity: Option<&Identity>,
    ) -> Result<Stream, Error> {
        if !proxy.is_https() {
            return self.connect(proxy, peer).await;
        }
        let secured_with = async |trust: &Trust| {
            let stream = self.secure(self.connect(proxy, peer).await?, proxy.host(), trust, identity, &[]).await;
            stream.map(|stream| Box::new(stream) as Stream).map_err(|cause| handshake_failure(peer, cause))
        };
        match secured_with(&self.trust).await {
            // Go checks a proxy against the server's authority alone, which seldom issued the proxy's certificate.
            Err(error) if error.kind() == ErrorKind::UnknownAuthority && matches!(self.trust, Trust::Only(_)) => {
                secured_with(&Trust::System).await
            }
            outcome => outcome,
        }
    }

    async fn connect(&self, address: &Address, peer: &str) -> Result<Stream, Error> {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEP_ALIVE));
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let mut connector = TimeoutConnector::new(tcp);
        connector.set_read_timeout(self.silence);
        connector.set_write_timeout(self.silence);
        // The server is rightly silent for as long as an upload goes on.
        connector.set_reset_reader_on_write(true);
        let stream = connector.oneshot(address.socket_uri()?).await;
        Ok(Box::new(TokioIo::new(stream.map_err(|cause| Error::cannot_connect(peer, cause))?)))
    }

    async fn secure(
        &self,
        stream: Stream,
        name: &str,
        trust: &Trust,
        identity: Option<&Identity>,
        protocols: &[&[u8]],
    ) -> io::Result<TlsStream<Stream>> {
        let invalid = |_| io::Error::other(format!("{name:?} is neither a DNS name nor an IP address"));
        let name = ServerName::try_from(name.to_owned()).map_err(invalid)?;
        let config = trust.config(identity, protocols).map_err(io::Error::other)?;
        let limit = self.handshake_timeout;
        let late = |_| io::Error::new(io::ErrorKind::TimedOut, format!("timed out after {limit:?}"));
        timeout(limit, TlsConnector::from(Arc::new(config)).connect(name, stream)).await.map_err(late)?
    }
}
