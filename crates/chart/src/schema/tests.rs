use proptest::prelude::*;
use proptest::sample::select;
use rk_template::{Numbers, Value};
use serde_json::{Value as Json, json};

use super::{Patterns, Report, plain};
use crate::{Chart, Values};

fn keyword(
    names: &'static [&'static str],
    given: impl Strategy<Value = Json>,
) -> impl Strategy<Value = (String, Json)> {
    (select(names).prop_map(str::to_owned), given)
}

fn one_of(options: Json) -> impl Strategy<Value = Json> {
    select(options.as_array().unwrap().clone())
}

fn rule() -> impl Strategy<Value = (String, Json)> {
    prop_oneof![
        4 => keyword(&["type"], one_of(json!(["object", "string", "integer", "array", ["null", "number"], "text"]))),
        2 => keyword(&["$ref"], one_of(json!(["#", "#/$defs/a", "#/definitions/a", "#/note/a", "#/properties/a", "#a"]))),
        2 => keyword(
            &["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties"],
            one_of(json!([0, 1, 2, -1, 1.5, "1"])),
        ),
        1 => keyword(&["required", "enum"], one_of(json!([["a"], ["a", "é"], ["a", "a"], [], [null]]))),
        1 => keyword(&["pattern", "title"], one_of(json!(["^.$", "a", "(", 1]))),
    ]
}

fn schema() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![any::<bool>().prop_map(Json::from), rule().prop_map(|rule| Json::from_iter([rule]))];
    leaf.prop_recursive(3, 12, 2, |inner| {
        let entry = prop_oneof![
            rule(),
            keyword(&["items", "additionalProperties", "not"], inner.clone()),
            keyword(&["properties", "$defs", "definitions", "note"], inner.clone().prop_map(|it| json!({"a": it}))),
            keyword(&["allOf", "anyOf", "oneOf"], prop::collection::vec(inner, 0..3).prop_map(Json::from)),
        ];
        prop::collection::vec(entry, 1..4).prop_map(Json::from_iter)
    })
}

#[test]
fn a_schema_with_definitions_takes_the_fast_path() {
    let schema = json!({
        "$defs": {"name": {"anyOf": [{"type": "null"}, {"type": "string", "pattern": "^a", "maxLength": 2}]}},
        "additionalProperties": {"$ref": "#/$defs/name", "form": true},
    });
    let accepts = |value| plain::accepts(&schema, &Value::from_json(&json!({"a": value}), Numbers::Float64));
    assert_eq!(["ab", "abc", "b"].map(accepts), [true, false, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases * 20, ..ProptestConfig::default() })]

    #[test]
    fn what_the_fast_path_accepts_the_validator_accepts(
        mut schema in schema(),
        draft in select(&["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"][..]),
        value in one_of(json!([null, 1, 1.5, "a", "é", "ab", [], ["a", 1], {}, {"a": "a"}, {"a": {"a": 2}, "b": [null]}])),
    ) {
        if schema.is_object() {
            schema["$schema"] = draft.into();
        }
        let value = Value::from_json(&value, Numbers::Float64);
        if plain::accepts(&schema, &value) {
            let chart = Chart::from_files([("Chart.yaml", "{name: shop, version: 1.0.0}")]).unwrap();
            let given = &Values::new();
            let mut report = Report { given, patterns: Patterns::default(), lines: String::new(), places: Vec::new(), located: 0 };
            let outcome = report.validate(&chart, schema.clone(), &value, &[]).map_err(|error| error.to_string());
            prop_assert_eq!((outcome, report.lines.as_str()), (Ok(()), ""), "{}", schema);
        }
    }
}
