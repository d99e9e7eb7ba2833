//! TLS for ureq. Its own refuses certificates that Helm takes, and reads the system's roots whether or not it needs them.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme,
    StreamOwned,
};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use crate::{Access, Error, ErrorKind, Result, disk};

type Certificates = Vec<CertificateDer<'static>>;
type Verdict<T> = Result<T, rustls::Error>;

static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| rustls::crypto::aws_lc_rs::default_provider().into());
static SYSTEM: LazyLock<Certificates> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

#[derive(Debug)]
pub(super) struct Handshake(Arc<ClientConfig>);

impl Handshake {
    pub(super) fn new(access: &Access) -> Result<Self> {
        let is_given = |file: &Path| !file.as_os_str().is_empty();
        let authorities = is_given(&access.ca_file).then(|| certificates(&access.ca_file)).transpose()?;
        let builder = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()
            .map_err(|cause| Error::new(ErrorKind::Settings, cause.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { authorities, insecure: access.insecure }));
        let config = match (is_given(&access.cert_file), is_given(&access.key_file)) {
            (false, false) => builder.with_no_client_auth(),
            (true, true) => builder.with_client_cert_resolver(Arc::new(identity(access)?)),
            _ => return Err(Error::new(ErrorKind::Settings, "a client certificate needs both its file and its key's")),
        };
        Ok(Self(config.into()))
    }
}

fn unusable(file: &Path, reason: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("cannot use {}: {reason}", file.display()))
}

fn certificates(file: &Path) -> Result<Certificates> {
    let all: Certificates = CertificateDer::pem_slice_iter(&disk::read(file)?).flatten().collect();
    if all.is_empty() { Err(unusable(file, "it holds no certificate in PEM form")) } else { Ok(all) }
}

fn identity(access: &Access) -> Result<SingleCertAndKey> {
    let file = &access.key_file;
    let key = PrivateKeyDer::from_pem_slice(&disk::read(file)?).ok();
    let key = key.and_then(|key| PROVIDER.key_provider.load_private_key(key).ok());
    let key = key.ok_or_else(|| unusable(file, "it holds no unencrypted RSA, ECDSA or Ed25519 key in PEM form"))?;
    let pair = CertifiedKey::new(certificates(&access.cert_file)?, key);
    // Any other complaint is about X.509 v1, which servers take.
    if pair.keys_match() == Err(rustls::InconsistentKeys::KeyMismatch.into()) {
        return Err(unusable(file, "it is not the key of the client certificate"));
    }
    Ok(pair.into())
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

#[derive(Debug)]
struct Verifier {
    /// `None` for the system's.
    authorities: Option<Certificates>,
    insecure: bool,
}

impl Verifier {
    fn unless_insecure(
        &self,
        check: impl FnOnce() -> Verdict<HandshakeSignatureValid>,
    ) -> Verdict<HandshakeSignatureValid> {
        if self.insecure { Ok(HandshakeSignatureValid::assertion()) } else { check() }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        if !self.insecure {
            let authorities = self.authorities.as_ref().unwrap_or_else(|| &SYSTEM);
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(authorities.iter().cloned());
            let (parsed, known) = (ParsedCertificate::try_from(leaf)?, PROVIDER.signature_verification_algorithms.all);
            // `openssl req -x509` makes a server its own authority. Its dates are checked before this complaint.
            rustls::client::verify_server_cert_signed_by_trust_anchor(&parsed, &roots, chain, now, known)
                .or_else(|flaw| if lacks_issuer(&flaw) && authorities.contains(leaf) { Ok(()) } else { Err(flaw) })?;
            rustls::client::verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.unless_insecure(|| {
            verify_tls12_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.unless_insecure(|| {
            verify_tls13_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

fn lacks_issuer(flaw: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(flaw) = flaw else { return false };
    matches!(flaw, CertificateError::UnknownIssuer | CertificateError::BadSignature)
        || matches!(flaw, CertificateError::Other(it) if it.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

/// The kind and the words for a failure, if it is one of TLS.
pub(super) fn explain(failure: &io::Error) -> Option<(ErrorKind, String)> {
    Some(match failure.get_ref()?.downcast_ref()? {
        flaw if lacks_issuer(flaw) => {
            (ErrorKind::Certificate, "its certificate is signed by an unknown authority".to_owned())
        }
        flaw @ rustls::Error::InvalidCertificate(_) => (ErrorKind::Certificate, flaw.to_string()),
        rustls::Error::InvalidMessage(_) => (ErrorKind::NotTls, "it does not answer in TLS".to_owned()),
        rustls::Error::AlertReceived(alert) => {
            (ErrorKind::Network, format!("it ended the TLS session with {alert:?}, and may need a client certificate"))
        }
        other => (ErrorKind::Network, other.to_string()),
    })
}
