use rk_yaml::{read_value, to_json};
use serde_json::json;

use crate::{assert_reads, refusal};

#[track_caller]
fn assert_values(table: &[(&str, &str)]) {
    for (written, expected) in table {
        let value = read_value(&format!("v: {written}")).unwrap_or_else(|error| panic!("{written:?}: {error}"));
        assert_eq!(to_json(&value["v"]), *expected, "{written:?}");
    }
}

/// Each row has several spellings, separated by spaces.
#[track_caller]
fn assert_spellings(table: &[(&str, &str)]) {
    for (spellings, expected) in table {
        spellings.split(' ').for_each(|written| assert_values(&[(written, expected)]));
    }
}

#[test]
fn booleans_and_nulls_are_those_of_yaml_1_1() {
    assert_spellings(&[
        ("y Y yes Yes YES on On ON true True TRUE", "true"),
        ("n N no No NO off Off OFF false False FALSE", "false"),
        ("~ null Null NULL ", "null"),
        ("\"yes\" 'yes'", "\"yes\""),
    ]);
}

#[test]
fn look_alikes_are_strings() {
    let words = "yEs oN tRue nULL _1 1,000 1.2.3 0x1p4 inf +inf -nan NaN = << 500m 1Gi 123e456 0x 1e . + ._5 0x-1 \
                 1:30 22:22 190:20:30 1:30.5 2001-12-14 2001-1-2 2001-12-14T21:59:43.10-05:00 a#c ${X}";
    for word in words.split(' ').chain(["2001-12-14 21:59:43"]) {
        assert_values(&[(word, &format!("\"{}\"", word.replace('<', r"\u003c")))]);
    }
}

#[test]
fn integers_have_bases_and_underscores() {
    assert_spellings(&[
        ("0644 0o644 0O644", "420"),
        ("-0644", "-420"),
        ("089", "89"),
        ("00 -0 0.0 -0.0", "0"),
        ("+1 1_", "1"),
        ("0x1F 0X1f 0x_1F", "31"),
        ("-0x1F", "-31"),
        ("0b101", "5"),
        ("-0b101 0b-101", "-5"),
        ("1_000", "1000"),
        ("1__0", "10"),
    ]);
}

#[test]
fn floats_take_their_shortest_form() {
    assert_spellings(&[
        ("08.5", "8.5"),
        ("1_0.5", "10.5"),
        ("1e3 1E3 1e+3 1.e3", "1000"),
        ("1e-3", "0.001"),
        ("12e03", "12000"),
        ("1.10", "1.1"),
        ("1.0 1.", "1"),
        (".5 +.5 .5_0", "0.5"),
        ("-.5", "-0.5"),
        ("1e6", "1000000"),
        ("1e18", "1000000000000000000"),
        ("1e19", "10000000000000000000"),
        ("1e20", "100000000000000000000"),
        ("1e21", "1e+21"),
        ("1.5e300", "1.5e+300"),
        ("0.000001", "0.000001"),
        ("0.0000001", "1e-7"),
        ("3.14159265358979323846", "3.141592653589793"),
        ("225816877455402.125", "225816877455402.12"),
    ]);
}

#[test]
fn integers_are_exact_as_far_as_64_signed_bits() {
    assert_spellings(&[
        ("9007199254740993", "9007199254740993"),
        ("9223372036854775807", "9223372036854775807"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("9007199254740993.0", "9007199254740992"),
        ("1234567890123456789.0", "1234567890123456800"),
        ("9223372036854775808", "9223372036854776000"),
        ("-9223372036854775809", "-9223372036854776000"),
        ("18446744073709551615 18446744073709551616 0xFFFFFFFFFFFFFFFF", "18446744073709552000"),
        ("123456789012345678901234567890", "1.2345678901234568e+29"),
    ]);
}

#[test]
fn equal_numbers_are_equal_values() {
    assert_eq!(read_value("- 1.0\n- 1e3\n- -0.0").unwrap(), json!([1, 1000, 0]));
    assert_eq!(read_value("[1.0, 1e3, -0]").unwrap(), json!([1, 1000, 0]));
}

#[test]
fn tags_choose_the_type() {
    assert_values(&[
        ("!!binary aGVsbG8=", r#""hello""#),
        ("!!binary |\n  aGVs\n  bG8=", r#""hello""#),
        ("!!binary /w==", "\"\u{fffd}\""),
        ("!!str 123", r#""123""#),
        ("!!str yes", r#""yes""#),
        ("!!int \"12\"", "12"),
        ("!!float 1", "1"),
        ("!!bool \"yes\"", "true"),
        ("!!null \"\"", "null"),
        ("!!timestamp 2001-12-14", r#""2001-12-14""#),
        ("!!set {a, b}", r#"{"a":null,"b":null}"#),
        ("!!omap [a: 1]", r#"[{"a":1}]"#),
        ("!foo bar", r#""bar""#),
        ("!foo 12", r#""12""#),
        ("! 12", r#""12""#),
        ("!Ref {a: 1}", r#"{"a":1}"#),
        ("!!python/object:x {a: 1}", r#"{"a":1}"#),
    ]);
}

#[test]
fn escapes_and_odd_characters() {
    assert_values(&[
        (r#""\x41\u00e9\U0001F600\0\e\N\_""#, "\"Aé😀\\u0000\\u001b\u{85}\u{a0}\""),
        (r#""it\'s""#, r#""it's""#),
        (r#"["\'", "\\'", '\', a\'b]"#, r#"["'","\\'","\\","a\\'b"]"#),
        ("\"a\u{85}b\"", r#""a b""#),
        ("\"a\u{2028}b\"", r#""a\u2028b""#),
        ("a #c", r#""a""#),
        ("\ta\tb", r#""a\tb""#),
    ]);
}

#[test]
fn flow_collections() {
    assert_values(&[
        ("[a, b,]", r#"["a","b"]"#),
        ("[a:b, http://x:1]", r#"["a:b","http://x:1"]"#),
        ("{a:1}", r#"{"a:1":null}"#),
        (r#"{"a":1}"#, r#"{"a":1}"#),
        ("{a, b: }", r#"{"a":null,"b":null}"#),
        (r#"[a:, {b:}, {"c":}, "d:]", e:]"#, r#"["a:",{"b:":null},{"c":null},"d:]","e:"]"#),
        ("\"a\nb\"", r#""a b""#),
        ("[a,\nb]", r#"["a","b"]"#),
    ]);
}

#[test]
fn block_scalars() {
    assert_reads(&[
        ("v: |\n  a\n   b\n\n", r#"{"v":"a\n b\n"}"#),
        ("v: |-\n  a\n", r#"{"v":"a"}"#),
        ("v: |+\n  a\n\n---\n", r#"{"v":"a\n\n"}"#),
        ("v: >\n  a\n  b\n\n  c\n", r#"{"v":"a b\nc\n"}"#),
        ("v: |\n  a\n  ---\n  b\n", r#"{"v":"a\n---\nb\n"}"#),
        ("v: |\n  gains a newline", r#"{"v":"gains a newline\n"}"#),
    ]);
}

#[test]
fn what_kubectl_refuses_in_a_value_is_refused() {
    let words = ".inf -.inf .Inf .nan @a `a %a - ? a\u{1} a\u{7f} a\u{2028}b";
    let phrases =
        ["a: b", "- a", "{{ x }}", "!!binary a", "!!int abc", "!!timestamp x", r#""\q""#, r#""\ud83d\ude00""#];
    for written in words.split(' ').chain(phrases) {
        assert_eq!(refusal(format!("v: {written}\n")).line(), 1, "{written:?}");
    }
}

#[test]
fn valid_yaml_that_kubectl_refuses_is_read() {
    assert_values(&[(r#""\/""#, r#""/""#), ("[a?b]", r#"["a?b"]"#)]);
}
