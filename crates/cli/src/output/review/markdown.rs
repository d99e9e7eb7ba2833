//! A summary as a pull-request comment. Whatever comes from an object is inside a code block, where it stays text.

use rk_apply::summary::Summary;

use super::line::Line;
use super::{changes, consequences};
use crate::terminal::counted;

/// GitHub's limit on a comment. It counts characters, of which there are never more than bytes.
const MOST_BYTES: usize = 65_536;
/// For a section's title, its fences at their longest, and the note of what is left out.
const FRAME: usize = 1_000;
/// What each section leaves for each later one.
const RESERVE: usize = 3_000;

pub(super) fn of(summary: &Summary) -> String {
    let mut text = format!("### {}\n", consequences::headline(summary));
    let cost: fn(&Line) -> usize = |line| line.text.len() + 1;
    let sections = consequences::sections(summary);
    for (at, (title, lines)) in sections.iter().enumerate() {
        let mut room = MOST_BYTES.saturating_sub(text.len() + FRAME + RESERVE * (sections.len() - at));
        let fitting = lines.iter().map_while(|line| room.checked_sub(cost(line)).map(|left| room = left)).count();
        text += &section(title, &lines[..fitting]);
        if fitting < lines.len() {
            text +=
                &format!("\nLeft out: {}. `-o json` has everything.\n", counted(lines.len() - fitting, "more line"));
        }
    }
    let lines = changes::lines(summary, MOST_BYTES.saturating_sub(text.len() + FRAME), cost);
    if !lines.is_empty() {
        text += &section(changes::TITLE, &lines);
    }
    text
}

fn section(title: &str, lines: &[Line]) -> String {
    let body: String = lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect();
    let longest_run = body.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n#### {title}\n\n{fence}diff\n{body}{fence}\n")
}
