use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::read::libyaml::{Event, Parser};

const USUAL: &str = r#"# A comment
---
plain: some text # and a comment
"quoted key": 'it''s é'
escapes: "a\n\"b\" \\ \t"
long escapes: "\x41\u00e9 \
  \ \U0001F600\
  b"
empty:
long: a line
  that goes on

  and on
folded quote: "one
  two

  three"
list:
- a
- - nested
  - b: 1
    c: http://x:1/#y
-
  - late
-
flow: [a, "b", {k: v, 'l': []}, -1,
  z, ]
map:
  literal: |
    text

      deeper
  kept: |+ # a comment
    text

  folded: >-

    one
    two
      three

    four
  last: {}
"#;

#[rustfmt::skip]
const NOISE: &[&str] = &[
    "", " ", "  ", "\n", "\n ", "\n  ", "\n    ", "\t", ":", ": ", "-", "- ", "#", " #", "'", "\"", "\\", "|", ">", "+", "2", ",", "[",
    "]", "{", "}", "?", "? ", "&a ", "*a", "!", "%", "\n---", "---\n", "\n...", "a", "a: ", "é", "\r", "\u{85}", "\u{2028}", "\u{feff}", "\0",
];

/// All that the builder takes from an event.
fn describe(event: &Event<'_>, range: Range<usize>) -> Option<String> {
    Some(match event {
        Event::Scalar { text, style, tag, anchor } => format!("{text:?} {} {tag:?} {anchor:?} {range:?}", *style as u8),
        Event::Alias { .. } => "alias".to_owned(),
        Event::ListStart { anchor } => format!("list {anchor:?} {}", range.start),
        Event::MapStart { anchor } => format!("map {anchor:?} {}", range.start),
        Event::CollectionEnd => format!("end {:?}", (!range.is_empty()).then_some(range)),
        Event::DocumentEnd => "document".to_owned(),
        Event::StreamEnd | Event::Other => return None,
    })
}

fn quickly(text: &str) -> Option<Vec<String>> {
    let mut events = Vec::new();
    super::parse(text, |event, range| describe(&event, range).map(|event| events.push(event))).map(|()| events)
}

fn by_libyaml(text: &str) -> Option<Vec<String>> {
    let (mut parser, mut events) = (Parser::new(text), Vec::new());
    loop {
        match parser.next().ok()? {
            (Event::StreamEnd, _) => return Some(events),
            (event, range) => events.extend(describe(&event, range)),
        }
    }
}

#[test]
fn usual_yaml_takes_the_fast_path() {
    assert_eq!(quickly(USUAL), Some(by_libyaml(USUAL).unwrap()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases * 40, ..ProptestConfig::default() })]

    #[test]
    fn the_fast_path_agrees_with_libyaml_or_gives_up(
        cut: [Index; 2],
        edits in prop::collection::vec((any::<Index>(), 0..3_usize, select(NOISE)), 0..4),
    ) {
        let starts: Vec<_> = USUAL.match_indices('\n').map(|(at, _)| at + 1).collect();
        let rest = &USUAL[*cut[0].get(&starts)..];
        let mut text = rest[..rest.floor_char_boundary(cut[1].index(120))].to_owned();
        for (at, length, noise) in edits {
            let at = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(at..text.floor_char_boundary(at + length), noise);
        }
        if let Some(events) = quickly(&text) {
            prop_assert_eq!(Some(events), by_libyaml(&text), "{:?}", text);
        }
    }
}
