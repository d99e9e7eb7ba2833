//! Carries out one assignment on the values so far.

use rk_core::Segment;
use serde_json::{Value as Json, json};

use super::grammar::Assignment;
use crate::paths::values_key;

pub(super) fn apply(values: &mut Json, assignment: &Assignment) -> Result<(), String> {
    descend(values, assignment, 0)
}

/// `node` is what the first `depth` steps lead to.
fn descend(node: &mut Json, assignment: &Assignment, depth: usize) -> Result<(), String> {
    let (done, rest) = assignment.path.split_at(depth);
    let next = rest.get(1);
    match (rest.first(), node) {
        (None, node) if assignment.value.is_none() && matches!(done, [.., Segment::Key(_)]) && !node.is_object() => {
            return Err(format!("{} ends in a dot, but was already set to what is not a map", values_key(done)));
        }
        (None, node) => assignment.value.iter().for_each(|value| *node = value.clone()),
        (Some(Segment::Key(key)), Json::Object(_)) if key.is_empty() && depth == 0 => {}
        (Some(Segment::Key(key)), Json::Object(map)) if key.is_empty() => {
            if map.is_empty() && !assignment.cut_short {
                return Err(format!("a key below {} is empty", values_key(done)));
            }
        }
        (Some(Segment::Key(key)), Json::Object(map)) => match map.get_mut(key) {
            Some(known) => descend(known, assignment, depth + 1)?,
            None => {
                let mut fresh = empty_for(next);
                descend(&mut fresh, assignment, depth + 1)?;
                if !assignment.cut_short || fresh != json!({}) {
                    map.insert(key.clone(), fresh);
                }
            }
        },
        (Some(&Segment::Index(index)), Json::Array(items)) => {
            if index >= items.len() {
                if assignment.cut_short {
                    return Ok(());
                }
                items.resize(index + 1, Json::Null);
            }
            let item = &mut items[index];
            // In a list, unlike in a map, a key replaces whatever was there.
            let gives_way = match next {
                Some(Segment::Key(_)) => !item.is_object(),
                Some(Segment::Index(_)) => item.is_null(),
                None => false,
            };
            if gives_way {
                *item = empty_for(next);
            }
            descend(item, assignment, depth + 1)?;
        }
        (Some(step), _) => {
            let (path, wanted) =
                (values_key(&assignment.path), if matches!(step, Segment::Key(_)) { "map" } else { "list" });
            return Err(format!(
                "{path} cannot be set, since {} was already set to what is not a {wanted}",
                values_key(done)
            ));
        }
    }
    Ok(())
}

fn empty_for(step: Option<&Segment>) -> Json {
    if matches!(step, Some(Segment::Index(_))) { json!([]) } else { json!({}) }
}
