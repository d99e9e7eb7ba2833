//! Bytes to UTF-8 text with one kind of line end.

use std::borrow::Cow;

use crate::error::{Error, Fault};
use crate::limits::MAX_INPUT_BYTES;
use crate::source::Source;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark. The mark is no part of the text.
///
/// ```
/// assert_eq!(rk_yaml::decode_text(b"\xff\xfeo\0k\0")?, "ok");
/// assert_eq!(rk_yaml::decode_text(b"one\ncaf\xe9").unwrap_err().line(), 2);
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// At the first byte that is not valid in the file's encoding.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    check_size(bytes.len())?;
    let Decoded { text, damage } = Decoded::new(bytes);
    let Some(damage) = damage else { return Ok(text) };
    let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
    Err(damage.at(offset).within(&Source::new(text.into())))
}

/// A text with U+FFFD in place of invalid bytes. The parsers refuse those everywhere but in a comment.
pub(super) struct Decoded<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) damage: Option<Damage>,
}

/// Says that an input has bytes which are not valid in its encoding.
#[derive(Clone, Copy)]
pub(super) struct Damage(&'static encoding_rs::Encoding);

impl Damage {
    pub(super) fn at(self, offset: usize) -> Fault {
        Fault::new(offset, format!("found a byte that is not valid {}", self.0.name())).hint("save the file as UTF-8")
    }
}

impl<'a> Decoded<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let (text, encoding, has_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
        Self { text, damage: has_invalid_bytes.then_some(Damage(encoding)) }
    }

    /// Ends every line with `\n`, and drops the byte order marks within the text.
    pub(super) fn normalized(self) -> Self {
        let mut text = self.text;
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
        Self { text, ..self }
    }
}

pub(super) fn check_size(length: usize) -> Result<(), Error> {
    if length > MAX_INPUT_BYTES {
        let cause = format!("the input is larger than the size limit of {} MiB", MAX_INPUT_BYTES >> 20);
        return Err(Error::of_whole_input(cause, "split it into several files"));
    }
    Ok(())
}
