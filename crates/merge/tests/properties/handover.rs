//! Edits of the managed fields, judged by what the next apply then does.

use rk_generator::Style;
use rk_merge::{Handover, ManagedFields, Operation, Path, Segment, adopt};
use serde_json::{Value, json};

use crate::case::{Case, check};
use crate::fields::{Field, Fields, Owners, content, is_within, owned_by, owners};
use crate::writers::{EDITOR, US, force, history, is_predictable, next_manifest, with_managed_fields};

/// A random leaf of the live object that is a field, and no item, key of an item or default.
fn some_leaf(case: &mut Case<'_>, live: &Fields) -> Option<(String, Field)> {
    let leaves =
        live.leaves().filter(|(name, _)| !name.ends_with(']') && !live.0[*name].is_key && !live.0[*name].is_default);
    let (name, _) = case.generator.rng.choice(Vec::from_iter(leaves))?;
    case.show("field", &name.into());
    Some((name.to_owned(), live.0[name].clone()))
}

/// The manifest without the named field.
fn without(case: &Case<'_>, manifest: &Value, name: &str) -> Value {
    let mut manifest = manifest.clone();
    if let Some(field) = Fields::of(case.subject, &manifest).0.get(name) {
        let [parents @ .., Segment::Key(key)] = field.path.segments() else { panic!("{name} is an item") };
        let parent = parents.iter().fold(&mut manifest, |value, segment| match segment {
            Segment::Key(key) => &mut value[key],
            Segment::Index(index) => &mut value[index],
        });
        parent.as_object_mut().unwrap().remove(key);
    }
    manifest
}

fn elsewhere(owners: Owners, name: &str) -> Owners {
    owners.into_iter().filter(|(_, owned)| !is_within(owned, name)).collect()
}

fn handed_over(case: &Case<'_>, live: &Value, edit: impl FnOnce(&mut Handover<'_>)) -> Value {
    let mut handover = Handover::new(&case.subject.schema, live, US).unwrap();
    edit(&mut handover);
    with_managed_fields(live, handover.managed_fields())
}

#[test]
fn a_field_that_is_taken_goes_with_the_next_apply() {
    check(600, &["another's field", "a field that several others share", "a field of an item"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (manifest, mut live) = history(case, Style::PLAIN);
        if case.generator.one_in(3) {
            for sharer in ["twin", "triplet"] {
                live = force(case, sharer, &manifest, &live);
            }
            case.show("shared", &live);
        }
        let Some((name, field)) = some_leaf(case, &Fields::of(case.subject, &live)) else { return };
        let owners_of = |object| {
            let pairs = owners(object).into_iter().filter(|(_, owned)| is_within(owned, &name));
            Vec::from_iter(pairs.map(|(owner, _)| owner))
        };
        let handover = Handover::new(&case.subject.schema, &live, US).unwrap();
        let mut told: Vec<_> = handover.other_owners(&field.path).map(|entry| entry.manager().to_owned()).collect();
        case.saw_if(!told.is_empty(), "another's field");
        case.saw_if(told.len() > 1, "a field that several others share");
        case.saw_if(name.contains('['), "a field of an item");
        told.extend(handover.owns(&field.path).then(|| US.to_owned()));
        told.sort();
        assert_eq!(told, owners_of(&live));

        let taken = handed_over(case, &live, |handover| handover.take(&field.path));
        assert_eq!(owners_of(&taken), [US]);
        assert_eq!(elsewhere(owners(&taken), &name), elsewhere(owners(&live), &name));
        let result = force(case, US, &without(case, &manifest, &name), &taken);
        assert_eq!(Fields::of(case.subject, &result).get(&name), None);
    });
}

#[test]
fn a_field_that_is_released_stays_after_the_next_apply() {
    check(600, &["our field alone"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (manifest, live) = history(case, Style::PLAIN);
        let old = Fields::of(case.subject, &live);
        let Some((name, field)) = some_leaf(case, &old) else { return };
        let released = handed_over(case, &live, |handover| handover.release(&field.path));
        let mut expected = owners(&live);
        let was_ours = expected.remove(&(US.into(), name.clone()));
        case.saw_if(was_ours && expected.iter().all(|(_, owned)| *owned != name), "our field alone");
        assert_eq!(owners(&released), expected);

        let result = force(case, US, &without(case, &manifest, &name), &released);
        if was_ours {
            assert_eq!(Fields::of(case.subject, &result).get(&name), old.get(&name));
        }
    });
}

#[test]
fn a_map_that_is_held_outlives_our_keys() {
    check(300, &[], |case| {
        if !is_predictable(case) {
            return;
        }
        let mut manifest = case.object(Style::PLAIN);
        manifest["metadata"]["labels"] = json!({"ours": "a"});
        let mut live = force(case, US, &manifest, &json!({}));
        live["metadata"]["labels"]["unowned"] = "b".into();
        let labels = Path::default().key("metadata").key("labels");
        let held = handed_over(case, &live, |handover| handover.hold(&labels, "keeper"));

        let manifest = without(case, &manifest, ".metadata.labels");
        assert_eq!(labels.find(&force(case, US, &manifest, &live)), None);
        assert_eq!(labels.find(&force(case, US, &manifest, &held)), Some(&json!({"unowned": "b"})));
    });
}

#[test]
fn after_releasing_what_a_manifest_lacks_its_apply_removes_nothing() {
    check(500, &["a dropped field"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (previous, live) = history(case, Style::PLAIN);
        let manifest = next_manifest(case, &previous, Style::PLAIN);
        case.show("manifest", &manifest);
        let released = handed_over(case, &live, |handover| handover.release_all_but(&manifest));
        let [written, old, new] =
            [&manifest, &live, &force(case, US, &manifest, &released)].map(|it| Fields::of(case.subject, it));
        let is_replaced = |name| written.has(name) || written.around(name).any(|(_, field)| field.leaf.is_some());
        for (name, value) in old.leaves().filter(|(name, _)| !is_replaced(name)) {
            case.saw("a dropped field");
            assert_eq!(new.get(name), Some(value), "{name} is gone");
        }
    });
}

#[test]
fn what_we_applied_is_read_back_from_the_managed_fields() {
    check(500, &[], |case| {
        if !is_predictable(case) {
            return;
        }
        let (_, live) = history(case, Style::PLAIN);
        let (all, before) = (Fields::of(case.subject, &live), owners(&live));
        let ours = owned_by(&before, US);
        let Some(applied) = Handover::new(&case.subject.schema, &live, US).unwrap().applied() else {
            return assert!(ours.is_empty());
        };
        case.show("read back", &applied);
        let applied = Fields::of(case.subject, &applied);
        for (name, field) in all.0.iter().filter(|(name, field)| all.get(name).is_some() && !field.is_key) {
            let expected = if ours.contains(&**name) { field.leaf.as_ref() } else { None };
            assert_eq!(applied.get(name), expected, "{name}");
        }
    });
}

#[test]
fn adopting_makes_an_updaters_fields_ours_and_moves_no_others() {
    check(500, &["an updater"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (_, live) = history(case, Style::PLAIN);
        let before = owners(&live);
        let adopted = adopt(&live, &[EDITOR, "rival"], US).unwrap();
        assert_eq!(adopted.is_some(), !owned_by(&before, EDITOR).is_empty());
        case.saw_if(adopted.is_some(), "an updater");

        // The rival applied its fields, so they are not for adoption.
        let adopted = with_managed_fields(&live, adopted);
        let heir = |owner: String| if owner == EDITOR { US.to_owned() } else { owner };
        assert_eq!(owners(&adopted), before.into_iter().map(|(owner, name)| (heir(owner), name)).collect());
        let managed = ManagedFields::of(&adopted).unwrap();
        assert!(managed.entries().iter().all(|entry| entry.manager() != US || entry.operation() == Operation::Apply));
        assert_eq!(content(&adopted), content(&live));
    });
}
