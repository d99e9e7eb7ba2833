//! The unified format, with each change where GNU diff puts it.
//!
//! Lists of similar items can be aligned in several equally short ways. People and scripts know the one that kubectl
//! shows, which is its `diff` program's.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::alignment;

const CONTEXT: usize = 3;

/// The hunks that turn `old` into `new`. Both end in a newline or are empty.
pub(super) fn unified(old: &str, new: &str) -> String {
    // Only "\n" ends a line.
    let [old, new] = [old, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let mut text = String::new();
    let mut print = |sign: &str, lines: &[&str]| lines.iter().for_each(|line| text.extend([sign, line, "\n"]));
    for hunk in changes(&old, &new).chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let (before, after) = (first.old.start.min(CONTEXT), (old.len() - last.old.end).min(CONTEXT));
        let span = |first: &Range<usize>, last: &Range<usize>| span(first.start - before..last.end + after);
        print("", &[&format!("@@ -{} +{} @@", span(&first.old, &last.old), span(&first.new, &last.new))]);
        let mut done = first.old.start - before;
        for change in hunk {
            print(" ", &old[done..change.old.start]);
            print("-", &old[change.old.clone()]);
            print("+", &new[change.new.clone()]);
            done = change.old.end;
        }
        print(" ", &old[done..done + after]);
    }
    text
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Lines that go, and those that come in their place.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

/// The lines of `old` that go, each time with those of `new` that come in their place.
pub fn changed_lines(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    changes(old, new).into_iter().map(|change| (change.old, change.new)).collect()
}

fn changes(old: &[&str], new: &[&str]) -> Vec<Change> {
    // A change never moves further into the common start or end than its context reaches.
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT);
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT);
    let [old, new] = [old, new].map(|lines| &lines[start..lines.len() - end]);

    let (mut kept_old, mut kept_new) = common_lines(old, new);
    slide(old, &mut kept_old, &gaps(&kept_new, new.len()));
    slide(new, &mut kept_new, &gaps(&kept_old, old.len()));
    let in_whole = |gap: Range<usize>| start + gap.start..start + gap.end;
    let pairs = gaps(&kept_old, old.len()).into_iter().zip(gaps(&kept_new, new.len()));
    let changed = pairs.filter(|(old, new)| !old.is_empty() || !new.is_empty());
    changed.map(|(old, new)| Change { old: in_whole(old), new: in_whole(new) }).collect()
}

/// The numbers of the lines that stay, on each side.
fn common_lines(old: &[&str], new: &[&str]) -> (Vec<usize>, Vec<usize>) {
    let mut codes = HashMap::new();
    let [old, new] = [old, new].map(|lines| {
        let code = |line| {
            let next = codes.len();
            *codes.entry(line).or_insert(next)
        };
        lines.iter().map(code).collect::<Vec<_>>()
    });
    let also_in = |other: &[usize], lines: &[usize]| -> (Vec<usize>, Vec<usize>) {
        let other: HashSet<_> = other.iter().collect();
        lines.iter().copied().enumerate().filter(|(_, line)| other.contains(line)).unzip()
    };
    let ((old_numbers, old), (new_numbers, new)) = (also_in(&new, &old), also_in(&old, &new));
    // The search ends on its backward pass if the number of lines is even, and that pass breaks ties the other way.
    let pairs = if (old.len() + new.len()) % 2 == 0 {
        alignment::pairs(&new, &old, codes.len()).into_iter().map(|(new, old)| (old, new)).collect()
    } else {
        alignment::pairs(&old, &new, codes.len())
    };
    pairs.into_iter().map(|(old, new)| (old_numbers[old], new_numbers[new])).unzip()
}

/// The changed lines before each kept one, and after the last.
fn gaps(kept: &[usize], length: usize) -> Vec<Range<usize>> {
    (0..=kept.len()).map(|position| gap(kept, position, length)).collect()
}

fn gap(kept: &[usize], position: usize, length: usize) -> Range<usize> {
    position.checked_sub(1).map_or(0, |before| kept[before] + 1)..kept.get(position).copied().unwrap_or(length)
}

/// Moves each block of changed lines past equal lines: to join other blocks, then to face a change on the other
/// side, or else as far down as it goes.
fn slide(lines: &[&str], kept: &mut [usize], opposite: &[Range<usize>]) {
    let block = |kept: &[usize], position| gap(kept, position, lines.len());
    let step_up = |kept: &mut [usize], position: &mut usize| {
        let last = block(kept, *position).end - 1;
        let moves = *position > 0 && lines[kept[*position - 1]] == lines[last];
        if moves {
            *position -= 1;
            kept[*position] = last;
        }
        moves
    };
    let step_down = |kept: &mut [usize], position: &mut usize| {
        let first = block(kept, *position).start;
        let moves = kept.get(*position).is_some_and(|next| lines[*next] == lines[first]);
        if moves {
            kept[*position] = first;
            *position += 1;
        }
        moves
    };

    let mut position = 0;
    while position <= kept.len() {
        let (mut size, mut highest) = (0, position);
        while size < block(kept, position).len() {
            size = block(kept, position).len();
            while step_up(kept, &mut position) {}
            highest = position;
            while step_down(kept, &mut position) {}
        }
        let facing = (highest..=position).rfind(|place| !opposite[*place].is_empty()).unwrap_or(position);
        while position > facing && step_up(kept, &mut position) {}
        position += 1;
    }
}
