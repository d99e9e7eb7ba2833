//! TLS for ureq. Its own refuses certificates that Helm takes, and reads the system's roots whether or not it needs them.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use rk_net::{Identity, IdentityError, Trust};
use rk_yaml::Bound;
use rustls::pki_types::ServerName;
use rustls::{AlertDescription, ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use crate::{Access, Error, ErrorKind, Result, disk};

#[derive(Debug)]
pub(super) struct Handshake(Arc<ClientConfig>);

impl Handshake {
    pub(super) fn new(access: &Access) -> Result<Self> {
        let is_given = |file: &Path| !file.as_os_str().is_empty();
        let trust = if is_given(&access.ca_file) { authorities(&access.ca_file)? } else { Trust::System };
        let identity = match (is_given(&access.cert_file), is_given(&access.key_file)) {
            (false, false) => None,
            (true, true) => Some(identity(access)?),
            _ => return Err(Error::new(ErrorKind::Settings, "a client certificate needs both its file and its key's")),
        };
        let config = if access.insecure { Trust::Anyone } else { trust }.config(identity.as_ref(), &[]);
        Ok(Self(config.map_err(|cause| Error::new(ErrorKind::Settings, cause.to_string()))?.into()))
    }
}

fn unusable(file: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("cannot use {}: {reason}", file.display()))
}

fn authorities(file: &Path) -> Result<Trust> {
    Trust::from_pem(&disk::read(file, Bound::CREDENTIAL)?)
        .ok_or_else(|| unusable(file, "it holds no certificate in PEM form"))
}

fn identity(Access { cert_file, key_file, .. }: &Access) -> Result<Identity> {
    let read = |file| disk::read(file, Bound::CREDENTIAL);
    Identity::from_pem(&read(cert_file)?, &read(key_file)?).map_err(|error| match error {
        IdentityError::Certificate(why) => unusable(cert_file, why),
        IdentityError::Key(why) => unusable(key_file, why),
    })
}

impl<In: Transport> Connector<In> for Handshake {
    type Out = Either<In, Encrypted>;

    fn connect(&self, details: &ConnectionDetails, plain: Option<In>) -> Result<Option<Self::Out>, ureq::Error> {
        let plain = match plain {
            Some(plain) if details.needs_tls() => plain,
            other => return Ok(other.map(Either::A)),
        };
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let name = ServerName::try_from(host.to_owned()).map_err(|_| ureq::Error::Tls("the host is no DNS name"))?;
        let mut socket = TransportAdapter::new(Box::new(plain) as Box<dyn Transport>, details.current_time.clone());
        socket.set_timeout(details.timeout);
        let mut session = ClientConnection::new(self.0.clone(), name)?;
        session.complete_io(&mut socket)?;
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted { stream: StreamOwned::new(session, socket), buffers })))
    }
}

pub(super) struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..amount])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let length = match self.stream.read(self.buffers.input_append_buf()) {
            // Many servers close without the goodbye of TLS. HTTP's own lengths tell whether that was too early.
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => 0,
            outcome => outcome?,
        };
        self.buffers.input_appended(length);
        Ok(length > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Encrypted")
    }
}

/// The kind and the words for a failure, if it is one of TLS.
pub(super) fn explain(failure: &io::Error) -> Option<(ErrorKind, String)> {
    Some(match failure.get_ref()?.downcast_ref()? {
        rustls::Error::InvalidCertificate(flaw) => {
            (ErrorKind::Certificate, format!("its certificate is not trusted: {}", rk_net::why_untrusted(flaw)))
        }
        rustls::Error::AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::ProtocolVersion) => {
            (ErrorKind::Network, rk_net::NO_COMMON_GROUND.to_owned())
        }
        rustls::Error::InvalidMessage(_) => (ErrorKind::NotTls, "it does not answer in TLS".to_owned()),
        rustls::Error::AlertReceived(alert) => {
            (ErrorKind::Network, format!("it ended the TLS session with {alert:?}, and may need a client certificate"))
        }
        other => (ErrorKind::Network, other.to_string()),
    })
}
