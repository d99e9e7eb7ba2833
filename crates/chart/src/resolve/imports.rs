//! `import-values`, which lifts a subchart's defaults into its parent's.

use rk_template::{Map, Numbers, Value};
use serde_json::{Value as Json, json};

use super::coalesce::{self, Nulls};
use super::{Member, deep_copy, table};
use crate::{Error, ErrorKind, Result, Warning, WarningKind};

/// Gathers each member's defaults, from the leaves up. The user's values play no part in what is imported.
pub(super) fn gather(member: &mut Member, warnings: &mut Vec<Warning>) -> Result<()> {
    member.children.iter_mut().try_for_each(|child| gather(child, warnings))?;
    if member.dependencies.is_empty() {
        return Ok(());
    }
    let mut defaults = Map::new();
    coalesce::fill(member, &defaults, Nulls::Keep, &mut Vec::new())?;
    let imported = Map::new();
    for dependency in &mut member.dependencies {
        let imports: Vec<_> = dependency.import_values.iter().filter_map(child_and_parent).collect();
        for (child, parent) in &imports {
            match table(&defaults, &format!("{}.{child}", dependency.name)) {
                Some(found) => import(&imported, &nested(parent, found))?,
                None => {
                    let message = format!("import-values: {} has no map {child}", dependency.name);
                    warnings.push(Warning::new(WarningKind::MissingImport, message));
                }
            }
        }
        dependency.import_values = imports.iter().map(|(from, to)| json!({"child": from, "parent": to})).collect();
    }
    if !imported.is_empty() {
        defaults = deep_copy(&defaults);
        coalesce::underlay(&defaults, &imported, Nulls::Keep);
    }
    member.gathered_defaults = Some(defaults);
    Ok(())
}

/// The first import of a key shares the subchart's map, so that later ones show in the subchart too, as in Helm.
/// Those are copies, or a map could come to contain itself.
fn import(imported: &Map, more: &Map) -> Result<()> {
    let copies = deep_copy(more);
    for (key, value) in more.iter().filter(|(key, _)| imported.get(key).is_none()) {
        copies.remove(&key);
        imported.insert(key, value);
    }
    coalesce::underlay(imported, &copies, Nulls::Keep);
    // Each import can double the size.
    let checked = Value::from(imported.clone()).print();
    checked.map(drop).map_err(|cause| Error::new(ErrorKind::Limit, format!("import-values: {}", cause.message())))
}

fn child_and_parent(entry: &Json) -> Option<(String, String)> {
    let path = |key| Some(Value::from_json(&entry[key], Numbers::Float64).print().ok()?.to_string());
    match entry {
        Json::String(name) => Some((format!("exports.{name}"), ".".to_owned())),
        Json::Object(_) => path("child").zip(path("parent")),
        _ => None,
    }
}

fn nested(path: &str, map: Map) -> Map {
    if path == "." {
        return map;
    }
    path.rsplit('.').take(rk_yaml::MAX_DEPTH).fold(map, |inner, key| Map::from_iter([(key, inner)]))
}
