use rk_chart::{ErrorKind, Render, Values};

use crate::{chart, lines, release, render};

#[test]
fn broken_output_is_traced_through_includes_and_documents() {
    let helpers = "{{ define \"labels\" }}\nfine: 1\nbroken: {{ .Values.absent }}a: b\n{{ end }}";
    let template = "kind: A\n---\n\nkind: B\nlabels:\n  {{- include \"labels\" . | indent 2 }}";
    let error = render(&[("templates/_h.tpl", helpers), ("templates/a.yaml", template)]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Output);
    assert_eq!(lines(&error), ["templates/_h.tpl:3", "templates/a.yaml:6"]);
}

#[test]
fn the_trace_sees_what_earlier_templates_changed() {
    let error = render(&[
        ("templates/z.yaml", r#"{{ $_ := set .Values "broken" true }}"#),
        ("templates/a.yaml", "key: {{ randAlpha (randInt 1 99) }}\n{{ if .Values.broken }}\nkind: [a]\n{{ end }}"),
    ]);
    assert_eq!(lines(&error.unwrap_err()), ["templates/a.yaml:3"]);
}

#[test]
fn a_failure_within_tpl_points_at_its_call() {
    let error =
        render(&[("values.yaml", "text: '{{ .Values.a.b }}'"), ("templates/a.yaml", "\n{{ tpl .Values.text . }}")]);
    let error = error.unwrap_err();
    assert_eq!(lines(&error), ["templates/a.yaml:2"]);
    assert_eq!(error.diagnostic().hints(), [".Values.a is not set".into()]);
}

#[test]
fn a_syntax_error_names_the_subcharts_own_file() {
    let error =
        render(&[("charts/x/Chart.yaml", "{name: db, version: 1.0.0}"), ("charts/x/templates/a", "\n{{ nope }}")]);
    assert_eq!(lines(&error.unwrap_err()), ["charts/x/templates/a:2"]);
}

#[test]
fn any_byte_of_a_document_can_be_located() {
    let (chart, values) =
        (chart(&[("templates/a.yaml", "{{/* */}}\n---\nkind: A\n{{- \"\" }}\nport: {{ 80800 }}")]), Values::new());
    let render = Render::new(&chart, &values, release());
    let rendered = render.run().unwrap();
    let document = &rendered.manifests()[0];
    let places = render.locate(document, document.text().find("80800").unwrap()).unwrap();
    assert_eq!(places[0].to_string(), "templates/a.yaml:5:10");
}
