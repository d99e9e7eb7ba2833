use rk_merge::{give_back, revert};
use serde_json::{Value, json};

use crate::story::{Story, yaml};

/// Reverts the write from the first to the second of these lists of init containers, in the third.
#[track_caller]
fn expect_reverted<const N: usize>(states: [&str; 3], expected: &str, kept: [&str; N]) {
    let pod = |containers: &str| yaml(&format!("spec: {{initContainers: [{containers}]}}"));
    let [before, after, now] = states.map(pod);
    let reverted = revert(&Story::of("Pod").schema, &before, &after, &now);
    assert_eq!(reverted.object(), &pod(expected));
    assert_eq!(Vec::from_iter(reverted.kept().iter().map(ToString::to_string)), kept);
}

#[test]
fn our_field_is_undone_beside_a_later_one_in_the_same_item() {
    let states = ["{name: a, image: old}", "{name: a, image: ours}", "{name: a, image: ours, tty: true}"];
    expect_reverted(states, "{name: a, image: old, tty: true}", []);
}

#[test]
fn an_item_that_we_added_and_someone_changed_stays_whole() {
    let states = ["", "{name: a, image: ours}", "{name: a, image: ours, tty: true}"];
    expect_reverted(states, states[2], ["spec.initContainers[0]"]);
}

#[test]
fn an_item_that_we_removed_and_someone_made_anew_gets_none_of_the_old_fields() {
    let states = ["{name: a, image: old, args: [old]}", "", "{name: a, image: theirs}"];
    expect_reverted(states, states[2], ["spec.initContainers[0]"]);
}

#[test]
fn a_later_item_keeps_its_place_before_ours() {
    let states = ["{name: a}, {name: b}", "{name: a}, {name: c}", "{name: mesh}, {name: a}, {name: c}"];
    expect_reverted(states, "{name: mesh}, {name: a}, {name: b}", []);
}

#[test]
fn our_move_is_undone_and_a_later_one_stays() {
    let [abc, bac, cab] =
        ["abc", "bac", "cab"].map(|names| names.chars().map(|name| format!("{{name: {name}}}, ")).collect::<String>());
    expect_reverted([&abc, &bac, &format!("{bac}{{name: d}}")], &format!("{abc}{{name: d}}"), []);
    expect_reverted([&abc, &format!("{abc}{{name: d}}"), &format!("{cab}{{name: d}}")], &cab, []);
    expect_reverted([&abc, &bac, &cab], &cab, ["spec.initContainers"]);
}

#[test]
fn what_is_kept_is_named_by_its_position_in_the_result() {
    let states = ["{name: a}, {name: b, image: old}", "{name: a}, {name: b, image: ours}", "{name: b, image: theirs}"];
    expect_reverted(states, states[2], ["spec.initContainers[0].image"]);
    expect_reverted([states[0], states[1], "{name: a}"], "{name: a}", ["spec.initContainers"]);
}

#[test]
fn a_list_with_duplicates_that_both_changed_stays() {
    let states = ["{name: a}, {name: a}", "{name: a}, {name: a, image: ours}", "{name: a}, {name: a}, {name: b}"];
    expect_reverted(states, states[2], ["spec.initContainers"]);
}

#[test]
fn a_free_form_list_that_both_changed_stays_and_does_not_get_its_item_twice() {
    let [before, after, now] = ["old", "ours", "theirs"].map(|host| json!({"spec": {"routes": [{"host": host}]}}));
    let reverted = revert(&rk_schemas::Schema::unknown(), &before, &after, &now);
    assert_eq!((reverted.object(), &*reverted.kept()[0].to_string()), (&now, "spec.routes"));
}

/// A ConfigMap in which each manager owns the keys of `data` that are the letters beside it.
fn owned(owners: &[(&str, &str)]) -> Value {
    let story = owners.iter().fold(Story::of("ConfigMap").given("{}"), |story, (manager, keys)| {
        let fields: String = keys.chars().map(|key| format!("f:{key}: {{}}, ")).collect();
        story.updated_by(manager, "v1", &format!("f:data: {{{fields}}}"))
    });
    story.live
}

#[track_caller]
fn expect_given_back(states: [&[(&str, &str)]; 3], expected: &[(&str, &str)]) {
    let [before, after, now] = states.map(owned);
    let entries = give_back(&before, &after, &now, "undoer").unwrap();
    assert_eq!(entries.as_ref(), Some(owned(expected).pointer("/metadata/managedFields").unwrap_or(&json!([]))));
}

#[test]
fn a_forced_field_goes_back_to_all_who_shared_it() {
    let before: &[_] = &[("alice", "ab"), ("bob", "a")];
    expect_given_back([before, &[("alice", "b"), ("us", "a")], &[("alice", "b"), ("undoer", "a")]], before);
}

#[test]
fn a_field_that_someone_has_taken_since_stays_theirs() {
    let states: [&[_]; 3] = [&[("alice", "ab")], &[("us", "ab")], &[("carol", "a"), ("undoer", "b")]];
    expect_given_back(states, &[("alice", "b"), ("carol", "a")]);
}

#[test]
fn a_field_that_had_no_owner_gets_none() {
    expect_given_back([&[], &[("us", "a")], &[("undoer", "a")]], &[]);
}

#[test]
fn owners_that_are_as_before_need_no_write() {
    let [before, after] = [owned(&[("alice", "a")]), owned(&[("alice", "a"), ("us", "b")])];
    assert_eq!(give_back(&before, &after, &before, "undoer"), Ok(None));
}
