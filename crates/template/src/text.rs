//! Go's view of characters in a string of bytes.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// The first character and its width. A byte that starts no character is U+FFFD, one byte wide.
pub(crate) fn first_rune(text: &[u8]) -> Option<(char, usize)> {
    let &first = text.first()?;
    if first.is_ascii() {
        return Some((char::from(first), 1));
    }
    Some(match bstr::decode_utf8(text) {
        (Some(rune), width) => (rune, width),
        (None, _) => (char::REPLACEMENT_CHARACTER, 1),
    })
}

/// Each character with the bytes that it came from.
pub(crate) fn runes(mut text: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (rune, width) = first_rune(text)?;
        let (bytes, rest) = text.split_at(width);
        text = rest;
        Some((rune, bytes))
    })
}

pub(crate) fn is_broken(rune: char, bytes: &[u8]) -> bool {
    rune == char::REPLACEMENT_CHARACTER && bytes.len() == 1
}

pub(crate) fn push_rune(out: &mut Vec<u8>, rune: char) {
    out.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes());
}

pub(crate) fn lossy(text: &[u8]) -> String {
    match std::str::from_utf8(text) {
        Ok(text) => text.to_owned(),
        Err(_) => runes(text).map(|(rune, _)| rune).collect(),
    }
}

pub(crate) fn trim_space(text: &[u8]) -> &[u8] {
    bstr::ByteSlice::trim_with(text, char::is_whitespace)
}

pub(crate) fn is_letter(rune: char) -> bool {
    if rune.is_ascii() {
        return rune.is_ascii_alphabetic();
    }
    get_general_category(rune).abbreviation().starts_with('L')
}

pub(crate) fn is_digit(rune: char) -> bool {
    if rune.is_ascii() {
        return rune.is_ascii_digit();
    }
    get_general_category(rune) == Category::DecimalNumber
}

pub(crate) fn is_printable(rune: char) -> bool {
    if rune.is_ascii() {
        return !rune.is_ascii_control();
    }
    !get_general_category(rune).abbreviation().starts_with(['C', 'Z'])
}

pub(crate) fn is_upper(rune: char) -> bool {
    get_general_category(rune) == Category::UppercaseLetter
}

pub(crate) fn is_punctuation(rune: char) -> bool {
    get_general_category(rune).abbreviation().starts_with('P')
}

/// Go maps one character to one, so `ß` stays as it is.
pub(crate) fn to_upper(rune: char) -> char {
    // Of the characters that become several, only those with an iota below have a single capital too.
    let capital = match u32::from(rune) {
        code @ (0x1f80..=0x1f87 | 0x1f90..=0x1f97 | 0x1fa0..=0x1fa7) => char::from_u32(code + 8),
        code @ (0x1fb3 | 0x1fc3 | 0x1ff3) => char::from_u32(code + 9),
        _ => None,
    };
    let mut upper = rune.to_uppercase();
    if upper.len() == 1 { upper.next() } else { capital }.unwrap_or(rune)
}

pub(crate) fn to_lower(rune: char) -> char {
    rune.to_lowercase().next().unwrap_or(rune)
}
