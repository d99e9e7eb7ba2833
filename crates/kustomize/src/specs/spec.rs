//! One field spec, and the walk to the fields that it names.

use std::sync::Arc;

use crate::error::{Fault, Result};
use crate::object::Object;
use crate::origin::Origin;
use crate::setting::Setting;
use crate::tree::{Node, Shape};

/// A group, a version and a kind. A part that is empty matches any.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Gvk {
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) kind: String,
}

impl Gvk {
    pub(crate) fn read(setting: Setting<'_>) -> Result<Self> {
        let part = |name| setting.text_of(name).map(str::to_owned);
        Ok(Self { group: part("group")?, version: part("version")?, kind: part("kind")? })
    }

    pub(crate) fn selects(&self, (group, version): (&str, &str), kind: &str) -> bool {
        let fits = |wanted: &str, part| wanted.is_empty() || wanted == part;
        fits(&self.kind, kind) && fits(&self.group, group) && fits(&self.version, version)
    }
}

#[derive(Clone)]
pub(crate) struct FieldSpec {
    pub(crate) gvk: Gvk,
    /// Keys between slashes. Lists on the way are entered, and a key that ends in `[]` is never created.
    pub(crate) path: Arc<str>,
    steps: Arc<[String]>,
    create: bool,
    pub(super) origin: Option<Origin>,
}

impl FieldSpec {
    pub(crate) fn new(gvk: Gvk, path: &str, create: bool) -> Self {
        Self { gvk, path: path.into(), steps: split_path(path, '/').into(), create, origin: None }
    }

    pub(crate) fn applies_to(&self, object: &Object) -> bool {
        (self.gvk.kind.is_empty() || self.gvk.kind == object.id.kind)
            && self.gvk.selects(object.group_and_version(), &object.id.kind)
    }

    /// Calls `edit` on each field, if the spec is for this kind. If it may create a missing field, `blank` says as what.
    pub(crate) fn visit(
        &self,
        object: &mut Object,
        blank: Option<(Shape, Origin)>,
        edit: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        if self.applies_to(object) { self.visit_any(&mut object.root, blank, edit) } else { Ok(()) }
    }

    /// Like [`visit`](Self::visit), whatever the kind.
    pub(crate) fn visit_any(
        &self,
        root: &mut Node,
        blank: Option<(Shape, Origin)>,
        edit: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        self.walk(root, &self.steps, blank.filter(|_| self.create), edit)
    }

    fn walk(
        &self,
        node: &mut Node,
        steps: &[String],
        blank: Option<(Shape, Origin)>,
        edit: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<()> {
        let Some((step, rest)) = steps.split_first() else { return edit(node) };
        match node.shape() {
            Shape::Map => {}
            Shape::List => return node.items_mut().iter_mut().try_for_each(|item| self.walk(item, steps, blank, edit)),
            Shape::Scalar if node.is_null() => return Ok(()),
            Shape::Scalar => {
                return Err(Fault::new(node.origin, format!("expected a map or a list on the way to {}", self.path)));
            }
        }
        let key = step.trim_end_matches("[]");
        if key.is_empty() || key.parse::<i64>().is_ok() || key == "*" || steps.len() > rk_yaml::MAX_DEPTH {
            return Err(Fault::new(self.origin, format!("the path {:?} does not lead to a field", self.path)));
        }
        let (field, filler) = match blank {
            _ if key.len() < step.len() => {
                let origin = node.origin;
                (node.get_mut(key), Some((Shape::List, origin)))
            }
            None => (node.get_mut(key), None),
            Some((shape, origin)) => {
                let shape = if rest.is_empty() { shape } else { Shape::Map };
                (node.get_or_insert(key, || Node::empty(shape, origin)), Some((shape, origin)))
            }
        };
        let Some(field) = field else { return Ok(()) };
        if let Some((shape, origin)) = filler.filter(|_| field.is_null()) {
            *field = Node::empty(shape, origin);
        }
        self.walk(field, rest, blank, edit)
    }
}

pub(crate) fn read_specs(list: Setting<'_>) -> Result<Vec<FieldSpec>> {
    let read = |item: Setting<'_>| {
        let gvk = Gvk::read(item.with_fields("group version kind path create")?)?;
        let spec = FieldSpec::new(gvk, item.text_of("path")?, item.field("create").flag()?);
        Ok(FieldSpec { origin: Some(item.field("path").origin), ..spec })
    };
    list.items()?.into_iter().map(read).collect()
}

/// Adds those of `more` that are new. As in kustomize, a spec counts as known if it selects a known one of its path.
pub(crate) fn merge(specs: &mut Vec<FieldSpec>, more: &[FieldSpec]) -> Result<()> {
    for new in more {
        let covers = |Gvk { group, version, kind }: &Gvk| new.gvk.selects((group, version), kind);
        match specs.iter().find(|known| known.path == new.path && covers(&known.gvk)) {
            None => specs.push(new.clone()),
            Some(known) if known.create == new.create => {}
            Some(known) => {
                let message = format!("two field specs for {} disagree on `create`", new.path);
                return Err(Fault::new(new.origin.or(known.origin), message));
            }
        }
    }
    Ok(())
}

/// Cuts `path` at each `separator` that has no backslash before it.
pub(crate) fn split_path(path: &str, separator: char) -> Vec<String> {
    let mut steps: Vec<String> = Vec::new();
    for piece in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match steps.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(piece);
            }
            None => steps.push(piece.to_owned()),
        }
    }
    steps
}
