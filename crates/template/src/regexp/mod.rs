//! Regular expressions in Go's syntax, run by the `regex` crate.

mod class;
mod translate;

use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};
use rk_core::MASK;

use crate::text::{first_rune, is_digit, is_letter, runes};
use crate::{Error, Result};

/// Rewrites a regular expression in Go's syntax as one that means the same to the `regex` crate.
///
/// ```
/// assert_eq!(rk_template::translate_regex(r"{\d}")?, r"\x{7b}[0-9]\x{7d}");
/// # Ok::<(), rk_template::Error>(())
/// ```
pub fn translate_regex(source: &str) -> Result<String> {
    let quoting = |(reason, part)| Error::new(format!("error parsing regexp: {reason}: `{part}`"));
    translate::translate(source).map(|(translated, _)| translated).map_err(quoting)
}

/// A template's pattern may be made of a value.
fn fail(reason: &str) -> Error {
    Error::new(format!("error parsing regexp: {reason}: {MASK}"))
}

/// What the compiled form of an ordinary pattern takes, and of any.
const USUAL_BYTES: usize = 256 << 10;
const MOST_BYTES: usize = 10 << 20;

pub(crate) struct Pattern {
    regex: Regex,
    /// The name of each group after the whole match; empty if it has none.
    names: Vec<String>,
    /// Whether it may take up to [`MOST_BYTES`].
    pub(crate) is_large: bool,
}

impl Pattern {
    /// A pattern that is `for_ascii` suits no other text, but compiles several times faster.
    pub(crate) fn compile(source: &[u8], for_ascii: bool) -> Result<Self> {
        let source = source.to_str().map_err(|_| fail("invalid UTF-8"))?;
        let (translated, names) = translate::translate(source).map_err(|(reason, _)| fail(reason))?;
        let build = |unicode, bytes| {
            RegexBuilder::new(&translated).nest_limit(100).unicode(unicode).size_limit(bytes).build().ok()
        };
        let within = |bytes| for_ascii.then(|| build(false, bytes)).flatten().or_else(|| build(true, bytes));
        let usual = within(USUAL_BYTES);
        let is_large = usual.is_none();
        let regex = usual.or_else(|| within(MOST_BYTES)).ok_or_else(|| fail("expression too large"))?;
        Ok(Self { regex, names, is_large })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.regex.as_str().is_empty()
    }

    pub(crate) fn is_match(&self, text: &[u8]) -> bool {
        self.regex.is_match(text)
    }

    /// The matches, less any that is empty and touches the one before.
    pub(crate) fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (mut at, mut previous_end) = (0, None);
        std::iter::from_fn(move || {
            while at <= text.len() {
                let found = self.regex.find_at(text, at)?.range();
                let is_new = previous_end.replace(found.end) != Some(found.end);
                let step =
                    if found.is_empty() { first_rune(&text[found.end..]).map_or(1, |(_, width)| width) } else { 0 };
                at = found.end + step;
                if is_new {
                    return Some(found);
                }
            }
            None
        })
    }

    /// Writes `template` with `$1`, `$name` and `${name}` replaced by the groups of the match at `start`.
    pub(crate) fn expand(&self, out: &mut Vec<u8>, mut template: &[u8], text: &[u8], start: usize) -> Result<()> {
        let groups = if template.contains(&b'$') { self.regex.captures_at(text, start) } else { None };
        let group = |index: usize| Some(groups.as_ref()?.get(index)?.as_bytes());
        while let Some((before, after)) = template.split_once_str("$") {
            out.extend_from_slice(before);
            let Some((name, rest)) = reference(after) else {
                out.push(b'$');
                template = after.strip_prefix(b"$").unwrap_or(after);
                continue;
            };
            let found = match name.parse() {
                Ok(index) if name == "0" || !name.starts_with('0') => group(index),
                _ => self.names.iter().zip(1..).filter(|(known, _)| *known == name).find_map(|(_, index)| group(index)),
            };
            out.extend_from_slice(found.unwrap_or_default());
            crate::limits::check_bytes(out.len())?;
            template = rest;
        }
        out.extend_from_slice(template);
        Ok(())
    }
}

/// The name after a `$`, which is as long as it can be: `$1x` names the group `1x`.
fn reference(text: &[u8]) -> Option<(&str, &[u8])> {
    let braced = text.strip_prefix(b"{");
    let text = braced.unwrap_or(text);
    let word = runes(text).take_while(|&(rune, _)| rune == '_' || is_letter(rune) || is_digit(rune));
    let (name, rest) = text.split_at(word.map(|(_, bytes)| bytes.len()).sum());
    let rest = if braced.is_some() { rest.strip_prefix(b"}")? } else { rest };
    Some((name.to_str().ok().filter(|name| !name.is_empty())?, rest))
}
