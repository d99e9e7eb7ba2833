use rk_yaml::{Location, Segment};

use crate::document;

fn path(dotted: &str) -> Vec<Segment> {
    dotted.split_terminator('.').map(|step| step.parse().map_or_else(|_| step.into(), Segment::Index)).collect()
}

fn locate(text: &str, dotted: &str) -> Location {
    document(text).origins().locate(&path(dotted))
}

/// The key and the value as they are written.
fn written<'a>(text: &'a str, dotted: &str) -> (&'a str, &'a str) {
    let location = locate(text, dotted);
    (location.key().map_or("", |key| &text[key.bytes()]), &text[location.value().bytes()])
}

#[test]
fn spans_cover_keys_and_values() {
    let text = "a:\n  b: [1, 'é']\n  on: &x NO\n  \"c\": {}\n  \"\\x64\":\n# after\ne:\n- f: 1\n";
    assert_eq!(written(text, "a.b"), ("b", "[1, 'é']"));
    assert_eq!(written(text, "a.b.1"), ("", "'é'"));
    assert_eq!(written(text, "a.true"), ("on", "NO"));
    assert_eq!(written(text, "a.c"), ("\"c\"", "{}"));
    assert_eq!(written(text, "a.d"), ("\"\\x64\"", ""));
    assert_eq!(written(text, "e"), ("e", "- f: 1"));
    assert_eq!(written(text, ""), ("", text.trim_end()));
}

#[test]
fn json_has_spans_too() {
    let text = r#"{"a": [true, {"\u0062": -1.5}], "c": "d"}"#;
    assert_eq!(written(text, "a.1.b"), (r#""\u0062""#, "-1.5"));
    assert_eq!(written(text, "c"), (r#""c""#, r#""d""#));
    assert_eq!(written(text, ""), ("", text));
    assert_eq!(document(&format!("# c\n{text} # c")).bytes(), 4..4 + text.len());
}

#[test]
fn lines_count_from_the_start_of_the_input_and_columns_in_characters() {
    let stream = rk_yaml::read("\u{feff}a: \"\u{2028}\"\r\n---\r\n{é: 1, 日本: x}".as_bytes()).unwrap();
    let text = stream.text().clone();
    let span = stream.into_documents()[1].origins().locate(&path("日本")).value();
    assert_eq!((span.line(), span.column(), &text[span.bytes()]), (3, 12, "x"));
}

#[test]
fn a_missing_path_leads_to_its_deepest_ancestor() {
    let text = "a:\n  b: [1]\n";
    assert!(locate(text, "a.b.0").is_exact());
    for missing in ["a.b.1", "a.b.c.d"] {
        assert!(!locate(text, missing).is_exact());
        assert_eq!(written(text, missing), ("b", "[1]"));
    }
    assert!(!document(text).origins().below(&path("z")).locate(&path("a")).is_exact());
}

#[test]
fn only_bare_scalars_are_plain() {
    let plain: Vec<_> = (0..5).map(|at| locate("[NO, 'NO', !!str NO, [], 1]", &at.to_string()).is_plain()).collect();
    assert_eq!(plain, [true, false, false, false, true]);
}

#[test]
fn the_entry_that_gave_the_value_is_found() {
    let text = "x: &x {p: 1}\nz: &z {p: 2, q: 3}\ns: &s 4\n\
                a: *x\nb: {<<: [*x, *z]}\nc: {p: 5, <<: *z}\nd: {<<: *z, p: 6}\ne: {p: 7, p: *s}\n";
    for (dotted, value) in [("a.p", "1"), ("b.p", "1"), ("b.q", "3"), ("c.p", "2"), ("d.p", "6"), ("e.p", "4")] {
        assert_eq!(written(text, dotted).1, value, "{dotted}");
    }
}

#[test]
fn items_are_roots_of_their_own() {
    let list = document("items:\n- &one {a: [1]}\n- a: 2\n- *one\n").origins().below(&path("items"));
    assert_eq!(list.locate(&[]).key(), None);
    let lines: Vec<_> = list.items().map(|item| item.locate(&path("a")).value().line()).collect();
    assert_eq!(lines, [2, 3, 2]);
    assert_eq!(list.below(&path("1")).items().count(), 0);
}

#[test]
fn wide_maps_and_lists_are_searched_as_narrow_ones_are() {
    let entries = String::from_iter((0..1000).rev().map(|number| format!("  k{number}: 1\n")));
    let text =
        format!("base: &b {{k5: 2, only: 3}}\nmap:\n{entries}  <<: *b\n  k7: 4\nlist:\n{}", "- 1\n".repeat(1000));
    let documents = rk_yaml::read(text.as_bytes()).unwrap().into_documents();
    let find = |path: [rk_yaml::Segment; 2]| {
        Some(documents[0].origins().locate(&path)).filter(|it| it.is_exact()).map(|it| it.value().line())
    };
    let lines = ["k999", "k0", "k5", "only", "k7", "none"].map(|key| find(["map".into(), key.into()]));
    assert_eq!(lines, [Some(3), Some(1002), Some(1), Some(1), Some(1004), None]);
    assert_eq!([999, 1000].map(|index| find(["list".into(), index.into()])), [Some(2005), None]);
}
