//! The changed fields of a summary, in as much detail as there is room for.

use anstyle::Style;
use rk_apply::changed_lines;
use rk_apply::summary::{Change, Group, Summary};
use serde_json::Value;

use super::line::{Line, clipped, name, some_of};
use crate::terminal::{CYAN, DIM, GREEN, RED, counted};

pub(super) const TITLE: &str = "Changed";
/// Of a value, or of a line of a text, in characters.
const WIDTH: usize = 120;
/// How much of a long line is shown before its first difference.
const LEAD: usize = 30;

struct Block {
    heading: String,
    lines: Vec<Line>,
    /// It is shared, sets an image or has effects, and is no part of a CRD's schema.
    matters: bool,
}

/// Lines whose `cost` adds up to at most `room`, with a last one that says so if any are left out.
pub(super) fn lines(summary: &Summary, room: usize, cost: fn(&Line) -> usize) -> Vec<Line> {
    let mut blocks: Vec<_> = summary.groups().iter().map(Block::of).collect();
    blocks.sort_by_key(|block| !block.matters);
    let with = |limit| blocks.iter().flat_map(move |block| block.shown(limit));
    let fits = |limit, room: usize| with(limit).try_fold(room, |left, line| left.checked_sub(cost(&line))).is_some();
    if fits(usize::MAX, room) {
        return with(usize::MAX).collect();
    }

    let note =
        |more: &str| Line::new(DIM, ' ', &format!("Left out: the lines counted above{more}. -o json has everything."));
    let more = |count| format!(", and {} of changes", counted(count, "more group"));
    let mut room = room.saturating_sub(cost(&note(&more(usize::MAX))));
    let mut limits = std::iter::successors(Some(room), |limit| (*limit > 0).then_some(limit * 7 / 8));
    if let Some(limit) = limits.find(|limit| fits(*limit, room)) {
        return with(limit).chain([note("")]).collect();
    }
    let mut lines: Vec<_> = with(0)
        .map_while(|heading| {
            room = room.checked_sub(cost(&heading))?;
            Some(heading)
        })
        .collect();
    lines.push(note(&more(blocks.len() - lines.len())));
    lines
}

impl Block {
    fn of(group: &Group<'_>) -> Self {
        let Group { objects, changes, .. } = group;
        let is_image = |change: &&Change| change.path.ends_with(".image");
        let is_schema = changes.iter().any(|change| change.path.contains(".openAPIV3Schema."));
        let has_effects = objects.iter().any(|object| !object.effects.is_empty());
        let mut changes = changes.clone();
        changes.sort_by_key(|change| !is_image(change));
        Self {
            heading: clipped(&some_of(objects.iter().map(|object| name(&object.id)), 2), 2 * WIDTH),
            lines: changes.iter().flat_map(|change| told(change)).collect(),
            matters: !is_schema && (objects.len() > 1 || has_effects || changes.iter().any(is_image)),
        }
    }

    /// The first lines of a rewritten dashboard or schema say little, so such a block gives way first.
    fn shown(&self, limit: usize) -> impl Iterator<Item = Line> {
        let count = if self.matters || self.lines.len() <= limit { limit } else { limit / 16 };
        let heading = match self.lines.len().saturating_sub(count) {
            0 => self.heading.clone(),
            left_out => format!("{} ({} left out)", self.heading, counted(left_out, "line")),
        };
        [Line::new(CYAN, '~', &heading)].into_iter().chain(self.lines.iter().take(count).cloned())
    }
}

fn told(Change { path, before, after, .. }: &Change) -> Vec<Line> {
    let path = clipped(path, 2 * WIDTH);
    let line = |style, sign, text: String| Line::new(style, sign, &format!("  {path}:{text}"));
    let is_long = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n') || text.len() > WIDTH);
    if (is_long(before) || is_long(after))
        && let Some((old, new)) = lines_of(before).zip(lines_of(after))
    {
        return [line(Style::new(), ' ', String::new())].into_iter().chain(text_changes(&old, &new)).collect();
    }
    let [old, new] = [before, after].map(|value| clipped(&value.to_string(), WIDTH));
    vec![match (before, after) {
        (Value::Null, _) => line(GREEN, '+', format!(" {new}")),
        (_, Value::Null) => line(RED, '-', format!(" {old}")),
        _ => line(Style::new(), ' ', format!(" {old} -> {new}")),
    }]
}

fn lines_of(value: &Value) -> Option<Vec<&str>> {
    if value.is_null() { Some(Vec::new()) } else { Some(value.as_str()?.split('\n').collect()) }
}

fn text_changes(old: &[&str], new: &[&str]) -> Vec<Line> {
    let mut lines = Vec::new();
    for (gone, come) in changed_lines(old, new) {
        let (gone, come) = (&old[gone], &new[come]);
        for (style, sign, own, other) in [(RED, '-', gone, come), (GREEN, '+', come, gone)] {
            let shown = own.iter().enumerate().map(|(at, line)| excerpt(line, other.get(at).unwrap_or(&"")));
            lines.extend(shown.map(|text| Line::new(style, sign, &format!("    {text}"))));
        }
    }
    lines
}

/// The part of a line in which it begins to differ from `other`.
fn excerpt(line: &str, other: &str) -> String {
    let same = line.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    match line.char_indices().nth(same.saturating_sub(LEAD)) {
        Some((start, _)) if same > WIDTH - LEAD => format!("…{}", clipped(&line[start..], WIDTH)),
        _ => clipped(line, WIDTH),
    }
}
