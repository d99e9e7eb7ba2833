//! What a program that embeds the engine relies on.

use rk_template::{Element, Engine, Error, ErrorKind, List, Map, MissingKey, Numbers, Object, Str, Type, Value};
use serde_json::json;

use crate::host;

fn render(engine: &mut Engine, template: &str, data: impl Into<Value>) -> Result<Str, Error> {
    engine.parse("page", template)?;
    engine.renderer().render("page", &data.into())
}

#[test]
fn a_blank_definition_does_not_replace_a_real_one() {
    let mut engine = Engine::new();
    engine.parse("first", "{{ define `a` }}real{{ end }}").unwrap();
    engine.parse("second", "{{ define `a` }} {{/* nothing */}}\n{{ end }}").unwrap();
    assert!(engine.parse("broken", "{{ define `a` }}other{{ end }}{{").is_err());
    assert_eq!(render(&mut engine, "{{ template `a` }}", Value::Nil).unwrap(), "real");
}

#[test]
fn a_missing_key_is_nil_or_an_error() {
    let mut engine = Engine::new();
    assert_eq!(render(&mut engine, "{{ .absent }}", Map::new()).unwrap(), "<no value>");
    engine.missing_key(MissingKey::Error);
    assert_eq!(
        render(&mut engine, "{{ .absent }}", Map::new()).unwrap_err().message(),
        r#"map has no entry for key "absent""#
    );
    assert_eq!(
        render(&mut engine, "{{ .absent }}", Value::Nil).unwrap_err().message(),
        r#"nil data; no entry for key "absent""#
    );
}

#[test]
fn a_function_can_be_replaced_even_after_parsing() {
    let mut engine = Engine::new();
    engine.parse("page", "{{ upper `a` }}").unwrap();
    engine.function("upper", |text: &[u8]| text.len() as i64);
    assert_eq!(engine.renderer().render("page", &Value::Nil).unwrap(), "1");
}

#[test]
fn an_error_keeps_the_chain_of_calls_and_the_authors_words() {
    let error =
        render(&mut host::engine(), "{{ define `a` }}\n{{ fail `no` }}{{ end }}\n{{ include `a` . }}", Value::Nil)
            .unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Raised, "no"));
    let frames: Vec<_> =
        error.frames().map(|frame| (frame.location().map(|at| at.line()), frame.expression())).collect();
    assert_eq!(frames, [(Some(3), Some("include `a` .")), (Some(2), Some("fail `no`")), (None, None)]);
}

#[test]
fn a_renderer_works_on_after_an_error() {
    let mut engine = host::engine();
    engine.parse("bad", "half{{ tpl `{{ define \"good\" }}hidden{{ end }}{{ fail \"no\" }}` . }}").unwrap();
    engine.parse("good", "whole").unwrap();
    let mut renderer = engine.renderer();
    assert!(renderer.render("bad", &Value::Nil).is_err());
    assert_eq!(renderer.render("good", &Value::Nil).unwrap(), "whole");
}

#[test]
fn a_struct_has_fields_methods_and_json_tags() {
    let named = Type::new("shop.Item")
        .method("String", |item: &Object| item.field("hidden").cloned().unwrap_or_default())
        .json_tag("Name", "name")
        .json_tag("Note", "note,omitempty");
    let item = Object::new(&named, [("Name", "tea".into()), ("Note", "".into()), ("hidden", "green".into())]);
    let output = render(&mut Engine::new(), "{{ .Name }} {{ . }} {{ printf `%+v` . }} {{ toJson . }}", item.clone());
    assert_eq!(output.unwrap(), r#"tea green {Name:tea Note: hidden:green} {"name":"tea"}"#);
    let error = render(&mut Engine::new(), "{{ .hidden }}", item).unwrap_err();
    assert_eq!(error.message(), "hidden is an unexported field of struct type shop.Item");
}

#[test]
fn a_named_map_is_a_map_to_all_but_dig() {
    let values = Map::from_iter([("a", 1)]).named(&Type::new("shop.Values").method("AsMap", Map::unnamed));
    let template = "{{ typeOf . }} {{ hasKey . `a` }} {{ typeOf (deepCopy .) }} {{ dig `a` 0 .AsMap }}";
    assert_eq!(render(&mut Engine::new(), template, values.clone()).unwrap(), "shop.Values true shop.Values 1");
    assert!(
        render(&mut Engine::new(), "{{ dig `a` 0 . }}", values)
            .unwrap_err()
            .message()
            .contains("is shop.Values, not map")
    );
}

#[test]
fn numbers_keep_their_types_to_and_from_json() {
    let json = json!({"float": 2.0, "integer": 1_000_000, "nothing": null});
    assert_eq!(Value::from_json(&json, Numbers::Float64).print().unwrap(), "map[float:2 integer:1e+06 nothing:<nil>]");
    assert_eq!(Value::from_json(&json, Numbers::Int64OrFloat64).to_json().unwrap(), json);
    let special = vec![Value::Bytes("hi".into()), List::nil(Element::Any).into(), Map::nil().into()];
    assert_eq!(Value::from(special).to_json().unwrap(), json!(["aGk=", null, null]));
    assert!(Value::from(f64::NAN).to_json().is_err());
}

#[test]
fn get_host_by_name_resolves_nothing() {
    assert_eq!(host::render("[{{ getHostByName `localhost` }}]").unwrap(), "[]");
}

#[test]
fn one_text_under_two_names_is_two_files() {
    let text = r#"{{ define "b" }}inner{{ end }}{{ if . }}{{ fail "no" }}{{ end }}"#;
    let mut engine = Engine::new();
    engine.parse("a", text).unwrap();
    engine.parse("again", text).unwrap();
    for name in ["a", "again"] {
        let error = engine.renderer().render(name, &true.into()).unwrap_err();
        assert_eq!(error.location().unwrap().file(), name);
    }
    let replaced = Vec::from_iter(engine.replaced_templates().map(|it| (it.file, it.winner, it.is_same)));
    assert_eq!(replaced, [("a", "again", true)]);
    assert!(engine.parse("b", text).unwrap_err().message().contains("multiple definition"));
}

#[test]
fn bytes_print_as_decimal_numbers() {
    let print = |bytes: &[u8]| Value::Bytes(bytes.into()).print().unwrap();
    assert_eq!(print(&[0, 9, 10, 99, 100, 255]), "[0 9 10 99 100 255]");
    assert_eq!(print(&[]), "[]");
}
