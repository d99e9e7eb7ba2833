//! The built-in generators, and how what they make joins the objects that are there.

pub(crate) mod chart;
pub(crate) mod data;

use std::collections::HashSet;

use crate::context::Context;
use crate::error::{Fault, Result};
use crate::object::{Object, stringify};
use crate::objects::Objects;
use crate::select::nearest_object;
use crate::setting::Setting;
use crate::tree::{Entry, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Behavior {
    Create,
    Merge,
    Replace,
}

impl Behavior {
    pub(crate) fn read(generator: Setting<'_>) -> Result<Self> {
        Ok(match generator.text_of("behavior")? {
            "merge" => Self::Merge,
            "replace" => Self::Replace,
            _ => Self::Create,
        })
    }
}

/// Adds a generated object, or puts it in the place of the one that has or had its id.
pub(crate) fn absorb(
    cx: &Context<'_>,
    objects: &mut Objects,
    mut new: Object,
    behavior: Behavior,
    provenance: Option<String>,
) -> Result<()> {
    new.history.generator = provenance;
    new.tidy_annotations();
    let fault = |message: String| Fault::new(new.root.origin, message);
    let position = match (&objects.with_id(&new.api_version, &new.id)[..], behavior) {
        ([], Behavior::Create) => return objects.push(new),
        ([], _) => {
            let hint = nearest_object(&new.id.kind, &new.id.name, objects);
            return Err(fault(format!("there is no {new} to merge into or to replace")).hint(hint));
        }
        ([(_, old)], Behavior::Create) => {
            let fault = fault(format!("{new} exists already")).see("it comes from here", old.root.origin);
            return Err(fault.advice("set `behavior` to `merge` or `replace`"));
        }
        ([(position, _)], _) => *position,
        ([(_, first), (_, second), ..], _) => {
            return Err(fault(format!("{new} could stand for {first} or for {second}")));
        }
    };
    objects.edit(position, &cx.schemas, |old| {
        let mut root = new.root;
        if let (Some(metadata), Some(earlier)) = (root.get_mut("metadata"), old.root.get("metadata")) {
            for field in ["labels", "annotations"] {
                inherit(metadata, earlier, field, Node::spelling);
            }
            for field in ["name", "namespace"] {
                metadata.remove(field);
                if let Some(value) = earlier.get(field).filter(|value| !value.text().is_empty()) {
                    metadata.insert(field, value.clone());
                }
            }
        }
        if behavior == Behavior::Merge {
            inherit(&mut root, &old.root, "data", Node::text);
            inherit(&mut root, &old.root, "binaryData", Node::text);
        } else {
            (old.history.file, old.history.generator) = (None, new.history.generator);
        }
        stringify(&mut root, "labels");
        old.root = root;
        old.history.needs_hash &= new.history.needs_hash;
        old.tidy_annotations();
        Ok(())
    })
}

/// Gives the map `field` the keys that only the earlier one has, as text. An empty map is dropped.
fn inherit(holder: &mut Node, earlier: &Node, field: &str, text: fn(&Node) -> &str) {
    let maps = [holder.get(field), earlier.get(field)];
    let mut seen = HashSet::new();
    let entries = maps.iter().flatten().flat_map(|map| map.entries()).filter(|entry| seen.insert(&entry.key));
    let entries = entries.map(|Entry { key, value, .. }| Entry::new(key, Node::string(text(value), value.origin)));
    let merged = Node::map(entries, maps.iter().flatten().next().map_or(holder.origin, |map| map.origin));
    holder.remove(field);
    if !merged.is_void() {
        holder.insert(field, merged);
    }
}
