//! From the server's objections to an object, to the lines of its manifest that caused them. It is pure.

mod fields;
mod immutable;
mod invalid;
mod mismatch;
mod ownership;
mod shown;

pub(crate) use self::invalid::invalid;
pub(crate) use self::ownership::conflicts;
use crate::{Diagnostic, Manifest};

/// A warning of the server's, with the line of the field that it names.
pub(crate) fn warning(text: String, manifest: &Manifest) -> Diagnostic {
    let object = manifest.object();
    let named = invalid::unknown_fields(&text).next().or_else(|| text.split_once(": ").map(|(field, _)| field));
    let path = named.map(|field| fields::parse(field, &object));
    let path = path.filter(|path| !path.segments().is_empty() && path.find(&object).is_some());
    Diagnostic::from_server(text).at(path.and_then(|path| manifest.key_place(path.segments())))
}
