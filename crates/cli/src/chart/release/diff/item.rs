//! One object's change, after the flags have hidden what they hide.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use regex::bytes::Regex;
use rk_release::{Alteration, Difference, Line};
use serde_json::Value as Json;

use super::flags::DiffFlags;
use super::hidden;
use crate::terminal::{GREEN, RED, YELLOW};

pub(super) struct Item<'a> {
    pub(super) difference: &'a Difference,
    /// None if no change is left among them.
    pub(super) lines: Vec<Line<'a>>,
    /// Nothing of an object of its kind may be shown.
    pub(super) is_suppressed: bool,
    /// Of the lines that are hidden.
    patterns: &'a [Regex],
}

/// What helm-diff calls a change in each of its formats.
pub(super) struct Wording {
    pub(super) code: &'static str,
    pub(super) header: &'static str,
    pub(super) plan: &'static str,
    pub(super) style: Style,
}

impl<'a> Item<'a> {
    pub(super) fn of(difference: &'a Difference, flags: &'a DiffFlags) -> Self {
        let (mut lines, patterns) = (difference.lines(), &flags.suppress_output_line_regex);
        lines.retain(|line| !hidden::is_hidden(line.text(), patterns));
        if !lines.iter().any(|line| line.is_change()) {
            lines.clear();
        }
        let is_suppressed = difference.alteration() != Alteration::Adopted && flags.suppresses(difference.id().kind());
        Self { difference, lines, is_suppressed, patterns }
    }

    /// The old and the new object, if there are both, without what is hidden.
    pub(super) fn objects(&self) -> Option<[Cow<'a, Json>; 2]> {
        Some([self.difference.before()?, self.difference.after()?].map(|side| hidden::visible(side, self.patterns)))
    }

    pub(super) fn wording(&self) -> Wording {
        const EMPTY: &str = "has changed, but diff is empty after suppression.";
        let (code, header, plan, style) = match self.difference.alteration() {
            Alteration::Added => ("ADD", "has been added:", "to be added.", GREEN),
            Alteration::Removed => ("REMOVE", "has been removed:", "to be removed.", RED),
            Alteration::Changed if self.lines.is_empty() => {
                ("MODIFY_SUPPRESSED", EMPTY, EMPTY, AnsiColor::BrightBlue.on_default())
            }
            Alteration::Changed => ("MODIFY", "has changed:", "to be changed.", YELLOW),
            Alteration::Adopted => {
                ("OWNERSHIP", "changed ownership:", "to change ownership.", AnsiColor::Magenta.on_default())
            }
        };
        Wording { code, header, plan, style }
    }

    pub(super) fn suppression(&self) -> String {
        format!("+ Changes suppressed on sensitive content of type {}", self.difference.id().kind())
    }
}
