use rk_yaml::Segment;

use crate::{assert_reads, document, refusal};

#[test]
fn keys_are_resolved_and_then_printed() {
    let table = [
        ("y yes on", "true"),
        ("n off", "false"),
        ("\"on\"", "on"),
        ("1 1.0", "1"),
        ("0644", "420"),
        ("0x1F", "31"),
        ("1.10", "1.1"),
        ("1e3", "1000"),
        ("1e6", "1e+06"),
        ("3.14159265358979", "3.1415927"),
        (".inf", ".inf"),
        (".nan", ".nan"),
        ("2001-12-14", "2001-12-14"),
        ("\"\"", ""),
    ];
    for (spellings, key) in table {
        for written in spellings.split(' ') {
            assert_reads(&[(&format!("{written}: 1"), &format!("{{\"{key}\":1}}"))]);
        }
    }
}

#[test]
fn keys_that_json_cannot_hold_are_refused() {
    for key in ["~", "null", "9223372036854775808", "[a]", "{a: b}", "*list", &"k".repeat(1100)] {
        assert_eq!(refusal(format!("a: &list [1]\n{key}: 1\n")).line(), 2, "{key}");
    }
}

#[test]
fn the_last_of_a_repeated_key_wins() {
    assert_reads(&[
        ("a: {x: 1}\na: {z: 2}", r#"{"a":{"z":2}}"#),
        (r#"{"a": 1, "a": 2}"#, r#"{"a":2}"#),
        ("y: 1\non: 2", r#"{"true":2}"#),
        // kubectl picks one of these at random.
        ("1: a\n\"1\": b", r#"{"1":"b"}"#),
    ]);
}

#[test]
fn repeated_keys_are_reported_in_input_order() {
    let document = document("a: 1\na:\n- {}\n- y: 1\n  \"true\": 2\n  on: 3\n");
    let repeats: Vec<_> =
        document.repeated_keys().iter().map(|key| (key.path(), key.first().line(), key.later().line())).collect();
    let nested = ["a".into(), Segment::Index(1), "true".into()];
    assert_eq!(repeats, [(&nested[..1], 1, 2), (&nested[..], 4, 5), (&nested[..], 4, 6)]);
}

#[test]
fn overriding_a_merged_key_is_no_repeat() {
    assert!(document("x: &x {p: 1}\nv: {<<: *x, <<: *x, p: 9}").repeated_keys().is_empty());
}

#[test]
fn aliases_copy_the_latest_anchor() {
    assert_reads(&[
        ("[&x {p: 1}, *x]", r#"[{"p":1},{"p":1}]"#),
        ("[&x 1, &x 2, *x]", "[1,2,2]"),
        ("[&x [&x 1], *x]", "[[1],1]"),
        ("&k a: &v b\n*v : *k", r#"{"a":"b","b":"a"}"#),
    ]);
}

#[test]
fn merge_keys() {
    let table = [
        ("{<<: *x, p: 9}", r#"{"p":9}"#),
        ("{p: 9, <<: *x}", r#"{"p":1}"#),
        ("{<<: [*x, *z]}", r#"{"p":1,"q":2}"#),
        ("{<<: *x, <<: *z}", r#"{"p":2,"q":2}"#),
        ("{<<: {p: 1}}", r#"{"p":1}"#),
        ("{\"<<\": *x}", r#"{"\u003c\u003c":{"p":1}}"#),
    ];
    for (written, expected) in table {
        let document = document(&format!("x: &x {{p: 1}}\nz: &z {{p: 2, q: 2}}\nv: {written}"));
        assert_eq!(rk_yaml::to_json(&document.value()["v"]), expected, "{written}");
    }
}

#[test]
fn broken_merges_and_aliases_are_refused() {
    for (input, cause) in [
        ("<<: 1", "merge key"),
        ("<<: ~", "merge key"),
        ("<<: [[{a: 1}]]", "merge key"),
        ("a: *x", "no anchor"),
        ("a: &x 1\nb: &x [*x]", "inside the value"),
        ("a: &x.y 1", "invalid YAML"),
        ("a: &x 1\n---\nb: *x", "no anchor"),
    ] {
        assert!(refusal(input).to_string().contains(cause), "{input}");
    }
}
