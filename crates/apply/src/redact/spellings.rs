//! The ways in which secret values may turn up in a text.

use std::cell::OnceCell;
use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::MASK;

/// A shorter value turns up in ordinary words, so it is masked only where it stands as a value.
const SHORTEST_TELLING_VALUE: usize = 4;

/// Finds secret values in texts, in time that grows with the sum of the two and not with their product.
pub struct Spellings {
    all: HashSet<String>,
    /// No longer spelling can match, and most of a large Secret is longer than any message.
    longest_text: usize,
    masks_quoted: bool,
    searcher: OnceCell<Option<AhoCorasick>>,
}

impl Spellings {
    /// For texts of at most this many bytes. A longer one is masked whole.
    pub fn for_texts_up_to(longest_text: usize) -> Self {
        Self { all: HashSet::new(), longest_text, masks_quoted: false, searcher: OnceCell::new() }
    }

    /// For messages, which quote even the shortest value.
    pub(super) fn for_messages_up_to(longest_text: usize) -> Self {
        Self { masks_quoted: true, ..Self::for_texts_up_to(longest_text) }
    }

    /// Adds a value as text and as base64, line by line, and escaped as messages that quote JSON escape it.
    pub fn add(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            // YAML reads an unquoted password in braces as a map's key.
            Value::Object(fields) => {
                for (key, value) in fields {
                    self.add_text(key);
                    if key.len() < SHORTEST_TELLING_VALUE {
                        self.all.insert(format!("{key}:<nil>"));
                    }
                    self.add(value);
                }
            }
            Value::Array(items) => items.iter().for_each(|value| self.add(value)),
            Value::String(text) => self.add_text(text),
            // A whole float is `98765432` to Go, and `98765432.0` to serde.
            _ => [value.to_string(), rk_yaml::to_json(value)].iter().for_each(|text| self.add_text(text)),
        }
    }

    fn add_text(&mut self, written: &str) {
        self.searcher.take();
        let decode = |text: &str| String::from_utf8(STANDARD.decode(text.replace(['\r', '\n'], "")).ok()?).ok();
        let once = decode(written);
        let twice = once.as_deref().and_then(decode);
        self.all.insert(STANDARD.encode(written));
        for text in [written.to_owned()].into_iter().chain(once).chain(twice) {
            let quoted = escaped(&text);
            self.all.extend(text.lines().map(|line| line.trim().to_owned()));
            self.all.extend([escaped(&quoted), quoted, text]);
        }
    }

    /// Whether `text` is a value, however short.
    pub fn is_value(&self, text: &str) -> bool {
        !text.is_empty() && self.all.contains(text)
    }

    /// `text` with `***` in place of each value.
    pub fn masked(&self, text: &str) -> String {
        let searcher = (text.len() <= self.longest_text).then(|| self.searcher.get_or_init(|| self.build()));
        let Some(Some(searcher)) = searcher else { return MASK.into() };
        let mut masked = String::with_capacity(text.len());
        searcher.replace_all_with(text, &mut masked, |_, _, masked| {
            masked.push_str(MASK);
            true
        });
        masked
    }

    fn build(&self) -> Option<AhoCorasick> {
        let patterns = self.all.iter().filter_map(|spelling| match spelling.len() {
            0 => None,
            1..SHORTEST_TELLING_VALUE => self.masks_quoted.then(|| format!("\"{spelling}\"")),
            length => (length <= self.longest_text).then(|| spelling.clone()),
        });
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        builder.build(patterns).ok()
    }
}

impl std::fmt::Debug for Spellings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Spellings").finish_non_exhaustive()
    }
}

fn escaped(text: &str) -> String {
    let quoted = rk_yaml::to_json(&text.into());
    quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_longest_value_wins_and_a_short_one_needs_quotes() {
        let mut spellings = Spellings::for_messages_up_to(100);
        spellings.add(&json!(["hunter", "hunter2-long", "ab", {"in-braces": null, "cd": null}]));
        let masked = spellings.masked(r#"hunter2-long aHVudGVy table "ab" map[cd:<nil> in-braces:<nil>]"#);
        assert_eq!(masked, "*** *** table *** map[*** ***:<nil>]");
    }

    #[test]
    fn a_whole_float_is_found_without_its_fraction() {
        let mut spellings = Spellings::for_texts_up_to(100);
        spellings.add(&json!(98765432.0));
        assert_eq!(spellings.masked("pin: 98765432"), "pin: ***");
    }

    #[test]
    fn a_text_longer_than_was_announced_is_masked_whole() {
        let mut spellings = Spellings::for_texts_up_to(5);
        spellings.add(&json!("hunter2"));
        assert_eq!(spellings.masked("is hunter2"), "***");
    }
}
