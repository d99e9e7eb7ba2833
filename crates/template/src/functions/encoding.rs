//! JSON, base 64 and 32, and checksums.

use aws_lc_rs::digest;
use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;

use crate::json::{Excerpt, JsonStyle};
use crate::render::Functions;
use crate::{Error, ErrorKind, Renderer, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("toJson", |value: &Value| lenient(value.encode_json_as(JsonStyle::Compact)));
    functions.add("toPrettyJson", |value: &Value| lenient(value.encode_json_as(JsonStyle::Pretty)));
    functions.add("toRawJson", |value: &Value| value.encode_json_as(JsonStyle::Raw));
    functions.add("fromJson", |text: &[u8]| lenient(Value::decode_json(text)));
    functions.add("mustToJson", |value: &Value| value.encode_json_as(JsonStyle::Compact));
    functions.add("mustToPrettyJson", |value: &Value| value.encode_json_as(JsonStyle::Pretty));
    functions.add("mustToRawJson", |value: &Value| value.encode_json_as(JsonStyle::Raw));
    functions.add("mustFromJson", |text: &[u8]| Value::decode_json_with(text, Excerpt::Masked));

    functions.add("b64enc", |text: &[u8]| BASE64_STANDARD.encode(text));
    functions.add("b64dec", |text: &[u8]| decode_base64(text).unwrap_or_else(|error| error.message().into()));
    functions.add("b32enc", encode_base32);
    functions.add("b32dec", |text: &[u8]| decode_base32(text).unwrap_or_else(|error| error.message().into()));

    checksum(functions, "sha1sum", |text| hex(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, text).as_ref()));
    checksum(functions, "sha256sum", |text| hex(digest::digest(&digest::SHA256, text).as_ref()));
    checksum(functions, "sha512sum", |text| hex(digest::digest(&digest::SHA512, text).as_ref()));
    checksum(functions, "adler32sum", adler32);
}

/// Swallows the errors that Sprig swallows, but not a limit that Sprig lacks.
fn lenient<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.kind() == ErrorKind::Limit { Err(error) } else { Ok(T::default()) })
}

fn checksum(functions: &mut Functions, name: &'static str, sum: fn(&[u8]) -> String) {
    functions.add(name, move |renderer: &mut Renderer, text: &[u8]| {
        let sum = sum(text);
        renderer.draws.note_checksum(text, &sum);
        sum
    });
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn adler32(text: &[u8]) -> String {
    const MODULUS: u32 = 65_521;
    let (low, high) = text.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    (high << 16 | low).to_string()
}

fn is_newline(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Skips line breaks. The error names the byte that Go names, since `b64dec` prints it.
pub(super) fn decode_base64(text: &[u8]) -> Result<Vec<u8>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::RequireCanonical),
    );
    let unbroken: Vec<u8> = text.iter().copied().filter(|byte| !is_newline(byte)).collect();
    LENIENT
        .decode(unbroken)
        .map_err(|_| Error::new(format!("illegal base64 data at input byte {}", base64_fault(text))))
}

fn base64_fault(text: &[u8]) -> usize {
    let mut symbols = text.iter().copied().enumerate().filter(|(_, byte)| !is_newline(byte)).peekable();
    let is_digit = |&(_, byte): &(usize, u8)| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    let in_last_group = std::iter::from_fn(|| symbols.next_if(is_digit)).count() % 4;
    match (in_last_group, symbols.next(), symbols.next(), symbols.next()) {
        (_, None, ..) => text.len() - in_last_group,
        (3, Some((_, b'=')), Some((trailing, _)), _) | (2, Some((_, b'=')), Some((_, b'=')), Some((trailing, _))) => {
            trailing
        }
        (2, Some((_, b'=')), Some((not_padding, _)), _) => not_padding - 1,
        (2, Some((_, b'=')), None, _) => text.len(),
        (_, Some((at, _)), ..) => at,
    }
}

const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

fn encode_base32(text: &[u8]) -> Vec<u8> {
    let group = |bytes: &[u8]| {
        let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) << (40 - 8 * bytes.len());
        let digits = (8 * bytes.len()).div_ceil(5);
        (0..8).map(move |index| if index < digits { BASE32[(bits >> (35 - 5 * index)) as usize % 32] } else { b'=' })
    };
    text.chunks(5).flat_map(group).collect()
}

fn decode_base32(text: &[u8]) -> Result<Vec<u8>> {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !is_newline(byte)).collect();
    let digits: Vec<usize> = text.iter().map_while(|byte| BASE32.iter().position(|digit| digit == byte)).collect();
    let (in_last_group, tail) = (digits.len() % 8, &text[digits.len()..]);
    let padding = tail.iter().take_while(|&&byte| byte == b'=').count();
    let fault = match in_last_group {
        _ if tail.is_empty() => (in_last_group > 0).then(|| text.len() - in_last_group),
        _ if padding == 0 || in_last_group < 2 || tail.len() > 8 => Some(digits.len()),
        _ if in_last_group + tail.len() < 8 => Some(text.len()),
        _ if in_last_group + padding < 8 => Some(digits.len() + padding - 1),
        3 | 6 => Some(digits.len()),
        _ => None,
    };
    if let Some(at) = fault {
        return Err(Error::new(format!("illegal base32 data at input byte {at}")));
    }
    let group = |digits: &[usize]| {
        let bits = digits.iter().fold(0, |bits, &digit| bits << 5 | digit as u64) << (64 - 5 * digits.len());
        bits.to_be_bytes().into_iter().take(5 * digits.len() / 8)
    };
    Ok(digits.chunks(8).flat_map(group).collect())
}
