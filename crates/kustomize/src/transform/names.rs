//! `namespace`, `namePrefix` and `nameSuffix`.

use super::{expect, set};
use crate::context::Context;
use crate::error::Result;
use crate::object::{CLUSTER, Object};
use crate::objects::Objects;
use crate::origin::Origin;
use crate::setting::Setting;
use crate::specs::FieldSpec;
use crate::tree::{Node, Scalar, Shape};

pub(crate) struct Namespace<'a> {
    pub(crate) name: &'a str,
    pub(crate) origin: Origin,
    pub(crate) specs: &'a [FieldSpec],
    pub(crate) unset_only: bool,
    /// The field and the value that mark the subjects of role bindings which get the namespace.
    pub(crate) subjects: Option<(&'a str, &'a str)>,
}

impl<'a> Namespace<'a> {
    pub(crate) fn new(name: Setting<'a>, specs: &'a [FieldSpec]) -> Result<Self> {
        Ok(Self {
            name: name.text()?,
            origin: name.origin,
            specs,
            unset_only: false,
            subjects: Some(("name", "default")),
        })
    }

    /// A chart's objects are left alone, since the chart was rendered for its namespace.
    pub(crate) fn apply(&self, cx: &Context<'_>, objects: &mut Objects) -> Result<()> {
        if self.name.is_empty() {
            return Ok(());
        }
        objects.edit_all(&cx.schemas, |object| {
            if object.history.is_from_chart {
                return Ok(());
            }
            object.remember_id();
            self.apply_to(object)
        })?;
        objects.check_all_unique().map_err(|fault| fault.see("this puts both in one namespace", self.origin))
    }

    pub(crate) fn apply_to(&self, object: &mut Object) -> Result<()> {
        if let Some(metadata) = object.root.get_mut("metadata").filter(|_| object.id.scope != CLUSTER) {
            self.set_in(metadata)?;
        }
        let is_binding = matches!(&*object.id.kind, "RoleBinding" | "ClusterRoleBinding");
        if let (true, Some((field, value)), Some(subjects)) =
            (is_binding, self.subjects, object.root.get_mut("subjects"))
        {
            expect(subjects, Shape::List)?;
            for subject in subjects.items_mut() {
                expect(subject, Shape::Map)?;
                if subject.text_at(&[field]) == value {
                    self.set_in(subject)?;
                }
            }
        }
        for spec in self.specs {
            let is_skipped = match &*spec.path {
                "metadata/namespace" => true,
                "metadata/name" => object.api_version != "v1",
                "subjects/namespace" => is_binding && !spec.gvk.kind.is_empty(),
                _ => false,
            };
            if !is_skipped {
                spec.visit(object, Some((Shape::Scalar, self.origin)), &mut |field| self.set(field))?;
            }
        }
        Ok(())
    }

    fn set_in(&self, map: &mut Node) -> Result<()> {
        map.get_or_insert("namespace", || Node::empty(Shape::Scalar, self.origin))
            .map_or(Ok(()), |field| self.set(field))
    }

    fn set(&self, field: &mut Node) -> Result<()> {
        if self.unset_only && !field.text().is_empty() {
            Ok(())
        } else {
            set(field, Scalar::string(self.name), self.origin)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Affix {
    Prefix,
    Suffix,
}

pub(crate) fn add_affix(
    cx: &Context<'_>,
    objects: &mut Objects,
    affix: Affix,
    setting: Setting<'_>,
    specs: &[FieldSpec],
) -> Result<()> {
    let text = setting.text()?;
    if text.is_empty() {
        return Ok(());
    }
    objects.edit_all(&cx.schemas, |object| {
        let kind = object.original_id().kind.clone();
        let has_fixed_name = matches!(
            (object.group_and_version().0, &*kind),
            (_, "CustomResourceDefinition" | "Namespace") | ("apiregistration.k8s.io", "APIService")
        );
        for spec in specs {
            if has_fixed_name || !spec.gvk.selects(object.group_and_version(), &kind) {
                continue;
            }
            if &*spec.path == "metadata/name" {
                object.remember_id();
                let history = &mut object.history;
                if affix == Affix::Prefix { &mut history.prefixes } else { &mut history.suffixes }
                    .push(text.to_owned());
            }
            spec.visit(object, Some((Shape::Scalar, setting.origin)), &mut |field| {
                let parts = if affix == Affix::Prefix { [text, field.spelling()] } else { [field.spelling(), text] };
                let name = parts.concat();
                cx.spend(name.len(), setting.origin)?;
                set(field, Scalar::untagged(name), setting.origin)
            })?;
        }
        Ok(())
    })
}
