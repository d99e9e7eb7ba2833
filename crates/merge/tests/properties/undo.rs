//! Taking a write back, from the fields and from their owners.

use std::collections::BTreeSet;

use rk_generator::{Style, identity, key_fields};
use rk_merge::{give_back, revert};
use rk_schemas::Node;
use serde_json::Value;

use crate::case::check;
use crate::fields::{Fields, Owners, assert_order, content, is_within, owned_by, owners};
use crate::storage::stored;
use crate::writers::{US, edit, force, history, is_predictable, next_manifest, update, with_managed_fields};

const UNDOER: &str = "undoer";

#[test]
fn a_revert_undoes_our_changes_and_keeps_later_ones() {
    check(2000, &["an undone change", "a later change", "a later change of our change", "a later move"], |case| {
        let style = Style { nulls: false, ..case.any_style() };
        let before = stored(case.subject, &case.object(style));
        let after = stored(case.subject, &case.edited(&before, style, 5));
        let now = stored(case.subject, &case.edited(&after, style, 5));
        let reverted = revert(&case.subject.schema, &before, &after, &now);
        for (name, object) in [("before", &before), ("after", &after), ("now", &now), ("result", reverted.object())] {
            case.show(name, object);
        }
        case.show("kept", &reverted.kept().iter().map(ToString::to_string).collect());
        assert_items_have_keys(case.subject.schema.root(), reverted.object());

        let states = [&before, &after, &now, reverted.object()].map(|object| Fields::of(case.subject, object));
        let [old, ours, later, result] = &states;
        let kept: Vec<_> = reverted.kept().iter().map(|path| name_of(result, path)).collect();
        for name in &kept {
            let inside =
                |fields: &Fields| {
                    let found = fields.0.iter().filter(|(inner, _)| is_within(inner, name));
                    Vec::from_iter(found.map(|(inner, field)| {
                        (inner.clone(), field.leaf.clone(), field.path.segments().last().cloned())
                    }))
                };
            let is_list = result.0.keys().chain(ours.0.keys()).any(|inner| inner.starts_with(&format!("{name}[")));
            let is_contested = inside(old) != inside(ours) && inside(ours) != inside(later);
            assert!(is_contested || is_list, "{name} is reported as kept, but only one write changed it");
        }
        for name in BTreeSet::from_iter(states.iter().flat_map(|fields| fields.leaves().map(|(name, _)| name))) {
            let is_reported = kept.iter().any(|outer| is_within(name, outer));
            if later.get(name) != ours.get(name) {
                let is_contested = old.get(name) != ours.get(name) && old.get(name) != later.get(name);
                case.saw(if is_contested { "a later change of our change" } else { "a later change" });
                assert_eq!(result.get(name), later.get(name), "the later change of {name} is lost");
                assert!(is_reported || !is_contested, "{name} is not undone, and not reported");
            } else if !is_reported {
                case.saw_if(old.get(name) != ours.get(name), "an undone change");
                assert_eq!(result.get(name), old.get(name), "{name} is not undone, and not reported");
            }
        }
        for list in result.0.keys() {
            let [old, ours, later, result] = states.each_ref().map(|fields| fields.item_names(list));
            let is_whole = kept.iter().any(|outer| is_within(list, outer));
            if !is_whole && !are_moved(&old, &ours) && !ours.is_empty() {
                case.saw_if(are_moved(&ours, &later), "a later move");
                assert_order(list, &later, &result);
            }
            if !is_whole && !are_moved(&ours, &later) {
                let is_added_anew = |item: &&Value| later.contains(item) && !ours.contains(item);
                assert_order(list, &Vec::from_iter(old.iter().filter(|it| !is_added_anew(it)).cloned()), &result);
            }
        }
        if now == after {
            assert_eq!((reverted.object(), reverted.kept()), (&before, &[][..]));
        }
    });
}

/// Whether the items that two lists have in common stand in another order.
fn are_moved(from: &[Value], to: &[Value]) -> bool {
    !from.iter().filter(|item| to.contains(item)).eq(to.iter().filter(|item| from.contains(item)))
}

/// The name of the field at a path, which need not exist if it ends in a key.
fn name_of(fields: &Fields, path: &rk_merge::Path) -> String {
    if let Some((name, _)) = fields.0.iter().find(|(_, field)| field.path == *path) {
        return name.clone();
    }
    match path.segments() {
        [] => String::new(),
        [parent @ .., rk_merge::Segment::Key(key)] => {
            format!("{}.{key}", name_of(fields, &parent.iter().cloned().collect()))
        }
        _ => panic!("the result has no {path}"),
    }
}

fn assert_items_have_keys(node: Node<'_>, value: &Value) {
    for (name, inner) in value.as_object().into_iter().flatten() {
        assert_items_have_keys(node.field(name).unwrap(), inner);
    }
    for item in value.as_array().into_iter().flatten() {
        let id = identity(node, item);
        assert!(key_fields(node).iter().all(|key| !id[key].is_null() && id[key] != ""), "{item} lacks a key");
        assert_items_have_keys(node.item(), item);
    }
}

#[test]
fn giving_back_restores_the_owners_and_leaves_a_later_writer_its_fields() {
    check(700, &["no later write", "a later write"], |case| {
        if !is_predictable(case) {
            return;
        }
        let (previous, before) = history(case, Style::PLAIN);
        let after = if case.generator.one_in(2) {
            let manifest = next_manifest(case, &previous, Style::PLAIN);
            force(case, US, &manifest, &before)
        } else {
            edit(case, "patcher", &before)
        };
        let now = if case.generator.one_in(2) { edit(case, "latecomer", &after) } else { after.clone() };
        let reverted = revert(&case.subject.schema, &content(&before), &content(&after), &content(&now));
        let undone = update(case, UNDOER, &now, reverted.object());
        let result = with_managed_fields(&undone, give_back(&before, &after, &undone, UNDOER).unwrap());
        for (name, object) in [("after", &after), ("now", &now), ("undone", &undone), ("result", &result)] {
            case.show(name, object);
        }

        let [old, ours, later, last, new] = [&before, &after, &now, &undone, &result].map(owners);
        if now == after {
            case.saw("no later write");
            // An owner of a zero that was never stored loses it when the write's value is removed.
            let fields = Fields::of(case.subject, &before);
            let of_stored = |owners: &Owners| Vec::from_iter(owners.iter().filter(|it| fields.has(&it.1)).cloned());
            assert!(new.is_subset(&old), "someone has gained a field");
            return assert_eq!(of_stored(&new), of_stored(&old));
        }
        case.saw("a later write");
        let fields = Fields::of(case.subject, &result);
        let theirs = owned_by(&last, "latecomer");
        assert_eq!(owned_by(&new, "latecomer"), theirs);
        assert!(new.iter().all(|pair| pair.0 == "latecomer" || old.contains(pair)), "someone has gained a field");
        for pair @ (owner, name) in &old {
            let was_lost_later = ours.contains(pair) && !later.contains(pair);
            if theirs.contains(&**name) {
                assert!(!new.contains(pair), "{owner} gets {name} back from the later writer");
            } else if !was_lost_later && fields.has(name) {
                assert!(new.contains(pair), "{owner} does not get {name} back");
            }
        }
    });
}
