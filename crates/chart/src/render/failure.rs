//! Words a template's failure.

use std::ops::Range;

use bstr::ByteSlice;
use rk_template::{ErrorKind as Failure, Location};

use crate::{Error, ErrorKind};

/// Gives Go's words for the root of the failure. The places take the part of the text that Go wraps around them.
pub(super) fn explain(cause: &rk_template::Error) -> Error {
    let words = cause.message().trim().trim_start_matches("template: ");
    let mut message = words.trim_end_matches(r#" associated with template "gotpl""#).to_owned();
    let innermost = cause.frames().rev().find(|frame| frame.location().is_some());
    if let Some(call) = innermost.filter(|_| cause.kind() == Failure::Function) {
        message = format!("{}: {message}", call.message());
    }
    if let Some(frame) = innermost.filter(|frame| frame.location().is_some_and(|at| at.file() == "gotpl")) {
        let line = frame.location().map_or(1, Location::line);
        message += &format!(" (on line {line} of the text given to tpl)");
    }
    let error =
        Error::new(if cause.kind() == Failure::Limit { ErrorKind::Limit } else { ErrorKind::Template }, message);
    let field = cause.message().strip_prefix("nil pointer evaluating interface {}");
    match innermost.and_then(|frame| frame.expression()?.split_once(field?)) {
        Some((parent, _)) if !parent.is_empty() => error.hint(format!("{parent} is not set")),
        _ => error,
    }
}

/// The part of a location's span that lies on its line. A stretch of plain text may run over many.
pub(super) fn on_its_line(location: &Location, source: &[u8]) -> Range<usize> {
    let start: usize = source.lines_with_terminator().take(location.line().saturating_sub(1)).map(<[u8]>::len).sum();
    let line = source[start..].lines().next().unwrap_or_default();
    let content = start + line.len() - line.trim_ascii_start().len()..start + line.len();
    let span = location.span();
    span.start.clamp(content.start, content.end)..span.end.clamp(content.start, content.end)
}
