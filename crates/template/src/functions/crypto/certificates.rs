//! X.509 certificates, good for both servers and clients.

use std::rc::Rc;
use std::time::Duration;

use rcgen::string::PrintableString;
use rcgen::{CertificateParams, DistinguishedName, DnType, DnValue, Issuer, KeyPair, RsaKeySize, SerialNumber};
use rk_core::MASK;
use x509_parser::extensions::ParsedExtension;

use super::extensions::{self, Name, Role};
use super::keys::{Key, encode};
use super::supply::RsaSupply;
use crate::functions::encoding::decode_base64;
use crate::functions::random;
use crate::render::Functions;
use crate::render::function::{Argument, Parameter};
use crate::text::lossy;
use crate::time::{SECOND, Time};
use crate::{Error, List, Object, Result, Str, Type, Value};

pub(super) fn register(functions: &mut Functions) {
    let supply = Rc::new(RsaSupply::new(RsaKeySize::_2048));
    let keys = Rc::clone(&supply);
    functions.add("genCA", move |name: &[u8], days: i64| {
        issue(name, days, Role::Authority, Key::generated(keys.take())?, None)
    });
    functions.add("genCAWithKey", |name: &[u8], days: i64, key: &[u8]| {
        issue(name, days, Role::Authority, given_key(key)?, None)
    });
    let keys = Rc::clone(&supply);
    functions.add("genSelfSignedCert", move |name: &[u8], ips: &List, hosts: &List, days: i64| {
        issue(name, days, leaf(ips, hosts)?, Key::generated(keys.take())?, None)
    });
    functions.add("genSelfSignedCertWithKey", |name: &[u8], ips: &List, hosts: &List, days: i64, key: &[u8]| {
        issue(name, days, leaf(ips, hosts)?, given_key(key)?, None)
    });
    functions.add("genSignedCert", move |name: &[u8], ips: &List, hosts: &List, days: i64, signer: Certificate| {
        issue(name, days, leaf(ips, hosts)?, Key::generated(supply.take())?, Some(signer.signer()?))
    });
    functions.add(
        "genSignedCertWithKey",
        |name: &[u8], ips: &List, hosts: &List, days: i64, signer: Certificate, key: &[u8]| {
            issue(name, days, leaf(ips, hosts)?, given_key(key)?, Some(signer.signer()?))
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
    fn signer(&self) -> Result<Signer> {
        let unreadable = |error: String| Error::new(format!("error parsing certificate: decodedCert.Bytes: {error}"));
        let block = pem::parse(&self.certificate).map_err(|_| Error::new("unable to decode certificate"))?;
        let (_, parsed) =
            x509_parser::parse_x509_certificate(block.contents()).map_err(|error| unreadable(error.to_string()))?;
        let key_id = parsed.iter_extensions().find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.to_vec()),
            _ => None,
        });
        let key = Key::parse(&self.key).map_err(|error| Error::new(format!("error parsing private key: {error}")))?;
        let owns_key = *parsed.public_key().subject_public_key.data == *key.pair.public_key_raw();
        let issuer = Issuer::from_ca_cert_der(&block.contents().into(), key.pair)
            .map_err(|error| unreadable(error.to_string()))?;
        Ok(Signer { issuer, key_id, owns_key })
    }
}

struct Signer {
    issuer: Issuer<'static, KeyPair>,
    key_id: Option<Vec<u8>>,
    /// Whether the key is the certificate's. If not, nothing that it signs would verify.
    owns_key: bool,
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
    built.signer().map(|_| built)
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
    Ok(fields)
}

fn leaf(ips: &List, hosts: &List) -> Result<Role> {
    let string = |value: Value, doing: &str| match value {
        Value::String(text) => Ok(text.to_string()),
        _ => Err(Error::new(format!("error {doing}: {MASK} is not a string"))),
    };
    let ip = |value| {
        let text = string(value, "parsing ip")?;
        let address = text.parse::<std::net::IpAddr>().map_err(|_| Error::new(format!("error parsing ip: {MASK}")))?;
        Ok(Name::Ip(address.to_canonical()))
    };
    let host = |value| {
        let text = string(value, "processing alternate dns name")?;
        if text.is_ascii() {
            Ok(Name::Host(text))
        } else {
            Err(not_created(format!("x509: {MASK} cannot be encoded as an IA5String")))
        }
    };
    hosts.iter().map(host).chain(ips.iter().map(ip)).collect::<Result<_>>().map(Role::Leaf)
}

fn not_created(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("error creating certificate: {reason}"))
}

fn issue(name: &[u8], days: i64, role: Role, key: Key, signer: Option<Signer>) -> Result<Certificate> {
    let mut fields = common(name, days)?;
    let signer_key_id = signer.as_ref().and_then(|signer| signer.key_id.as_deref());
    fields.custom_extensions =
        extensions::of(&role, !name.is_empty(), &fields.key_identifier(&key.pair), signer_key_id);
    let signed = match signer {
        Some(signer) if signer.owns_key => fields.signed_by(&key.pair, &signer.issuer),
        Some(_) => return Err(not_created("x509: provided PrivateKey doesn't match parent's PublicKey")),
        None => fields.self_signed(&key.pair),
    };
    Ok(Certificate {
        certificate: encode("CERTIFICATE", signed.map_err(not_created)?.der()).into(),
        key: key.pem.into(),
    })
}
