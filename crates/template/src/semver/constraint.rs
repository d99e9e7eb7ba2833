use std::fmt;
use std::str::FromStr;

use rk_core::MASK;

use super::{Version, scan};
use crate::{Error, Result};

/// A set of versions, such as `>=1.20, <2`, `^1.2 || ~0.9`, `1.x` or `1.2 - 1.4`.
///
/// A prerelease matches only an alternative that names a prerelease itself.
///
/// ```
/// use rk_template::Constraint;
///
/// let version = "1.34.3-gke.1".parse()?;
/// assert!(!">=1.20".parse::<Constraint>()?.matches(&version));
/// assert!(">=1.20-0".parse::<Constraint>()?.matches(&version));
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Constraint {
    text: String,
    alternatives: Vec<Vec<Comparison>>,
}

#[derive(Clone, Debug)]
struct Comparison {
    operator: Operator,
    /// With zeros for the numbers that are open.
    bound: Version,
    /// How many numbers were given before a wildcard or the end.
    given: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    Less,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// Longer spellings come first.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("=", Operator::Equal),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

/// The longest constraint and the most alternatives that the Go library takes.
const MOST_BYTES: usize = 512;
const MOST_ALTERNATIVES: usize = 32;

impl Constraint {
    /// Whether `version` is in the set.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|all| {
            (version.prerelease().is_empty() || all.iter().any(|comparison| !comparison.bound.prerelease().is_empty()))
                && all.iter().all(|comparison| comparison.holds_for(version))
        })
    }
}

impl Comparison {
    fn holds_for(&self, version: &Version) -> bool {
        let (bound, given) = (&self.bound, self.given);
        let compare_first = |count: usize| version.numbers[..count].cmp(&bound.numbers[..count]);
        let shares_first = |count: usize| version >= bound && compare_first(count).is_eq();
        match (self.operator, given) {
            (Operator::Less, _) => version < bound,
            (Operator::AtLeast, _) => version >= bound,
            (Operator::Equal, 3) => version == bound,
            (Operator::NotEqual, 1) => compare_first(1).is_ne(),
            (Operator::NotEqual, 2) => compare_first(2).is_ne() || version.prerelease() != bound.prerelease(),
            (Operator::NotEqual, _) => version != bound,
            (Operator::Greater, 1 | 2) => compare_first(given).is_gt(),
            (Operator::Greater, _) => version > bound,
            (Operator::AtMost, 0) => compare_first(2).is_le(),
            (Operator::AtMost, 1 | 2) => compare_first(given).is_le(),
            (Operator::AtMost, _) => version <= bound,
            (Operator::Equal | Operator::Tilde, 1 | 2) => shares_first(given),
            (Operator::Equal | Operator::Tilde, _) => shares_first(if bound.numbers == [0; 3] { 0 } else { 2 }),
            (Operator::Caret, _) if bound.major() > 0 || given == 1 => shares_first(1),
            (Operator::Caret, _) if bound.minor() > 0 || given == 2 => shares_first(2),
            (Operator::Caret, _) => shares_first(3),
        }
    }
}

fn is_space(rune: char) -> bool {
    rune.is_ascii_whitespace()
}

/// The Go library lets `|` through here, and fails on it later.
fn is_numeral(rune: char) -> bool {
    rune.is_ascii_digit() || "xX*|".contains(rune)
}

/// Splits off the version that starts `text`.
fn split_version(text: &str) -> Option<(&str, &str)> {
    scan(text, is_numeral).map(|written| text.split_at(text.len() - written.rest.len()))
}

/// Rewrites each `A - B` as two comparisons, in the text and with the space around it, as the Go library does.
fn expand_ranges(mut text: &str) -> String {
    fn range(text: &str) -> Option<(&str, &str, &str)> {
        let (low, rest) = split_version(text.trim_start_matches(is_space))?;
        let rest = rest.strip_prefix(is_space)?.trim_start_matches(is_space).strip_prefix('-')?;
        let (high, rest) = split_version(rest.strip_prefix(is_space)?.trim_start_matches(is_space))?;
        Some((low, high, rest.trim_start_matches(is_space)))
    }
    let mut out = String::new();
    while let Some(rune) = text.chars().next() {
        if let Some((low, high, rest)) = range(text) {
            out += &format!(">= {low}, <= {high} ");
            text = rest;
        } else {
            out.push(rune);
            text = &text[rune.len_utf8()..];
        }
    }
    out
}

/// The operators and versions of one alternative, or None if it is not well formed.
fn terms(alternative: &str) -> Option<Vec<(Operator, super::Written<'_>)>> {
    let mut terms = Vec::new();
    let mut rest = alternative;
    loop {
        rest = rest.trim_start_matches(is_space);
        let found = OPERATORS.iter().find_map(|(spelling, operator)| Some((*operator, rest.strip_prefix(spelling)?)));
        let (operator, after) = found.unwrap_or((Operator::Equal, rest));
        let written = scan(after.trim_start_matches(is_space), is_numeral)?;
        let after = written.rest;
        terms.push((operator, written));
        rest = match after.trim_start_matches(is_space) {
            "" => return Some(terms),
            next => next.strip_prefix(',').or_else(|| after.strip_prefix(is_space))?,
        };
    }
}

fn comparisons(alternative: &str) -> Result<Vec<Comparison>> {
    let terms = terms(alternative).ok_or_else(|| Error::new(format!("improper constraint: {MASK}")))?;
    let comparison = |(operator, mut written): (Operator, super::Written<'_>)| {
        let given = written.numbers.iter().take_while(|number| !matches!(**number, "x" | "X" | "*")).count();
        written.numbers.truncate(given);
        let bound = Version::from_written(&written, "").map_err(|_| Error::new("constraint parser error"))?;
        Ok(Comparison { operator, bound, given })
    };
    terms.into_iter().map(comparison).collect()
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MOST_BYTES {
            return Err(Error::new(format!("constraint string is too long (max {MOST_BYTES} bytes)")));
        }
        let expanded = expand_ranges(text);
        if expanded.split("||").count() > MOST_ALTERNATIVES {
            return Err(Error::new(format!("too many constraint groups (max {MOST_ALTERNATIVES})")));
        }
        Ok(Self { text: text.to_owned(), alternatives: expanded.split("||").map(comparisons).collect::<Result<_>>()? })
    }
}

/// As it was written.
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
