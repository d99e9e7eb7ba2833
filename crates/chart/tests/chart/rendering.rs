use rk_chart::{Chart, ErrorKind, Event, Render, Rendered, Values, WarningKind};
use serde_json::json;

use crate::{chart, release, render};

#[test]
fn charts_and_renderings_cross_threads() {
    fn assert_shareable<T: Send + Sync>() {}
    assert_shareable::<(Chart, Values, Render, Rendered, rk_chart::Error)>();
}

#[test]
fn lookup_gets_integers_and_can_fail_the_rendering() {
    let notes = r#"{{ (lookup "v1" "Pod" "" "a").size }} {{ lookup "v1" "Pod" "prod" "" }}"#;
    let (chart, values) = (chart(&[("templates/NOTES.txt", notes)]), Values::new());
    let render = Render::new(&chart, &values, release());
    let found = render.clone().lookup(|wanted| Ok(wanted.name().map(|_| json!({"size": 4_194_304}))));
    assert_eq!(found.run().unwrap().notes(), "4194304 map[]");
    let error = render.lookup(|_| Err("forbidden".into())).run().unwrap_err();
    assert_eq!(error.diagnostic().message(), "error calling lookup: forbidden");
}

#[test]
fn hooks_are_set_apart_with_their_events() {
    let hook = |events| format!("kind: Job\nmetadata: {{annotations: {{helm.sh/hook: '{events}'}}}}\n---\n");
    let text = hook("pre-install,test") + &hook("crd-install") + "kind: Service";
    let rendered = render(&[("templates/all.yaml", &text)]).unwrap();
    assert_eq!(rendered.manifest(), "---\n# Source: shop/templates/all.yaml\nkind: Service\n");
    assert_eq!(rendered.hooks()[0].events(), [Event::PreInstall, Event::Test]);
    assert_eq!(rendered.unknown_hooks()[0].annotation("helm.sh/hook"), Some("crd-install"));
    assert_eq!(rendered.warnings()[0].kind(), &WarningKind::UnknownHook("crd-install".into()));
}

#[test]
fn the_notes_of_subcharts_come_on_request_and_in_order() {
    let sub = ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}");
    let chart = chart(&[sub, ("charts/db/templates/NOTES.txt", "db"), ("templates/NOTES.txt", "shop")]);
    let notes =
        |all| Render::new(&chart, &Values::new(), release()).subchart_notes(all).run().unwrap().notes().to_owned();
    assert_eq!([notes(false), notes(true)], ["shop", "db\nshop"]);
}

#[test]
fn what_varies_or_fails_in_helm_is_settled() {
    for (action, expected) in [
        ("keys (dict `b` 1 `c` 1 `a` 1)", "[a b c]"),
        (".Files.Lines `empty`", "[]"),
        ("(fromToml `day = 2020-01-02`).day", "2020-01-02"),
        ("(fromToml `a = 1\na = 2`).Error", "toml: duplicate key"),
        ("(fromYaml `[a]: b`).Error", "error converting YAML to JSON: yaml: a key cannot be a list or a map"),
        ("toYaml \"a\\x7fb\"", "\"a\\x7Fb\""),
        ("(fromYaml `a: -0.0`).a", "0"),
        ("toYamlPretty .Capabilities.KubeVersion | trunc 5", "Major"),
        (".Capabilities.HelmVersion.Version", "v4.2.0"),
    ] {
        let notes = format!("{{{{ {action} }}}}");
        assert_eq!(render(&[("empty", ""), ("templates/NOTES.txt", &notes)]).unwrap().notes(), expected);
    }
}

#[test]
fn a_runaway_template_ends_at_a_limit() {
    for template in [
        r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
        r#"{{ $again := "{{ tpl . . }}" }}{{ tpl $again $again }}"#,
        r#"{{ until 2000000000 | len }}"#,
        r#"{{ repeat 2000000000 "x" }}"#,
        r#"{{ set .Values "self" .Values | toYaml }}"#,
    ] {
        assert_eq!(render(&[("templates/a.yaml", template)]).unwrap_err().kind(), ErrorKind::Limit, "{template}");
    }
}

#[test]
fn aliases_cannot_multiply_subcharts_without_end() {
    let aliases: Vec<_> = (0..10).map(|n| json!({"name": "shop", "version": "*", "alias": format!("a{n}")})).collect();
    let metadata =
        |depth| json!({"name": "shop", "version": "1.0.0", "dependencies": (depth < 12).then_some(&aliases)});
    let files = (0..=12).map(|depth| ("charts/shop/".repeat(depth) + "Chart.yaml", metadata(depth).to_string()));
    let error = Render::new(&Chart::from_files(files).unwrap(), &Values::new(), release()).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn a_map_can_be_imported_into_itself() {
    let imports = "[{child: a, parent: b}, {child: a, parent: b.again}]";
    let metadata = format!("{{name: shop, version: 1.0.0, dependencies: [{{name: db, import-values: {imports}}}]}}");
    let rendered = render(&[
        ("Chart.yaml", &metadata),
        ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
        ("charts/db/values.yaml", "a: {k: v}"),
        ("templates/NOTES.txt", "{{ .Values.b }}"),
    ]);
    assert_eq!(rendered.unwrap().notes(), "map[again:map[k:v] k:v]");
}

#[test]
fn a_glob_of_many_stars_does_not_backtrack() {
    let (name, template) = ("a".repeat(200), format!("{{{{ .Files.Glob \"{}b\" | len }}}}", "*a".repeat(50)));
    assert_eq!(render(&[(&name, ""), ("templates/NOTES.txt", &template)]).unwrap().notes(), "0");
}

#[test]
fn debug_shows_no_value() {
    let chart = chart(&[("values.yaml", "a: hunter2"), ("templates/s.yaml", "data: {{ .Values.a }}")]);
    let mut values = Values::new();
    values.add_file("prod.yaml", b"b: hunter2").unwrap();
    values.set(rk_chart::Set::Typed, "c=hunter2").unwrap();
    let render = Render::new(&chart, &values, release());
    assert!(!format!("{chart:?} {values:?} {render:?} {:?}", render.run()).contains("hunter2"));
}
