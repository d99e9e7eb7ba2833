//! Counts the memory that this thread's values and parsed templates hold. Values never leave their thread.

use std::cell::Cell;

use crate::{Result, limits};

/// What an allocation takes beside its content: counts of references, a header, and the allocator's rounding.
pub(crate) const OVERHEAD: usize = 32;

thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
}

#[inline]
pub(crate) fn hold(bytes: usize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

#[inline]
pub(crate) fn release(bytes: usize) {
    HELD.set(HELD.get().wrapping_sub(bytes));
}

/// Bytes that count until this is dropped.
pub(crate) struct Held(Cell<usize>);

impl Held {
    pub(crate) fn of(bytes: usize) -> Self {
        hold(bytes);
        Self(Cell::new(bytes))
    }

    pub(crate) fn get(&self) -> usize {
        self.0.get()
    }

    pub(crate) fn set(&self, bytes: usize) {
        release(self.0.replace(bytes));
        hold(bytes);
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        release(self.0.get());
    }
}

/// The count that must not be passed: [`limits::MEMORY`] above what was held when it was set.
#[derive(Clone, Copy)]
pub(crate) struct Ceiling(usize);

impl Ceiling {
    pub(crate) fn from_here() -> Self {
        Self(HELD.get().saturating_add(limits::MEMORY))
    }

    pub(crate) fn room(self) -> usize {
        self.0.saturating_sub(HELD.get())
    }

    /// `besides` is what the caller holds, or is about to, outside of values.
    #[inline]
    pub(crate) fn check(self, besides: usize) -> Result<()> {
        if self.room() > besides { Ok(()) } else { Err(limits::exceeded(Self::complaint())) }
    }

    #[cold]
    pub(crate) fn complaint() -> String {
        format!("the templates and their values take more memory than the limit of {} MiB", limits::MEMORY >> 20)
    }
}
