//! A manifest whose place on the server is known, and what was found there.

use std::sync::Arc;

use rk_client::api::{Address, Live};
use rk_client::discovery::Resource;
use rk_core::{ObjectId, Path, Place};
use rk_schemas::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::Manifest;
use crate::json;
use crate::owner::PART_OF_LABEL;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) id: ObjectId,
    pub(crate) resource: Arc<Resource>,
    pub(crate) manifest: Manifest,
    /// The ID of the ApplySet that the object becomes a member of.
    pub(crate) set: Option<Arc<str>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Found {
    Present(Live),
    Absent,
    /// The object was not read, because the write needs no read or the user may not.
    Unread,
}

impl Target {
    /// For an object that no manifest names.
    pub(crate) fn of(live: &Live) -> Self {
        Self::named(live.id(), Arc::clone(live.resource()))
    }

    pub(crate) fn named(id: ObjectId, resource: Arc<Resource>) -> Self {
        Self { manifest: Manifest::naming(&id, None), id, resource, set: None }
    }

    /// The manifest as it is to be written: in its namespace, and marked as a member of its set.
    pub(crate) fn desired(&self) -> Value {
        let mut object = self.manifest.object().into_owned();
        let metadata = json::map_at(&mut object, &["metadata"]);
        match self.id.namespace() {
            Some(namespace) => metadata.insert("namespace".into(), namespace.into()),
            None => metadata.remove("namespace"),
        };
        if let Some(set) = &self.set {
            json::map_at(&mut object, &["metadata", "labels"]).insert(PART_OF_LABEL.into(), (**set).into());
        }
        object
    }

    /// The resource version that the manifest states, which is the user's guard against overwriting later changes.
    pub(crate) fn stated_version(&self) -> Option<String> {
        let object = self.manifest.object();
        Some(json::text(&object, &["metadata", "resourceVersion"]).to_owned()).filter(|version| !version.is_empty())
    }

    pub(crate) fn address(&self) -> Address<'_> {
        Address { resource: &self.resource, namespace: self.id.namespace(), name: self.id.name() }
    }

    fn builtin(&self) -> Option<&'static rk_schemas::Kind> {
        rk_schemas::builtin(self.manifest.api_version(), self.manifest.kind())
    }

    pub(crate) fn builtin_schema(&self) -> Option<Schema> {
        self.builtin().map(rk_schemas::Kind::schema)
    }

    /// Whether the server is known to ignore `status` in a write to the object itself.
    pub(crate) fn ignores_status(&self) -> bool {
        self.builtin().is_some_and(|kind| kind.subresources().contains(&"status"))
    }

    pub(crate) fn start(&self) -> Option<Place> {
        self.manifest.place(&[])
    }

    pub(crate) fn place(&self, path: &Path) -> Option<Place> {
        self.manifest.place(path.segments())
    }
}

impl Found {
    pub(crate) fn live(&self) -> Option<&Live> {
        match self {
            Self::Present(live) => Some(live),
            _ => None,
        }
    }
}
