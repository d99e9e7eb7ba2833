//! Finds the template line behind a byte of output.

use std::fmt;
use std::rc::Rc;

use bstr::ByteSlice;

use crate::syntax::{Source, Span};
use crate::{Location, Str};

/// A template's output, and where each part of it came from. See [`Renderer::trace`](crate::Renderer::trace).
pub struct Trace {
    pub(crate) output: Str,
    pub(crate) pieces: Vec<Piece>,
}

/// What one text, action or `template` call wrote, up to where the next piece starts.
pub(crate) struct Piece {
    pub(crate) start: usize,
    pub(crate) source: Rc<Source>,
    pub(crate) span: Span,
    pub(crate) is_text: bool,
    /// What was rendered on the way.
    pub(crate) calls: Vec<Trace>,
}

impl Trace {
    /// The output, as [`Renderer::render`](crate::Renderer::render) returns it.
    pub fn output(&self) -> &Str {
        &self.output
    }

    /// The calls that led to the byte at `offset`, outermost first, and last the text or action that wrote it.
    ///
    /// The chain follows a function that renders as long as the line is still to be found in what it rendered, as it is
    /// after `nindent` or `trim`. Otherwise it ends at the action that called the function.
    pub fn locate(&self, mut offset: usize) -> Vec<Location> {
        let mut chain = Vec::new();
        let mut trace = self;
        while offset < trace.output.len() {
            let next = trace.pieces.partition_point(|piece| piece.start <= offset);
            let Some(piece) = trace.pieces[..next].last() else { break };
            let end = trace.pieces.get(next).map_or(trace.output.len(), |piece| piece.start);
            let (written, within) = (&trace.output[piece.start..end], offset - piece.start);
            let anchor = if piece.is_text { piece.span.start + within as u32 } else { piece.span.anchor };
            chain.push(piece.source.locate(Span { anchor, ..piece.span }));
            let inner =
                piece.calls.iter().rev().find_map(|call| Some((call, same_place(written, within, &call.output)?)));
            let Some(inner) = inner else { break };
            (trace, offset) = inner;
        }
        chain
    }
}

/// The offset in `original` of the byte at `offset` in `written`, which may be `original` indented, trimmed or added to.
fn same_place(written: &[u8], offset: usize, original: &[u8]) -> Option<usize> {
    if let Some(start) = written.find(original).filter(|start| (*start..start + original.len()).contains(&offset)) {
        return Some(offset - start);
    }
    let line_start = written[..offset].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    let (start, line) = trimmed_lines(written).find(|(start, _)| *start >= line_start)?;
    let equal = |text| trimmed_lines(text).filter(|(_, other)| *other == line).map(|(start, _)| start);
    let earlier = equal(written).take_while(|other| *other < start).count();
    let found = equal(original).take(earlier + 1).last()?;
    Some(found + offset.saturating_sub(start).min(line.len() - 1))
}

/// The lines that are not blank, each with its offset.
fn trimmed_lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut end = 0;
    text.lines_with_terminator().filter_map(move |line| {
        end += line.len();
        Some((end - line.trim_ascii_start().len(), line.trim_ascii())).filter(|(_, line)| !line.is_empty())
    })
}

impl Drop for Trace {
    fn drop(&mut self) {
        crate::limits::with_stack(|| self.pieces.clear());
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").field("bytes", &self.output.len()).finish_non_exhaustive()
    }
}
