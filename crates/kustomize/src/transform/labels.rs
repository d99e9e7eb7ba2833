//! `labels`, `commonLabels` and `commonAnnotations`.

use super::expect;
use crate::context::Context;
use crate::error::Result;
use crate::objects::Objects;
use crate::setting::Setting;
use crate::specs::{self, FieldSpec, Gvk, Section, Specs};
use crate::tree::{Node, Shape};

/// Where one entry of `labels` puts its pairs.
pub(crate) fn specs_of(entry: Setting<'_>, all: &Specs) -> Result<Vec<FieldSpec>> {
    let mut chosen = specs::read_specs(entry.field("fields"))?;
    specs::merge(&mut chosen, all.of(Section::Labels))?;
    let (selectors, templates) = (entry.field("includeSelectors").flag()?, entry.field("includeTemplates").flag()?);
    if selectors || templates {
        specs::merge(&mut chosen, all.of(if selectors { Section::CommonLabels } else { Section::TemplateLabels }))?;
    }
    if !selectors {
        specs::merge(&mut chosen, &[own_labels()])?;
    }
    Ok(chosen)
}

pub(crate) fn own_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true)
}

/// Puts each pair into each map that `specs` name.
pub(crate) fn add(cx: &Context<'_>, objects: &mut Objects, pairs: &[(&str, Node)], specs: &[FieldSpec]) -> Result<()> {
    for object in objects.iter_mut() {
        let specs: Vec<_> = specs.iter().filter(|spec| spec.applies_to(object)).collect();
        for (key, value) in pairs {
            let (group, mut added) = (object.new_twin_group(), 0);
            for spec in &specs {
                spec.visit_any(&mut object.root, Some((Shape::Map, value.origin)), &mut |map| {
                    expect(map, Shape::Map)?;
                    cx.spend(key.len() + value.weight(), value.origin)?;
                    match map.get_mut(key) {
                        Some(old) => old.assign(value.clone()),
                        None => {
                            map.insert(key, value.clone().in_group(group));
                            added += 1;
                        }
                    }
                    Ok(())
                })?;
            }
            object.has_twins |= added > 1;
        }
        object.update_twins();
    }
    Ok(())
}
