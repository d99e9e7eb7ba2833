//! `vars`: `$(NAME)` in some fields becomes a field of another object, as that is in the end.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::context::Context;
use crate::error::{Fault, Result};
use crate::facets::Clue;
use crate::object::Object;
use crate::objects::Objects;
use crate::origin::Origin;
use crate::select::nearest_object;
use crate::setting::Setting;
use crate::specs::{FieldSpec, Gvk};
use crate::transform::path::{self, FieldPath};
use crate::tree::{Dialect, Node, Scalar, Shape, Tag};

/// Each one's entry, by its name.
#[derive(Default)]
pub(crate) struct Variables(BTreeMap<String, Node>);

impl Variables {
    /// Notes a variable, and marks the object that it reads, which may yet be renamed.
    pub(crate) fn declare(&mut self, cx: &Context<'_>, objects: &mut Objects, entry: Setting<'_>) -> Result<()> {
        let variable = entry.with_fields("name objref fieldref")?.text_of("name")?;
        entry.field("fieldref").with_fields("fieldPath")?;
        let target = entry.field("objref").with_fields("apiVersion group version kind name namespace")?;
        let (Gvk { group, version, kind }, name) = (Gvk::read(target)?, target.text_of("name")?);
        let (api_version, namespace) = (target.text_of("apiVersion")?, target.text_of("namespace")?);
        let api = api_version
            .split_once('/')
            .unwrap_or((&group, if api_version.is_empty() { &version } else { api_version }));
        let is_it = |object: &Object| {
            object.group_and_version() == api
                && object
                    .ids()
                    .any(|id| id.kind == kind && id.name == name && (namespace.is_empty() || id.scope == namespace))
        };
        let mut found = objects.fitting(Clue::of_id(&kind, name, namespace));
        found.retain(|(_, object)| is_it(object));
        match found[..] {
            [] => {
                let fault = target.field("name").fault(format!("the variable {variable} refers to no object"));
                return Err(fault.hint(nearest_object(&kind, name, objects)));
            }
            [(position, _)] => objects.edit(position, &cx.schemas, |object| {
                object.variables.push(variable.to_owned());
                Ok(())
            })?,
            [(_, first), (_, second), ..] => return Err(target.fault(format!("this could be {first} or {second}"))),
        }
        self.append(Self(entry.node().map(|node| (variable.to_owned(), node.clone())).into_iter().collect()))
    }

    pub(crate) fn append(&mut self, other: Self) -> Result<()> {
        for (name, entry) in other.0 {
            if let Some(first) = self.0.get(&name) {
                let fault = Fault::new(entry.origin, format!("the variable {name} is declared twice"));
                return Err(fault.see("the first is here", first.origin));
            }
            self.0.insert(name, entry);
        }
        Ok(())
    }

    pub(crate) fn expand(&self, cx: &Context<'_>, objects: &mut [Object], specs: &[FieldSpec]) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut expansion = Expansion { cx, values: self.values(objects)?, used: HashSet::new() };
        for object in objects {
            for spec in specs {
                if spec.applies_to(object) {
                    spec.visit_any(&mut object.root, None, &mut |field| expansion.expand_all(field))?;
                    object.update_twins();
                }
            }
        }
        for (name, entry) in self.0.iter().filter(|(name, _)| !expansion.used.contains(name.as_str())) {
            cx.warn(entry.origin, || Fault::new(entry.origin, format!("the variable {name} is never used")));
        }
        Ok(())
    }

    /// A variable that names a list or a map has no value, and is left as it is written.
    fn values(&self, objects: &[Object]) -> Result<HashMap<&str, (Scalar, Origin)>> {
        let holders: HashMap<_, _> =
            objects.iter().flat_map(|it| it.variables.iter().map(move |name| (name, it))).collect();
        let mut values = HashMap::new();
        for (name, entry) in &self.0 {
            let object = holders
                .get(name)
                .ok_or_else(|| Fault::new(entry.origin, format!("the object of {name} was deleted")))?;
            let setting = Setting::strict(entry).field("fieldref").field("fieldPath");
            let text = Some(setting.text()?).filter(|text| !text.is_empty()).unwrap_or(path::DEFAULT);
            let field = FieldPath::new(text, setting).with_subscripts().find(&object.root)?;
            let field = field.ok_or_else(|| setting.fault(format!("{object} has no field {text}")))?;
            let Some(scalar) = field.as_scalar() else { continue };
            let value = match scalar.tag {
                Tag::Integer | Tag::Float | Tag::Bool => {
                    let mut bare = scalar.clone();
                    bare.unquote();
                    let value = bare.value(Dialect::Objects, false).map_err(|cause| Fault::new(field.origin, cause))?;
                    Scalar::new(rk_yaml::to_json(&value), scalar.tag)
                }
                _ => Scalar::new(&scalar.text, Tag::String),
            };
            values.insert(name.as_str(), (value, field.origin));
        }
        Ok(values)
    }
}

struct Expansion<'a> {
    cx: &'a Context<'a>,
    values: HashMap<&'a str, (Scalar, Origin)>,
    used: HashSet<&'a str>,
}

impl Expansion<'_> {
    fn expand_all(&mut self, field: &mut Node) -> Result<()> {
        let is_text =
            |node: &Node| node.as_scalar().is_some_and(|scalar| matches!(scalar.tag, Tag::String | Tag::None));
        if let Some(item) = field.items().iter().find(|item| !is_text(item)) {
            return Err(Fault::new(item.origin, "expected text").advice("put the value in quotes"));
        }
        match field.shape() {
            Shape::Scalar if is_text(field) => self.expand(field),
            Shape::Scalar => Ok(()),
            Shape::List => field.items_mut().iter_mut().try_for_each(|item| self.expand(item)),
            Shape::Map => field
                .entries_mut()
                .iter_mut()
                .filter(|it| is_text(&it.value))
                .try_for_each(|it| self.expand(&mut it.value)),
        }
    }

    /// `$$` stands for `$`. A field that is one variable and nothing else takes that value's type and origin.
    fn expand(&mut self, field: &mut Node) -> Result<()> {
        let (mut text, mut tag, mut origin) = (String::new(), Tag::String, field.origin);
        let mut rest = field.spelling();
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (piece, following) = match after.strip_prefix('(').and_then(|inner| inner.split_once(')')) {
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
                Some((name, following)) => match self.values.get_key_value(name) {
                    None => (&rest[before.len()..rest.len() - following.len()], following),
                    Some((name, (value, written))) => {
                        self.cx.spend(value.text.len(), origin)?;
                        self.used.insert(name);
                        if field.spelling().len() == name.len() + "$()".len() {
                            (tag, origin) = (value.tag, *written);
                        }
                        (value.text.as_str(), following)
                    }
                },
            };
            text.push_str(piece);
            rest = following;
        }
        text.push_str(rest);
        field.edit(origin, |scalar| {
            (scalar.text, scalar.tag) = (text, tag);
            scalar.unquote();
        });
        Ok(())
    }
}
