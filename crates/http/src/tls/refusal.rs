//! Why a TLS handshake failed, in words. Go takes some certificates that rustls cannot be made to take.

use std::sync::Arc;
use std::{fmt, io};

use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor};
use rustls::{AlertDescription, CertificateError, OtherError};
use webpki::{EndEntityCert, anchor_from_trusted_cert};

use crate::{Error, ErrorKind};

/// What the alert `handshake_failure` means.
const NO_COMMON_GROUND: &str = "it either needs a client certificate, or has no cipher suite in common with rk, \
    which needs TLS 1.3, or TLS 1.2 with ECDHE and either AES-GCM or ChaCha20";

pub(crate) fn handshake_failure(peer: &str, cause: io::Error) -> Error {
    let failed = |why: &dyn fmt::Display| format!("the TLS handshake with {peer} failed: {why}");
    let (kind, message) = match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(flaw)) => {
            let kind = match flaw {
                CertificateError::NotValidForNameContext { .. } => ErrorKind::WrongName,
                _ if lacks_issuer(flaw) => ErrorKind::UnknownAuthority,
                _ => ErrorKind::Certificate,
            };
            (kind, format!("the certificate of {peer} is not trusted: {}", why_untrusted(flaw)))
        }
        Some(rustls::Error::InvalidMessage(_)) => (ErrorKind::NotTls, format!("{peer} did not answer in TLS")),
        Some(rustls::Error::AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::ProtocolVersion)) => {
            (ErrorKind::Connect, failed(&NO_COMMON_GROUND))
        }
        Some(rustls::Error::AlertReceived(_)) => (ErrorKind::Alert, failed(&cause)),
        _ => (ErrorKind::Connect, failed(&cause)),
    };
    Error::new(kind, message).caused_by(cause)
}

/// Whether the only complaint is that no trusted authority issued this certificate to a server.
pub(super) fn lacks_issuer(flaw: &CertificateError) -> bool {
    matches!(flaw, CertificateError::UnknownIssuer | CertificateError::BadSignature)
        || matches!(by_webpki(flaw), Some(webpki::Error::CaUsedAsEndEntity))
}

pub(super) fn is_self_issued(certificate: &CertificateDer<'_>) -> bool {
    EndEntityCert::try_from(certificate).is_ok_and(|it| it.issuer() == it.subject())
}

/// A clause that follows "the certificate is not trusted:".
fn why_untrusted(flaw: &CertificateError) -> String {
    use webpki::Error as Webpki;
    let words = match (flaw, by_webpki(flaw)) {
        (_, Some(Webpki::CaUsedAsEndEntity)) => {
            "it is marked as an authority (CA:TRUE), and rk takes such a one only if it is itself the trusted authority"
        }
        (_, Some(Webpki::EndEntityUsedAsCa)) => "its issuer is not marked as an authority (CA:TRUE)",
        (_, Some(Webpki::UnsupportedCriticalExtension)) => {
            "it or an issuer has a critical extension that rk cannot check, such as certificate policies or policy \
             constraints"
        }
        (_, Some(Webpki::NameConstraintViolation)) => {
            "an issuer's name constraints exclude it, or are on directory names, which rk cannot check"
        }
        (_, Some(Webpki::PathLenConstraintViolated)) => "its chain is longer than an issuer allows",
        (_, Some(Webpki::UnsupportedCertVersion)) => "it or an intermediate issuer is not of X.509 version 3",
        (CertificateError::UnknownIssuer | CertificateError::BadSignature, _) => "it is signed by an unknown authority",
        (CertificateError::InvalidPurpose | CertificateError::InvalidPurposeContext { .. }, _) => {
            "it or an issuer has an extended key usage without serverAuth, for which rk takes no anyExtendedKeyUsage"
        }
        (CertificateError::UnsupportedSignatureAlgorithmContext { .. }, _) => {
            "it or an issuer is signed with an algorithm that rk does not take, such as SHA-1"
        }
        (CertificateError::NotValidForNameContext { expected: ServerName::DnsName(name), presented }, _)
            if has_short_wildcard(name.as_ref(), presented) =>
        {
            "its wildcard stands above a single label, which rk does not take"
        }
        (CertificateError::Other(other), _) => return other.0.to_string(),
        _ => return flaw.to_string(),
    };
    words.to_owned()
}

fn by_webpki(flaw: &CertificateError) -> Option<&webpki::Error> {
    match flaw {
        CertificateError::Other(other) => other.0.downcast_ref(),
        _ => None,
    }
}

/// Whether a name such as `api.internal` is covered by `*.internal`.
fn has_short_wildcard(name: &str, presented: &[String]) -> bool {
    let parent = name.split_once('.').map(|(_, parent)| parent).filter(|parent| !parent.contains('.'));
    parent.is_some_and(|parent| presented.iter().any(|it| it.contains(&format!("\"*.{parent}\""))))
}

/// webpki reports a short key as a bad signature, which would be told as an unknown authority.
#[derive(Debug)]
pub(super) enum ShortKey {
    Own,
    OfIssuer,
}

impl ShortKey {
    pub(super) fn of_leaf(leaf: &CertificateDer<'_>) -> Option<Self> {
        anchor_from_trusted_cert(leaf).is_ok_and(|leaf| has_short_key(&leaf)).then_some(Self::Own)
    }

    pub(super) fn of_issuers(
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        roots: &[TrustAnchor<'_>],
    ) -> Option<Self> {
        let chain = Vec::from_iter(intermediates.iter().chain([leaf]).flat_map(EndEntityCert::try_from));
        let intermediates = Vec::from_iter(intermediates.iter().flat_map(anchor_from_trusted_cert));
        let is_issuer = |candidate: &TrustAnchor<'_>| chain.iter().any(|it| it.issuer() == candidate.subject.as_ref());
        intermediates.iter().chain(roots).any(|it| is_issuer(it) && has_short_key(it)).then_some(Self::OfIssuer)
    }
}

fn has_short_key(certificate: &TrustAnchor<'_>) -> bool {
    const RSA_ENCRYPTION: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
    /// The encoded length of a key of 2,048 bits with the smallest exponent.
    const SHORTEST: usize = 288;
    let key = certificate.subject_public_key_info.as_ref();
    key.starts_with(RSA_ENCRYPTION) && key.len() < SHORTEST
}

impl fmt::Display for ShortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = if matches!(self, Self::Own) { "it" } else { "an issuer" };
        write!(f, "{whose} has an RSA key of fewer than 2,048 bits")
    }
}

impl std::error::Error for ShortKey {}

impl From<ShortKey> for rustls::Error {
    fn from(key: ShortKey) -> Self {
        CertificateError::Other(OtherError(Arc::new(key))).into()
    }
}
