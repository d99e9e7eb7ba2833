//! Shortening and wrapping prose.

use bstr::ByteSlice;

use crate::render::Functions;
use crate::{Result, Str, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add("abbrev", |width: i64, text: &[u8]| abbreviate_both(0, width, text));
    functions.add("abbrevboth", abbreviate_both);
    functions.add("initials", initials);
    functions.add("nospace", no_space);
    functions.add("wrap", |width: i64, text: &[u8]| wrap(width, b"\n", text, false));
    functions.add("wrapWith", |width: i64, newline: &[u8], text: &[u8]| {
        wrap(width, if newline.is_empty() { b"\n" } else { newline }, text, true)
    });
}

const ELLIPSIS: &[u8] = b"...";

fn abbreviate_both(offset: i64, width: i64, text: &[u8]) -> Vec<u8> {
    if width < if offset > 0 { 7 } else { 4 } || text.len() as i64 <= width {
        return text.to_vec();
    }
    let room = width as usize - ELLIPSIS.len();
    match usize::try_from(offset).unwrap_or(0).min(text.len() - room) {
        ..=4 => [&text[..room], ELLIPSIS].concat(),
        offset if offset + room < text.len() => {
            [ELLIPSIS, &text[offset..offset + room - ELLIPSIS.len()], ELLIPSIS].concat()
        }
        offset => [ELLIPSIS, &text[offset..]].concat(),
    }
}

/// Sprig takes each byte for a character here and in `nospace`, which garbles anything but ASCII.
fn is_space_byte(byte: &u8) -> bool {
    char::from(*byte).is_whitespace()
}

fn initials(text: &[u8]) -> String {
    text.split(is_space_byte).filter_map(|word| word.first().copied().map(char::from)).collect()
}

fn no_space(text: &Str) -> Str {
    if !text.iter().any(is_space_byte) {
        return text.clone();
    }
    text.iter().filter(|byte| !is_space_byte(byte)).copied().map(char::from).collect::<String>().into()
}

fn wrap(width: i64, newline: &[u8], mut text: &[u8], breaks_words: bool) -> Result<Vec<u8>> {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let mut out = Vec::with_capacity(text.len());
    while text.len() > width {
        if let Some(rest) = text.strip_prefix(b" ") {
            text = rest;
            continue;
        }
        let (line, rest) = match text[..=width].rfind_byte(b' ') {
            Some(space) => (&text[..space], &text[space + 1..]),
            None if breaks_words => text.split_at(width),
            None => match text.split_once_str(" ") {
                Some(parts) => parts,
                None => break,
            },
        };
        out.extend_from_slice(line);
        out.extend_from_slice(newline);
        limits::check_bytes(out.len())?;
        text = rest;
    }
    out.extend_from_slice(text);
    Ok(out)
}
