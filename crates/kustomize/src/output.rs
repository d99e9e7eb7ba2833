//! What a build gives: objects as JSON, and the place of each field.

use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, Place, Segment};
use serde_json::Value;

use crate::error::{Error, nearest};
use crate::object::{CLUSTER, Object};
use crate::origin::{Files, Origin};
use crate::tree::{self, Node};

/// The result of a build.
#[derive(Debug)]
pub struct Built {
    resources: Vec<Resource>,
    warnings: Vec<Diagnostic>,
}

impl Built {
    pub(crate) fn new(objects: Vec<Object>, warnings: Vec<Diagnostic>, files: Files) -> Result<Self, Error> {
        let files = Arc::new(files);
        let resource = |object: Object| {
            let value = object.root.to_value().map_err(|fault| fault.into_error(&files))?;
            let is_secret = object.ids().any(|id| id.kind.to_ascii_lowercase().contains("secret"));
            let origins = Origins { is_secret, files: Arc::clone(&files), object };
            Ok(Resource { value, origins })
        };
        Ok(Self { resources: objects.into_iter().map(resource).collect::<Result<_, _>>()?, warnings })
    }

    /// The objects, in their final order.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    /// Takes the objects.
    pub fn into_resources(self) -> Vec<Resource> {
        self.resources
    }

    /// The object whose kind and name are spelled most like these, among those that have or had the name if any does.
    pub fn nearest(&self, kind: &str, name: &str) -> Option<&Resource> {
        let spelled = |resource: &Resource| format!("{}/{}", resource.kind(), resource.name());
        let has_name = |resource: &Resource| resource.name() == name || resource.was_named(name);
        let is_known = self.resources.iter().any(has_name);
        let mut candidates = self.resources.iter().filter(|resource| !is_known || has_name(resource));
        let best = nearest(&format!("{kind}/{name}"), candidates.clone().map(spelled))?;
        candidates.find(|resource| spelled(resource) == best)
    }

    /// What had no effect, or an effect that was hardly meant. kustomize is silent about most of it.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// What `kustomize build` prints.
    pub fn to_yaml(&self) -> String {
        self.resources.iter().map(Resource::to_yaml).collect::<Vec<_>>().join("---\n")
    }

    /// The name of each object's file, as `kustomize build` calls it when it writes to a folder.
    pub fn file_names(&self) -> Vec<String> {
        let objects = || self.resources.iter().map(|resource| &resource.origins.object);
        let mut namespaces = objects().map(|object| &object.id.scope).filter(|scope| *scope != CLUSTER);
        let has_several = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
        let name = |object: &Object| {
            let (group, version) = object.group_and_version();
            let namespace = if has_several && object.id.scope != CLUSTER { &object.id.scope } else { "" };
            let parts = [namespace, group, version, &object.id.kind, &object.id.name];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_").to_lowercase() + ".yaml"
        };
        objects().map(name).collect()
    }
}

/// One object. `Debug` shows its kind and name only.
pub struct Resource {
    value: Value,
    origins: Origins,
}

struct Origins {
    object: Object,
    files: Arc<Files>,
    is_secret: bool,
}

impl Resource {
    /// The object.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        &self.origins.object.id.kind
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.origins.object.id.name
    }

    /// Whether it had this name before a prefix, a suffix, a hash or a patch changed it.
    pub fn was_named(&self, name: &str) -> bool {
        self.origins.object.history.ids.iter().any(|id| id.name == name)
    }

    /// The object as YAML.
    pub fn to_yaml(&self) -> String {
        rk_yaml::to_yaml(&self.value)
    }

    /// The line that last set the field at `path`, or else its deepest ancestor.
    pub fn place(&self, path: &[Segment]) -> Place {
        self.origins.place(path)
    }

    /// The object, and a function that does what [`place`](Self::place) does.
    pub fn into_parts(self) -> (Value, impl Fn(&[Segment]) -> Place + Send + Sync + 'static) {
        let Self { value, origins } = self;
        (value, move |path: &[Segment]| origins.place(path))
    }

    /// Each line of [`to_yaml`](Self::to_yaml), with the place that set it. The further lines of a long value have none.
    /// A Secret's values are masked.
    pub fn explain(&self) -> Vec<(String, Option<Place>)> {
        let mut shown = self.value.clone();
        for field in ["data", "stringData"].into_iter().filter(|_| self.origins.is_secret) {
            let values =
                shown.get_mut(field).and_then(Value::as_object_mut).into_iter().flat_map(|map| map.values_mut());
            values.for_each(|value| *value = rk_core::MASK.into());
        }
        let (text, root) = (rk_yaml::to_yaml(&shown), &self.origins.object.root);
        // Reading the text back tells at which offset each field was printed.
        let mut marks = Vec::new();
        for printed in tree::parse(&text, &|bytes| root.origin.at(bytes)).unwrap_or_default() {
            pair_up(&printed, root, &mut marks);
        }
        let (mut marks, mut end) = (marks.into_iter().peekable(), 0);
        let explained = |line: &str| {
            end += line.len();
            let innermost = std::iter::from_fn(|| marks.next_if(|(offset, _)| *offset < end)).last();
            (line.trim_end_matches('\n').to_owned(), innermost.map(|(_, origin)| self.origins.at(origin)))
        };
        text.split_inclusive('\n').map(explained).collect()
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resource").field("kind", &self.kind()).field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Origins {
    fn place(&self, path: &[Segment]) -> Place {
        let mut node = &self.object.root;
        for segment in path {
            let child = match segment {
                Segment::Key(key) => node.get(key),
                Segment::Index(index) => node.items().get(*index),
            };
            let Some(child) = child else { break };
            node = child;
        }
        self.at(node.origin)
    }

    fn at(&self, origin: Origin) -> Place {
        let place = self.files.place(origin);
        if self.is_secret { place.without_excerpt() } else { place }
    }
}

/// Collects the offset of each field in `printed`, with the origin of the same field in `built`.
fn pair_up(printed: &Node, built: &Node, marks: &mut Vec<(usize, Origin)>) {
    marks.push((printed.origin.bytes().start, built.origin));
    printed.items().iter().zip(built.items()).for_each(|(printed, built)| pair_up(printed, built, marks));
    for entry in printed.entries() {
        if let Some(built) = built.get(&entry.key) {
            pair_up(&entry.value, built, marks);
        }
    }
}
