//! A summary of changes, for a terminal, a pull request or a program.

mod changes;
mod consequences;
mod line;
mod markdown;

use anyhow::Result;
use clap::ValueEnum;
use rk_apply::summary::Summary;
use rk_apply::{Entry, Outcome};

use self::line::Line;
use crate::terminal::{self, BOLD, for_output};

/// The consequences are all told even so.
const MOST_LINES: usize = 200;
const LEAST_LINES_OF_CHANGES: usize = 50;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Review {
    Summary,
    Markdown,
    Json,
}

impl Review {
    /// For a person at a terminal.
    pub(crate) fn print(summary: &Summary) {
        terminal::print(text(summary));
    }

    /// Tells whether anything changes.
    pub(crate) fn show(self, summary: &Summary) -> Result<bool> {
        terminal::print(match self {
            Self::Summary => text(summary),
            Self::Markdown => markdown::of(summary),
            Self::Json => rk_yaml::to_json_indented(&serde_json::to_value(summary)?),
        });
        Ok(summary.has_changes())
    }
}

/// Whether a dry run that failed still came to every object, so that the others' changes can be shown.
pub(crate) fn is_only_rejected(entries: &[Entry]) -> bool {
    let has = |outcome| entries.iter().any(|entry| entry.outcome() == outcome);
    has(Outcome::Failed) && !has(Outcome::Skipped)
}

fn text(summary: &Summary) -> String {
    let mut sections = consequences::sections(summary);
    // The headline, and two lines above each section, that of the changes too.
    let used = 3 + sections.iter().map(|(_, lines)| 2 + lines.len()).sum::<usize>();
    let room = MOST_LINES.saturating_sub(used).max(LEAST_LINES_OF_CHANGES);
    sections.push((changes::TITLE, changes::lines(summary, room, |_| 1)));

    let mut text = format!("{}\n", for_output(BOLD, &consequences::headline(summary)));
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("\n{}\n", for_output(BOLD, title));
        text.extend(lines.iter().map(|Line { style, text }| format!("{}\n", for_output(*style, text))));
    }
    text
}
