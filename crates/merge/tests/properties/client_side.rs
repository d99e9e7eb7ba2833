//! Three-way patches, for objects that others have edited anywhere since the previous apply.

use rk_generator::Style;
use rk_merge::{MergeError, Patch, PatchFormat, ThreeWay, as_stored, pod_spec_keys};
use serde_json::{Value, json};

use crate::case::{Case, check};
use crate::fields::Fields;
use crate::storage::{Place, stored};
use crate::three_way::judge;

/// The previous manifest, the desired one, and the live object.
fn scene(case: &mut Case<'_>, foreign_edits: usize) -> [Value; 3] {
    let style = case.any_style();
    let previous = case.object(style);
    let desired = case.edited(&previous, style, 6);
    let applied = created(case, &previous);
    let mut live = stored(case.subject, &case.edited(&applied, Style { nulls: false, ..style }, foreign_edits));
    live["metadata"]["resourceVersion"] = "7".into();
    for (name, object) in [("previous", &previous), ("desired", &desired), ("live", &live)] {
        case.show(name, object);
    }
    [previous, desired, live]
}

fn created(case: &Case<'_>, manifest: &Value) -> Value {
    let mut object = manifest.clone();
    rk_merge::remove_nulls(&mut object);
    stored(case.subject, &object)
}

fn without_version(object: &Value) -> Value {
    let mut object = object.clone();
    object["metadata"].as_object_mut().unwrap().remove("resourceVersion");
    object
}

fn patched(case: &Case<'_>, patch: &Patch, live: &Value) -> Value {
    stored(case.subject, &patch.apply_to(&case.subject.schema, live).unwrap())
}

#[test]
fn an_apply_sets_what_is_desired_removes_what_was_dropped_and_keeps_the_rest() {
    let situations = [
        "$retainKeys",
        "a field that is ruled out",
        "a foreign duplicate",
        "a foreign field in our item",
        "a null that removes",
        "an ambiguous merge key",
        "our duplicates",
    ];
    check(3000, &situations, |case| {
        let [previous, desired, live] = scene(case, 6);
        let previous = if case.generator.one_in(10) { None } else { Some(&previous) };
        case.show("has a previous manifest", &previous.is_some().into());
        let merge = ThreeWay::new(&case.subject.schema, &desired);
        let patch = previous.map_or(merge, |previous| merge.previous(previous)).patch_for(&live).unwrap();
        let result = patched(case, &patch, &live);
        case.show("patch", patch.body());
        case.show("result", &result);
        judge(case, previous, &desired, &live, &result);

        if patch.format() == PatchFormat::Merge && case.subject.schema.takes_strategic_patch() && !patch.is_empty() {
            assert_eq!(patch.body()["metadata"]["resourceVersion"], "7", "a list sent whole could undo a later write");
        }
        let again = merge.previous(&desired).patch_for(&result).unwrap();
        if !again.is_empty() {
            // As with kubectl, a value that is replaced whole is sent with its nulls, which the server may store as zeros.
            let has_null_entries = Place::root(case.subject).decoded(&desired) != desired;
            let is_in_doubt = again.body().to_string().contains("null")
                && (has_null_entries || patched(case, &again, &result) == result);
            // Duplicates are told apart by their content, so one that someone else has edited may change places.
            let was_edited = without_version(&result) != created(case, &desired);
            let may_swap = was_edited && Fields::of(case.subject, &desired).has_duplicates();
            assert!(is_in_doubt || may_swap, "a second apply sends {}", again.body());
        }
    });
}

#[test]
fn without_overwriting_an_object_that_nobody_touched_is_patched_as_usual() {
    check(1000, &[], |case| {
        let [previous, desired, live] = scene(case, 0);
        let merge = ThreeWay::new(&case.subject.schema, &desired).previous(&previous);
        assert_eq!(merge.overwrite(false).patch_for(&live), merge.patch_for(&live));
    });
}

#[test]
fn without_overwriting_no_foreign_change_of_our_fields_is_undone() {
    check(1000, &["drift"], |case| {
        let [previous, desired, live] = scene(case, 6);
        let merge = ThreeWay::new(&case.subject.schema, &desired).previous(&previous);
        let patch = match merge.overwrite(false).patch_for(&live) {
            Err(MergeError::Drifted(_)) => return case.saw("drift"),
            patch => patch.unwrap(),
        };
        let [applied, desired, result] =
            [created(case, &previous), created(case, &desired), patched(case, &patch, &live)];
        let [applied, desired, live, result] = [applied, desired, live, result].map(|it| Fields::of(case.subject, &it));
        let is_replaced =
            |name: &str| [&desired, &live].iter().any(|it| it.around(name).any(|(_, outer)| outer.leaf.is_some()));
        for (name, ours) in applied.leaves().filter(|(_, value)| !value.is_array() && !value.is_object()) {
            // As in kubectl, the items of a set never conflict.
            if !name.ends_with(']') && live.get(name) != Some(ours) && !is_replaced(name) {
                assert_eq!(result.get(name), live.get(name), "someone else's change of {name} is undone");
            }
        }
    });
}

#[test]
fn objects_are_stored_as_the_server_stores_them() {
    check(600, &[], |case| {
        let style = case.any_style();
        let object = case.object(style);
        case.show("object", &object);
        assert_eq!(as_stored(&case.subject.schema, &object), stored(case.subject, &object));
    });
}

#[test]
fn the_patch_between_two_objects_turns_one_into_the_other() {
    check(600, &[], |case| {
        let from = case.object(Style::PLAIN);
        let to = case.edited(&from, Style::PLAIN, 4);
        case.show("from", &from);
        case.show("to", &to);
        let patch = Patch::between(&from, &to);
        assert_eq!(patch.is_empty(), from == to);
        assert_eq!(patch.apply_to(&case.subject.schema, &from), Ok(to));
    });
}

/// Tries every pair of manifests, since there are few.
#[test]
fn a_pod_runs_under_the_service_account_that_the_manifest_names() {
    let names = [None, Some("a"), Some("b")];
    let manifests: Vec<_> = names.into_iter().flat_map(|name| names.map(|alias| (name, alias))).collect();
    let mut kinds = 0;
    for kind in rk_schemas::builtins() {
        let schema = kind.schema();
        let Some(keys) = pod_spec_keys(&schema) else { continue };
        kinds += 1;
        let object = |(name, alias): (Option<&str>, Option<&str>)| {
            let spec = json!({"serviceAccountName": name, "serviceAccount": alias});
            let mut object = keys.iter().rfold(spec, |inner, key| json!({*key: inner}));
            rk_merge::remove_nulls(&mut object);
            object
        };
        for (previous, desired) in manifests.iter().flat_map(|it| manifests.iter().map(move |other| (*it, *other))) {
            // The server fills either field from the other, and the newer one wins.
            let live = object((previous.0.or(previous.1), previous.0.or(previous.1)));
            let patch = ThreeWay::new(&schema, &object(desired)).previous(&object(previous)).patch_for(&live).unwrap();
            let result = patch.apply_to(&schema, &live).unwrap();
            let spec = keys.iter().fold(&result, |value, key| &value[key]);
            let account = spec["serviceAccountName"].as_str().or(spec["serviceAccount"].as_str());
            assert_eq!(account, desired.0.or(desired.1), "{} from {previous:?} to {desired:?}", kind.kind());
        }
    }
    assert_eq!(kinds, 9);
}
