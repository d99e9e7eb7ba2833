//! Keeps the objects of one input from taking all memory. A map takes a hundred times the room of its text.

use rk_yaml::{Document, MAX_DOCUMENT_BYTES, MAX_MEMORY_BYTES};

use super::{InputError, lists};

pub(super) const SPLIT_IT: &str = "split it into several files";

#[derive(Default)]
pub(super) struct Room {
    /// What the documents take that wait as trees.
    kept: usize,
    has_oversize_object: bool,
}

impl Room {
    /// An object is copied several times on its way, so it has a lower limit than a List.
    pub(super) fn admits(&mut self, document: &Document) -> bool {
        if document.estimated_memory() > MAX_DOCUMENT_BYTES {
            let value = document.value();
            let items = if lists::is_list(value) { value["items"].as_array() } else { value.as_array() };
            self.has_oversize_object |=
                items.is_none_or(|items| items.iter().any(|item| rk_yaml::estimated_memory(item) > MAX_DOCUMENT_BYTES));
        }
        !self.has_oversize_object && self.kept <= MAX_MEMORY_BYTES
    }

    pub(super) fn keep(&mut self, document: &Document) {
        self.kept += document.estimated_memory();
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        let refusal = |what: &str, limit: usize| {
            InputError::new(format!("{what} would take more memory than the limit of {} MiB", limit >> 20))
        };
        if self.has_oversize_object {
            Err(refusal("one of its objects", MAX_DOCUMENT_BYTES))
        } else if self.kept > MAX_MEMORY_BYTES {
            Err(refusal("its values", MAX_MEMORY_BYTES).with_hint(Some(SPLIT_IT)))
        } else {
            Ok(())
        }
    }
}
