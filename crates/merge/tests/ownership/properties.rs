use std::collections::BTreeSet;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use rk_merge::{FieldPath, FieldSet, ManagedFields, ServerSide, Verdict};
use rk_schemas::Schema;
use serde_json::{Value, json};

fn pod_schema() -> Schema {
    rk_schemas::builtin("v1", "Pod").unwrap().schema()
}

fn maps(keys: &'static [&'static str], values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    btree_map(select(keys), values, 0..4).prop_map(Value::from_iter)
}

fn field_sets() -> impl Strategy<Value = FieldSet> {
    const KEYS: &[&str] = &[".", "f:a", "f:b:c", "f:.", r#"k:{"a":1,"b":"<"}"#, r#"v:"a""#, "i:0"];
    let trees = Just(json!({})).prop_recursive(4, 32, 4, |inner| maps(KEYS, inner));
    trees.prop_map(|tree| FieldSet::from_fields_v1(&tree).unwrap())
}

fn members(set: &FieldSet) -> BTreeSet<FieldPath> {
    set.iter().collect()
}

/// Pods with a granular and an atomic map, a set, keyed and atomic lists, and values that are respelt or omitted.
fn pods() -> impl Strategy<Value = Value> {
    let names = || subsequence(vec!["a", "b", "c"], 0..=3).prop_shuffle();
    let labels = || maps(&["a", "b"], select(vec![json!("x"), json!("y")]));
    let details = (names(), any::<bool>(), select(vec![json!(0.5), json!("500m"), json!(1)]))
        .prop_map(|(args, stdin, cpu)| json!({"args": args, "stdin": stdin, "resources": {"limits": {"cpu": cpu}}}));
    (labels(), labels(), names(), names(), vec(details, 3)).prop_map(
        |(labels, selector, finalizers, names, details)| {
            let containers = names.into_iter().zip(details).map(|(name, mut container)| {
                container["name"] = name.into();
                container
            });
            json!({
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": "shop", "labels": labels, "finalizers": finalizers},
                "spec": {"nodeSelector": selector, "containers": containers.collect::<Value>()},
            })
        },
    )
}

fn managers() -> impl Strategy<Value = &'static str> {
    select(&["alice", "bob", "carol"][..])
}

fn live_pods() -> impl Strategy<Value = Value> {
    vec((managers(), pods()), 0..4).prop_map(|history| {
        let force = |live, (manager, pod): &(&str, Value)| {
            ServerSide::new(&pod_schema(), pod, manager).force(true).merge(&live).unwrap()
        };
        history.iter().fold(json!({}), force)
    })
}

/// Anything at all, under names that the schema knows.
fn junk() -> impl Strategy<Value = Value> {
    const KEYS: &[&str] = &["metadata", "managedFields", "annotations", "finalizers", "spec", "containers", "name"];
    let leaves = select(vec![Value::Null, json!(0), json!(1.5), json!(""), json!("a"), json!(true)]);
    leaves.prop_recursive(5, 48, 4, |inner| {
        prop_oneof![maps(KEYS, inner.clone()), vec(inner, 0..3).prop_map(Value::from)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_algebra_is_that_of_plain_sets(a in field_sets(), b in field_sets()) {
        prop_assert_eq!(members(&a.union(&b)), &members(&a) | &members(&b));
        prop_assert_eq!(members(&a.intersection(&b)), &members(&a) & &members(&b));
        prop_assert_eq!(members(&a.difference(&b)), &members(&a) - &members(&b));
        prop_assert_eq!(&a.difference(&b).union(&a.intersection(&b)), &a);
        prop_assert_eq!(a.is_empty(), members(&a).is_empty());
        prop_assert!(b.iter().all(|path| a.contains(&path) == members(&a).contains(&path)));
    }

    #[test]
    fn fields_v1_round_trips(set in field_sets()) {
        prop_assert_eq!(FieldSet::from_fields_v1(&set.to_fields_v1()), Ok(set));
    }

    #[test]
    fn every_claimed_field_is_found_in_its_manifest(pod in pods()) {
        let claim = FieldSet::claimed_by(&pod_schema(), &pod).unwrap();
        prop_assert!(claim.iter().all(|path| path.locate(&pod, &pod_schema()).is_some()));
    }

    #[test]
    fn forcing_never_conflicts_and_takes_each_contested_field(live in live_pods(), manager in managers(), pod in pods()) {
        let schema = pod_schema();
        let apply = ServerSide::new(&schema, &pod, manager);
        prop_assert_eq!(apply.force(true).check(&live), Verdict::Clear);
        let managed = ManagedFields::of(&apply.force(true).merge(&live).unwrap()).unwrap();
        if let Verdict::Conflicts(conflicts) = apply.check(&live) {
            for conflict in conflicts {
                prop_assert!(managed.owners_of(conflict.path()).all(|owner| owner.manager() == manager));
            }
        }
    }

    #[test]
    fn a_repeat_apply_changes_nothing(live in live_pods(), manager in managers(), pod in pods()) {
        let schema = pod_schema();
        let apply = ServerSide::new(&schema, &pod, manager);
        let once = apply.force(true).merge(&live).unwrap();
        if let Verdict::Conflicts(conflicts) = apply.check(&once) {
            // Emptying a map drops it, and from then on `{}` is new to the server, which another owner contests.
            let empty = json!({});
            prop_assert!(conflicts.iter().all(|one| one.live().is_none() && one.wanted() == Some(&empty)));
        } else {
            prop_assert!(apply.changes_nothing(&once));
            prop_assert_eq!(apply.merge(&once), Ok(once));
        }
    }

    #[test]
    fn on_any_input_a_no_op_is_clear(live in junk(), spec in junk(), pod in pods(), sound in live_pods()) {
        let schema = pod_schema();
        let odd = json!({"apiVersion": "v1", "spec": spec});
        for (manifest, live) in [(&pod, &live), (&odd, &live), (&odd, &sound), (&live, &sound)] {
            let apply = ServerSide::new(&schema, manifest, "kubectl");
            let clear = apply.check(live) == Verdict::Clear;
            prop_assert_eq!(apply.merge(live).is_ok(), clear);
            prop_assert!(clear || !apply.changes_nothing(live));
        }
    }
}
