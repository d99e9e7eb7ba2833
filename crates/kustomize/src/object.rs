//! One object on its way through the layers, with the names that it has had.

use std::collections::{HashSet, VecDeque};
use std::fmt;

use rk_core::split_api_version;

use crate::error::{Fault, Result};
use crate::provenance::Provenance;
use crate::schema::Schemas;
use crate::tree::{Content, Dialect, Entry, Node, Shape};

pub(crate) const ANNOTATIONS: [&str; 2] = ["metadata", "annotations"];
pub(crate) const LABELS: [&str; 2] = ["metadata", "labels"];

/// The scope of the objects that have no namespace, as selectors see it.
pub(crate) const CLUSTER: &str = "_non_namespaceable_";

/// What tells objects of one API version apart.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Id {
    pub(crate) kind: String,
    pub(crate) name: String,
    /// The namespace, which is `default` if none is given, or [`CLUSTER`].
    pub(crate) scope: String,
}

#[derive(Clone)]
pub(crate) struct Object {
    pub(crate) root: Node,
    /// These two follow `root` whenever [`refresh`](Self::refresh) is called.
    pub(crate) api_version: String,
    pub(crate) id: Id,
    pub(crate) history: History,
    /// The variables that take their value from it.
    pub(crate) variables: Vec<String>,
    /// How many groups of twins it has had.
    twin_groups: u32,
    /// Whether any of those has more than one member.
    pub(crate) has_twins: bool,
}

/// What kustomize keeps in an object's annotations during a build. A patch that removes those removes this too.
#[derive(Clone, Default)]
pub(crate) struct History {
    /// Its id before each step that could have changed it, the oldest first.
    pub(crate) ids: Vec<Id>,
    pub(crate) prefixes: Vec<String>,
    pub(crate) suffixes: Vec<String>,
    pub(crate) is_generated: bool,
    pub(crate) needs_hash: bool,
    pub(crate) is_from_chart: bool,
    /// For `buildMetadata`: the file that it was read from, or else the generator that made it.
    pub(crate) file: Option<Provenance>,
    pub(crate) generator: Option<String>,
    pub(crate) transformers: String,
}

impl Object {
    pub(crate) fn new(mut root: Node, schemas: &Schemas) -> Self {
        root.take_keys_as_text();
        let needs_hash = root.text_at(&["metadata", "annotations", "internal.config.kubernetes.io/needsHashSuffix"]);
        let history = History { needs_hash: needs_hash == "enabled", ..History::default() };
        let (api_version, id) = Default::default();
        let mut object =
            Self { root, api_version, id, history, variables: Vec::new(), twin_groups: 0, has_twins: false };
        object.refresh(schemas);
        object
    }

    /// The objects among `documents`. The items of Lists come last.
    pub(crate) fn from_documents(documents: Vec<Node>, schemas: &Schemas) -> Result<Vec<Self>> {
        let mut is_sole_list = matches!(&documents[..], [only] if only.text_at(&["kind"]) == "List");
        let (mut pending, mut objects) = (VecDeque::from(documents), Vec::new());
        while let Some(mut root) = pending.pop_front() {
            if root.is_void() {
                continue;
            }
            check(&root)?;
            match root.text_at(&["kind"]).ends_with("List").then(|| root.remove("items")).flatten() {
                None => objects.push(Self::new(root, schemas)),
                Some(mut items) => {
                    if !std::mem::take(&mut is_sole_list) {
                        items.settle(Dialect::Objects)?;
                    }
                    match items.content {
                        Content::List(items) => pending.extend(items),
                        _ if items.is_null() => {}
                        _ => return Err(Fault::new(items.origin, "items: expected a list")),
                    }
                }
            }
        }
        Ok(objects)
    }

    /// Brings the id and the twins up to date after an edit.
    pub(crate) fn refresh(&mut self, schemas: &Schemas) {
        self.update_twins();
        let (api_version, kind) = (self.root.text_at(&["apiVersion"]), self.root.text_at(&["kind"]));
        let scope = if schemas.is_cluster_scoped(api_version, kind) { CLUSTER } else { or_default(self.namespace()) };
        let name = self.root.text_at(&["metadata", "name"]);
        self.id = Id { kind: kind.to_owned(), name: name.to_owned(), scope: scope.to_owned() };
        api_version.clone_into(&mut self.api_version);
    }

    pub(crate) fn update_twins(&mut self) {
        if self.has_twins {
            self.root.update_twins();
        }
    }

    pub(crate) fn new_twin_group(&mut self) -> u32 {
        self.twin_groups += 1;
        self.twin_groups
    }

    /// The namespace as it is written.
    pub(crate) fn namespace(&self) -> &str {
        self.root.text_at(&["metadata", "namespace"])
    }

    pub(crate) fn group_and_version(&self) -> (&str, &str) {
        split_api_version(&self.api_version)
    }

    pub(crate) fn original_id(&self) -> &Id {
        self.history.ids.first().unwrap_or(&self.id)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &Id> {
        self.history.ids.iter().chain([&self.id])
    }

    /// Keeps the present id, so that patches and references can still find the object by it.
    pub(crate) fn remember_id(&mut self) {
        if self.history.ids.last() != Some(&self.id) {
            self.history.ids.push(self.id.clone());
        }
        self.ensure_annotations();
    }

    /// A JSON patch can add an annotation wherever kustomize has added some of its own, so the map must be there.
    pub(crate) fn ensure_annotations(&mut self) {
        let Some(metadata) = self.root.get_mut("metadata") else { return };
        if metadata.get("annotations").is_none_or(|annotations| annotations.entries().is_empty()) {
            metadata.insert("annotations", Node::empty(Shape::Map, metadata.origin));
        }
    }

    /// Turns every annotation into text, and drops the map if it is empty.
    pub(crate) fn tidy_annotations(&mut self) {
        stringify(&mut self.root, "annotations");
        let History { ids, is_generated, is_from_chart, file, generator, .. } = &self.history;
        if !ids.is_empty() || *is_generated || *is_from_chart || file.is_some() || generator.is_some() {
            self.ensure_annotations();
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.id.kind, self.id.name)?;
        match self.namespace() {
            "" => Ok(()),
            namespace => write!(f, " in namespace {namespace}"),
        }
    }
}

pub(crate) fn or_default(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

/// Makes each value in a map of the metadata the text that it is spelled as. An empty map is dropped.
pub(crate) fn stringify(root: &mut Node, field: &str) {
    let Some(metadata) = root.get_mut("metadata") else { return };
    let Some(map) = metadata.remove(field).filter(|map| !map.entries().is_empty()) else { return };
    let mut seen = HashSet::new();
    let entries = map.entries().iter().rev().filter(|entry| seen.insert(&entry.key));
    let entries = entries.map(|Entry { key, value, .. }| Entry::new(key, Node::string(value.spelling(), value.origin)));
    metadata.insert(field, Node::map(entries, map.origin));
}

/// What every object and strategic merge patch needs.
pub(crate) fn check(root: &Node) -> Result<()> {
    let kind = root.text_at(&["kind"]);
    if root.shape() != Shape::Map {
        Err(Fault::new(root.origin, format!("expected an object, found {}", root.shape().name())))
    } else if kind.is_empty() {
        Err(Fault::new(root.origin, "the object has no kind"))
    } else if root.text_at(&["metadata", "name"]).is_empty() && !kind.ends_with("List") {
        let hint =
            matches!(kind, "Kustomization" | "Component").then(|| "name its folder, and not its file".to_owned());
        Err(Fault::new(root.get("metadata").unwrap_or(root).origin, format!("this {kind} has no metadata.name"))
            .hint(hint))
    } else {
        Ok(())
    }
}
