use crate::{as_json, assert_reads, refusal};

const BOTH: &str = r#"{"a":1} {"b":2}"#;

#[track_caller]
fn assert_both_are_read(inputs: &[&str]) {
    inputs.iter().for_each(|input| assert_reads(&[(input, BOTH)]));
}

#[test]
fn separators() {
    assert_both_are_read(&[
        "a: 1\n---\nb: 2",
        "---\na: 1\n--- # c\nb: 2\n---",
        "a: 1\n---#c\nb: 2",
        "a: 1\n--- \t\nb: 2",
        "a: 1\n...\n---\nb: 2\n...\n",
        "a: 1\r\n---\r\nb: 2\r\n",
        "\u{feff}a: 1\n---\n\u{feff}b: 2",
    ]);
}

#[test]
fn json_alone_and_mixed_with_yaml() {
    assert_both_are_read(&[
        r#"{"a":1}{"b":2}"#,
        "\u{feff}{\"a\":1}\n{\n\t\"b\"\n\t:\t2\n}\n",
        "{\"a\":1}\n---\n{\"b\":2}",
        "{\"a\":1}\n---\nb: 2",
        "a: 1\n---\n{\"b\":2}",
        "{a: 1}\n---\n{\"b\":2,}",
        "{\"a\":1}\nb: 2",
    ]);
}

#[test]
fn documents_that_kubectl_drops_are_read() {
    assert_both_are_read(&[
        "a: 1\r---\rb: 2\r",
        "a: 1\n...\nb: 2",
        "a: 1\n... {b: 2}",
        "---\n{\"a\":1}\n{\"b\":2}",
        "# comment\n{\"a\":1} # another\n{\"b\":2}",
    ]);
    for length in [4095, 4096, 8192, 100_000] {
        let value = "x".repeat(length - "b: ".len());
        assert_reads(&[(&format!("a: 1\nb: {value}"), &format!(r#"{{"a":1,"b":"{value}"}}"#))]);
    }
}

#[test]
fn ordinary_files_that_kubectl_refuses_are_read() {
    assert_both_are_read(&[
        "\u{feff}a: 1\n\u{feff}---\nb: 2",
        "{\"a\":1}\u{feff}{\"b\":2}",
        "%YAML 1.1\n---\na: 1\n%YAML 1.2\n# c\n---\nb: 2",
        "%TAG !e! tag:example.com,2000:\n--- !e!map\na: 1\n...\n%YAML 1.2\n---\nb: 2",
        "--- {\"a\":1}\n--- !!map\nb: 2",
        "{\"a\":1}{\"b\":2}\n---\n",
    ]);
}

#[test]
fn malformed_separators_are_refused() {
    for separator in ["----", "---b: 2", " ---\nb: 2"] {
        assert!(refusal(format!("a: []\n{separator}\n")).hint().unwrap().contains("`---`"), "{separator}");
    }
    assert!(refusal("{a: 1}\n{b: 2}").hint().unwrap().contains("`---`"));
}

#[test]
fn empty_and_null_documents_are_skipped() {
    assert_reads(&[("", ""), ("# c\n---\n---\nnull\n---\n~\n", ""), ("---\n---\n{}\n---\n[]", "{} []")]);
}

#[test]
fn read_value_wants_exactly_one_document() {
    assert_eq!(rk_yaml::read_value("---\nnull\n---\n").unwrap(), serde_json::Value::Null);
    assert_eq!(rk_yaml::read_value("a: 1\n---\nb: 2").unwrap_err().line(), 3);
    assert!(rk_yaml::read_value("# nothing").is_err());
}

#[test]
fn line_ends_inside_values_become_newlines() {
    for end in ["\r\n", "\r", "\r\r\n"] {
        assert_reads(&[(&"v: |\n  a\n  b\n".replace('\n', end), r#"{"v":"a\nb\n"}"#)]);
    }
}

#[test]
fn utf16_needs_its_byte_order_mark() {
    let units = || "\u{feff}a: é😀\r\n---\r\nb: 2\r\n".encode_utf16();
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = units().flat_map(encode).collect();
        assert_eq!(as_json(&bytes), r#"{"a":"é😀"} {"b":2}"#);
        assert!(refusal(&bytes[2..]).hint().unwrap().contains("UTF-16 without"));
        assert!(refusal(&bytes[..bytes.len() - 1]).to_string().contains("not valid UTF-16"));
    }
    let utf32: Vec<u8> = "\u{feff}a: 1".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    assert!(refusal(utf32).hint().unwrap().contains("UTF-32"));
}

#[test]
fn an_archive_is_recognised() {
    for start in [&b"\x1f\x8b\x08\0"[..], b"PK\x03\x04\x14\0"] {
        assert_eq!(refusal(start).hint(), Some("unpack it first"));
    }
}

#[test]
fn every_way_of_reading_a_file_names_the_place_of_an_invalid_byte() {
    let bytes = b"a: 1\nb: caf\xe9\n";
    for error in [
        rk_yaml::read_values_file(bytes).unwrap_err(),
        rk_yaml::read_first_of_file(bytes).unwrap_err(),
        rk_yaml::skim(bytes, &|_, _| true).unwrap_err(),
        rk_yaml::decode_text(bytes).unwrap_err(),
    ] {
        assert_eq!(error.to_string(), "found a byte that is not valid UTF-8");
        assert_eq!((error.line(), error.column()), (2, 7));
    }
}

/// kubectl sends U+FFFD in place of the byte.
#[test]
fn invalid_utf8_is_refused_outside_comments() {
    assert_eq!(as_json(b"# caf\xe9\na: 1"), r#"{"a":1}"#);
    for input in [&b"a: 1\nb: caf\xe9"[..], b"{\n\"b\":\"c\xe9\"}"] {
        let error = refusal(input);
        assert_eq!((error.line(), error.column()), (2, 7));
        assert!(error.to_string().contains("UTF-8"));
    }
}

#[test]
fn json_has_its_own_strings_and_numbers() {
    assert_reads(&[
        (r#"["\/\ud83d\ude00\b\f\n\r\t\"\\\u00e9"]"#, r#"["/😀\b\f\n\r\t\"\\é"]"#),
        (r#"["\ud83d", "\ud83d\u0041", "\ude00"]"#, "[\"\u{fffd}\",\"\u{fffd}A\",\"\u{fffd}\"]"),
        ("[\"\u{7f}\u{85} \u{2028} \"]", "[\"\u{7f}\u{85} \\u2028 \"]"),
        ("[-0.0, -0, 1.50, 1E2, 9223372036854775808]", "[-0,0,1.5,100,9223372036854776000]"),
    ]);
    let long_key = format!(r#"{{"{}":1}}"#, "k".repeat(2000));
    assert_reads(&[(&long_key, &long_key)]);
}

#[test]
fn broken_json_is_refused() {
    for input in ["{\"a\":\n1E400}", "{\"a\":1}\n]", "{\"a\":1}\n,{}", "{\"a\":\"b\"\n\"c\":2}", "{}\n{\"a\":"] {
        assert_eq!(refusal(input).line(), 2, "{input}");
    }
}
