use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rk_yaml::{Origins, Segment, read, read_value, to_json, to_json_indented, to_yaml};
use serde_json::Value;

fn text() -> impl Strategy<Value = String> {
    prop_oneof!["[-a0-9.:#'\"\\\\ \n\té😀_ey]{0,8}", "[ab \n]{70,140}", "[ab ]{70,140}", any::<String>()]
}

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_filter("whole floats become integers", |float| float.fract() != 0.0).prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let tree = scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(text(), inner, 0..4).prop_map(|map| Value::Object(map.into_iter().collect())),
        ]
    });
    vec(tree, 1..3).prop_map(Value::from)
}

fn is_located(value: &Value, origins: &Origins) -> bool {
    let below = |segment: Segment, child| is_located(child, &origins.below(&[segment]));
    origins.locate(&[]).is_exact()
        && match value {
            Value::Array(items) => items.iter().enumerate().all(|(index, item)| below(index.into(), item)),
            Value::Object(map) => map.iter().all(|(key, item)| below(key.as_str().into(), item)),
            _ => true,
        }
}

fn syntax_soup() -> impl Strategy<Value = String> {
    let tokens = "a|é|1|: |:|- |? |,|[|]|{|}|\"|'|\\|\\u|d83d|&a |*a|<<: |!!int |>|#|\n|\n  |\t|\n---|\n... |%YAML 1.1\n|\u{feff}";
    vec(proptest::sample::select(tokens.split('|').collect::<Vec<_>>()), 0..12).prop_map(|parts| parts.concat())
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_is_printed_reads_back(value in value()) {
        for printed in [to_yaml(&value), to_json(&value), to_json_indented(&value), value.to_string()] {
            prop_assert_eq!(&read_value(&printed).unwrap(), &value, "{}", printed);
        }
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn any_text_gives_located_values_or_a_located_error(text in syntax_soup()) {
        match read(text.as_bytes()) {
            Ok(stream) => prop_assert!(stream.into_documents().iter().all(|it| is_located(it.value(), it.origins()))),
            Err(error) => prop_assert!(error.line() <= error.text().unwrap().lines().count()),
        }
    }
}
