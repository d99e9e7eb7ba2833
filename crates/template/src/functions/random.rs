//! Random text and numbers, all fit for secrets.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::encoding::hex;
use super::runtime_error;
use crate::render::Functions;
use crate::text::runes;
use crate::{Error, Renderer, Result, limits};

pub(super) fn register(functions: &mut Functions) {
    let mut add_text = |name, allowed: fn(&u8) -> bool| {
        functions.add(name, move |renderer: &mut Renderer, length: i64| renderer.draw(|| text(length, allowed)));
    };
    add_text("randAlphaNum", u8::is_ascii_alphanumeric);
    add_text("randAlpha", u8::is_ascii_alphabetic);
    add_text("randNumeric", u8::is_ascii_digit);
    add_text("randAscii", |byte| matches!(byte, b' '..=b'~'));
    functions.add("randBytes", |renderer: &mut Renderer, count: i64| renderer.draw(|| encoded_bytes(count)));
    functions.add("randInt", |renderer: &mut Renderer, least: i64, end: i64| {
        let digits = renderer.draw(|| integer(least, end).map(|number| number.to_string()))?;
        digits.to_string().parse::<i64>().map_err(|_| Error::new("the value to be given again is not an integer"))
    });
    functions.add("shuffle", shuffle);
    functions.add("uuidv4", |renderer: &mut Renderer| renderer.draw(uuid));
}

/// From the system, whose generator needs no seeding at start-up.
fn fill(buffer: &mut [u8]) -> Result<()> {
    getrandom::fill(buffer).map_err(|error| Error::new(format!("the system gives no random numbers: {error}")))
}

pub(super) fn bytes<const COUNT: usize>() -> Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    fill(&mut bytes).map(|()| bytes)
}

/// The bias of 128 bits reduced to 64 or fewer cannot be measured.
fn below(limit: u64) -> Result<u64> {
    Ok((u128::from_le_bytes(bytes()?) % u128::from(limit)) as u64)
}

fn text(length: i64, allowed: fn(&u8) -> bool) -> Result<Vec<u8>> {
    let length = usize::try_from(length).unwrap_or(0);
    limits::check_bytes(length)?;
    let mut text = Vec::with_capacity(length);
    while text.len() < length {
        text.extend(bytes::<256>()?.into_iter().map(|byte| byte & 0x7f).filter(allowed));
    }
    text.truncate(length);
    Ok(text)
}

fn encoded_bytes(count: i64) -> Result<String> {
    let count = usize::try_from(count).map_err(|_| runtime_error("makeslice: len out of range"))?;
    limits::check_bytes(count)?;
    let mut bytes = vec![0; count];
    fill(&mut bytes).map(|()| BASE64_STANDARD.encode(bytes))
}

fn integer(least: i64, end: i64) -> Result<i64> {
    match end.wrapping_sub(least) {
        choices @ 1.. => Ok(least.wrapping_add_unsigned(below(choices.unsigned_abs())?)),
        _ => Err(Error::new("invalid argument to Intn")),
    }
}

fn shuffle(text: &[u8]) -> Result<String> {
    limits::check_items(text.len())?;
    let mut runes: Vec<char> = runes(text).map(|(rune, _)| rune).collect();
    for last in 1..runes.len() {
        runes.swap(last, below(last as u64 + 1)? as usize);
    }
    Ok(runes.into_iter().collect())
}

fn uuid() -> Result<String> {
    let mut id = bytes::<16>()?;
    id[6] = id[6] & 0x0f | 0x40;
    id[8] = id[8] & 0x3f | 0x80;
    Ok([&id[..4], &id[4..6], &id[6..8], &id[8..10], &id[10..]].map(hex).join("-"))
}
