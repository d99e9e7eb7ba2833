use rk_core::Place;
use rk_yaml::Segment;

use super::*;

fn path(dotted: &str) -> Vec<Segment> {
    dotted.split_terminator('.').map(|step| step.parse().map_or_else(|_| step.into(), Segment::Index)).collect()
}

fn underlined(place: Option<Place>) -> String {
    let place = place.unwrap();
    let (line, range) = place.excerpt().unwrap();
    format!("{place} {}«{}»{}", &line[..range.start], &line[range.clone()], &line[range.end..])
}

#[test]
fn a_place_is_the_value_or_else_the_nearest_key() {
    let manifest = first(&format!("# first\n{CONFIG_MAP}data:\n  é: NO # c\n  none:\n  text: |\n    a\n"));
    for (dotted, expected) in [
        ("", "in.yaml:2:1 «apiVersion: v1»"),
        ("data.é", "in.yaml:5:6   é: «NO» # c"),
        ("data.none", "in.yaml:6:3   «none»:"),
        ("data.text", "in.yaml:7:9   text: «|»"),
        ("data.absent.0", "in.yaml:4:1 «data»:"),
    ] {
        assert_eq!(underlined(manifest.place(&path(dotted))), expected);
    }
    assert_eq!(underlined(manifest.key_place(&path("data.é"))), "in.yaml:5:3   «é»: NO # c");
    let written =
        ["data.é", "data.text", "data.none", "data.é.deeper"].map(|dotted| manifest.written_as(&path(dotted)));
    assert_eq!(written, [Some("NO"), None, None, None]);
}

#[test]
fn a_long_line_is_cut_around_the_span() {
    let padding = "é".repeat(5000);
    let place = first(&format!("{CONFIG_MAP}data: {{a: {padding}, b: here, c: {padding}}}")).place(&path("data.b"));
    let shown = underlined(place);
    assert!(shown.starts_with("in.yaml:3:5016 é") && shown.contains("é, b: «here», c: é") && shown.len() < 250);
}

#[test]
fn a_syntax_error_shows_its_line_unless_a_terminal_would_obey_it() {
    let error = refusal(&format!("{CONFIG_MAP}---\n{CONFIG_MAP}secretName: a: b\n"));
    assert_eq!(underlined(error.place().cloned()), "in.yaml:6:14 secretName: a«:» b");
    assert_eq!(refusal(&format!("{CONFIG_MAP}a: \u{1b}[2J\n")).place().unwrap().excerpt(), None);
}

#[test]
fn a_zero_byte_is_placed_and_not_shown() {
    let error = Manifests::parse("in.yaml", b"a\0:\0").unwrap_err();
    assert_eq!(error.place().map(|place| (place.to_string(), place.excerpt())), Some(("in.yaml:1:2".into(), None)));
}

#[test]
fn nothing_in_a_document_with_a_secret_is_shown() {
    for text in [
        "{apiVersion: v1, kind: Secret, data: {p: hunter2}}",
        "{apiVersion: v1, kind: Secert, data: {p: hunter2}}",
        r#"{apiVersion: x/v1, kind: "\x53ecret", data: {p: hunter2}}"#,
        "{apiVersion: v1, kind: SecretList, items: [{data: {p: hunter2}}]}",
        "{apiVersion: x/v1, kind: Wrapper, data: {p: hunter2}, spec: {kind: Secret}}",
        r#"{apiVersion: v1, kind: ConfigMap, data: {p: "{\"kind\":\"Secret\",\"data\":\"hunter2\"}"}}"#,
        "{apiVersion: v1, kind: Secret, kind: ConfigMap, data: {p: hunter2}}",
        "- {apiVersion: v1, kind: ConfigMap, data: &d {p: hunter2}}\n- {apiVersion: v1, kind: Secret, data: *d}",
    ] {
        let manifests = parse(text);
        for manifest in &manifests {
            let place = manifest.place(&path("data.p")).unwrap();
            assert_eq!((place.excerpt(), manifest.written_as(&path("data.p"))), (None, None), "{text}");
            assert!(!format!("{place:?} {manifests:?}").contains("hunter2"));
        }
    }
}

#[test]
fn a_neighbour_of_a_secret_is_shown_unless_they_share_the_line() {
    let (secret, pod) = (r#"{"apiVersion":"v1","kind":"Secret"}"#, r#"{"apiVersion":"v1","kind":"Pod"}"#);
    let shown =
        |text: String| parse(&text).iter().map(|it| it.place(&[]).unwrap().excerpt().is_some()).collect::<Vec<_>>();
    assert_eq!(shown(format!("{pod}\n{secret}\n{pod}")), [true, false, true]);
    assert_eq!(shown(format!("{pod}{secret}{pod}")), [false, false, false]);
}

#[test]
fn no_error_shows_what_may_be_a_secret() {
    for text in [
        "apiVersion: v1\nkind: Secret\ndata:\n  p: hunter2: x",
        "apiVersion: v1\ndata:\n  p: hunter2: x\n\"kind\" :\n  Secret",
        "kind: Pod\n---\ndata:\n  p: hunter2: x",
        "kind: Secret\ndata:\n  p: |\n---\nkind: Config\ntoken: hunter2: x",
        "k: &k Secret\nkind: *k\ndata:\n  p: hunter2: x",
        "{apiVersion: v1, data: {p: hunter2}}",
        "{kind: List, items: [{data: {p: hunter2}}]}",
        "{apiVersion: v1, kind: Secret, data: {p: hunter2}, apiVersion: v1, kind: Pod}",
        "{apiVersion: v1, kind: Secret, metadata: {labels: {p: &p 271828}}, data: {p: *p}}",
        "PASSWORD=hunter2",
    ] {
        let error = refusal(text);
        let shown = format!("{error} {error:?} {:?}", error.place().unwrap().excerpt());
        assert!(!shown.contains("hunter2") && !shown.contains("271828"), "{shown}");
    }
}
