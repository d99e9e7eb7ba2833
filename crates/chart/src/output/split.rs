//! Cuts text into documents as Helm does, which is by pattern and not by YAML's rules.

use std::ops::Range;

use bstr::ByteSlice;

/// The documents of `text`. Only the last keeps its trailing white space.
///
/// A separator is any line that starts with `---`, and takes all white space around it, so that a second one
/// directly after it is the start of a document.
pub(super) fn split(text: &[u8]) -> Vec<Range<usize>> {
    let after_separator = |at: usize| text.len() - text[at + "---".len()..].trim_ascii_start().len();
    let mut start = text.len() - trim_start(text).len();
    if text[start..].starts_with(b"---") {
        start = after_separator(start);
    }
    let mut documents = Vec::new();
    while let Some(length) = text[start..].find("\n---") {
        documents.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = after_separator(start + length + 1);
    }
    documents.push(start..text.len());
    let trimmed = documents.into_iter().map(|range| range.end - trim_start(&text[range.clone()]).len()..range.end);
    trimmed.filter(|range| !range.is_empty()).collect()
}

pub(super) fn trim_start(text: &[u8]) -> &[u8] {
    text.trim_start_with(char::is_whitespace)
}
