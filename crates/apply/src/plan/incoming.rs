//! What the input itself brings that other objects of it depend on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rk_schemas::Schema;
use serde_json::Value;

use crate::discovery::Resource;
use crate::input::{Manifest, Manifests};
use crate::object::defined_kind;
use crate::transport::lock;
use crate::{Entry, ObjectId, Outcome, json};
use rk_core::split_api_version;

/// Kinds whose absence makes admission refuse the objects that name them.
const PREREQUISITES: [&str; 6] =
    ["Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"];

#[derive(Default)]
pub(crate) struct Incoming {
    /// By API version and kind.
    served: HashMap<(String, String), Served>,
    /// When each definition was written, by group and kind. In a dry run: when it would have been.
    defined_at: Mutex<HashMap<(String, String), Instant>>,
    created: Mutex<Vec<ObjectId>>,
}

/// One served version of an incoming definition.
struct Served {
    resource: Arc<Resource>,
    definition: Manifest,
    version: usize,
    schema: OnceLock<Schema>,
}

impl Served {
    fn declaration(&self) -> &Value {
        &self.definition.value()["spec"]["versions"][self.version]
    }

    fn open_api(&self) -> &Value {
        &self.declaration()["schema"]["openAPIV3Schema"]
    }

    fn schema(&self) -> &Schema {
        let has_status = self.declaration()["subresources"]["status"].is_object();
        self.schema.get_or_init(|| Schema::from_custom_resource(self.open_api()).with_status_subresource(has_status))
    }
}

impl Incoming {
    pub(crate) fn of(manifests: &Manifests) -> Self {
        let mut served = HashMap::new();
        let is_definition = |it: &&Manifest| {
            it.kind() == "CustomResourceDefinition" && split_api_version(it.api_version()).0 == "apiextensions.k8s.io"
        };
        for definition in manifests.iter().filter(is_definition) {
            let spec = &definition.value()["spec"];
            let (group, kind) = defined_kind(definition.value());
            let plural = json::text(spec, &["names", "plural"]);
            for (position, version) in json::items(spec, &["versions"]).iter().enumerate() {
                let resource = Resource {
                    group: group.into(),
                    version: json::text(version, &["name"]).into(),
                    kind: kind.into(),
                    plural: plural.into(),
                    namespaced: spec["scope"] != "Cluster",
                };
                // A group without a dot is no custom one, and must not redirect a built-in kind.
                if version["served"] == true && group.contains('.') && !plural.is_empty() {
                    let (resource, definition) = (Arc::new(resource), definition.clone());
                    let key = (resource.api_version(), kind.to_owned());
                    served.insert(key, Served { resource, definition, version: position, schema: OnceLock::new() });
                }
            }
        }
        Self { served, ..Self::default() }
    }

    fn served(&self, id: &ObjectId) -> Option<&Served> {
        self.served.get(&(id.api_version(), id.kind().to_owned()))
    }

    pub(crate) fn resource(&self, api_version: &str, kind: &str) -> Option<Arc<Resource>> {
        self.served.get(&(api_version.to_owned(), kind.to_owned())).map(|served| Arc::clone(&served.resource))
    }

    pub(crate) fn defines(&self, id: &ObjectId) -> bool {
        self.served(id).is_some()
    }

    pub(crate) fn open_api(&self, id: &ObjectId) -> Option<&Value> {
        self.served(id).map(Served::open_api)
    }

    pub(crate) fn schema(&self, id: &ObjectId) -> Option<Schema> {
        self.served(id).map(|served| served.schema().clone())
    }

    pub(crate) fn note_written(&self, entry: &Entry) {
        if entry.id.is_crd() {
            let (group, kind) = defined_kind(entry.manifest.value());
            lock(&self.defined_at).insert((group.into(), kind.into()), Instant::now());
        } else if entry.outcome == Outcome::Created && PREREQUISITES.contains(&entry.id.kind()) {
            lock(&self.created).push(entry.id.clone());
        }
    }

    /// How long ago this run wrote the definition of the object's kind.
    pub(crate) fn defined_since(&self, id: &ObjectId) -> Option<Duration> {
        lock(&self.defined_at).get(&(id.group().to_owned(), id.kind().to_owned())).map(Instant::elapsed)
    }

    pub(crate) fn definitions_written(&self) -> u32 {
        lock(&self.defined_at).len().try_into().unwrap_or(u32::MAX)
    }

    /// A namespace, account, class or role that this run created.
    pub(crate) fn find_created(&self, is_wanted: impl Fn(&ObjectId) -> bool) -> Option<ObjectId> {
        lock(&self.created).iter().find(|id| is_wanted(id)).cloned()
    }
}
