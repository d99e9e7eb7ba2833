use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use rk_merge::{Patch, PatchFormat, ThreeWay, as_stored};
use serde_json::{Value, json};

use crate::story::schema_of;

const OURS: [&str; 4] = ["a", "b", "c", "d"];
const THEIRS: [&str; 3] = ["x", "y", "z"];

/// Pods with a map, a set, an atomic list and two levels of keyed lists, all keyed by these names.
fn pods(names: &'static [&'static str]) -> impl Strategy<Value = Value> {
    let some_names = move || subsequence(names, 0..=names.len()).prop_shuffle();
    let texts = || select(vec!["1", "2"]);
    let env = (some_names(), vec(texts(), names.len())).prop_map(|(names, values)| {
        names.iter().zip(values).map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()
    });
    let details = (env, some_names(), select(vec![json!(0.5), json!("500m"), json!(1)]))
        .prop_map(|(env, args, cpu)| json!({"env": env, "args": args, "resources": {"limits": {"cpu": cpu}}}));
    (btree_map(select(names), texts(), 0..4), some_names(), some_names(), vec(details, names.len())).prop_map(
        |(labels, finalizers, names, mut containers)| {
            containers.truncate(names.len());
            containers.iter_mut().zip(names).for_each(|(container, name)| container["name"] = name.into());
            json!({"metadata": {"labels": labels, "finalizers": finalizers}, "spec": {"containers": containers}})
        },
    )
}

fn stored(object: &Value) -> Value {
    as_stored(&schema_of("Pod"), object)
}

fn apply(previous: &Value, desired: &Value, live: &Value) -> Value {
    let schema = schema_of("Pod");
    stored(
        &ThreeWay::new(&schema, desired).previous(previous).patch_for(live).unwrap().apply_to(&schema, live).unwrap(),
    )
}

fn with_foreign_write(live: &Value, write: &Value) -> Value {
    stored(&Patch::new(PatchFormat::Strategic, write.clone()).apply_to(&schema_of("Pod"), &stored(live)).unwrap())
}

/// The object with only the labels, finalizers and containers of these names, in their order.
fn part(object: &Value, names: &[&str]) -> Value {
    let is_wanted = |name: &Value| name.as_str().is_some_and(|name| names.contains(&name));
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let labels = object["metadata"]["labels"].as_object().cloned().unwrap_or_default().into_iter();
    json!({
        "labels": labels.filter(|(name, _)| names.contains(&name.as_str())).collect::<Value>(),
        "finalizers": items(&object["metadata"]["finalizers"]).filter(is_wanted).collect::<Value>(),
        "containers": items(&object["spec"]["containers"]).filter(|item| is_wanted(&item["name"])).collect::<Value>(),
    })
}

fn variables() -> impl Strategy<Value = Vec<Value>> {
    vec(
        (select(vec!["A", "B"]), select(vec!["1", "2", "3"]))
            .prop_map(|(name, value)| json!({"name": name, "value": value})),
        1..5,
    )
}

fn anything() -> impl Strategy<Value = Value> {
    const KEYS: &[&str] =
        &["spec", "containers", "env", "ports", "name", "metadata", "finalizers", "$patch", "volumes", "$retainKeys"];
    let scalars = select(vec![json!(null), json!(1), json!("a"), json!(""), json!("delete"), json!("replace")]);
    scalars.prop_recursive(6, 48, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(select(KEYS), inner, 0..4).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn applying_twice_is_applying_once(previous in pods(&OURS), desired in pods(&OURS), drift in pods(&OURS), foreign in pods(&THEIRS)) {
        let live = with_foreign_write(&with_foreign_write(&previous, &drift), &foreign);
        let once = apply(&previous, &desired, &live);
        prop_assert!(ThreeWay::new(&schema_of("Pod"), &desired).previous(&desired).patch_for(&once).unwrap().is_empty());
    }

    /// What is desired is there and in the stated order, and what was dropped is gone.
    #[test]
    fn our_part_is_exactly_what_is_desired(previous in pods(&OURS), desired in pods(&OURS), foreign in pods(&THEIRS)) {
        let result = apply(&previous, &desired, &with_foreign_write(&previous, &foreign));
        prop_assert_eq!(part(&result, &OURS), part(&stored(&desired), &OURS));
    }

    #[test]
    fn what_others_wrote_stays_in_its_order(previous in pods(&OURS), desired in pods(&OURS), foreign in pods(&THEIRS)) {
        let result = apply(&previous, &desired, &with_foreign_write(&previous, &foreign));
        prop_assert_eq!(part(&result, &THEIRS), part(&stored(&foreign), &THEIRS));
    }

    #[test]
    fn drift_in_what_is_desired_is_repaired(desired in pods(&OURS), drift in pods(&OURS)) {
        let result = apply(&desired, &desired, &with_foreign_write(&desired, &drift));
        prop_assert_eq!(&apply(&json!({}), &desired, &result), &result);
        for (name, value) in desired["metadata"]["labels"].as_object().unwrap() {
            prop_assert_eq!(&result["metadata"]["labels"][name], value);
        }
    }

    #[test]
    fn repeated_names_come_out_as_desired(previous in variables(), desired in variables(), at in 0..5usize) {
        let pod = |env: &[Value]| json!({"spec": {"containers": [{"name": "main", "env": env}]}});
        let foreign = json!({"name": "THEIRS", "value": "1"});
        let mut live = previous.clone();
        live.insert(at.min(live.len()), foreign.clone());

        let result = apply(&pod(&previous), &pod(&desired), &pod(&live));
        let (theirs, ours): (Vec<_>, Vec<_>) =
            result["spec"]["containers"][0]["env"].as_array().unwrap().iter().cloned().partition(|item| *item == foreign);
        prop_assert_eq!((ours, theirs.len()), (desired, 1));
    }

    #[test]
    fn objects_of_any_shape_give_a_result_or_an_error(previous in anything(), desired in anything(), live in anything()) {
        let schema = schema_of("Pod");
        let [previous, desired, live] = [previous, desired, live].map(|value| json!({"spec": {"containers": [value, {"name": "a", "env": value}]}}));
        let patch = ThreeWay::new(&schema, &desired).previous(&previous).patch_for(&live);
        for patch in patch.into_iter().chain([Patch::new(PatchFormat::Strategic, desired)]) {
            prop_assert!(patch.apply_to(&schema, &live).ok().is_none_or(|result| result.is_object()));
        }
    }
}
