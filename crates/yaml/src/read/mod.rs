//! Bytes to documents: decode, split at separators, then parse each section as JSON or else as YAML.

mod builder;
mod decode;
mod diagnose;
mod events;
mod helm;
mod json;
mod libyaml;
mod masked;
mod quick;
mod sections;
mod skim;
mod yaml;

use std::sync::Arc;

use serde_json::Value;

pub use self::decode::decode_text;
use self::decode::{Damage, Decoded};
pub use self::events::{Event, normalize, read_events};
pub use self::helm::{read_first, read_first_of_file, read_values_file};
pub use self::skim::skim;
use self::yaml::Until;
use crate::document::{Document, Stream};
use crate::error::{Error, Fault};
use crate::limits::{CopyBudget, MAX_MEMORY_BYTES, MemoryBudget};
use crate::source::Source;

/// Reads YAML documents and JSON values, in any mixture, from UTF-8 or from UTF-16 with a byte order mark.
///
/// Empty and null documents are skipped.
///
/// ```
/// let stream = rk_yaml::read(b"a: 1\n---\n# nothing\n---\n{\"b\": 2}{\"c\": 3}")?;
/// assert_eq!(stream.into_documents().len(), 3);
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// At the first fault in the input, or where it passes one of the [limits](crate#limits).
pub fn read(bytes: &[u8]) -> Result<Stream, Error> {
    let mut documents = Vec::new();
    let source = read_all(bytes, Handed::Kept, &mut |document| documents.push(document))?;
    documents.retain(|document| !document.value.is_null());
    Ok(Stream { text: Arc::clone(source.text()), documents })
}

/// Like [`read`], but hands out each document as soon as its separator is reached, so that they need not all be held
/// at once. A value that is handed out no longer counts as memory in use. Gives the [text](Stream::text).
///
/// # Errors
///
/// As [`read`]. The documents before the fault have been handed out by then.
pub fn read_each(bytes: &[u8], mut found: impl FnMut(Document)) -> Result<Arc<str>, Error> {
    let source = read_all(bytes, Handed::Dropped, &mut |document| {
        if !document.value.is_null() {
            found(document);
        }
    })?;
    Ok(Arc::clone(source.text()))
}

/// Reads exactly one document, which may be `null`.
///
/// ```
/// assert_eq!(rk_yaml::read_value("mode: 0644")?, serde_json::json!({"mode": 420}));
/// # Ok::<(), rk_yaml::Error>(())
/// ```
///
/// # Errors
///
/// As [`read`], and if there is no document or more than one.
pub fn read_value(text: &str) -> Result<Value, Error> {
    let mut documents = Vec::new();
    let source = read_all(text.as_bytes(), Handed::Kept, &mut |document| documents.push(document))?;
    let mut documents = documents.into_iter();
    let fault = match (documents.next(), documents.next()) {
        (Some(only), None) => return Ok(only.value),
        (None, _) => Fault::new(0, "expected one document, found none"),
        (_, Some(second)) => Fault::new(second.bytes().start, "expected one document, found a second"),
    };
    Err(fault.within(&source))
}

/// What the documents of one input have in common.
struct Input {
    source: Arc<Source>,
    damage: Option<Damage>,
    memory: MemoryBudget,
}

impl Input {
    fn new(Decoded { text, damage }: Decoded, memory: usize) -> Self {
        Self { source: Arc::new(Source::new(text.into())), damage, memory: MemoryBudget::new(memory) }
    }

    fn error(&self, fault: Fault) -> Error {
        if self.memory.is_exhausted() {
            fault.within(&self.source).for_lack_of_memory()
        } else {
            diagnose::add_likely_cause(fault, self).within(&self.source)
        }
    }
}

/// What becomes of the values that are handed out.
#[derive(Clone, Copy, PartialEq)]
enum Handed {
    Kept,
    Dropped,
}

fn read_all(bytes: &[u8], handed: Handed, found: &mut dyn FnMut(Document)) -> Result<Arc<Source>, Error> {
    decode::check_size(bytes.len())?;
    let input = Input::new(Decoded::new(bytes).normalized(), MAX_MEMORY_BYTES);
    let mut hand_out = |document: Document| {
        if handed == Handed::Dropped {
            input.memory.refund(document.weight);
        }
        found(document);
    };
    parse(&input, &mut hand_out).map_err(|fault| input.error(fault))?;
    Ok(input.source)
}

fn parse(input: &Input, found: &mut dyn FnMut(Document)) -> Result<(), Fault> {
    let text = input.source.text();
    let mut budget = CopyBudget::for_input(text.len());
    for section in sections::split(text) {
        let rest = json::parse(input, section?, found)?;
        if !rest.is_empty() {
            yaml::parse(input, rest, Until::End, &mut budget)?.into_iter().for_each(&mut *found);
        }
    }
    Ok(())
}
