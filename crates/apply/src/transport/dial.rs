//! Opening one byte stream to a server: TCP, then a proxy's tunnel, then TLS.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use rustls::pki_types::ServerName;
use rustls::{AlertDescription, CertificateError};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tower::ServiceExt;

use super::{Address, Identity, TransportError, Trust, tunnel};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const KEEP_ALIVE: Duration = Duration::from_secs(30);

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}
pub(super) type Stream = Box<dyn Io>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http1,
    Http2,
}

/// How to reach one server.
pub(crate) struct Route {
    pub(crate) server: Address,
    pub(crate) proxy: Option<Address>,
    pub(crate) trust: Trust,
    /// The name to expect in the server's certificate, if not its host.
    pub(crate) tls_name: Option<String>,
}

impl Route {
    /// The proxy that takes whole requests: plain HTTP is forwarded, not tunnelled.
    pub(super) fn forwarder(&self) -> Option<&Address> {
        self.proxy.as_ref().filter(|proxy| !self.server.is_https() && proxy.scheme.starts_with("http"))
    }

    pub(super) async fn dial(&self, identity: Option<&Identity>) -> Result<(Stream, Protocol), TransportError> {
        let peer = self.server.host_and_port();
        let stream = match &self.proxy {
            Some(proxy) => self.dial_through(proxy).await?,
            None => connect(&self.server, &peer).await?,
        };
        if !self.server.is_https() {
            return Ok((stream, Protocol::Http1));
        }
        let name = self.tls_name.as_ref().unwrap_or(&self.server.host);
        let stream = secure(stream, name, &self.trust, identity, &[b"h2", b"http/1.1"]).await;
        let stream = stream.map_err(|error| explain_handshake(&peer, &error))?;
        let protocol =
            if stream.get_ref().1.alpn_protocol() == Some(b"h2") { Protocol::Http2 } else { Protocol::Http1 };
        Ok((Box::new(stream), protocol))
    }

    async fn dial_through(&self, proxy: &Address) -> Result<Stream, TransportError> {
        let peer = format!("the proxy {}", proxy.host_and_port());
        let mut stream = connect(proxy, &peer).await?;
        if proxy.is_https() {
            stream = match secure(stream, &proxy.host, &self.trust, None, &[]).await {
                // kubectl checks a proxy against the cluster's authority alone, which seldom issued its certificate.
                Err(error)
                    if matches!(self.trust, Trust::Only(_)) && flaw(&error).is_some_and(rk_net::lacks_issuer) =>
                {
                    secure(connect(proxy, &peer).await?, &proxy.host, &Trust::System, None, &[]).await
                }
                outcome => outcome,
            }
            .map(Box::new)
            .map_err(|error| explain_handshake(&peer, &error))?;
        }
        let login = proxy.login.as_ref();
        let opened = if self.forwarder().is_some() {
            Ok(())
        } else if proxy.scheme.starts_with("socks5") {
            within(CONNECT_TIMEOUT, tunnel::socks5(&mut stream, &self.server, login)).await
        } else {
            within(CONNECT_TIMEOUT, tunnel::http(&mut stream, &self.server, login)).await
        };
        opened.map(|()| stream).map_err(|error| {
            TransportError::unreachable(format!("{peer} did not connect to {}: {error}", self.server.host_and_port()))
                .with_hint("the proxy comes from proxy-url in the kubeconfig, or else from HTTPS_PROXY and NO_PROXY")
        })
    }
}

async fn connect(address: &Address, peer: &str) -> Result<Stream, TransportError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_keepalive(Some(KEEP_ALIVE));
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let uri = Uri::try_from(format!("http://{}", address.host_and_port()));
    let uri = uri.map_err(|error| TransportError::cannot_connect(peer, &error))?;
    let stream = connector.oneshot(uri).await.map_err(|error| TransportError::cannot_connect(peer, &error))?;
    Ok(Box::new(stream.into_inner()))
}

async fn secure(
    stream: Stream,
    name: &str,
    trust: &Trust,
    identity: Option<&Identity>,
    protocols: &[&[u8]],
) -> io::Result<TlsStream<Stream>> {
    let invalid = |_| io::Error::other(format!("{name:?} is neither a DNS name nor an IP address"));
    let name = ServerName::try_from(name.to_owned()).map_err(invalid)?;
    let config = trust.config(identity, protocols).map_err(io::Error::other)?;
    within(HANDSHAKE_TIMEOUT, TlsConnector::from(Arc::new(config)).connect(name, stream)).await
}

async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::new(io::ErrorKind::TimedOut, format!("timed out after {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(late)?
}

fn tls_error(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

fn flaw(error: &io::Error) -> Option<&CertificateError> {
    match tls_error(error)? {
        rustls::Error::InvalidCertificate(flaw) => Some(flaw),
        _ => None,
    }
}

fn explain_handshake(peer: &str, error: &io::Error) -> TransportError {
    let failed = |why: &str| TransportError::unreachable(format!("the TLS handshake with {peer} failed: {why}"));
    match tls_error(error) {
        Some(rustls::Error::InvalidCertificate(flaw)) => {
            let why = rk_net::why_untrusted(flaw);
            let error = TransportError::unreachable(format!("the certificate of {peer} is not trusted: {why}"));
            match flaw {
                CertificateError::NotValidForNameContext { .. } => error
                    .with_hint("use a name that the certificate has for the server, or give it as --tls-server-name"),
                _ if rk_net::lacks_issuer(flaw) => error.with_hint(
                    "check certificate-authority in the kubeconfig: a cluster that was made anew has a new one",
                ),
                _ => error,
            }
        }
        Some(rustls::Error::InvalidMessage(_)) => TransportError::unreachable(format!("{peer} did not answer in TLS"))
            .with_hint("if it serves plain HTTP, start its URL with http://"),
        Some(rustls::Error::AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::ProtocolVersion)) => {
            failed(rk_net::NO_COMMON_GROUND)
        }
        _ => failed(&error.to_string()),
    }
}
