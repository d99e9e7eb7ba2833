use rk_merge::{Handover, Path};
use serde_json::json;

use crate::story::Story;

fn path(keys: &str) -> Path {
    keys.split('.').fold(Path::default(), |path, key| match key.parse() {
        Ok(index) => path.index(index),
        Err(_) => path.key(key),
    })
}

#[test]
fn a_default_that_is_taken_goes_although_nobody_applied_it() {
    Story::of("Deployment")
        .given("spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}")
        .updated_by("creator", "apps/v1", "f:spec: {f:strategy: {f:rollingUpdate: {.: {}, f:maxSurge: {}}}}")
        .hand_over("deployer", |handover| handover.take(&path("spec.strategy.rollingUpdate")))
        .expect_owners(".spec.strategy.rollingUpdate.maxSurge", [])
        .apply("deployer", "spec: {strategy: {type: Recreate}}")
        .expect("spec: {strategy: {type: Recreate}}");
}

#[test]
fn a_position_in_a_list_stands_for_the_item_with_all_its_keys() {
    Story::of("Service")
        .apply("alice", "spec: {ports: [{port: 53, name: tcp}, {port: 53, protocol: UDP, name: udp}]}")
        .hand_over("bob", |handover| handover.take(&path("spec.ports.1.name")))
        .expect_owners(r#".spec.ports[port=53,protocol="TCP"].name"#, ["alice"])
        .expect_owners(r#".spec.ports[port=53,protocol="UDP"].name"#, ["bob"]);
}

#[test]
fn released_replicas_stay_and_other_dropped_fields_go() {
    Story::of("Deployment")
        .apply("deployer", "spec: {replicas: 4, paused: true, minReadySeconds: 5}")
        .hand_over("deployer", |handover| handover.release(&path("spec.replicas")))
        .apply("deployer", "spec: {paused: true}")
        .expect("spec: {replicas: 4, paused: true}")
        .expect_owners(".spec.replicas", []);
}

#[test]
fn held_data_keeps_the_keys_that_came_from_string_data() {
    let story = || Story::of("Secret").apply("alice", "data: {a: YQ==}").apply("bob", "stringData: {b: b}");
    story().apply("alice", "{}").expect("{}");
    story()
        .hand_over("alice", |handover| handover.hold(&path("data"), "keeper"))
        .apply("alice", "{}")
        .expect("data: {b: Yg==}");
}

#[test]
fn an_edit_that_moves_nothing_gives_no_managed_fields() {
    let story = Story::of("ConfigMap").apply("alice", "data: {a: x}");
    let mut handover = Handover::new(&story.schema, &story.live, "alice").unwrap();
    handover.take(&path("data.a"));
    handover.release(&path("data.b"));
    handover.release_all_but(&story.manifest("data: {a: y}"));
    handover.release_all_but(&story.manifest("undeclared: 1"));
    assert_eq!(handover.managed_fields(), None);
}

#[test]
fn what_was_applied_has_the_keys_of_string_data_without_their_values() {
    let story = Story::of("Secret").apply("alice", "{type: a, stringData: {key: x}}").apply("bob", "data: {b: Yg==}");
    let applied_by = |manager| Handover::new(&story.schema, &story.live, manager).unwrap().applied();
    assert_eq!(applied_by("alice"), Some(json!({"type": "a", "stringData": {"key": ""}})));
    assert_eq!(applied_by("carol"), None);
}
