//! What keeps a small or endless input from taking all memory.

use std::cell::Cell;

use serde_json::Value;

use crate::error::Fault;

/// The size of the largest input that is read, in bytes.
pub const MAX_INPUT_BYTES: usize = 128 << 20;

/// How many maps and lists may be nested in each other.
///
/// serde_json stops at 128 levels, and a value may come back from a server inside a few more than it was sent with.
pub const MAX_DEPTH: usize = 100;

pub(crate) fn check_depth(depth: usize, offset: usize) -> Result<(), Fault> {
    if depth > MAX_DEPTH {
        return Err(Fault::new(
            offset,
            format!("maps and lists are nested deeper than the limit of {MAX_DEPTH} levels"),
        ));
    }
    Ok(())
}

/// The memory that the documents of one input may take at one time, in bytes.
pub const MAX_MEMORY_BYTES: usize = 384 << 20;

/// The same for a values file, and for one document that is copied on its way, such as an object.
pub const MAX_DOCUMENT_BYTES: usize = 128 << 20;

/// What the parts of a document take in memory beside their text. Lists and the table of origins grow by doubling.
pub(crate) mod weight {
    /// An entry in the table of origins.
    pub(crate) const ORIGIN: usize = 32;
    pub(crate) const VALUE: usize = 48;
    pub(crate) const KEY: usize = 48;
    /// A map's first entry allocates room for eleven.
    pub(crate) const MAP: usize = 600;
    pub(crate) const DOCUMENT: usize = 400;
}

/// Counts what is built from one input. Its text is not counted, since the limit on its size bounds that.
pub(crate) struct MemoryBudget {
    limit: usize,
    spent: Cell<usize>,
}

impl MemoryBudget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, spent: Cell::new(0) }
    }

    pub(crate) fn spend(&self, bytes: usize, offset: usize) -> Result<(), Fault> {
        self.spent.set(self.spent.get() + bytes);
        if self.is_exhausted() {
            let cause = format!("its values would take more memory than the limit of {} MiB", self.limit >> 20);
            return Err(Fault::new(offset, cause));
        }
        Ok(())
    }

    pub(crate) fn refund(&self, bytes: usize) {
        self.spent.set(self.spent.get().saturating_sub(bytes));
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.spent.get() > self.limit
    }
}

/// About how many bytes of memory a copy of `value` takes.
pub fn estimated_memory(value: &Value) -> usize {
    weight::VALUE
        + match value {
            Value::Array(items) => items.iter().map(estimated_memory).sum(),
            Value::Object(map) => {
                weight::MAP + map.iter().map(|(key, it)| weight::KEY + key.len() + estimated_memory(it)).sum::<usize>()
            }
            scalar => scalar.as_str().map_or(0, str::len),
        }
}

/// A map with one entry takes more memory than ten other values.
const VALUES_PER_MAP: usize = 10;

/// What one copy of a value costs.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    values: usize,
    bytes: usize,
    pub(crate) depth: usize,
}

impl Size {
    pub(crate) fn of_scalar(bytes: usize) -> Self {
        Self { values: 1, bytes, depth: 0 }
    }

    pub(crate) fn of(value: &Value) -> Self {
        let empty = Self { values: if value.is_object() { VALUES_PER_MAP } else { 1 }, bytes: 0, depth: 1 };
        match value {
            Value::Array(items) => items.iter().fold(empty, |size, item| size.holding("", item)),
            Value::Object(map) => map.iter().fold(empty, |size, (key, item)| size.holding(key, item)),
            scalar => Self::of_scalar(scalar.as_str().map_or(0, str::len)),
        }
    }

    fn holding(self, key: &str, item: &Value) -> Self {
        let item = Self::of(item);
        Self {
            values: self.values + item.values,
            bytes: self.bytes + key.len() + item.bytes,
            depth: self.depth.max(item.depth + 1),
        }
    }
}

/// How much anchors and aliases may copy. It covers a whole input, or many small documents would add up unchecked.
pub(crate) struct CopyBudget {
    max_values: usize,
    max_bytes: usize,
    values: usize,
    bytes: usize,
}

impl CopyBudget {
    pub(crate) fn for_input(length: usize) -> Self {
        Self { max_values: length.max(400_000), max_bytes: length.saturating_mul(8).max(16 << 20), values: 0, bytes: 0 }
    }

    pub(crate) fn spend(&mut self, size: Size, offset: usize) -> Result<(), Fault> {
        self.values += size.values;
        self.bytes += size.bytes;
        let limit = if self.values > self.max_values {
            format!("{} values", self.max_values)
        } else if self.bytes > self.max_bytes {
            format!("{} MiB of text", self.max_bytes >> 20)
        } else {
            return Ok(());
        };
        Err(Fault::new(offset, format!("anchors and aliases expand to more than the limit of {limit}")))
    }
}
