//! Helm's two ways of reading. Both take JSON for the YAML that it is, and stop at the end of a first document.

use std::sync::Arc;

use super::yaml::{self, Until};
use super::{Input, decode, sections};
use crate::document::{Document, Stream};
use crate::error::Error;
use crate::limits::{CopyBudget, MAX_DOCUMENT_BYTES};

/// Reads a values file as Helm does: the first document after each `---`. Empty and null documents are skipped.
///
/// ```
/// let stream = rk_yaml::read_values_file(b"a: 1\n---\nb: 2\n")?;
/// assert_eq!(stream.into_documents().len(), 2);
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// As [`read`](crate::read).
pub fn read_values_file(bytes: &[u8]) -> Result<Stream, Error> {
    let (text, damaged) = decode::decode(bytes)?;
    let input = Input::new(Arc::clone(&text), damaged, MAX_DOCUMENT_BYTES);
    let mut budget = CopyBudget::for_input(text.len());
    let mut documents = Vec::new();
    for section in sections::split(&text) {
        let parsed = section.and_then(|section| yaml::parse(&input, section, Until::FirstDocument, &mut budget));
        documents.extend(parsed.map_err(|fault| input.error(fault))?);
    }
    documents.retain(|document| !document.value.is_null());
    Ok(Stream { text, documents })
}

/// Reads the first document, if there is one, and looks no further, as Helm's `fromYaml` does.
///
/// The text is taken as it is: spans point into it, and a block scalar at its end gains no newline.
///
/// ```
/// let document = rk_yaml::read_first("a: |\n  text")?.unwrap();
/// assert_eq!(document.value()["a"], "text");
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// As [`read`](crate::read).
pub fn read_first(text: &str) -> Result<Option<Document>, Error> {
    decode::check_size(text.len())?;
    let input = Input::new(text.into(), false, MAX_DOCUMENT_BYTES);
    let start = text.len() - text.trim_start_matches(decode::BYTE_ORDER_MARK).len();
    yaml::parse(&input, start..text.len(), Until::FirstDocument, &mut CopyBudget::for_input(text.len()))
        .map(|mut documents| documents.pop())
        .map_err(|fault| input.error(fault))
}

/// The text for [`read_first`] of a file such as `Chart.yaml`, which may be UTF-16. Invalid bytes become U+FFFD.
#[doc(hidden)]
pub fn text_of_file(bytes: &[u8]) -> Arc<str> {
    let utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]).then(|| decode::decode(bytes).ok()).flatten();
    utf16.map_or_else(|| String::from_utf8_lossy(bytes).into(), |(text, _)| text)
}
