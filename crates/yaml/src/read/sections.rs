//! Cuts a text at its `---` and `...` lines, so that each part can be JSON or YAML and has its own anchors.

use std::ops::Range;

use crate::error::Fault;

/// The sections of `text`. One starts with its `---` only if a directive precedes that or content shares its line.
pub(super) fn split(text: &str) -> impl Iterator<Item = Result<Range<usize>, Fault>> {
    let mut start = 0;
    let mut in_directives = false;
    let mut line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
    std::iter::from_fn(move || {
        for at in line_starts.by_ref().filter(|&at| matches!(text.as_bytes().get(at), Some(b'-' | b'.' | b'%'))) {
            let line = text[at..].split_inclusive('\n').next().unwrap_or_default();
            let next_line = at + line.len();
            let following = match Marker::of(line) {
                None => continue,
                Some(Marker::Malformed) => return Some(Err(malformed(at))),
                Some(Marker::Directive) if in_directives => continue,
                Some(Marker::Directive) => {
                    in_directives = true;
                    at
                }
                Some(_) if std::mem::take(&mut in_directives) => continue,
                Some(Marker::Alone) => next_line,
                Some(Marker::StartWithContent) => at,
                Some(Marker::EndWithContent) => at + "...".len(),
            };
            return Some(Ok(std::mem::replace(&mut start, following)..at));
        }
        (start < text.len()).then(|| Ok(std::mem::replace(&mut start, text.len())..text.len()))
    })
}

enum Marker {
    Directive,
    Alone,
    StartWithContent,
    EndWithContent,
    Malformed,
}

impl Marker {
    fn of(line: &str) -> Option<Self> {
        let is_empty = |rest: &str| rest.trim_start().chars().next().is_none_or(|c| c == '#');
        match line.split_at_checked(3)? {
            ("---", rest) if is_empty(rest) => Some(Self::Alone),
            ("---", rest) if rest.starts_with([' ', '\t']) => Some(Self::StartWithContent),
            ("---", _) => Some(Self::Malformed),
            ("...", rest) if rest.starts_with([' ', '\t', '\n']) => {
                Some(if is_empty(rest) { Self::Alone } else { Self::EndWithContent })
            }
            _ => (line.starts_with("%YAML ") || line.starts_with("%TAG ")).then_some(Self::Directive),
        }
    }
}

/// Read as content, `---apiVersion: v1` would fuse two documents.
fn malformed(offset: usize) -> Fault {
    Fault::new(offset, "invalid document separator")
        .hint("a separator is `---` on a line of its own; indent the line if it is part of a value")
}
