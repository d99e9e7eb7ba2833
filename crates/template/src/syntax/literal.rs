//! Go's literals, which its `strconv` also reads from strings.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::quote::quoted;
use crate::text::{first_rune, lossy, push_rune};
use crate::{Str, Value};

/// Whether a string literal stands for just what is between its quotes.
pub(super) fn is_verbatim(literal: &[u8]) -> bool {
    literal.iter().all(|&byte| byte.is_ascii() && byte != b'\\' && byte != b'\r')
}

/// A string literal with its quotes.
pub(super) fn string(literal: &[u8]) -> Option<Str> {
    let [quote, body @ .., _] = literal else { return None };
    if *quote == b'`' {
        return Some(if body.find_byte(b'\r').is_some() { body.replace("\r", "").into() } else { body.into() });
    }
    if is_verbatim(literal) {
        return Some(body.into());
    }
    let (mut rest, mut text) = (body, Vec::with_capacity(body.len()));
    while !rest.is_empty() {
        match unescape(&mut rest, b'"')? {
            Unit::Byte(byte) => text.push(byte),
            Unit::Rune(rune) => push_rune(&mut text, rune),
        }
    }
    Some(text.into())
}

pub(super) fn character(literal: &[u8]) -> Result<Value, String> {
    let mut rest = literal.get(1..).unwrap_or_default();
    let code = match unescape(&mut rest, b'\'').ok_or("invalid syntax")? {
        Unit::Byte(byte) => i64::from(byte),
        Unit::Rune(rune) => i64::from(u32::from(rune)),
    };
    if rest == b"'" { Ok(Value::Int(code)) } else { Err(format!("malformed character constant: {}", lossy(literal))) }
}

enum Unit {
    Byte(u8),
    Rune(char),
}

fn unescape(rest: &mut &[u8], quote: u8) -> Option<Unit> {
    let digits = |text: &[u8], count: usize, radix: u32| {
        text.get(..count)?.iter().try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
    };
    let (unit, width) = match *rest {
        [b'\\', b'x', code @ ..] => (Unit::Byte(u8::try_from(digits(code, 2, 16)?).ok()?), 4),
        [b'\\', b'u', code @ ..] => (Unit::Rune(char::from_u32(digits(code, 4, 16)?)?), 6),
        [b'\\', b'U', code @ ..] => (Unit::Rune(char::from_u32(digits(code, 8, 16)?)?), 10),
        [b'\\', b'0'..=b'7', ..] => (Unit::Byte(u8::try_from(digits(&rest[1..], 3, 8)?).ok()?), 4),
        [b'\\', escaped, ..] if *escaped == quote || *escaped == b'\\' => (Unit::Byte(*escaped), 2),
        [b'\\', escaped, ..] => (Unit::Byte(7 + b"abtnvfr".iter().position(|letter| letter == escaped)? as u8), 2),
        [first, ..] if *first == quote || *first == b'\\' => return None,
        _ => first_rune(rest).map(|(rune, width)| (Unit::Rune(rune), width))?,
    };
    *rest = &rest[width..];
    Some(unit)
}

/// A number as the type that it has where none is asked for. `Uint64` stands for one that overflows `int`.
pub(super) fn number(literal: &[u8]) -> Result<Value, String> {
    let text = std::str::from_utf8(literal).unwrap_or_default();
    if let Some(complex) = text.strip_suffix('i').and_then(complex) {
        return Ok(complex);
    }
    if let Some(integer) = integer(text) {
        // Go takes `-0x1e` for a float: it sees the `e`, and the sign hides the prefix.
        if text.starts_with(['+', '-']) && text.contains(['e', 'E']) {
            return Ok((integer as f64).into());
        } else if let Ok(integer) = i64::try_from(integer) {
            return Ok(Value::Int(integer));
        } else if let (Ok(integer), false) = (u64::try_from(integer), text.starts_with('+')) {
            return Ok(Value::Uint64(integer));
        }
    }
    match float(text) {
        Some(float) if text.contains(['.', 'e', 'E', 'p', 'P']) => Ok(float.into()),
        Some(_) => Err(format!("integer overflow: {}", quoted(text))),
        None => Err(format!("illegal number syntax: {}", quoted(text))),
    }
}

fn complex(text: &str) -> Option<Value> {
    if let Some(imaginary) = float(text) {
        return Some(Value::Complex(0.0, imaginary));
    }
    text.match_indices(['+', '-']).find_map(|(at, _)| Some(Value::Complex(float(&text[..at])?, float(&text[at..])?)))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// An underscore may only stand between digits, or between the prefix of a base and a digit.
fn without_underscores(text: &str, radix: u32) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let is_digit = |rune: char| rune.is_digit(radix.max(10));
    let separates = |(at, _): (usize, &str)| {
        (text[..at].ends_with(is_digit) || (at == 0 && radix != 10)) && text[at + 1..].starts_with(is_digit)
    };
    text.match_indices('_').all(separates).then(|| text.replace('_', "").into())
}

/// An integer in the base that its prefix names.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let (negative, text) = split_sign(text);
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    };
    let digits = without_underscores(digits, radix).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(&digits, radix).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// `strconv.ParseFloat`, for which a number too large is an error.
pub(crate) fn float(text: &str) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    if unsigned.starts_with(['i', 'I']) || text.starts_with(['n', 'N']) {
        return text.parse().ok();
    }
    let magnitude = match unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        Some(digits) => hexadecimal_float(&without_underscores(digits, 16)?)?,
        None if unsigned.starts_with(['+', '-']) => return None,
        None => without_underscores(unsigned, 10)?.parse().ok()?,
    };
    magnitude.is_finite().then_some(if negative { -magnitude } else { magnitude })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.starts_with('+') {
        return None;
    }
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * i32::try_from(fraction.len()).ok()?);
    // In two halves, so that neither factor overflows where the product does not.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
