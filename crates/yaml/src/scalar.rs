//! What a scalar's spelling means: the dialect of YAML 1.1 that kubectl speaks.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Number, Value};

use crate::number::{self, Decimal};

/// What a scalar without quotes or a tag means to kubectl.
#[derive(Clone, Debug, PartialEq)]
pub enum Plain {
    /// `null`, `~` or nothing.
    Null,
    /// `true` and `false`, and also `yes`, `off` and the like.
    Bool(bool),
    /// An integer of up to 64 bits, in any base.
    Integer(Number),
    /// Any other number. `None` if it is infinite or undefined, which JSON cannot hold.
    Float(Option<Number>),
    /// A date, with or without a time. kubectl keeps it as text.
    Timestamp,
    /// Anything else.
    Text,
}

impl Plain {
    /// The meaning of `text`.
    pub fn of(text: &str) -> Self {
        match Scalar::typed(text) {
            Some(Scalar::Null) => Self::Null,
            Some(Scalar::Bool(flag)) => Self::Bool(flag),
            Some(Scalar::Int(integer)) => Self::Integer(integer.into()),
            Some(Scalar::Huge(integer)) => Self::Integer(integer.into()),
            Some(Scalar::Float(float)) => Self::Float(number::normalize(float)),
            _ if text.starts_with(|first: char| first.is_ascii_digit()) && is_timestamp(text) => Self::Timestamp,
            _ => Self::Text,
        }
    }
}

/// A scalar before it becomes a key or a value, which treat numbers differently.
#[derive(Clone)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer that only fits in a `u64`.
    Huge(u64),
    Float(f64),
    Text(String),
    /// JSON's `-0.0`, the one zero whose sign kubectl keeps.
    NegativeZero,
}

impl Scalar {
    pub(crate) fn plain(text: &str) -> Self {
        Self::typed(text).unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    /// What `text` means without quotes, unless that is a string.
    pub(crate) fn typed(text: &str) -> Option<Self> {
        Some(match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-') => {
                let bare = without_underscores(text);
                return integer(&bare).or_else(|| float(&bare));
            }
            _ if text.starts_with('.') && underscores_join_digits(text) => return float(&without_underscores(text)),
            _ => return None,
        })
    }

    /// A tag that YAML does not define makes a string.
    pub(crate) fn tagged(tag: &[u8], text: &str) -> Result<Self, &'static str> {
        match (tag.strip_prefix(b"tag:yaml.org,2002:").unwrap_or_default(), Self::typed(text)) {
            (b"null", Some(scalar @ Self::Null))
            | (b"bool", Some(scalar @ Self::Bool(_)))
            | (b"int", Some(scalar @ (Self::Int(_) | Self::Huge(_))))
            | (b"float", Some(scalar @ Self::Float(_))) => Ok(scalar),
            (b"float", Some(Self::Int(integer))) => Ok(Self::Float(integer as f64)),
            (b"null" | b"bool" | b"int" | b"float", _) => Err("the value is not of the type that its tag names"),
            (b"timestamp", _) if !is_timestamp(text) => Err("the value tagged !!timestamp is not a date"),
            (b"binary", _) => binary(text).map(Self::Text).ok_or("the value tagged !!binary is not valid base64"),
            _ => Ok(Self::Text(text.to_owned())),
        }
    }

    pub(crate) fn into_value(self) -> Result<Value, &'static str> {
        let float = match self {
            Self::Null => return Ok(Value::Null),
            Self::Bool(flag) => return Ok(flag.into()),
            Self::Int(integer) => return Ok(integer.into()),
            Self::Text(text) => return Ok(text.into()),
            Self::NegativeZero => return Ok((-0.0).into()),
            Self::Huge(integer) => integer as f64,
            Self::Float(float) => float,
        };
        number::normalize(float).map(Value::Number).ok_or("JSON cannot hold a number that is infinite or undefined")
    }

    pub(crate) fn into_key(self) -> Result<String, &'static str> {
        Ok(match self {
            Self::Null => return Err("a key cannot be null or empty"),
            Self::Huge(_) => return Err("this key is too large a number"),
            Self::Bool(flag) => flag.to_string(),
            Self::Int(integer) => integer.to_string(),
            Self::Text(text) => text,
            Self::NegativeZero => "-0".to_owned(),
            // kubectl rounds keys to 32 bits.
            Self::Float(float) => match float as f32 {
                f32::INFINITY => ".inf".to_owned(),
                f32::NEG_INFINITY => "-.inf".to_owned(),
                rounded if rounded.is_nan() => ".nan".to_owned(),
                rounded => Decimal::of_single(rounded).general(),
            },
        })
    }
}

/// Whether `text` without quotes is a float. A whole one, such as `1e6`, is read as the integer that JSON makes of it.
pub fn is_float(text: &str) -> bool {
    matches!(Scalar::typed(text), Some(Scalar::Float(_)))
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text.into() }
}

fn underscores_join_digits(text: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    text.match_indices('_').all(|(at, _)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit))
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        // Only binary may have its sign after the prefix.
        return i64::from_str_radix(text.strip_prefix("0b")?, 2).ok().map(Scalar::Int);
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') {
        return 0_i64.checked_sub_unsigned(magnitude).map(Scalar::Int);
    }
    i64::try_from(magnitude).map(Scalar::Int).ok().or((unsigned == text).then_some(Scalar::Huge(magnitude)))
}

/// Rust's grammar is kubectl's, but for `inf` and `nan`. Those are strings, as is a number that overflows.
fn float(text: &str) -> Option<Scalar> {
    text.parse().ok().filter(|float: &f64| float.is_finite()).map(Scalar::Float)
}

fn binary(text: &str) -> Option<String> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let bytes = BASE64.decode(text.replace(['\r', '\n'], "")).ok()?;
    let mut decoded = String::new();
    for chunk in bytes.utf8_chunks() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Some(decoded)
}

/// Whether kubectl sees a date in `text`. It reads one as a string, but prints such a string in quotes.
pub(crate) fn is_timestamp(text: &str) -> bool {
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    is_date(date)
        && match time.strip_prefix(['T', 't']) {
            Some(zoned) => without_zone(zoned).is_some_and(is_time),
            None => time.is_empty() || is_time(time.trim_start_matches(' ')),
        }
}

fn is_date(text: &str) -> bool {
    let Some((year, month, day)) = three_parts(text, '-') else { return false };
    let Some(year) = digits(year, 4, 4) else { return false };
    let days = match digits(month, 1, 2) {
        Some(2) if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        Some(2) => 28,
        Some(4 | 6 | 9 | 11) => 30,
        Some(1..=12) => 31,
        _ => return false,
    };
    digits(day, 1, 2).is_some_and(|day| (1..=days).contains(&day))
}

fn is_time(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let below = |part, limit| digits(part, 1, 2).is_some_and(|number| number < limit);
    !fraction.is_empty()
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
        && three_parts(clock, ':').is_some_and(|(h, m, s)| below(h, 24) && below(m, 60) && below(s, 60))
}

fn without_zone(text: &str) -> Option<&str> {
    text.strip_suffix('Z').or_else(|| {
        let (time, zone) = text.split_once(['+', '-'])?;
        let (hours, minutes) = zone.split_once(':')?;
        (digits(hours, 2, 2)? <= 24 && digits(minutes, 2, 2)? <= 60).then_some(time)
    })
}

fn three_parts(text: &str, separator: char) -> Option<(&str, &str, &str)> {
    let (first, rest) = text.split_once(separator)?;
    let (second, third) = rest.split_once(separator)?;
    Some((first, second, third))
}

fn digits(text: &str, fewest: usize, most: usize) -> Option<u32> {
    let fits = (fewest..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    if fits { text.parse().ok() } else { None }
}

/// Whether `text` is a number in base 60, such as `22:22`. kubectl reads none, but quotes them for parsers that do.
pub(crate) fn is_sexagesimal(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let grouped_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.split_once(':').is_some_and(|(head, places)| {
        head.starts_with(|c: char| c.is_ascii_digit())
            && grouped_digits(head)
            && grouped_digits(fraction)
            && places.split(':').all(|place| digits(place, 1, 2).is_some_and(|number| number < 60))
    })
}
