//! Words a template's failure.

use std::ops::Range;

use bstr::ByteSlice;
use rk_template::{ErrorKind as Failure, Location};

use super::redact::TemplateWords;
use crate::{Error, ErrorKind};

/// Gives Go's words for the root of the failure. The places take the part of the text that Go wraps around them.
pub(super) fn explain(cause: &rk_template::Error, known_words: &TemplateWords) -> Error {
    let words = cause.message().trim().trim_start_matches("template: ");
    let mut message = words.trim_end_matches(r#" associated with template "gotpl""#).to_owned();
    let innermost = cause.frames().rev().find(|frame| frame.location().is_some());
    let given_text = cause.location().and_then(Location::given_text);
    let redacted = |words: &str| given_text.map_or_else(|| words.to_owned(), |it| known_words.without_text(words, it));
    if quotes_a_name(&message) && cause.kind() != Failure::Raised {
        message = known_words.without_name(&message);
    } else if matches!(cause.kind(), Failure::Syntax | Failure::Execution) {
        message = redacted(&message);
    }
    if cause.kind() == Failure::Function
        && let Some(call) = innermost
    {
        message = format!("{}: {message}", call.message());
    }
    if let Some(frame) = innermost.filter(|frame| frame.location().is_some_and(|at| at.file() == "gotpl")) {
        let line = frame.location().map_or(1, Location::line);
        message += &format!(" (on line {line} of the text given to tpl)");
    }
    // Programs that run Helm know a chart's own refusal by these words.
    if cause.kind() == Failure::Raised
        && let Some(at) = cause.frames().find_map(|frame| frame.location())
    {
        message = format!("execution error at ({}:{}:{}): {message}", at.file(), at.line(), at.column());
    }
    let error =
        Error::new(if cause.kind() == Failure::Limit { ErrorKind::Limit } else { ErrorKind::Template }, message);
    let field = cause.message().strip_prefix("nil pointer evaluating interface {}");
    match innermost.and_then(|frame| frame.expression()?.split_once(field?)) {
        Some((parent, _)) if !parent.is_empty() => error.hint(format!("{} is not set", redacted(parent))),
        _ => error,
    }
}

/// The errors of `include`, `getHostByName`, `.Values.Table` and `.Values.PathValue`.
fn quotes_a_name(message: &str) -> bool {
    ["no template ", "no such host: "].iter().any(|start| message.starts_with(start))
        || [" is not a table", " is not a value"].iter().any(|end| message.ends_with(end))
}

/// The part of a location's span that lies on its line. A stretch of plain text may run over many.
pub(super) fn on_its_line(location: &Location, source: &[u8]) -> Range<usize> {
    let start: usize = source.lines_with_terminator().take(location.line().saturating_sub(1)).map(<[u8]>::len).sum();
    let line = source[start..].lines().next().unwrap_or_default();
    let content = start + line.len() - line.trim_ascii_start().len()..start + line.len();
    let span = location.span();
    span.start.clamp(content.start, content.end)..span.end.clamp(content.start, content.end)
}
