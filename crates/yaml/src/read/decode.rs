//! Bytes to UTF-8 text with one kind of line end.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::Error;
use crate::limits::MAX_INPUT_BYTES;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';
pub(super) const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// The text, and whether it has U+FFFD in place of invalid bytes. Those do no harm in a comment.
pub(super) fn decode(bytes: &[u8]) -> Result<(Arc<str>, bool), Error> {
    check_size(bytes.len())?;
    let refuse = |cause, hint| Err(Error::of_whole_input(cause, hint));
    let (text, damaged) = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return refuse("the input is UTF-32", SAVE_AS_UTF8),
        [0xff, 0xfe, rest @ ..] => (utf16(rest, u16::from_le_bytes)?.into(), false),
        [0xfe, 0xff, rest @ ..] => (utf16(rest, u16::from_be_bytes)?.into(), false),
        [0, 1..=0xff, 0, 1..=0xff, ..] | [1..=0xff, 0, 1..=0xff, 0, ..] => {
            return refuse("the input seems to be UTF-16 without a byte order mark", SAVE_AS_UTF8);
        }
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => return refuse("the input is compressed", "unpack it first"),
        _ => match str::from_utf8(bytes) {
            Ok(text) => (Cow::Borrowed(text), false),
            Err(_) => (String::from_utf8_lossy(bytes), true),
        },
    };
    Ok((normalize(text).into(), damaged))
}

pub(super) fn check_size(length: usize) -> Result<(), Error> {
    if length > MAX_INPUT_BYTES {
        let cause = format!("the input is larger than the size limit of {} MiB", MAX_INPUT_BYTES >> 20);
        return Err(Error::of_whole_input(cause, "split it into several files"));
    }
    Ok(())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Error> {
    let (pairs, odd) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
        .filter(|_| odd.is_empty())
        .ok_or_else(|| Error::of_whole_input("the input starts as UTF-16 but is not valid UTF-16", SAVE_AS_UTF8))
}

fn normalize(mut text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') {
        // A file that was converted to CRLF twice has one line end for kubectl too.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if text.contains(BYTE_ORDER_MARK) {
        // Joining files leaves a mark at the start of a line.
        text = text.split_inclusive('\n').map(|line| line.trim_start_matches(BYTE_ORDER_MARK)).collect();
    }
    if !text.is_empty() && !text.ends_with('\n') {
        // As in kubectl, a block scalar at the very end gains this newline.
        text = [&text, "\n"].concat().into();
    }
    text
}
