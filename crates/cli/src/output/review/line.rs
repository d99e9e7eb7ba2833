//! One line of a summary, which no object's text can break or make long.

use anstyle::Style;
use rk_apply::ObjectId;

const MOST_CHARACTERS: usize = 400;

#[derive(Clone)]
pub(super) struct Line {
    pub(super) style: Style,
    pub(super) text: String,
}

impl Line {
    /// `sign` stands in the first column, as in a diff.
    pub(super) fn new(style: Style, sign: char, text: &str) -> Self {
        let mut line = format!("{sign} ");
        for letter in clipped(text, MOST_CHARACTERS).chars() {
            // These break a line, or turn the direction of what follows.
            if letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                line.extend(letter.escape_default());
            } else {
                line.push(letter);
            }
        }
        Self { style, text: line }
    }
}

pub(super) fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub(super) fn name(id: &ObjectId) -> String {
    let namespace = id.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
    format!("{} {namespace}{}", id.kind(), if id.name().is_empty() { "(generated name)" } else { id.name() })
}

/// "a, b and 3 more".
pub(super) fn some_of(items: impl ExactSizeIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let first = items.take(most).map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ");
    if more == 0 { first } else { format!("{first} and {more} more") }
}
