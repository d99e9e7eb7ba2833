//! Where a runaway template is stopped, with an error of kind [`ErrorKind::Limit`].

use crate::{Error, ErrorKind, Result};

/// How deeply templates may call each other, by `template` or through a function that renders.
pub const CALL_DEPTH: usize = 2_000;

/// How deeply blocks and parentheses may nest in a template's text. An `else if` does not nest.
pub const SYNTAX_DEPTH: usize = 200;

/// How deeply a value may nest when it is printed, encoded, compared or copied. A map that contains itself ends here.
pub const VALUE_DEPTH: usize = 200;

/// The bytes in one string, in one template's output, and in one value that is printed, encoded, compared or copied.
pub const BYTES: usize = 64 << 20;

/// The items in one list that a function makes.
pub const ITEMS: usize = 2_000_000;

/// The rounds of `range` and the template calls that one [`Renderer`](crate::Renderer) makes, in all.
pub const STEPS: usize = 10_000_000;

/// The bytes in all results of functions in one [`Renderer`](crate::Renderer), where a list's item counts as 16 and a
/// map's key as 1. This ends a loop that makes a text or list a little longer each round.
pub const RESULT_BYTES: u64 = 4 << 30;

/// The bytes that an [`Engine`](crate::Engine)'s parsed templates, and the values made since it was, hold at one time.
pub const MEMORY: usize = 256 << 20;

pub(crate) fn exceeded(message: String) -> Error {
    Error::of_kind(ErrorKind::Limit, message)
}

pub(crate) fn check_bytes(length: usize) -> Result<()> {
    if length > BYTES {
        return Err(exceeded(format!("the text would be longer than the limit of {} MiB", BYTES >> 20)));
    }
    Ok(())
}

pub(crate) fn check_items(count: usize) -> Result<()> {
    if count > ITEMS {
        return Err(exceeded(format!("the list would be longer than the limit of {ITEMS} items")));
    }
    Ok(())
}

pub(crate) fn check_value_depth(depth: usize) -> Result<()> {
    if depth > VALUE_DEPTH {
        return Err(exceeded(format!("the value contains itself, or nests deeper than the limit of {VALUE_DEPTH}")));
    }
    Ok(())
}

/// Runs `work` with enough stack for a recursion over [`VALUE_DEPTH`] levels in an unoptimised build.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(768 << 10, 4 << 20, work)
}
