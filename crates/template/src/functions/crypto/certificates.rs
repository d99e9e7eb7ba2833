//! X.509 certificates, good for both servers and clients.

use std::time::Duration;

use rcgen::string::PrintableString;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, DnValue, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, RsaKeySize, SanType, SerialNumber,
};

use super::keys::{Key, encode};
use crate::engine::Functions;
use crate::format::{quoted, text_of};
use crate::function::{Argument, Parameter};
use crate::functions::encoding::decode_base64;
use crate::functions::random;
use crate::text::lossy;
use crate::time::{SECOND, Time};
use crate::{Error, List, Object, Result, Str, Type, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("genCA", |name: &[u8], days: i64| issue(authority(name, days)?, new_key()?, None));
    functions
        .add("genCAWithKey", |name: &[u8], days: i64, key: &[u8]| issue(authority(name, days)?, given_key(key)?, None));
    functions.add("genSelfSignedCert", |name: &[u8], ips: &List, hosts: &List, days: i64| {
        issue(leaf(name, ips, hosts, days)?, new_key()?, None)
    });
    functions.add("genSelfSignedCertWithKey", |name: &[u8], ips: &List, hosts: &List, days: i64, key: &[u8]| {
        issue(leaf(name, ips, hosts, days)?, given_key(key)?, None)
    });
    functions.add("genSignedCert", |name: &[u8], ips: &List, hosts: &List, days: i64, signer: Certificate| {
        issue(leaf(name, ips, hosts, days)?, new_key()?, Some(signer.issuer()?))
    });
    functions.add(
        "genSignedCertWithKey",
        |name: &[u8], ips: &List, hosts: &List, days: i64, signer: Certificate, key: &[u8]| {
            issue(leaf(name, ips, hosts, days)?, given_key(key)?, Some(signer.issuer()?))
        },
    );
    functions.add("buildCustomCert", build_custom);
}

/// A certificate and its key, both in PEM.
struct Certificate {
    certificate: Str,
    key: Str,
}

const TYPE_NAME: &str = "sprig.certificate";

impl Certificate {
    fn issuer(&self) -> Result<Issuer<'static, KeyPair>> {
        let block = pem::parse(&self.certificate).map_err(|_| Error::new("unable to decode certificate"))?;
        let key = Key::parse(&self.key).map_err(|error| Error::new(format!("error parsing private key: {error}")))?;
        Issuer::from_ca_cert_der(&block.contents().into(), key.pair)
            .map_err(|error| Error::new(format!("error parsing certificate: decodedCert.Bytes: {error}")))
    }
}

impl From<Certificate> for Value {
    fn from(Certificate { certificate, key }: Certificate) -> Self {
        Object::new(&Type::new(TYPE_NAME), [("Cert", certificate.into()), ("Key", key.into())]).into()
    }
}

impl Argument for Certificate {
    const PARAMETER: Parameter = Parameter::Named(TYPE_NAME);
    type Borrowed<'a> = Self;

    fn take(arguments: &[Value]) -> Option<Self> {
        let field = |name| <&Object>::take(arguments)?.field(name)?.as_string().cloned();
        Some(Self { certificate: field("Cert")?, key: field("Key")? })
    }
}

fn build_custom(certificate: &[u8], key: &[u8]) -> Result<Certificate> {
    let decode = |text, what| {
        decode_base64(text).map(Str::from).map_err(|_| Error::new(format!("unable to decode base64 {what}")))
    };
    let built = Certificate { certificate: decode(certificate, "certificate")?, key: decode(key, "private key")? };
    built.issuer().map(|_| built)
}

fn new_key() -> Result<Key> {
    Key::rsa(RsaKeySize::_2048)
}

fn given_key(pem: &[u8]) -> Result<Key> {
    Key::parse(pem).map_err(|error| Error::new(format!("parsing private key: {error}")))
}

fn common(name: &[u8], days: i64) -> Result<CertificateParams> {
    let mut fields = CertificateParams::default();
    fields.distinguished_name = DistinguishedName::new();
    if !name.is_empty() {
        let name = PrintableString::try_from(lossy(name)).map_or_else(|_| lossy(name).into(), DnValue::PrintableString);
        fields.distinguished_name.push(DnType::CommonName, name);
    }
    fields.serial_number = Some(SerialNumber::from_slice(&random::bytes::<16>()?));
    fields.not_before = rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(Time::now().unix().unsigned_abs());
    // Go's durations wrap around at 292 years.
    let lifetime = days.wrapping_mul(86_400 * SECOND as i64);
    let length = Duration::from_nanos(lifetime.unsigned_abs());
    fields.not_after = if lifetime < 0 { fields.not_before - length } else { fields.not_before + length };
    fields.key_usages = vec![KeyUsagePurpose::DigitalSignature, KeyUsagePurpose::KeyEncipherment];
    fields.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    Ok(fields)
}

fn authority(name: &[u8], days: i64) -> Result<CertificateParams> {
    let mut fields = common(name, days)?;
    fields.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    fields.key_usages.push(KeyUsagePurpose::KeyCertSign);
    Ok(fields)
}

fn leaf(name: &[u8], ips: &List, hosts: &List, days: i64) -> Result<CertificateParams> {
    let string = |value: Value, doing: &str| match value {
        Value::String(text) => Ok(text.to_string()),
        other => Err(Error::new(format!("error {doing}: {} is not a string", text_of(&other)))),
    };
    let ip = |value| {
        let text = string(value, "parsing ip")?;
        let address = text.parse::<std::net::IpAddr>().map_err(|_| Error::new(format!("error parsing ip: {text}")))?;
        Ok(SanType::IpAddress(address.to_canonical()))
    };
    let host = |value| {
        let text = string(value, "processing alternate dns name")?;
        let not_ascii = |_| {
            Error::new(format!("error creating certificate: x509: {} cannot be encoded as an IA5String", quoted(&text)))
        };
        text.as_str().try_into().map(SanType::DnsName).map_err(not_ascii)
    };
    let mut fields = common(name, days)?;
    fields.is_ca = IsCa::ExplicitNoCa;
    fields.subject_alt_names = hosts.iter().map(host).chain(ips.iter().map(ip)).collect::<Result<_>>()?;
    Ok(fields)
}

fn issue(mut fields: CertificateParams, key: Key, issuer: Option<Issuer<'_, KeyPair>>) -> Result<Certificate> {
    fields.use_authority_key_identifier_extension = issuer.is_some();
    let signed = match issuer {
        Some(issuer) => fields.signed_by(&key.pair, &issuer),
        None => fields.self_signed(&key.pair),
    };
    let signed = signed.map_err(|error| Error::new(format!("error creating certificate: {error}")))?;
    Ok(Certificate { certificate: encode("CERTIFICATE", signed.der()).into(), key: key.pem.into() })
}
