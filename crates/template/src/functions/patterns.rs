//! Regular expressions.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use rk_core::MASK;

use crate::regexp::Pattern;
use crate::render::Functions;
use crate::{Element, Error, List, Result, Str, limits};

/// Bounds the memory of a template that makes a new pattern in each round of a loop.
const CACHED_PATTERNS: usize = 256;
const CACHED_LARGE_PATTERNS: usize = 8;

/// By their source, and whether they are for ASCII alone.
type Cache = HashMap<(Str, bool), Rc<Pattern>>;

#[derive(Clone, Default)]
struct Patterns {
    cache: Rc<RefCell<Cache>>,
    /// The forms without `must` fail on a bad pattern too, but by a panic, which has more words.
    panics: bool,
}

impl Patterns {
    fn get(&self, source: &Str, text: &[u8]) -> Result<Rc<Pattern>> {
        let key = (source.clone(), text.is_ascii());
        let mut cache = self.cache.borrow_mut();
        if let Some(pattern) = cache.get(&key) {
            return Ok(Rc::clone(pattern));
        }
        let pattern = Rc::new(Pattern::compile(source, key.1).map_err(|error| {
            if self.panics { Error::new(format!("regexp: Compile({MASK}): {error}")) } else { error }
        })?);
        if cache.len() == CACHED_PATTERNS {
            cache.clear();
        }
        if pattern.is_large && cache.values().filter(|cached| cached.is_large).count() == CACHED_LARGE_PATTERNS {
            cache.retain(|_, cached| !cached.is_large);
        }
        cache.insert(key, Rc::clone(&pattern));
        Ok(pattern)
    }
}

pub(super) fn register(functions: &mut Functions) {
    let must = Patterns::default();
    let plain = Patterns { panics: true, ..must.clone() };
    macro_rules! add_both {
        ($name:literal, $must_name:literal, $function:ident($($argument:ident: $type:ty),*)) => {
            for (name, patterns) in [($name, plain.clone()), ($must_name, must.clone())] {
                functions.add(name, move |source: &Str, text: &[u8], $($argument: $type),*| {
                    $function(&*patterns.get(source, text)?, text, $($argument),*)
                });
            }
        };
    }
    add_both!("regexFind", "mustRegexFind", find());
    add_both!("regexFindAll", "mustRegexFindAll", find_all(most: i64));
    add_both!("regexReplaceAll", "mustRegexReplaceAll", replace_expanding(template: &[u8]));
    add_both!("regexReplaceAllLiteral", "mustRegexReplaceAllLiteral", replace_literally(new: &[u8]));
    add_both!("regexSplit", "mustRegexSplit", split(most: i64));
    functions.add("regexMatch", move |source: &Str, text: &[u8]| {
        plain.get(source, text).is_ok_and(|pattern| pattern.is_match(text))
    });
    functions.add("mustRegexMatch", move |source: &Str, text: &[u8]| {
        must.get(source, text).map(|pattern| pattern.is_match(text))
    });
    functions.add("regexQuoteMeta", quote_meta);
}

fn find(pattern: &Pattern, text: &[u8]) -> Result<Str> {
    Ok(text[pattern.matches(text).next().unwrap_or_default()].into())
}

/// A negative count means all, which is one more than a list may hold.
fn at_most(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX).min(limits::ITEMS + 1)
}

fn find_all(pattern: &Pattern, text: &[u8], most: i64) -> Result<List> {
    let found = List::of_strings(pattern.matches(text).take(at_most(most)).map(|found| &text[found]));
    Ok(if found.is_empty() { List::nil(Element::String) } else { found })
}

fn replace(pattern: &Pattern, text: &[u8], write: impl Fn(&mut Vec<u8>, usize) -> Result<()>) -> Result<Vec<u8>> {
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for found in pattern.matches(text) {
        out.extend_from_slice(&text[copied..found.start]);
        write(&mut out, found.start)?;
        limits::check_bytes(out.len())?;
        copied = found.end;
    }
    out.extend_from_slice(&text[copied..]);
    Ok(out)
}

fn replace_expanding(pattern: &Pattern, text: &[u8], template: &[u8]) -> Result<Vec<u8>> {
    replace(pattern, text, |out, start| pattern.expand(out, template, text, start))
}

fn replace_literally(pattern: &Pattern, text: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    replace(pattern, text, |out, _| {
        out.extend_from_slice(new);
        Ok(())
    })
}

/// An empty match at either end of the text makes no empty part.
fn split(pattern: &Pattern, text: &[u8], most: i64) -> Result<List> {
    let Some(cuts) = at_most(most).checked_sub(1) else { return Ok(List::nil(Element::String)) };
    if text.is_empty() {
        return Ok(List::of_strings((!pattern.is_empty()).then_some("")));
    }
    let (mut parts, mut start, mut last_cut) = (Vec::new(), 0, 0);
    for found in pattern.matches(text).filter(|found| found.end > 0).take(cuts) {
        parts.push(&text[start..found.start]);
        (last_cut, start) = (found.start, found.end);
    }
    parts.extend((last_cut < text.len()).then(|| &text[start..]));
    Ok(List::of_strings(parts))
}

fn quote_meta(text: &[u8]) -> Vec<u8> {
    text.iter().flat_map(|byte| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte])).collect()
}
