//! What the input itself brings that bears on its other objects: CRDs, autoscalers, admission rules and Namespaces.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use rk_client::discovery::Resource;
use rk_core::split_api_version;
use rk_schemas::Schema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::admission::{self, Mutator};
use crate::backend::Backend;
use crate::{Error, Manifest, ObjectId, crd, json};

#[derive(Default)]
pub(crate) struct Incoming {
    /// Those that all the rest is derived from.
    manifests: Vec<Manifest>,
    /// By API version and kind.
    served: HashMap<(String, String), Served>,
    pub(crate) autoscalers: Vec<Autoscaler>,
    pub(crate) mutators: Vec<Mutator>,
    pub(crate) backends: Vec<Backend>,
    /// The name and labels of each Namespace.
    pub(crate) namespaces: Vec<(String, Value)>,
}

/// A HorizontalPodAutoscaler, or a custom resource that makes one.
pub(crate) struct Autoscaler {
    pub(crate) namespace: Option<String>,
    pub(crate) scale_target_ref: Value,
}

/// One served version of an incoming CRD.
struct Served {
    resource: Arc<Resource>,
    crd: Manifest,
    /// A position in its `spec.versions`.
    version: usize,
    schema: OnceLock<Schema>,
}

impl Served {
    fn declaration(&self) -> &Value {
        &self.crd.value()["spec"]["versions"][self.version]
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
    pub(crate) fn of<'m>(manifests: impl IntoIterator<Item = &'m Manifest>) -> Self {
        let mut incoming = Self::default();
        for manifest in manifests {
            if incoming.add(manifest) {
                incoming.manifests.push(manifest.clone());
            }
        }
        incoming
    }

    /// Tells whether the manifest bears on others.
    fn add(&mut self, manifest: &Manifest) -> bool {
        match (split_api_version(manifest.api_version()).0, manifest.kind()) {
            ("apiextensions.k8s.io", "CustomResourceDefinition") => self.add_crd(manifest),
            (admission::GROUP, admission::WEBHOOKS | admission::POLICY) => {
                let object = manifest.object();
                self.mutators.extend(Mutator::all_in(&object));
                self.backends.extend(Backend::all_in(&object));
            }
            (admission::GROUP, "ValidatingWebhookConfiguration") | ("apiregistration.k8s.io", "APIService") => {
                self.backends.extend(Backend::all_in(&manifest.object()));
            }
            ("", "Namespace") => {
                let labels = manifest.object()["metadata"]["labels"].clone();
                self.namespaces.push((manifest.name().unwrap_or_default().into(), labels));
            }
            (group, kind) if group == "autoscaling" || rk_schemas::builtin(manifest.api_version(), kind).is_none() => {
                let Some(scale_target_ref) = manifest.object()["spec"].get("scaleTargetRef").cloned() else {
                    return false;
                };
                self.autoscalers.push(Autoscaler { namespace: manifest.namespace().map(Into::into), scale_target_ref });
            }
            _ => return false,
        }
        true
    }

    /// A CRD is borrowed as a tree, since its schemas are large and are needed as trees anyway.
    fn add_crd(&mut self, crd: &Manifest) {
        self.backends.extend(Backend::all_in(crd.value()));
        let versions = json::items(crd.value(), &["spec", "versions"]).iter().enumerate();
        for (position, version) in versions.filter(|(_, version)| version["served"] == true) {
            let resource = Arc::new(crd::resource(crd.value(), version));
            // A group without a dot is no custom one, and must not redirect a built-in kind.
            if resource.group.contains('.') && !resource.plural.is_empty() {
                let key = (resource.api_version(), resource.kind.clone());
                self.served
                    .insert(key, Served { resource, crd: crd.clone(), version: position, schema: OnceLock::new() });
            }
        }
    }

    fn served(&self, id: &ObjectId) -> Option<&Served> {
        self.served.get(&(id.api_version(), id.kind().to_owned()))
    }

    pub(crate) fn resource(&self, api_version: &str, kind: &str) -> Option<Arc<Resource>> {
        self.served.get(&(api_version.to_owned(), kind.to_owned())).map(|served| Arc::clone(&served.resource))
    }

    pub(crate) fn crd(&self, resource: &Resource) -> Option<&Value> {
        self.served.get(&(resource.api_version(), resource.kind.clone())).map(|served| served.crd.value())
    }

    /// The webhook or API of the input that an object failed on, because it is not up.
    pub(crate) fn backend_behind(&self, id: &ObjectId, error: &Error) -> Option<&Backend> {
        self.backends.iter().find(|backend| backend.explains(id, error))
    }

    /// The object's kind at each other version that its CRD serves.
    pub(crate) fn other_versions(&self, id: &ObjectId) -> Vec<Arc<Resource>> {
        let resources = self.served.values().map(|served| &served.resource);
        let is_it = |it: &&Arc<Resource>| (&*it.group, &*it.kind) == id.group_kind() && it.version != id.version();
        let mut others: Vec<_> = resources.filter(is_it).cloned().collect();
        others.sort_by(|one, other| one.version.cmp(&other.version));
        others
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
}

impl Serialize for Incoming {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.manifests.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Incoming {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&Vec::<Manifest>::deserialize(deserializer)?))
    }
}
