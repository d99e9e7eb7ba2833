use bstr::ByteSlice;
use rk_template::Value;

use crate::host;

const HELPERS: &str = r#"{{ define "outer" -}}
same
{{ include "inner" . | indent 2 }}
same
{{- end }}
{{ define "inner" -}}
first
second: {{ "value" }}
{{- end }}"#;

/// The chain behind the last `word` in the output.
fn chain(page: &str, word: &str) -> String {
    let mut engine = host::engine();
    engine.parse("helpers", HELPERS).unwrap();
    engine.parse("page", page).unwrap();
    let trace = engine.renderer().trace("page", &Value::Nil).unwrap();
    assert_eq!(trace.output(), &engine.renderer().render("page", &Value::Nil).unwrap());
    assert!(trace.locate(trace.output().len()).is_empty());
    let chain = trace.locate(trace.output().rfind(word).unwrap());
    chain.iter().map(|at| format!("{}:{}", at.file(), at.line())).collect::<Vec<_>>().join(" ")
}

#[test]
fn text_is_traced_to_its_own_line() {
    assert_eq!(chain("{{ range 2 }}\na\nb\n{{ end }}", "b"), "page:3");
}

#[test]
fn includes_are_followed_through_indentation() {
    let page = "top:\n{{- include `outer` . | nindent 4 }}";
    assert_eq!(chain(page, "first"), "page:2 helpers:3 helpers:7");
    assert_eq!(chain(page, "value"), "page:2 helpers:3 helpers:8");
    assert_eq!(chain(page, "same"), "page:2 helpers:4");
}

#[test]
fn template_and_tpl_are_followed() {
    assert_eq!(chain("\n{{ template `inner` }}", "second"), "page:2 helpers:8");
    assert_eq!(chain(r#"{{ tpl "\n\n{{ include `inner` . }}" . }}"#, "first"), "page:1 gotpl:3 helpers:7");
}

#[test]
fn the_chain_ends_where_the_text_was_changed_or_stored() {
    assert_eq!(chain("{{ include `inner` . | upper }}", "FIRST"), "page:1");
    assert_eq!(chain("{{ $text := include `inner` . }}\n{{ $text }}", "first"), "page:2");
}
