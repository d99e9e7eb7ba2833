//! Merges a container's `env` by name, so that its references still work.
//!
//! KubeBlocks appends a variable that a container has already, and the kubelet expands each entry from those before it.
//! An apply merges `env` by name, so here each name can appear only once.

use std::collections::HashSet;

use serde_json::Value;

use super::{has_name, replace_by_name};
use crate::document::Field;
use crate::json::text;
use crate::render::object::Copied;
use crate::render::references;

/// Whether the variable builds on an earlier one of its own name, as `PATH: $(PATH):/opt` does.
pub(super) fn extends_itself(variable: &Value) -> bool {
    references::names(text(&variable["value"])).any(|name| variable["name"] == name)
}

pub(super) fn merge(list: &mut Vec<Copied>, variables: &[Field<'_>]) {
    let mut replacing: Vec<_> = variables.iter().map(Field::name).collect();
    replacing.retain(|name| has_name(list, name));
    let mut fresh: Vec<Copied> = Vec::new();
    for variable in variables {
        let builds_on_old = extends_itself(variable.value) && !has_name(&fresh, variable.name());
        let old = position(list, variable.name()).filter(|_| builds_on_old);
        fresh.push(old.map_or_else(|| variable.into(), |old| extended(list, old, variable)));
    }
    replace_by_name(list, &fresh.iter().map(Copied::as_field).collect::<Vec<_>>());
    for name in replacing {
        bring_forward_what_it_reads(list, name);
    }
}

fn position(list: &[Copied], name: &str) -> Option<usize> {
    list.iter().position(|it| it.value["name"] == name)
}

/// `variable` with the value of `list[old]` in place of its own name.
fn extended(list: &mut Vec<Copied>, old: usize, variable: &Field<'_>) -> Copied {
    let (name, written) = (variable.name(), variable.get("value").text());
    let mut earlier = list[old].clone();
    if written == format!("$({name})") {
        return earlier;
    }
    let value = if earlier.value["valueFrom"].is_null() {
        text(&earlier.value["value"]).to_owned()
    } else {
        // Only the kubelet has that value, so it stays under another name.
        let mut alias = format!("RK_BASE_{name}");
        while has_name(list, &alias) {
            alias.push('_');
        }
        earlier.value["name"] = alias.as_str().into();
        list.insert(old, earlier);
        format!("$({alias})")
    };
    let mut extended = Copied::from(variable);
    extended.value["value"] = references::expand(written, |it| (it == name).then_some(value.as_str())).into();
    extended
}

/// A variable that has taken another's place may now stand before those that it refers to.
fn bring_forward_what_it_reads(list: &mut Vec<Copied>, name: &str) {
    let Some(own) = position(list, name) else { return };
    let reads = |it: &Copied| references::names(text(&it.value["value"])).map(str::to_owned).collect::<Vec<_>>();
    let mut needed: HashSet<_> = reads(&list[own]).into_iter().filter(|it| it != name).collect();
    let mut moved = Vec::new();
    // From the end, since each of those may in turn refer to what precedes it.
    for index in (own + 1..list.len()).rev() {
        if needed.contains(text(&list[index].value["name"])) {
            let variable = list.remove(index);
            needed.extend(reads(&variable));
            moved.push(variable);
        }
    }
    list.splice(own..own, moved.into_iter().rev());
}
