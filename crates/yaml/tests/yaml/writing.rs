use rk_yaml::{read_value, to_json, to_json_indented, to_yaml};
use serde_json::{Value, json};

#[track_caller]
fn assert_printed(table: &[(&str, &str)]) {
    for (text, expected) in table {
        assert_eq!(to_yaml(&json!({"v": text})), format!("v: {expected}\n"), "{text:?}");
    }
}

#[test]
fn json_keys_are_sorted_by_their_bytes() {
    let value = read_value("{z: 1, a2: 1, a10: 1, _: 1, B: {😀: 1, ～: 1}}").unwrap();
    assert_eq!(to_json(&value), r#"{"B":{"～":1,"😀":1},"_":1,"a10":1,"a2":1,"z":1}"#);
}

#[test]
fn json_escapes_are_gos() {
    let text = json!("<>&\u{2028}\u{2029}\u{8}\u{c}\t\r\n\"\\\u{1f}/'\u{7f}é");
    assert_eq!(to_json(&text), concat!(r#""\u003c\u003e\u0026\u2028\u2029\b\f\t\r\n\"\\\u001f/'"#, "\u{7f}é\""));
}

#[test]
fn indented_json_keeps_empty_collections_on_one_line() {
    let expected = "{\n    \"a\": [\n        {},\n        [],\n        null\n    ],\n    \"b\": 1\n}\n";
    assert_eq!(to_json_indented(&json!({"b": 1.0, "a": [{}, [], null]})), expected);
}

#[test]
fn yaml_layout() {
    let text = "a:\n- b: 1\n  c:\n  - - 1\n    - []\n  - {}\n- |\n  text\n- null\nd:\n  e: true\n  f: []\n";
    assert_eq!(to_yaml(&read_value(text).unwrap()), text);
    assert_eq!(to_yaml(&Value::Null), "null\n");
}

#[test]
fn yaml_keys_are_in_natural_order() {
    let value = read_value("{a: 1, B: 1, _: 1, a10: 1, a9: 1, a09: 1, a-b: 1, ab: 1, x100: 1, x19: 1}").unwrap();
    assert_eq!(to_yaml(&value).replace(": 1\n", " "), "_ B a a-b a9 a09 a10 ab x19 x100 ");
}

/// kubectl's order for these varies from run to run.
#[test]
fn keys_without_a_consistent_order_get_a_fixed_one() {
    assert_eq!(to_yaml(&json!({"v1alpha1": 1, "v2": 1, "v10": 1})), "v10: 1\nv1alpha1: 1\nv2: 1\n");
}

#[test]
fn yaml_numbers() {
    let numbers = json!([1e6, 1234567.5, 0.0001, 0.00001, 1e19, 1e20, -1e19, -0.0, 9007199254740993_i64]);
    let expected = "1000000 1.2345675e+06 0.0001 1e-05 10000000000000000000 1e+20 -1e+19 0 9007199254740993 ";
    assert_eq!(to_yaml(&numbers).replace("- ", "").replace('\n', " "), expected);
}

#[test]
fn strings_that_would_read_as_another_type_get_double_quotes() {
    for text in ["", "~", "y", "Off", "0x1F", "1_0", "1e3", ".5", ".inf", "22:22", "2001-1-2", "2024-02-29T1:02:03Z"] {
        assert_printed(&[(text, &format!("\"{text}\""))]);
    }
    for text in ["1.2.3", "22:60", "2023-02-29", "2024-02-29T01:02:03", "a:b", "a#b", "-a", "é 日本", "a\"b'", "="] {
        assert_printed(&[(text, text)]);
    }
}

#[test]
fn strings_that_would_read_as_syntax_get_single_quotes() {
    for text in ["*", "- a", "a: b", "a:", "a #b", " a", "a ", "{a}", "---", "@a", "%", "\"a\"", "?"] {
        assert_printed(&[(text, &format!("'{text}'"))]);
    }
    assert_printed(&[("'a'", "'''a'''")]);
}

#[test]
fn unprintable_characters_and_emoji_are_escaped() {
    assert_printed(&[
        ("a\tb", r#""a\tb""#),
        ("é😀\u{a0}\"", "\"é\\U0001F600\u{a0}\\\"\""),
        ("\0\u{1}\u{1b}\r\n", r#""\0\x01\e\r\n""#),
        ("\u{feff}a", r#""\uFEFF\x61""#),
        ("a\u{2028}b", "'a\u{2028}  b'"),
    ]);
}

/// kubectl fails on the first and prints a space for the second.
#[test]
fn delete_and_next_line_survive_printing() {
    assert_printed(&[("\u{7f}", r#""\x7F""#), ("a\u{85}b", r#""a\Nb""#)]);
}

#[test]
fn several_lines_make_a_block_unless_a_line_ends_in_a_space() {
    assert_printed(&[
        ("a\n\nb\n", "|\n  a\n\n  b"),
        ("a\nb", "|-\n  a\n  b"),
        ("a\n\n", "|+\n  a\n"),
        (" a\n", "|2\n   a"),
        ("\n", "|2+\n"),
        ("a \nb", r#""a \nb""#),
    ]);
}

#[test]
fn long_lines_fold_at_the_first_space_past_column_80() {
    let word = "x".repeat(77);
    assert_printed(&[
        (&format!("{word} a b c"), &format!("{word} a\n  b c")),
        (&format!("*{word} a  b"), &format!("'*{word}\n  a  b'")),
        (&format!("\t{word}  a"), &format!("\"\\t{word}\n  \\ a\"")),
    ]);
}

#[test]
fn long_and_multiline_keys_get_a_question_mark() {
    let long = "k".repeat(129);
    let printed = to_yaml(&json!({"a\nb": [1, 2], long.as_str(): {"c": 1, "d": 2}}));
    assert_eq!(printed, format!("? |-\n  a\n  b\n: - 1\n  - 2\n? {long}\n: c: 1\n  d: 2\n"));
}
