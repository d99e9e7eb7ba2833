//! Stories of one ConfigMap: as it was reviewed, as the review left it, and as it is now.

use std::sync::Arc;

use rk_client::api::Live;
use rk_client::discovery::Resource;
use rk_merge::Patch;
use rk_schemas::Schema;
use serde_json::{Value, json};

use super::{Standing, compare, expected, of_delete, of_write};
use crate::approval::{Approval, ClusterId, Expected};
use crate::decide::{Action, Body, Decision};
use crate::target::{Found, Target};
use crate::{Entry, Outcome};

fn map(version: &str, data: Value) -> Live {
    let metadata = json!({"name": "app", "namespace": "shop", "uid": "u1", "resourceVersion": version});
    Live::new(Resource::builtin("v1", "ConfigMap").unwrap(), &json!({"metadata": metadata, "data": data})).unwrap()
}

fn decision(live: &Live, action: Action) -> Decision {
    Decision::new(Target::of(live), Found::Present(live.clone()), action)
}

fn patching(live: &Live, asked: &Value) -> Decision {
    let patch =
        Patch::between(&live.value().unwrap(), &map(&live.meta.resource_version, asked.clone()).value().unwrap());
    let (format, body) = (patch.format(), Body::of(patch.body()));
    decision(live, Action::Patch { format, body, schema: Schema::unknown(), is_certain_change: false })
}

fn dry_run(decision: &Decision, outcome: Outcome, after: Option<Live>) -> Expected {
    let entry = Entry::new(&decision.target.id, &decision.target.manifest, outcome);
    expected(decision, &Entry { before: decision.found.live().cloned(), after, ..entry })
}

/// The write `asked` for some data, and the server made `stored` of it.
fn write(live: &Live, asked: Value, stored: Value) -> Expected {
    dry_run(&patching(live, &asked), Outcome::Configured, Some(map("0", stored)))
}

fn approval(expected: Expected) -> Approval {
    Approval::new(ClusterId { address: String::new(), uid: None }, [Arc::new(expected)].into())
}

#[test]
fn the_server_is_asked_again_only_if_the_object_or_the_write_has_changed() {
    let two = json!({"mode": "two"});
    let approval = approval(write(&map("1", json!({"mode": "one"})), two.clone(), two.clone()));
    let standing = |now: Value, asked: &Value| of_write(&approval, &patching(&map("2", now), asked)).unwrap();
    assert_eq!(standing(json!({"mode": "one"}), &two), Some(Standing::Due));
    assert_eq!(standing(json!({"mode": "one"}), &json!({"mode": "three"})), None);
    assert_eq!(standing(json!({"mode": "one", "other": "1"}), &json!({"mode": "two", "other": "1"})), None);
}

#[test]
fn a_value_that_the_server_chooses_may_differ_each_time() {
    let stamped = |mode: &str, stamp: &str| json!({"mode": mode, "stamp": stamp});
    let reviewed = write(&map("1", stamped("one", "a")), stamped("two", "a"), stamped("two", "b"));
    for (mode, standing) in [("one", Standing::Due), ("two", Standing::Done)] {
        let now = map("2", stamped(mode, "c"));
        assert_eq!(
            compare(&reviewed, &write(&now, stamped("two", "c"), stamped("two", "d")), &now, "").unwrap(),
            standing
        );
    }
}

#[test]
fn a_map_that_the_reviewed_write_has_removed_is_not_brought_back_empty() {
    let now = map("2", Value::Null);
    let standing = |before: Value| {
        let reviewed = write(&map("1", before), json!({}), Value::Null);
        compare(&reviewed, &write(&now, json!({}), json!({})), &now, "").ok()
    };
    assert_eq!(standing(json!({"last": "1"})), Some(Standing::Settled));
    assert_eq!(standing(Value::Null), None);
}

#[test]
fn a_long_value_is_told_where_it_differs() {
    let long = |middle: &str| json!({"file": format!("{0}{middle}{0}", "é".repeat(500))});
    let (reviewed, now) = (write(&map("1", long("one")), long("two"), long("two")), map("2", long("hotfix")));
    let error = compare(&reviewed, &write(&now, long("two"), long("two")), &now, "").unwrap_err();
    let told = error.details()[0].message();
    assert!(["éoneé", "éhotfixé", "étwoé"].iter().all(|value| told.contains(value)) && told.len() < 500, "{told}");
}

#[test]
fn a_delete_is_for_the_reviewed_content() {
    let approval =
        approval(dry_run(&decision(&map("1", json!({"orders": "1"})), Action::Delete), Outcome::Pruned, None));
    let standing = |data, action| of_delete(&approval, &decision(&map("2", data), action)).ok();
    assert_eq!(standing(json!({"orders": "1"}), Action::Delete), Some(Standing::Due));
    assert_eq!(standing(json!({"orders": "1", "more": "2"}), Action::Delete), None);
    assert_eq!(standing(json!({"orders": "1"}), Action::Keep), None);
}
