//! Words a template's failure.

use std::ops::Range;

use bstr::ByteSlice;
use rk_core::MASK;
use rk_template::{ErrorKind as Failure, Location, Str, Subject};

use super::redact::TemplateWords;
use crate::{Error, ErrorKind};

/// Gives Go's words for the root of the failure. The places take the part of the text that Go wraps around them.
pub(super) fn explain(cause: &rk_template::Error, known_words: &TemplateWords) -> Error {
    let words = cause.message().trim().trim_start_matches("template: ");
    let mut message = words.trim_end_matches(r#" associated with template "gotpl""#).to_owned();
    let innermost = cause.frames().rev().find(|frame| frame.location().is_some());
    let given_text = cause.location().and_then(Location::given_text);
    let redacted = |words: &str| given_text.map_or_else(|| words.to_owned(), |it| known_words.without_text(words, it));
    message = match cause.subject() {
        Some(Subject::Name(name)) if known_words.has_all_of(name) => message,
        Some(Subject::Name(name)) => message.replacen(name, MASK, 1),
        Some(Subject::Character(character)) if given_text.is_some() => {
            redacted(message.split_once(character).map_or(&message, |(start, _)| start.trim_end()))
        }
        _ if matches!(cause.kind(), Failure::Syntax | Failure::Execution) => redacted(&message),
        _ => message,
    };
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
    let Some(Subject::FieldOfNil(field)) = cause.subject() else { return error };
    match innermost.and_then(|frame| frame.expression()?.split_once(&format!(".{field}"))) {
        Some((parent, _)) if !parent.is_empty() => error.hint(format!("{} is not set", redacted(parent))),
        _ => error,
    }
}

/// The failure of a function that does not know `name`, which may be made of a value. `wording` gets it in quotes.
pub(super) fn unknown(name: &Str, wording: impl FnOnce(&str) -> String) -> rk_template::Error {
    let name = name.quoted();
    rk_template::Error::new(wording(&name)).about(Subject::Name(name))
}

/// The part of a location's span that lies on its line. A stretch of plain text may run over many.
pub(super) fn on_its_line(location: &Location, source: &[u8]) -> Range<usize> {
    let start: usize = source.lines_with_terminator().take(location.line().saturating_sub(1)).map(<[u8]>::len).sum();
    let line = source[start..].lines().next().unwrap_or_default();
    let content = start + line.len() - line.trim_ascii_start().len()..start + line.len();
    let span = location.span();
    span.start.clamp(content.start, content.end)..span.end.clamp(content.start, content.end)
}
