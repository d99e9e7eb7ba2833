//! Decoded text, and positions in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A stretch of the text that [`Stream::text`](crate::Stream::text) returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    extent: Extent,
    line: usize,
    column: usize,
}

impl Span {
    /// The line on which it starts, counted from 1 at the start of the input.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column at which it starts, counted from 1 in characters.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Its bytes in the decoded text. They may run over several lines.
    pub fn bytes(&self) -> Range<usize> {
        self.extent.range()
    }
}

/// A byte range in half the room. The limit on the input's size keeps offsets within 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Extent {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// The text of one input. Lines are counted only once a position is asked for, which most runs never do.
pub(crate) struct Source {
    text: Arc<str>,
    line_starts: OnceLock<Box<[u32]>>,
}

impl Source {
    pub(crate) fn new(text: Arc<str>) -> Self {
        Self { text, line_starts: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub(crate) fn span(&self, extent: Extent) -> Span {
        let starts = self
            .line_starts
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1).collect());
        let lines_before = starts.partition_point(|&start| start <= extent.start);
        let line_start = starts[..lines_before].last().map_or(0, |&start| start as usize);
        let before = self.text.get(line_start..extent.start as usize).unwrap_or_default();
        Span { extent, line: lines_before + 1, column: before.chars().count() + 1 }
    }
}
