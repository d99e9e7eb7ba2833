//! The two kinds of file pattern in Helm: Go's `path.Match`, and the globs of `.Files.Glob`.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

const MAX_NESTED_BRACES: usize = 32;

pub(crate) struct Pattern(Vec<Part>);

enum Part {
    Text(String),
    /// `?`
    One,
    /// `*`
    Name,
    /// `**`
    Anything,
    /// `[a-z]`
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    /// `{a,b}`
    Choice(Vec<Vec<Part>>),
}

impl Pattern {
    /// With `*`, `?`, `[a-z]`, `[^a]` and `\`. `None` if it is malformed.
    pub(crate) fn simple(text: &str) -> Option<Self> {
        Parser { rest: text.chars().peekable(), glob: false }.sequence(0).map(Self)
    }

    /// With `**` and `{a,b}` too, and `[!a]` in place of `[^a]`.
    pub(crate) fn glob(text: &str) -> Option<Self> {
        Parser { rest: text.chars().peekable(), glob: true }.sequence(0).map(Self)
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        match self.0.as_slice() {
            [Part::Text(text)] => path == text,
            [Part::Name, Part::Text(end)] => path.strip_suffix(end).is_some_and(|name| !name.contains('/')),
            // Helm lets the two ends overlap, so that `a/**/b` matches `a/b`.
            [Part::Text(start), Part::Anything, Part::Text(end)] => path.starts_with(start) && path.ends_with(end),
            parts => advance(parts, path, vec![0]).contains(&path.len()),
        }
    }
}

/// The offsets at which `parts` can end if they start at one of `offsets`. Going by sets needs no backtracking.
fn advance(parts: &[Part], path: &str, mut offsets: Vec<usize>) -> Vec<usize> {
    for part in parts {
        let starts = offsets.iter().copied();
        let one = |accepts: &dyn Fn(char) -> bool| {
            let step = |at: usize| path[at..].chars().next().filter(|&c| accepts(c)).map(|c| at + c.len_utf8());
            starts.clone().filter_map(step).collect()
        };
        let run = |at: usize, end: usize| (at..=end).filter(|&offset| path.is_char_boundary(offset));
        let name_end = |at: usize| path[at..].find('/').map_or(path.len(), |slash| at + slash);
        offsets = match part {
            Part::Text(text) => starts.filter(|&at| path[at..].starts_with(text)).map(|at| at + text.len()).collect(),
            Part::One => one(&|c| c != '/'),
            Part::Class { negated, ranges } => one(&|c| ranges.iter().any(|range| range.contains(&c)) != *negated),
            Part::Name => starts.flat_map(|at| run(at, name_end(at))).collect(),
            Part::Anything => starts.take(1).flat_map(|at| run(at, path.len())).collect(),
            Part::Choice(options) => options.iter().flat_map(|it| advance(it, path, offsets.clone())).collect(),
        };
        offsets.sort_unstable();
        offsets.dedup();
    }
    offsets
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    glob: bool,
}

impl Parser<'_> {
    fn sequence(&mut self, depth: usize) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some(character) = self.rest.next_if(|c| depth == 0 || !matches!(c, ',' | '}')) {
            let part = match character {
                '?' => Part::One,
                '*' if self.glob && self.rest.next_if_eq(&'*').is_some() => Part::Anything,
                '*' => Part::Name,
                '[' => self.class()?,
                '{' if self.glob && depth == MAX_NESTED_BRACES => return None,
                '{' if self.glob => self.choice(depth + 1)?,
                _ => {
                    let literal = self.unescaped(character)?;
                    if let Some(Part::Text(text)) = parts.last_mut() {
                        text.push(literal);
                        continue;
                    }
                    Part::Text(literal.into())
                }
            };
            parts.push(part);
        }
        Some(parts)
    }

    fn choice(&mut self, depth: usize) -> Option<Part> {
        let mut options = vec![self.sequence(depth)?];
        while self.rest.next() == Some(',') {
            options.push(self.sequence(depth)?);
        }
        Some(Part::Choice(options))
    }

    fn class(&mut self) -> Option<Part> {
        let negated = self.rest.next_if_eq(if self.glob { &'!' } else { &'^' }).is_some();
        let mut ranges = Vec::new();
        while ranges.is_empty() || self.rest.next_if_eq(&']').is_none() {
            let low = self.class_member()?;
            let high = if self.rest.next_if_eq(&'-').is_some() { self.class_member()? } else { low };
            ranges.push(low..=high);
        }
        Some(Part::Class { negated, ranges })
    }

    fn class_member(&mut self) -> Option<char> {
        let character = self.rest.next().filter(|c| !matches!(c, ']' | '-'))?;
        self.unescaped(character)
    }

    fn unescaped(&mut self, character: char) -> Option<char> {
        if character == '\\' { self.rest.next() } else { Some(character) }
    }
}
