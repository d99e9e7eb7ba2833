//! Errors and warnings, with the lines that caused them.

use std::fmt::{self, Write as _};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use rk_apply::{ConnectError, InputError};
use rk_core::{Hint, Place};

use crate::remedies::{self, Dialect};
use crate::terminal::{self, BOLD, CYAN, RED, YELLOW, for_errors};

const ARROW: Style = AnsiColor::BrightBlue.on_default().bold();

/// A message for standard error. As an error value, it keeps its places and hints through `anyhow`.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    is_warning: bool,
    said: rk_core::Diagnostic,
}

impl Diagnostic {
    pub(crate) fn error(message: impl fmt::Display) -> Self {
        Self::error_of(&message.to_string().into())
    }

    pub(crate) fn warning(message: impl fmt::Display) -> Self {
        Self::warning_of(&message.to_string().into())
    }

    /// All that a library said, as an error.
    pub(crate) fn error_of(said: &rk_core::Diagnostic) -> Self {
        Self { is_warning: false, said: said.clone() }
    }

    /// All that a library said, as a warning.
    pub(crate) fn warning_of(said: &rk_core::Diagnostic) -> Self {
        Self { is_warning: true, said: said.clone() }
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    pub(crate) fn during(self, what: &str) -> Self {
        Self { said: self.said.during(what), ..self }
    }

    pub(crate) fn at(self, place: Option<impl Into<Place>>) -> Self {
        Self { said: self.said.at(place.map(Into::into)), ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<Hint>) -> Self {
        self.hints([hint])
    }

    pub(crate) fn hints(self, hints: impl IntoIterator<Item = impl Into<Hint>>) -> Self {
        Self { said: self.said.with_hints(hints), ..self }
    }

    pub(crate) fn print(&self) {
        terminal::say(&self.render());
    }

    pub(crate) fn render(&self) -> String {
        // Scripts look for these words as kubectl and Helm spell them.
        let (word, style) = match remedies::dialect() {
            _ if self.is_warning => ("Warning:", YELLOW),
            Dialect::Kubectl => ("error:", RED),
            Dialect::Helm => ("Error:", RED),
        };
        let mut text = format!("{} {}", for_errors(style.bold(), word), for_errors(BOLD, self.said.message()));
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        text.extend(self.said.place().map(|place| excerpt(place, level.clone())));
        for detail in self.said.details() {
            let _ = write!(text, "\n- {}", for_errors(Style::new(), detail.message()));
            text.extend(detail.place().map(|place| excerpt(place, level.clone())));
            for line in detail.details().iter().flat_map(|evidence| evidence.message().lines()) {
                let _ = write!(text, "\n  {}", for_errors(Style::new(), line));
            }
        }
        for hint in self.said.hints().iter().filter_map(remedies::spell) {
            let _ = write!(text, "\n{} {}", for_errors(CYAN.bold(), "hint:"), for_errors(Style::new(), &hint));
        }
        text
    }
}

fn excerpt(place: &Place, level: Level<'_>) -> String {
    let renderer = if terminal::errors_have_colour() { Renderer::styled() } else { Renderer::plain() };
    let file = terminal::harmless(place.file());
    // The renderer counts the column itself, so it cannot be given a line whose start was cut off.
    let starts_at_column = |text: &str, marked: &Range<usize>| {
        text.get(marked.clone()).is_some() && text[..marked.start].chars().count() + 1 == place.column()
    };
    let can_be_shown =
        |text: &str, marked: &Range<usize>| starts_at_column(text, marked) && terminal::harmless(text) == text;
    let Some((text, marked)) = place.excerpt().filter(|(text, marked)| can_be_shown(text, marked)) else {
        return format!("\n {} {file}:{}:{}", for_errors(ARROW, "-->"), place.line(), place.column());
    };
    let snippet = Snippet::source(text).line_start(place.line()).path(file.as_ref());
    let group = Group::with_level(level).element(snippet.annotation(AnnotationKind::Primary.span(marked)));
    format!("\n{}", renderer.render(&[group]))
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.said.fmt(f)
    }
}

impl std::error::Error for Diagnostic {}

impl From<&rk_apply::Error> for Diagnostic {
    fn from(error: &rk_apply::Error) -> Self {
        Self::error_of(error.diagnostic())
    }
}

impl From<&anyhow::Error> for Diagnostic {
    fn from(error: &anyhow::Error) -> Self {
        if let Some(diagnostic) = error.downcast_ref::<Self>() {
            diagnostic.clone()
        } else if let Some(error) = error.downcast_ref::<rk_apply::Error>() {
            error.into()
        } else if let Some(error) = error.downcast_ref::<InputError>() {
            Self::error_of(error.diagnostic())
        } else if let Some(error) = error.downcast_ref::<ConnectError>() {
            Self::error_of(error.diagnostic())
        } else if let Some(error) = error.downcast_ref::<rk_plan::Error>() {
            Self::error_of(error.diagnostic())
        } else {
            Self::error(with_causes(error))
        }
    }
}

/// The error and its sources, up to the first error whose message has its cause in it already.
fn with_causes(error: &anyhow::Error) -> String {
    let mut messages = Vec::new();
    for cause in error.chain() {
        messages.push(cause.to_string());
        if cause.is::<rk_apply::DownloadError>() || cause.is::<rk_repository::Error>() {
            break;
        }
    }
    messages.join(": ")
}
