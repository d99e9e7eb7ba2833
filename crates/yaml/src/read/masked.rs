//! Two spellings that kubectl takes and libyaml refuses: `"it\'s"`, and a colon that ends a word in `[a:, b:]`.
//!
//! When libyaml trips over one, the section is parsed again with the offending characters replaced by Unicode
//! noncharacters, which are then taken out of each scalar.

use std::borrow::Cow;

use super::libyaml::{Style, SyntaxError};

const BACKSLASH: char = '\u{fdd0}';
const COLON: char = '\u{fdd1}';
const GROWTH: usize = COLON.len_utf8() - 1;

pub(super) struct Masked<'a> {
    text: Cow<'a, str>,
    /// The offsets of the masks in `text`.
    masks: Vec<usize>,
}

impl<'a> Masked<'a> {
    pub(super) fn untouched(text: &'a str) -> Self {
        Self { text: text.into(), masks: Vec::new() }
    }

    /// The text to try next, if masking could get past `error`.
    pub(super) fn after(error: &SyntaxError, original: &str) -> Option<Self> {
        let curable = matches!(error.problem, "found unknown escape character" | "found unexpected ':'");
        if !curable || original.contains([BACKSLASH, COLON]) {
            return None;
        }
        let (mut text, mut masks) = (String::with_capacity(original.len()), Vec::new());
        let mut escaped = false;
        for (at, character) in original.char_indices() {
            let mask = match (character, original.as_bytes().get(at + 1)) {
                ('\\', Some(b'\'')) if !escaped => Some(BACKSLASH),
                // After one of these, the colon follows a key.
                (':', Some(b',' | b']' | b'}')) if !text.ends_with(['"', '\'', ' ', '\n', ']', '}']) => Some(COLON),
                _ => None,
            };
            masks.extend(mask.map(|_| text.len()));
            text.push(mask.unwrap_or(character));
            escaped = character == '\\' && !escaped;
        }
        Some(Self { text: text.into(), masks })
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn original_offset(&self, offset: usize) -> usize {
        offset - GROWTH * self.masks.partition_point(|&mask| mask < offset)
    }

    pub(super) fn original_scalar<'s>(&self, scalar: &'s str, style: Style) -> Cow<'s, str> {
        if self.masks.is_empty() {
            return scalar.into();
        }
        scalar.replace(COLON, ":").replace(BACKSLASH, if style == Style::DoubleQuoted { "" } else { "\\" }).into()
    }
}
