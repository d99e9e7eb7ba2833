use std::error::Error as _;

use proptest::prelude::*;
use rk_chart::{Chart, Origin, Render, Set, Values, WarningKind};
use rk_core::{Path, Remedy};
use serde_json::json;

use crate::{chart, release};

#[test]
fn each_layer_knows_where_it_set_a_key() {
    let mut values = Values::new();
    values.add_file("prod.yaml", b"image: {tag: 1.10}\n---\nimage:\n  tag: '2'\n").unwrap();
    values.set(Set::Typed, "other=1,image.tag=007").unwrap();
    let path = ["image".into(), "tag".into()];
    let told = values.layers().iter().filter_map(|layer| match layer.origin(&path)? {
        Origin::File(place) => Some(format!("{place} {}", layer.written(&path)?)),
        Origin::Flag(flag) => Some(format!("{flag} {}", layer.written(&path)?)),
        _ => None,
    });
    assert_eq!(told.collect::<Vec<_>>(), ["prod.yaml:1:9 1.10", "prod.yaml:4:3 '2'", "--set 007"]);
}

#[test]
fn the_final_values_are_known_without_rendering() {
    let chart = chart(&[("values.yaml", "{a: 1, b: 2}"), ("templates/a.yaml", "{{ fail `no` }}")]);
    let mut values = Values::new();
    values.set(Set::Typed, "a=null,c=3").unwrap();
    assert_eq!(Render::new(&chart, &values, release()).values().unwrap(), json!({"b": 2.0, "c": 3}));
}

#[test]
fn a_warning_about_a_value_has_its_kind_and_path() {
    let template = "tag: {{ .Values.tag }}\nenv: {{ toJson .Values.env }}";
    let chart = chart(&[("values.yaml", "tag: 1.10\nenv: {}"), ("templates/a.yaml", template)]);
    let mut values = Values::new();
    values.set(Set::Typed, r"a\.b=1,env.gone=null").unwrap();
    let rendered = Render::new(&chart, &values, release()).review_values(true).run().unwrap();
    let [unused, null, number] = rendered.value_warnings() else { panic!("{:?}", rendered.value_warnings()) };
    assert_eq!(unused.kind(), &WarningKind::UnusedValue(Path::default().key("a.b")));
    assert_eq!(null.kind(), &WarningKind::IneffectiveNull(Path::default().key("env").key("gone")));
    assert_eq!(number.kind(), &WarningKind::ChangedNumber(Path::default().key("tag")));
    assert_eq!(Vec::from_iter(number.hints()[0].remedies()), [Remedy::SetString]);
    assert_eq!(number.details()[0].place().unwrap().file(), "templates/a.yaml");
}

#[test]
fn a_key_of_a_part_that_is_switched_off_counts_as_read_whichever_template_names_the_part() {
    let unused = |assignments: &str| {
        let chart = chart(&[
            ("values.yaml", "{metrics: {enabled: false}, backup: {}}"),
            ("templates/a.yaml", "{{ if .Values.metrics.enabled }}port: {{ .Values.metrics.port }}{{ end }}"),
            ("templates/b.yaml", r#"{{ if false }}{{ include "schedule" . }}{{ end }}"#),
            ("templates/_schedule.tpl", r#"{{ define "schedule" }}at: {{ .Values.backup.at }}{{ end }}"#),
        ]);
        let mut values = Values::new();
        values.set(Set::Typed, assignments).unwrap();
        let rendered = Render::new(&chart, &values, release()).review_values(true).run().unwrap();
        Vec::from_iter(rendered.value_warnings().iter().map(|warning| warning.kind().clone()))
    };
    assert_eq!(unused("metrics.port=1"), []);
    assert_eq!(unused("metrics.port=1,backup.at=noon"), []);
    let misspelt = WarningKind::UnusedValue(Path::default().key("metrics").key("prot"));
    assert_eq!(unused("metrics.port=1,metrics.prot=1"), [misspelt]);
}

#[test]
fn only_a_users_values_file_withholds_the_cause_of_its_error() {
    let broken = "password: [hunter2";
    assert!(Values::new().add_file("prod.yaml", broken.as_bytes()).unwrap_err().source().is_none());
    let error = Chart::from_files([("Chart.yaml", crate::METADATA), ("values.yaml", broken)]).unwrap_err();
    assert!(error.source().unwrap().is::<rk_yaml::Error>());
}

#[test]
fn an_unclosed_index_is_refused() {
    let error = Values::new().set(Set::Typed, "hosts[0=a").unwrap_err();
    assert_eq!(error.to_string(), "cannot read --set: the index after \"hosts\" must be from [0] to [65536]");
}

#[test]
fn a_key_may_not_be_endless() {
    for key in ["a.".repeat(31) + "a", format!("a{}", "[0]".repeat(100_000)), "a[65537]".to_owned()] {
        assert!(Values::new().set(Set::Typed, &format!("{key}=1")).is_err());
    }
    assert!(Values::new().set(Set::Typed, &("a.".repeat(30) + "a[65536]=1")).is_ok());
}

proptest! {
    #[test]
    fn the_last_assignment_of_any_text_is_in_the_merged_values(
        flag in prop::sample::select(&[Set::Typed, Set::String, Set::Json, Set::Literal]),
        text in r#"([ab]|[ab]=|[.,=\\{}" é1\[\]]|\[[01]\]){0,12}x"#,
    ) {
        let mut values = Values::new();
        if values.set(flag, &text).is_ok()
            && let Some(last) = values.layers().last()
            && !last.root().contains(&"".into())
        {
            let found = last.root().iter().fold(values.merged(), |at, step| match step {
                rk_yaml::Segment::Key(key) => &at[key],
                rk_yaml::Segment::Index(index) => &at[index],
            });
            prop_assert_eq!(found, last.value());
        }
    }
}
