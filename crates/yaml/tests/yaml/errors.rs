use crate::refusal;

#[test]
fn errors_point_at_the_place_to_fix() {
    for (input, line, column) in [
        ("a: 1\n---\n{\"b\": 2}\n---\nurl: é: broken\n", 5, 7),
        ("a: 1\r\nb\r\nc: 2\r\n", 2, 1),
        ("a: 1\nb: \"open\nc: 2\n---\nd: \"\"\n", 2, 4),
        ("a: 1\nb: [x,\n  z\n", 2, 4),
        ("a: 1\n---\nb: é\u{1}", 3, 5),
        ("a: [x:, \"\\'\", @]", 1, 15),
    ] {
        let error = refusal(input);
        assert_eq!((error.line(), error.column()), (line, column), "{input:?}: {error}");
        assert_eq!(error.span().unwrap().bytes().len(), 1);
        assert!(!error.text().unwrap().contains('\r'));
    }
}

#[test]
fn likely_causes_get_a_hint() {
    for (input, hint) in [
        ("a:\n\tb: 1\n", "tab"),
        ("a: 1\n\t\nb: 2\n", "tab"),
        ("a: 1\n\t# c\nb: 2\n", "tab"),
        ("a: |\n\tb\n", "tab"),
        ("a: {{ .Values.a }}\n", "template"),
        ("a: {{ .Values.a }}-b\n", "template"),
        ("{{- if .Values.a }}\na: 1\n{{- end }}\n", "template"),
        ("a:\n  {{- include \"x\" . }}\nb: 1\n", "template"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> other\n", "line 2 starts an unresolved merge conflict"),
        ("```yaml\na: 1\n```\n", "Markdown"),
        ("a: 1\nb:\u{a0}2\nc: 3\n", "no-break space"),
        ("a:\u{a0}1\nb: 2\n", "no-break space"),
        ("// note\n{\n  \"a\": 1\n}\n", "line 1 looks like a comment"),
        ("a: \"C:\\dir\"\n", "backslash"),
        ("a: \u{1b}[31m1\n", "colour"),
        ("a: *.example.com\n", "quotes"),
        ("a:\n    b: 1\n  c: 2\n", "indentation"),
    ] {
        let error = refusal(input);
        assert!(error.hint().is_some_and(|text| text.contains(hint)), "{input:?}: {error:?}");
    }
}

#[test]
fn a_first_document_gets_the_same_hints() {
    for (input, hint) in [
        ("name: a\n<<<<<<< HEAD\nversion: 1\n=======\nversion: 2\n>>>>>>> other\n", "merge conflict"),
        ("```yaml\nname: a\n```\n", "Markdown"),
        ("apiVersion:\u{a0}v2\nname: a\n", "no-break space"),
    ] {
        let error = rk_yaml::read_first(input).unwrap_err();
        assert!(error.hint().is_some_and(|text| text.contains(hint)), "{input:?}: {error:?}");
    }
}

#[test]
fn no_error_quotes_the_input() {
    for value in ["*hunter2", "!!int hunter2", "!!binary hunter2", "\"hunter2", "hunter2: x", "{[hunter2]}", "@hunter2"]
    {
        let error = refusal(format!("password: {value}\n"));
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{value}");
    }
}

#[test]
fn debug_shows_no_values() {
    let stream = rk_yaml::read(b"a: hunter2\na: hunter2\n").unwrap();
    let shown = format!("{stream:?}") + &format!("{:?}", stream.into_documents()[0].repeated_keys());
    assert!(!shown.contains("hunter2"), "{shown}");
}
