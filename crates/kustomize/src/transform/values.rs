//! `replicas`, and the ValueAddTransformer.

use super::names::Namespace;
use super::set;
use crate::context::Context;
use crate::error::{Result, nearest};
use crate::facets::Clue;
use crate::load::Folder;
use crate::object::Object;
use crate::objects::Objects;
use crate::provenance::clean;
use crate::select::Selector;
use crate::setting::Setting;
use crate::specs::{FieldSpec, split_path};
use crate::transform::path::FieldPath;
use crate::tree::{Scalar, Shape, Tag};

pub(crate) fn set_replicas(
    cx: &Context<'_>,
    objects: &mut Objects,
    entry: Setting<'_>,
    specs: &[FieldSpec],
) -> Result<()> {
    let (name, count) = (entry.with_fields("name count")?.text_of("name")?, entry.field("count"));
    let value = Scalar::new(count.integer()?.to_string(), Tag::Integer);
    let mut found = false;
    for spec in specs {
        let is_target =
            |it: &Object| it.ids().any(|id| id.name == name && spec.gvk.selects(it.group_and_version(), &id.kind));
        let targets: Vec<_> = objects
            .fitting(Clue::of_id(&spec.gvk.kind, name, ""))
            .into_iter()
            .filter(|(_, it)| is_target(it))
            .map(|(at, _)| at)
            .collect();
        for target in targets {
            found = true;
            objects.edit(target, &cx.schemas, |object| {
                spec.visit(object, Some((Shape::Scalar, count.origin)), &mut |field| {
                    set(field, value.clone(), count.origin)
                })
            })?;
        }
    }
    if found {
        return Ok(());
    }
    let scalable = objects.iter().filter(|(_, object)| specs.iter().any(|spec| spec.applies_to(object)));
    let hint =
        nearest(name, scalable.map(|(_, object)| &object.id.name)).map(|near| format!("the nearest is {near:?}"));
    Err(entry.field("name").fault(format!("nothing that has replicas is called {name:?}")).hint(hint))
}

/// Sets fields to a value, or puts it into the file paths that they hold. The value defaults to the folder's name.
pub(crate) fn add_value(
    cx: &mut Context<'_>,
    folder: &Folder,
    objects: &mut Objects,
    config: Setting<'_>,
) -> Result<()> {
    let (given, file) = (config.field("value"), config.field("targetFilePath"));
    let folder_name = folder.path.file_name().unwrap_or_default().to_string_lossy();
    let value = Some(given.text()?.trim()).filter(|value| !value.is_empty()).unwrap_or(&folder_name);
    let file = (!file.text()?.is_empty()).then(|| cx.settings(folder, file)).transpose()?;
    let mut targets = config.field("targets").items()?;
    if let Some(file) = &file {
        targets.extend(Setting::lenient(file).field("targets").items()?);
    }
    if targets.is_empty() {
        return Err(config.fault("a ValueAddTransformer needs a target"));
    }
    for target in targets {
        let (path, position) = (target.field("fieldPath"), target.field("filePathPosition"));
        let position =
            usize::try_from(position.integer()?).map_err(|_| position.fault("the position cannot be negative"))?;
        let (text, origin) = (path.text()?, given.origin);
        if text.is_empty() {
            return Err(path.fault("this target needs a fieldPath"));
        }
        let steps = FieldPath::of_steps(split_path(text, '/'), path);
        let namespace = Namespace { name: value, ..Namespace::new(given, &[])? };
        for selected in Selector::read(target.field("selector"))?.select(objects) {
            objects.edit(selected, &cx.schemas, |object| {
                if text == "metadata/namespace" {
                    return namespace.apply_to(object);
                }
                let done = steps.visit(&mut object.root, Some(Shape::Scalar), &mut |field, _| {
                    let new =
                        position.checked_sub(1).map_or(value.to_owned(), |at| insert_part(field.spelling(), at, value));
                    set(field, Scalar::untagged(new), origin)
                });
                done.map(drop)
            })?;
        }
    }
    Ok(())
}

fn insert_part(path: &str, position: usize, part: &str) -> String {
    let mut parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts.insert(position.min(parts.len()), part);
    clean(&format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/")))
}
