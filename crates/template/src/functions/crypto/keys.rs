//! Private keys, in the PEM forms that Go writes: PKCS #1 for RSA, SEC 1 for ECDSA and PKCS #8 for Ed25519.

use aws_lc_rs::signature::Ed25519KeyPair;
use pem::{EncodeConfig, LineEnding, Pem};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ED25519, PKCS_RSA_SHA256, RsaKeySize};
use rk_core::MASK;
use yasna::Tag;

use super::supply::RsaSupply;
use crate::render::Functions;
use crate::{Error, Result};

pub(super) fn register(functions: &mut Functions) {
    let supply = RsaSupply::new(RsaKeySize::_4096);
    functions.add("genPrivateKey", move |kind: &[u8]| generate(kind, &supply));
}

pub(super) struct Key {
    pub(super) pair: KeyPair,
    pub(super) pem: String,
}

impl Key {
    pub(super) fn generated(pair: Result<KeyPair, rcgen::Error>) -> Result<Self> {
        let pair = pair.map_err(not_generated)?;
        Ok(Self { pem: from_pkcs8(&pair).map_err(not_generated)?, pair })
    }

    pub(super) fn parse(text: &[u8]) -> Result<Self> {
        let block = pem::parse(text).map_err(|_| Error::new("no PEM data in input"))?;
        let label = block.tag();
        let attempt = match label.strip_suffix(" PRIVATE KEY") {
            Some(kind @ ("RSA" | "EC" | "DSA")) => format!("parsing {kind} private key from PEM"),
            Some(_) => return Err(Error::new(format!("invalid private key type {MASK}"))),
            None if label == "PRIVATE KEY" => "decoding PEM as PKCS#8".to_owned(),
            None => return Err(Error::new(format!("no private key data in PEM block of type {MASK}"))),
        };
        let unusable =
            || Error::new(format!("{attempt}: not an RSA key of 2048 bits or more, nor an ECDSA or Ed25519 key"));
        let pair = KeyPair::try_from(block.contents()).map_err(|_| unusable())?;
        let pem = if label == "PRIVATE KEY" {
            from_pkcs8(&pair).map_err(|_| unusable())?
        } else {
            encode(label, block.contents())
        };
        Ok(Self { pair, pem })
    }
}

fn generate(kind: &[u8], supply: &RsaSupply) -> Result<Vec<u8>> {
    let pem = match kind {
        b"" | b"rsa" => Key::generated(supply.take())?.pem,
        b"ecdsa" => Key::generated(KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256))?.pem,
        b"ed25519" => {
            let document = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8v1()).map_err(not_generated)?;
            encode("PRIVATE KEY", document.as_ref())
        }
        b"dsa" => generate_dsa()?,
        _ => return Ok([b"Unknown type ", kind].concat()),
    };
    Ok(pem.into_bytes())
}

fn not_generated(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("failed to generate private key: {reason}"))
}

fn generate_dsa() -> Result<String> {
    let system = &mut getrandom::SysRng;
    let group = dsa::Components::try_generate_from_rng_with_key_size(system, dsa::KeySize::DSA_2048_256)
        .map_err(not_generated)?;
    let key = dsa::SigningKey::try_generate_from_rng_with_components(system, group.clone()).map_err(not_generated)?;
    let numbers: [&dsa::BoxedUint; 5] = [group.p(), group.q(), group.g(), key.verifying_key().y(), key.x()];
    let der = yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            fields.next().write_u8(0);
            numbers.iter().for_each(|number| fields.next().write_bigint_bytes(&number.to_be_bytes(), true));
        });
    });
    Ok(encode("DSA PRIVATE KEY", &der))
}

pub(super) fn encode(label: &str, der: &[u8]) -> String {
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}

/// Takes an RSA or ECDSA key out of its PKCS #8 wrapping.
fn from_pkcs8(pair: &KeyPair) -> yasna::ASN1Result<String> {
    let wrapped = pair.serialized_der();
    if pair.algorithm() == &PKCS_ED25519 {
        return Ok(encode("PRIVATE KEY", wrapped));
    }
    let (outer, malformed) = (members(wrapped)?, || yasna::ASN1Error::new(yasna::ASN1ErrorKind::Invalid));
    let [_version, algorithm, key, ..] = &outer[..] else { return Err(malformed()) };
    let key = yasna::parse_der(key, |reader| reader.read_bytes())?;
    if pair.algorithm() == &PKCS_RSA_SHA256 {
        return Ok(encode("RSA PRIVATE KEY", &key));
    }
    // On its own an ECDSA key must name its curve, which the wrapping did for it.
    let (algorithm, key) = (members(algorithm)?, members(&key)?);
    let ([_, curve], [version, secret, ..]) = (&algorithm[..], &key[..]) else { return Err(malformed()) };
    let public = pair.public_key_raw();
    let der = yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            fields.next().write_der(version);
            fields.next().write_der(secret);
            fields.next().write_tagged(Tag::context(0), |field| field.write_der(curve));
            fields.next().write_tagged(Tag::context(1), |field| field.write_bitvec_bytes(public, 8 * public.len()));
        });
    });
    Ok(encode("EC PRIVATE KEY", &der))
}

/// The members of a DER sequence, each still encoded.
fn members(der: &[u8]) -> yasna::ASN1Result<Vec<Vec<u8>>> {
    yasna::parse_der(der, |reader| reader.collect_sequence_of(|member| member.read_der()))
}
