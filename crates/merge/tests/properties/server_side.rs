//! Server-side applies to objects that several managers have written.

use std::collections::BTreeSet;

use rk_generator::Style;
use rk_merge::{FieldSet, Locator, OwnershipError, ServerSide, Verdict};
use serde_json::{Value, json};

use crate::case::{Case, check};
use crate::fields::{Fields, Owners, assert_order, content, items, owned_by, owners};
use crate::storage::{Place, stored};
use crate::writers::{US, force, history, is_predictable, next_manifest};

/// Our next manifest, and the live object.
fn scene(case: &mut Case<'_>) -> (Value, Value) {
    let style = Style { duplicates: false, ..case.any_style() };
    let (previous, live) = history(case, style);
    let manifest = next_manifest(case, &previous, style);
    case.show("manifest", &manifest);
    (manifest, live)
}

/// The manifest without a `status` that the server ignores.
fn effective(case: &Case<'_>, manifest: &Value) -> Value {
    let mut manifest = manifest.clone();
    if case.subject.schema.has_status_subresource() == Some(true) {
        manifest.as_object_mut().unwrap().remove("status");
    }
    manifest
}

#[test]
fn an_apply_conflicts_exactly_where_it_changes_another_managers_field() {
    check(800, &["a conflict", "a shared field"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (manifest, live) = scene(case);
        let apply = ServerSide::new(&case.subject.schema, &manifest, US);
        let conflicts: Owners = match apply.check(&live) {
            Verdict::Clear => Owners::new(),
            Verdict::Conflicts(found) => found.iter().map(|it| (it.manager().into(), it.path().to_string())).collect(),
            Verdict::Unknown(reason) => panic!("{reason}"),
        };
        let forced = force(case, US, &manifest, &live);
        match apply.merge(&live) {
            Ok(merged) => assert!(conflicts.is_empty() && merged == forced, "force matters only in a conflict"),
            Err(error) => assert!(!conflicts.is_empty() && matches!(error, OwnershipError::Conflicts(_)), "{error}"),
        }

        let [wanted, old, new] = [&effective(case, &manifest), &live, &forced].map(|it| Fields::of(case.subject, it));
        let (before, after) = (owners(&live), owners(&forced));
        assert!(conflicts.is_subset(&before), "{conflicts:?} names someone who is not an owner");
        for pair @ (owner, name) in before.iter().filter(|(owner, _)| owner != US) {
            // The server compares the value as it is written, so `0.5` conflicts with a stored `500m`.
            if let Some(value) = wanted.0.get(name).and_then(|field| field.leaf.as_ref()) {
                let changes = old.0.get(name).is_none_or(|old| old.leaf.as_ref() != Some(value));
                case.saw(if changes { "a conflict" } else { "a shared field" });
                assert_eq!(conflicts.contains(pair), changes, "whether {name} conflicts with {owner}");
            }
            if conflicts.contains(pair) {
                assert!(!after.contains(pair), "{owner} keeps {name}, which was forced");
            } else if old.get(name).is_some() && new.get(name) == old.get(name) {
                assert!(after.contains(pair), "{owner} loses {name}, which did not change");
            } else if old.get(name).is_some() && !new.has(name) {
                assert!(!after.contains(pair), "{owner} keeps {name}, which is gone");
            }
        }
        assert!(after.difference(&before).all(|(owner, _)| owner == US), "another manager gains a field");
    });
}

#[test]
fn an_apply_owns_and_sets_its_fields_and_removes_only_those_that_were_its_own() {
    check(1000, &["a removed field", "a dropped field that another owns", "a foreign field in our item"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (manifest, live) = scene(case);
        let result = force(case, US, &manifest, &live);
        case.show("result", &result);
        let manifest = effective(case, &manifest);
        let [written, wanted, old, new] =
            [&manifest, &stored(case.subject, &Place::root(case.subject).decoded(&manifest)), &live, &result]
                .map(|it| Fields::of(case.subject, it));
        let (before, after) = (owners(&live), owners(&result));
        let (had, has) = (owned_by(&before, US), owned_by(&after, US));

        for (name, field) in &written.0 {
            assert!(has.contains(&**name) || !(field.leaf.is_some() || field.is_entry), "{name} is not owned");
        }
        assert!(has.iter().all(|name| written.has(name)), "{has:?} has a field that the manifest lacks");
        for (name, value) in wanted.leaves() {
            assert!(new.get(name).is_some_and(|new| is_same_but_for_defaults(new, value)), "{name} is not as applied");
        }
        for (name, value) in new.leaves().filter(|(name, _)| !written.has(name)) {
            assert_eq!(old.get(name), Some(value), "{name} comes from nowhere");
        }

        let is_foreign = |name: &str| before.iter().any(|(owner, owned)| owner != US && owned == name);
        for (name, value) in old.leaves().filter(|(name, _)| !written.has(name) && !old.0[*name].is_key) {
            let is_replaced = written.around(name).any(|(_, field)| field.leaf.is_some());
            // An item or an entry goes with its last owner, whoever owns something inside it.
            let loses_its_entry = old.around(name).any(|(outer, field)| {
                field.is_entry && had.contains(outer) && !has.contains(outer) && !is_foreign(outer)
            });
            if is_replaced || loses_its_entry || (had.contains(name) && !is_foreign(name)) {
                case.saw("a removed field");
                assert!(new.get(name).is_none() || new.0[name].is_default, "{name} is still there");
            } else if is_foreign(name) {
                case.saw_if(had.contains(name), "a dropped field that another owns");
                case.saw_if(written.around(name).any(|(outer, _)| outer.ends_with(']')), "a foreign field in our item");
                assert_eq!(new.get(name), Some(value), "{name} is someone else's");
            }
        }

        for list in written.0.keys().filter(|name| !name.ends_with(']')) {
            let [ours, live, result] = [&written, &old, &new].map(|fields| fields.item_names(list));
            assert_order(list, &ours, &result);
            if live.iter().filter(|item| ours.contains(item)).eq(&ours) {
                assert_order(list, &live, &result);
            }
            assert_order(list, &Vec::from_iter(live.into_iter().filter(|item| !ours.contains(item))), &result);
        }
    });
}

/// Defaults that the live object had inside an atomic value stay, and one may take the place of a null.
fn is_same_but_for_defaults(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(actual), Value::Object(wanted)) => {
            let defaults = json!(["", 0, false, {}, "TCP", "v1", "default"]);
            let is_default =
                |(name, value): (&String, &Value)| wanted.contains_key(name) || items(Some(&defaults)).contains(value);
            actual.iter().all(is_default)
                && wanted
                    .iter()
                    .all(|(name, wanted)| actual.get(name).is_some_and(|it| is_same_but_for_defaults(it, wanted)))
        }
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len() && actual.iter().zip(wanted).all(|(a, b)| is_same_but_for_defaults(a, b))
        }
        _ => actual == wanted || wanted.is_null(),
    }
}

#[test]
fn an_apply_is_skipped_exactly_if_it_would_change_nothing() {
    check(800, &["a no-op", "a change of owners alone"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (manifest, live) = scene(case);
        let apply = ServerSide::new(&case.subject.schema, &manifest, US).force(true);
        let once = apply.merge(&live).unwrap();
        let twice = apply.merge(&once).unwrap();
        case.show("once", &once);
        for (before, after) in [(&live, &once), (&once, &twice)] {
            let [same_content, same_owners] = [content(before) == content(after), owners(before) == owners(after)];
            case.saw_if(same_content, if same_owners { "a no-op" } else { "a change of owners alone" });
            if apply.changes_nothing(before) {
                assert!(same_content && same_owners, "the apply gives {after}");
            } else {
                // What becomes of a null is not always certain, and in doubt the apply is sent.
                assert!(!(same_content && same_owners) || manifest.to_string().contains("null"), "a no-op is missed");
            }
        }
    });
}

#[test]
fn a_claim_is_refused_for_duplicates_and_else_found_in_its_manifest() {
    check(600, &["duplicates"], |case| {
        let style = case.any_style();
        let manifest = case.object(style);
        case.show("manifest", &manifest);
        let fields = Fields::of(case.subject, &manifest);
        let has_duplicates = fields.has_duplicates();
        match FieldSet::claimed_by(&case.subject.schema, &manifest) {
            Err(OwnershipError::Unfit { .. }) if has_duplicates => case.saw("duplicates"),
            claim => {
                assert!(!has_duplicates, "the server refuses duplicates");
                let mut locator = Locator::new(&manifest, &case.subject.schema);
                let claimed = BTreeSet::from_iter(claim.unwrap().iter());
                for field in claimed {
                    assert_eq!(locator.locate(&field).as_ref(), Some(&fields.0[&field.to_string()].path), "{field}");
                }
            }
        }
    });
}
