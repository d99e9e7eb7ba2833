//! Whom to trust and who to be in a TLS handshake, including the certificates that Go accepts and webpki does not.

mod refusal;
mod system_roots;

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, InconsistentKeys, RootCertStore, SignatureScheme,
};

pub(crate) use self::refusal::handshake_failure;
use self::refusal::{ShortKey, is_self_issued, lacks_issuer};

static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    // In Go's order, the one key that the first two share opens nearly every handshake.
    let kx_groups = vec![kx_group::X25519MLKEM768, kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    CryptoProvider { kx_groups, ..default_provider() }.into()
});
/// Reading these takes longer than the rest of start-up, so it waits for the first handshake that needs them.
static SYSTEM_ROOTS: LazyLock<Roots> = LazyLock::new(|| Roots::new(system_roots::load()));

/// Which server certificates to accept.
#[derive(Clone, Debug)]
pub enum Trust {
    /// Those of the system's authorities.
    System,
    /// Those of some given authorities.
    Only(Arc<Roots>),
    /// All.
    Anyone,
}

/// The certificates of some authorities.
#[derive(Debug)]
pub struct Roots {
    anchors: RootCertStore,
    certificates: Vec<CertificateDer<'static>>,
}

impl Roots {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Self { anchors, certificates }
    }
}

impl Trust {
    /// `None` if the text holds no certificate.
    pub fn from_pem(pem: &[u8]) -> Option<Self> {
        let roots = Roots::new(certificates(pem));
        (!roots.anchors.is_empty()).then(|| Self::Only(roots.into()))
    }

    /// The certificates of the authorities that were given, in DER form. There are none unless this is [`Only`](Self::Only).
    pub fn authorities(&self) -> impl Iterator<Item = &[u8]> {
        let given = match self {
            Self::Only(roots) => roots.certificates.as_slice(),
            Self::System | Self::Anyone => &[],
        };
        given.iter().map(AsRef::as_ref)
    }

    /// The settings of a client that offers `protocols`.
    pub(crate) fn config(&self, identity: Option<&Identity>, protocols: &[&[u8]]) -> Result<ClientConfig, Error> {
        let builder = ClientConfig::builder_with_provider(PROVIDER.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(self.clone()));
        let mut config = match identity {
            // The usual `with_client_auth_cert` refuses X.509 v1 certificates, which `openssl x509 -req` makes.
            Some(Identity(key)) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key.clone()))),
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = protocols.iter().map(|protocol| protocol.to_vec()).collect();
        Ok(config)
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let roots: &Roots = match self {
            Self::System => &SYSTEM_ROOTS,
            Self::Only(roots) => roots,
            Self::Anyone => return Ok(ServerCertVerified::assertion()),
        };
        let parsed = ParsedCertificate::try_from(leaf)?;
        let algorithms = PROVIDER.signature_verification_algorithms.all;
        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots.anchors, intermediates, now, algorithms) {
            // A certificate that is itself a root needs no issuer. webpki has checked its dates by then.
            Err(Error::InvalidCertificate(flaw)) if lacks_issuer(&flaw) && roots.certificates.contains(leaf) => {}
            Err(Error::InvalidCertificate(flaw)) if lacks_issuer(&flaw) && is_self_issued(leaf) => {
                return Err(CertificateError::UnknownIssuer.into());
            }
            Err(error @ Error::InvalidCertificate(CertificateError::BadSignature)) => {
                return Err(ShortKey::of_issuers(leaf, intermediates, &roots.anchors.roots).map_or(error, Error::from));
            }
            verdict => verdict?,
        }
        if let Some(key) = ShortKey::of_leaf(leaf) {
            return Err(key.into());
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            // A signature by an unchecked key proves nothing, and checking it would refuse X.509 v1 certificates.
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls12_signature(message, certificate, signature, &PROVIDER.signature_verification_algorithms),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self {
            Self::Anyone => Ok(HandshakeSignatureValid::assertion()),
            _ => verify_tls13_signature(message, certificate, signature, &PROVIDER.signature_verification_algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

/// A client certificate and its key.
#[derive(Clone)]
pub struct Identity(Arc<CertifiedKey>);

/// Which half of an [`Identity`] is unusable, and why.
#[derive(Debug)]
pub enum IdentityError {
    /// The certificate.
    Certificate(&'static str),
    /// The key.
    Key(&'static str),
}

impl fmt::Display for IdentityError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Certificate(why) | Self::Key(why)) = self;
        f.write_str(why)
    }
}

impl std::error::Error for IdentityError {}

impl Identity {
    /// It takes keys in PKCS#8, PKCS#1 and SEC1.
    pub fn from_pem(certificate: &[u8], key: &[u8]) -> Result<Self, IdentityError> {
        use IdentityError::{Certificate, Key};
        let chain = certificates(certificate);
        if chain.is_empty() {
            return Err(Certificate("the client certificate is not in PEM form"));
        }
        let key =
            PrivateKeyDer::from_pem_slice(key).map_err(|_| Key("the client key is not an unencrypted PEM key"))?;
        let key = PROVIDER.key_provider.load_private_key(key);
        let key = key.map_err(|_| Key("the client key is not RSA of 2048 bits or more, ECDSA or Ed25519"))?;
        let certified = CertifiedKey::new(chain, key);
        if certified.keys_match() == Err(Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) {
            return Err(Key("the client key does not belong to the client certificate"));
        }
        Ok(Self(certified.into()))
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.cert == other.0.cert
    }
}

fn certificates(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).filter_map(Result::ok).collect()
}
