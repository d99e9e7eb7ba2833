//! An object without the values that stand on hidden lines, for the formats that print fields and not lines.

use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::Regex;
use rk_release::Version;
use rk_yaml::Origins;
use serde_json::Value as Json;

pub(super) fn is_hidden(line: &str, patterns: &[Regex]) -> bool {
    patterns.iter().any(|pattern| pattern.is_match(line.as_bytes()))
}

pub(super) fn visible<'v>(version: &'v Version, patterns: &[Regex]) -> Cow<'v, Json> {
    if version.text().split('\n').any(|line| is_hidden(line, patterns)) {
        Cow::Owned(without_hidden(version.text(), patterns).unwrap_or_else(|| Json::Object(Default::default())))
    } else {
        Cow::Borrowed(version.object())
    }
}

/// The text is parsed whole, since it may be no YAML once lines are taken out.
fn without_hidden(text: &str, patterns: &[Regex]) -> Option<Json> {
    let stream = rk_yaml::read(text.as_bytes()).ok()?;
    let text = stream.text().clone();
    let (value, origins, _) = stream.into_documents().into_iter().next()?.into_parts();
    let (mut lines, mut start) = (Vec::new(), 0);
    for line in text.split('\n') {
        lines.push(Line { start, text: line, is_hidden: is_hidden(line, patterns) });
        start += line.len() + 1;
    }
    Source { text: &text, lines }.visible(value, &origins)
}

struct Source<'t> {
    text: &'t str,
    lines: Vec<Line<'t>>,
}

struct Line<'t> {
    start: usize,
    text: &'t str,
    is_hidden: bool,
}

impl Source<'_> {
    /// `None` if nothing of it is left.
    fn visible(&self, value: Json, origins: &Origins) -> Option<Json> {
        let lines = self.lines_of(origins.entry_bytes());
        // The value of an alias is at its anchor, away from its key.
        let is_touched = || lines.iter().chain(self.lines_of(origins.bytes())).any(|line| line.is_hidden);
        match value {
            Json::Object(fields) if !fields.is_empty() => {
                let field = |(key, value): (String, Json)| {
                    let value = self.visible(value, &origins.below(&[key.as_str().into()]))?;
                    Some((key, value))
                };
                let fields: serde_json::Map<_, _> = fields.into_iter().filter_map(field).collect();
                (!fields.is_empty()).then(|| fields.into())
            }
            Json::Array(items) if !items.is_empty() => {
                // A hidden item leaves a null, so that the others keep their positions.
                let item = |(item, origins): (Json, Origins)| self.visible(item, &origins).unwrap_or_default();
                let items: Vec<_> = items.into_iter().zip(origins.items()).map(item).collect();
                items.iter().any(|item| !item.is_null()).then(|| items.into())
            }
            _ if !is_touched() => Some(value),
            // Of a text, such as a file in a ConfigMap, the lines stay that the diff would print.
            Json::String(text) => {
                let is_shown = |own: &&str| lines.iter().any(|line| !line.is_hidden && line.text.trim() == own.trim());
                let shown: String = text.split_inclusive('\n').filter(is_shown).collect();
                (!shown.is_empty()).then(|| shown.into())
            }
            _ => None,
        }
    }

    fn lines_of(&self, bytes: Range<usize>) -> &[Line<'_>] {
        let end = bytes.start + self.text.get(bytes.clone()).map_or(0, |text| text.trim_end().len());
        let after = |at: usize| self.lines.partition_point(|line| line.start <= at);
        &self.lines[after(bytes.start).saturating_sub(1)..after(end)]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_value_of_a_hidden_line_is_left() {
        let text = "\
a: &word hush
b: *word
flow: {c: 1, d: hush}
list:
- name: hush
  port: 80
- hush
- open
file: |
  open
  hush
folded: open
  hush
last: open
";
        let left = json!({"list": [{"port": 80}, null, "open"], "file": "open\n", "last": "open"});
        assert_eq!(without_hidden(text, &[Regex::new("hush").unwrap()]), Some(left));
    }
}
