//! Sets of fields behave as plain sets.

use std::collections::BTreeSet;

use rk_generator::Generator;
use rk_merge::{FieldPath, FieldSet};
use serde_json::Value;

use crate::case::check;

fn tree(generator: &mut Generator, depth: u8) -> Value {
    const KEYS: [&str; 7] = [".", "f:a", "f:b:c", "f:.", r#"k:{"a":1,"b":"<"}"#, r#"v:"a""#, "i:0"];
    let count = if depth == 0 { 0 } else { generator.rng.u8(..4) };
    (0..count).map(|_| (generator.rng.choice(KEYS).unwrap(), tree(generator, depth - 1))).collect()
}

fn members(set: &FieldSet) -> BTreeSet<FieldPath> {
    set.iter().collect()
}

#[test]
fn the_algebra_is_that_of_plain_sets_and_fields_v1_round_trips() {
    check(500, &[], |case| {
        let trees = [(); 2].map(|()| tree(&mut case.generator, 4));
        trees.iter().for_each(|tree| case.show("set", tree));
        let [a, b] = trees.map(|tree| FieldSet::from_fields_v1(&tree).unwrap());
        assert_eq!(members(&a.union(&b)), &members(&a) | &members(&b));
        assert_eq!(members(&a.intersection(&b)), &members(&a) & &members(&b));
        assert_eq!(members(&a.difference(&b)), &members(&a) - &members(&b));
        assert_eq!(a.difference(&b).union(&a.intersection(&b)), a);
        assert_eq!(a.is_empty(), members(&a).is_empty());
        assert!(b.iter().all(|path| a.contains(&path) == members(&a).contains(&path)));
        assert_eq!(FieldSet::from_fields_v1(&a.to_fields_v1()), Ok(a));
    });
}
