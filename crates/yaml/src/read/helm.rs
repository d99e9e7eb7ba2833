//! Helm's two ways of reading. Both take JSON for the YAML that it is, and stop at the end of a first document.

use std::sync::Arc;

use super::decode::{BYTE_ORDER_MARK, Decoded, check_size};
use super::yaml::{self, Until};
use super::{Input, sections};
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
    check_size(bytes.len())?;
    let input = Input::new(Decoded::new(bytes).normalized(), MAX_DOCUMENT_BYTES);
    let text = Arc::clone(input.source.text());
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
    check_size(text.len())?;
    first_document(&Input::new(Decoded { text: text.into(), damage: None }, MAX_DOCUMENT_BYTES))
}

/// Like [`read_first`], for a file such as `Chart.yaml`, in UTF-8 or in UTF-16 with a byte order mark.
///
/// The stream has the first document, unless that is empty or null.
///
/// # Errors
///
/// As [`read`](crate::read).
pub fn read_first_of_file(bytes: &[u8]) -> Result<Stream, Error> {
    check_size(bytes.len())?;
    let input = Input::new(Decoded::new(bytes), MAX_DOCUMENT_BYTES);
    let first = first_document(&input)?.filter(|document| !document.value.is_null());
    Ok(Stream { text: Arc::clone(input.source.text()), documents: Vec::from_iter(first) })
}

fn first_document(input: &Input) -> Result<Option<Document>, Error> {
    let text = input.source.text();
    let start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    yaml::parse(input, start..text.len(), Until::FirstDocument, &mut CopyBudget::for_input(text.len()))
        .map(|mut documents| documents.pop())
        .map_err(|fault| input.error(fault))
}
