//! Errors and warnings, with the lines that caused them.

use std::fmt::{self, Write as _};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use rk_apply::{ConnectError, InputError, Note, Place};

use crate::terminal::{self, BOLD, CYAN, RED, YELLOW, for_errors};

const ARROW: Style = AnsiColor::BrightBlue.on_default().bold();

/// A message for standard error. As an error value, it keeps its places and hints through `anyhow`.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    is_warning: bool,
    message: String,
    location: Option<Location>,
    details: Vec<(String, Option<Location>)>,
    hints: Vec<String>,
}

/// A position in a file.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    /// The line's text and the bytes of it to underline, unless it must not be shown.
    pub(crate) excerpt: Option<(String, Range<usize>)>,
}

impl From<&Place> for Location {
    fn from(place: &Place) -> Self {
        let excerpt = place.excerpt().map(|(text, marked)| (text.to_owned(), marked));
        Self { file: place.file().into(), line: place.line(), column: place.column(), excerpt }
    }
}

impl Diagnostic {
    pub(crate) fn error(message: impl fmt::Display) -> Self {
        Self { is_warning: false, message: message.to_string(), location: None, details: Vec::new(), hints: Vec::new() }
    }

    pub(crate) fn warning(message: impl fmt::Display) -> Self {
        Self { is_warning: true, ..Self::error(message) }
    }

    pub(crate) fn at(self, location: Option<impl Into<Location>>) -> Self {
        Self { location: location.map(Into::into), ..self }
    }

    pub(crate) fn detail(mut self, text: impl fmt::Display, location: Option<impl Into<Location>>) -> Self {
        self.details.push((text.to_string(), location.map(Into::into)));
        self
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        self.hints([hint])
    }

    pub(crate) fn hints(mut self, hints: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.hints.extend(hints.into_iter().map(Into::into));
        self
    }

    pub(crate) fn print(&self) {
        terminal::say(&self.render());
    }

    pub(crate) fn render(&self) -> String {
        // Scripts look for these two words as kubectl spells them.
        let (word, style) = if self.is_warning { ("Warning:", YELLOW) } else { ("error:", RED) };
        let mut text = format!("{} {}", for_errors(style.bold(), word), for_errors(BOLD, &self.message));
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        text.extend(self.location.iter().map(|location| location.render(level.clone())));
        for (detail, location) in &self.details {
            let _ = write!(text, "\n- {}", for_errors(Style::new(), detail));
            text.extend(location.iter().map(|location| location.render(level.clone())));
        }
        for hint in &self.hints {
            let _ = write!(text, "\n{} {}", for_errors(CYAN.bold(), "hint:"), for_errors(Style::new(), hint));
        }
        text
    }
}

impl Location {
    fn render(&self, level: Level<'_>) -> String {
        let renderer = if terminal::errors_have_colour() { Renderer::styled() } else { Renderer::plain() };
        let file = terminal::harmless(&self.file);
        // The renderer counts the column itself, so it cannot be given a line whose start was cut off.
        let starts_at_column = |text: &str, marked: &Range<usize>| {
            text.get(marked.clone()).is_some() && text[..marked.start].chars().count() + 1 == self.column
        };
        let can_be_shown = |text: &str, marked| starts_at_column(text, marked) && terminal::harmless(text) == text;
        let Some((text, marked)) = self.excerpt.as_ref().filter(|(text, marked)| can_be_shown(text, marked)) else {
            return format!("\n {} {file}:{}:{}", for_errors(ARROW, "-->"), self.line, self.column);
        };
        let snippet = Snippet::source(text).line_start(self.line).path(file.as_ref());
        let group = Group::with_level(level).element(snippet.annotation(AnnotationKind::Primary.span(marked.clone())));
        format!("\n{}", renderer.render(&[group]))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

impl From<&rk_apply::Error> for Diagnostic {
    fn from(error: &rk_apply::Error) -> Self {
        let diagnostic = Self::error(error).at(error.place()).hints(error.hints());
        error.details().iter().fold(diagnostic, |diagnostic, note| diagnostic.detail(note, note.place()))
    }
}

impl From<&Note> for Diagnostic {
    fn from(note: &Note) -> Self {
        Self::warning(note).at(note.place()).hints(note.hint())
    }
}

impl From<&anyhow::Error> for Diagnostic {
    fn from(error: &anyhow::Error) -> Self {
        if let Some(diagnostic) = error.downcast_ref::<Self>() {
            diagnostic.clone()
        } else if let Some(error) = error.downcast_ref::<rk_apply::Error>() {
            error.into()
        } else if let Some(error) = error.downcast_ref::<InputError>() {
            Self::error(error).at(error.place()).hints(error.hint())
        } else if let Some(error) = error.downcast_ref::<ConnectError>() {
            Self::error(error).hints(error.hint())
        } else {
            Self::error(format!("{error:#}"))
        }
    }
}
