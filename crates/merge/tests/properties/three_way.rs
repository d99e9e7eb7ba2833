//! What a client-side apply must leave at each place of an object, stated without patches.

use std::collections::BTreeSet;

use rk_generator::{identity, rules_out};
use rk_merge::remove_nulls;
use serde_json::{Value, json};

use crate::case::Case;
use crate::fields::{assert_order, items};
use crate::storage::{Place, without_string_data};

/// One place in the two manifests, and in the stored object before and after the apply.
#[derive(Clone, Copy)]
struct Sides<'v> {
    previous: Option<&'v Value>,
    desired: Option<&'v Value>,
    live: Option<&'v Value>,
    result: Option<&'v Value>,
}

impl<'v> Sides<'v> {
    fn all(self) -> [Option<&'v Value>; 4] {
        [self.previous, self.desired, self.live, self.result]
    }

    fn of([previous, desired, live, result]: [Option<&'v Value>; 4]) -> Self {
        Self { previous, desired, live, result }
    }
}

pub(crate) fn judge(case: &mut Case<'_>, previous: Option<&Value>, desired: &Value, live: &Value, result: &Value) {
    let mut desired = without_string_data(desired);
    // Dropping `stringData` drops its own keys, and not all of `data`.
    if previous.is_some_and(|it| it.get("stringData").is_some() && it.get("data").is_none()) {
        desired.as_object_mut().unwrap().entry("data").or_insert(json!({}));
    }
    let (previous, subject) = (previous.map(without_string_data), case.subject);
    let mut judge =
        Judge { is_strategic: subject.schema.takes_strategic_patch(), has_previous: previous.is_some(), case };
    let sides = Sides::of([previous.as_ref(), Some(&desired), Some(live), Some(result)]);
    judge.map(Place::root(subject), false, sides, "");
}

struct Judge<'c, 's> {
    case: &'c mut Case<'s>,
    /// Whether lists merge. In a custom resource each is replaced.
    is_strategic: bool,
    has_previous: bool,
}

impl Judge<'_, '_> {
    fn map(&mut self, place: Place<'_>, retains_keys: bool, sides: Sides<'_>, path: &str) {
        let wanted = sides.desired.and_then(Value::as_object).unwrap();
        let retains_keys = retains_keys && wanted.values().any(|value| !value.is_null());
        let keys = sides.all().into_iter().filter_map(|side| side?.as_object()).flat_map(|fields| fields.keys());
        for key in BTreeSet::from_iter(keys) {
            let (here, path) = (Sides::of(sides.all().map(|side| side?.get(key))), format!("{path}.{key}"));
            if let Some(desired) = here.desired {
                self.desired_field(place, key, desired, here, &path);
            } else if here.previous.is_some() {
                assert_eq!(here.result, None, "{path} was dropped");
            } else if retains_keys {
                self.case.saw("$retainKeys");
                assert_eq!(here.result, None, "{path} is not among the retained keys");
            } else if wanted.iter().any(|(field, value)| rules_out(place.node, field, value, key)) {
                self.case.saw("a field that is ruled out");
                assert_eq!(here.result, None, "{path} is ruled out");
            } else {
                self.case.saw_if(path.contains('['), "a foreign field in our item");
                assert_eq!(here.result, here.live, "{path} is someone else's");
            }
        }
    }

    fn desired_field(&mut self, parent: Place<'_>, key: &str, desired: &Value, sides: Sides<'_>, path: &str) {
        let place = parent.field(key);
        match desired {
            // As in kubectl, a null in a custom resource acts only when it is new.
            Value::Null if !self.is_strategic && sides.previous.is_some_and(Value::is_null) => {
                assert_eq!(sides.result, sides.live, "{path} was null before");
            }
            Value::Null => {
                self.case.saw_if(sides.live.is_some(), "a null that removes");
                assert!(sides.result.is_none_or(Value::is_null), "{path} is null in the manifest");
            }
            Value::Object(_) if !(self.is_strategic && place.node.replaces_on_patch()) => {
                let may_be_absent = parent.stored_field(key, &json!({})).is_none();
                assert!(sides.result.map_or(may_be_absent, Value::is_object), "{path} is missing");
                self.map(place, self.is_strategic && place.node.retains_keys(), sides, path);
            }
            Value::Array(_) if self.is_strategic && place.node.merges_on_patch() => self.list(place, sides, path),
            _ => {
                // Only a strategic patch of a field that is there brings the value's nulls to the decoder.
                let mut desired =
                    if self.is_strategic && sides.live.is_some() { place.decoded(desired) } else { desired.clone() };
                remove_nulls(&mut desired);
                assert_eq!(sides.result, parent.stored_field(key, &desired).as_ref(), "{path} is replaced whole");
            }
        }
    }

    fn list(&mut self, place: Place<'_>, sides: Sides<'_>, path: &str) {
        let lists = sides.all().map(items);
        let merge_key = place.node.patch_merge_key().filter(|key| self.tells_apart(place, key, lists));
        self.case.saw_if(merge_key != place.node.patch_merge_key(), "an ambiguous merge key");
        let id_of = |item: &Value| merge_key.map_or_else(|| identity(place.node, item), |key| item[key].clone());
        let [_, desired_ids, live_ids, result_ids] = lists.map(|items| Vec::from_iter(items.iter().map(id_of)));

        let mut duplicates = Vec::new();
        for id in lists.into_iter().flatten().map(id_of) {
            let groups = lists.map(|items| Vec::from_iter(items.iter().filter(|item| id_of(item) == id)));
            let path = format!("{path}[{id}]");
            if groups[..3].iter().any(|group| group.len() > 1) {
                self.duplicates(place.item(), &groups, &path);
                duplicates.push(id);
                continue;
            }
            assert!(groups[3].len() <= 1, "{path} is there twice");
            let here = Sides::of(groups.map(|group| group.first().copied()));
            match (here.previous, here.desired) {
                (None, None) => assert_eq!(here.result, here.live, "{path} is someone else's"),
                (Some(_), None) => assert_eq!(here.result, None, "{path} was dropped"),
                (_, Some(Value::Object(_))) => self.map(place.item(), place.node.retains_keys(), here, &path),
                (_, Some(_)) => assert_eq!(here.result, here.desired, "{path} is desired"),
            }
        }
        // Unless we add or move an item, the others' items keep their places among ours too.
        if duplicates.is_empty() && live_ids.iter().filter(|id| desired_ids.contains(id)).eq(&desired_ids) {
            assert_order(path, &live_ids, &result_ids);
        }
        let (ours, theirs) = (desired_ids.iter(), live_ids.iter().filter(|id| !desired_ids.contains(id)));
        for ids in [Vec::from_iter(ours.cloned()), Vec::from_iter(theirs.cloned())] {
            assert_order(path, &Vec::from_iter(ids.into_iter().filter(|id| !duplicates.contains(id))), &result_ids);
        }
    }

    /// Whether the merge key alone names the items. If not, all of an item's keys do, such as a port's protocol too.
    fn tells_apart(&self, place: Place<'_>, key: &str, [previous, desired, live, _]: [&[Value]; 4]) -> bool {
        let count = |items: &[Value], like: &Value| items.iter().filter(|item| item[key] == like[key]).count();
        let is_unique = [previous, desired, live].iter().all(|items| items.iter().all(|item| count(items, item) == 1));
        let meets_a_foreign_item = desired.iter().filter(|item| count(previous, item) == 0).any(|new| {
            live.iter().any(|other| other[key] == new[key] && identity(place.node, other) != identity(place.node, new))
        });
        is_unique && !(self.has_previous && meets_a_foreign_item)
    }

    /// Items that have all their keys in common, so that only their content tells whose they are.
    fn duplicates(&mut self, place: Place<'_>, [previous, desired, live, result]: &[Vec<&Value>; 4], path: &str) {
        let has_nulls = desired.iter().any(|item| place.decoded(item) != **item);
        let stored = |items: &[&Value]| Vec::from_iter(items.iter().map(|item| place.stored(item)));
        let [previous, desired, live, result] = [previous, desired, live, result].map(|items| stored(items));
        if live == previous {
            self.case.saw("our duplicates");
            return assert!(result == desired || has_nulls, "{path} has only our items, but is {result:?}");
        }
        let foreign = live.len().saturating_sub(previous.len());
        let possible = desired.len().max(foreign)..=desired.len() + foreign;
        assert!(possible.contains(&result.len()), "{path} has {} items", result.len());

        let count = |items: &[Value], like: &Value| items.iter().filter(|item| *item == like).count();
        let ours_are_untouched = previous.iter().all(|item| count(&live, item) >= count(&previous, item));
        if ours_are_untouched && desired.len() <= previous.len() {
            self.case.saw_if(foreign > 0, "a foreign duplicate");
            for item in live.iter().filter(|item| !previous.contains(item)) {
                assert!(result.contains(item), "{path} has lost someone else's {item}");
            }
        }
    }
}
