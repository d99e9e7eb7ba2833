//! The fields in which two objects differ.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde_json::Value as Json;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step<'a> {
    Key(&'a str),
    Position(usize),
    /// The item of a list that has this name.
    Name(&'a str),
}

/// A value that is replaced, or that only one side has.
pub(super) struct Field<'a> {
    pub(super) path: Vec<Step<'a>>,
    pub(super) old: Option<&'a Json>,
    pub(super) new: Option<&'a Json>,
}

/// How the items of two lists are paired.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lists {
    ByPosition,
    /// Where each has a name of its own, and the order stays.
    ByName,
}

pub(super) fn changed<'a>(old: &'a Json, new: &'a Json, lists: Lists) -> Vec<Field<'a>> {
    let mut found = Vec::new();
    Field { path: Vec::new(), old: Some(old), new: Some(new) }.descend(lists, &mut found);
    found
}

impl<'a> Field<'a> {
    /// A map that is added counts as each of its fields, and a list as each of its items.
    pub(super) fn leaves(&self) -> Vec<Self> {
        let is_an_item = matches!(self.path.last(), Some(Step::Position(_)));
        let children: Vec<_> = match (self.old, self.new) {
            (None, Some(Json::Object(fields))) if !is_an_item => {
                fields.iter().map(|(key, it)| (Step::Key(key), it)).collect()
            }
            (None, Some(Json::Array(items))) if !is_an_item => {
                items.iter().enumerate().map(|(at, it)| (Step::Position(at), it)).collect()
            }
            _ => Vec::new(),
        };
        if children.is_empty() {
            return vec![Self { path: self.path.clone(), ..*self }];
        }
        children.into_iter().flat_map(|(step, value)| self.child(step, None, Some(value)).leaves()).collect()
    }

    fn child(&self, step: Step<'a>, old: Option<&'a Json>, new: Option<&'a Json>) -> Self {
        let [old, new] = [old, new].map(|value| value.filter(|value| !value.is_null()));
        Self { path: self.path.iter().copied().chain([step]).collect(), old, new }
    }

    fn descend(self, lists: Lists, found: &mut Vec<Self>) {
        let children: Vec<_> = match (self.old, self.new) {
            (old, new) if old == new => return,
            (Some(Json::Object(old)), Some(Json::Object(new))) => {
                let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
                keys.into_iter().map(|key| self.child(Step::Key(key), old.get(key), new.get(key))).collect()
            }
            (Some(Json::Array(old)), Some(Json::Array(new))) => {
                let by_position =
                    || (0..old.len().max(new.len())).map(|at| self.child(Step::Position(at), old.get(at), new.get(at)));
                let named = if lists == Lists::ByName { self.named_items(old, new) } else { None };
                named.unwrap_or_else(|| by_position().collect())
            }
            _ => return found.push(self),
        };
        children.into_iter().for_each(|child| child.descend(lists, found));
    }

    fn named_items(&self, old: &'a [Json], new: &'a [Json]) -> Option<Vec<Self>> {
        let names = |items: &'a [Json]| items.iter().map(|item| item["name"].as_str()).collect::<Option<Vec<_>>>();
        let (old_names, new_names) = (names(old)?, names(new)?);
        let old: HashMap<_, _> = old_names.iter().copied().zip(old).collect();
        let new: HashMap<_, _> = new_names.iter().copied().zip(new).collect();
        let are_distinct = old.len() == old_names.len() && new.len() == new_names.len();
        let staying = old_names.iter().filter(|name| new.contains_key(*name));
        if !are_distinct || !staying.eq(new_names.iter().filter(|name| old.contains_key(*name))) {
            return None;
        }
        let names = old_names.iter().chain(new_names.iter().filter(|name| !old.contains_key(*name)));
        Some(names.map(|name| self.child(Step::Name(name), old.get(name).copied(), new.get(name).copied())).collect())
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(text) | Self::Name(text) => f.write_str(text),
            Self::Position(at) => at.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(fields: &[Field<'_>]) -> Vec<String> {
        fields.iter().map(|field| Vec::from_iter(field.path.iter().map(Step::to_string)).join(".")).collect()
    }

    #[test]
    fn items_are_paired_by_name_unless_their_order_changes() {
        let [a, b] = ["a", "b"].map(|name| json!({"name": name}));
        let (old, new) = (json!([b]), json!([a, {"name": "b", "value": 1}]));
        assert_eq!(paths(&changed(&old, &new, Lists::ByName)), ["b.value", "a"]);
        assert_eq!(paths(&changed(&old, &new, Lists::ByPosition)), ["0.name", "1"]);
        assert_eq!(paths(&changed(&json!([a, b]), &json!([b, a]), Lists::ByName)), ["0.name", "1.name"]);
    }

    #[test]
    fn an_added_map_counts_as_its_fields_and_a_removed_one_as_a_whole() {
        let (old, new) = (json!({"gone": {"a": 1}}), json!({"new": {"empty": {}, "list": [{"a": 1}], "text": "x"}}));
        let leaves: Vec<_> = changed(&old, &new, Lists::ByPosition).iter().flat_map(Field::leaves).collect();
        assert_eq!(paths(&leaves), ["gone", "new.empty", "new.list.0", "new.text"]);
    }
}
